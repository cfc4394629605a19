//! Safe wrappers of the kernel calls, each with its own way of reporting failure.

use std::ffi::{CStr, c_int};
use std::io;
use std::mem::offset_of;
use std::ptr::null_mut;

use crate::os::Pid;
use crate::os::decode::darwin::{
    DIRECTORY_OFFSET, FD_INFO_BYTES, RUSAGE_V6_BYTES, VNODE_PATH_INFO_BYTES,
};

const RUSAGE_INFO_V6: c_int = 6;

// Where libc declares a struct, the decoders' offsets must agree with it.
const _: () = {
    assert!(size_of::<libc::proc_vnodepathinfo>() == VNODE_PATH_INFO_BYTES);
    assert!(offset_of!(libc::vnode_info_path, vip_path) == DIRECTORY_OFFSET);
    assert!(size_of::<libc::proc_fdinfo>() == FD_INFO_BYTES);
    assert!(size_of::<libc::vinfo_stat>() == 136);
    assert!(offset_of!(libc::rusage_info_v4, ri_user_time) == 16);
    assert!(offset_of!(libc::rusage_info_v4, ri_system_time) == 24);
    assert!(offset_of!(libc::rusage_info_v4, ri_phys_footprint) == 72);
};

/// Returns the bytes written or, for an empty buffer, the bytes needed.
pub fn sysctl(name: &mut [c_int], buffer: &mut [u8]) -> io::Result<usize> {
    let mut length = buffer.len();
    let target = if buffer.is_empty() { null_mut() } else { buffer.as_mut_ptr().cast() };
    // SAFETY: both lengths are those of their slices, and nothing is set.
    let result = unsafe {
        libc::sysctl(name.as_mut_ptr(), name.len() as u32, target, &mut length, null_mut(), 0)
    };
    if result == 0 { Ok(length) } else { Err(io::Error::last_os_error()) }
}

/// A 32-bit value lands in the low half, since both of Apple's CPUs are little-endian.
pub fn sysctl_number(name: &CStr) -> Option<u64> {
    let (mut value, mut length) = (0_u64, size_of::<u64>());
    // SAFETY: `length` is the size of `value`, and nothing is set.
    let result = unsafe {
        libc::sysctlbyname(name.as_ptr(), (&raw mut value).cast(), &mut length, null_mut(), 0)
    };
    (result == 0).then_some(value)
}

/// Returns the bytes written or, for an empty buffer, the bytes needed. Failure is 0.
pub fn pid_info(pid: Pid, flavor: c_int, argument: u64, buffer: &mut [u8]) -> Option<usize> {
    let target = if buffer.is_empty() { null_mut() } else { buffer.as_mut_ptr().cast() };
    // SAFETY: the length is the buffer's.
    written(unsafe { libc::proc_pidinfo(pid, flavor, argument, target, buffer.len() as c_int) })
}

pub fn pid_record<const N: usize>(pid: Pid, flavor: c_int, argument: u64) -> Option<[u8; N]> {
    let mut record = [0; N];
    (pid_info(pid, flavor, argument, &mut record)? == N).then_some(record)
}

pub fn descriptor_record<const N: usize>(pid: Pid, fd: c_int, flavor: c_int) -> Option<[u8; N]> {
    let mut record = [0; N];
    // SAFETY: the length is the record's.
    let result =
        unsafe { libc::proc_pidfdinfo(pid, fd, flavor, record.as_mut_ptr().cast(), N as c_int) };
    (written(result)? == N).then_some(record)
}

/// Fails for a live process whose file was deleted.
pub fn executable_path(pid: Pid) -> io::Result<Vec<u8>> {
    let mut path = vec![0; libc::PROC_PIDPATHINFO_MAXSIZE as usize];
    // SAFETY: the length is the buffer's.
    let result = unsafe { libc::proc_pidpath(pid, path.as_mut_ptr().cast(), path.len() as u32) };
    path.truncate(written(result).ok_or_else(io::Error::last_os_error)?);
    Ok(path)
}

pub fn resource_usage(pid: Pid) -> Option<[u8; RUSAGE_V6_BYTES]> {
    let mut record = [0; RUSAGE_V6_BYTES];
    // SAFETY: the call takes no length and copies out one `rusage_info_v6`, the record's size.
    // Despite its type, the parameter is the record's own address.
    let result = unsafe { libc::proc_pid_rusage(pid, RUSAGE_INFO_V6, record.as_mut_ptr().cast()) };
    (result == 0).then_some(record)
}

pub fn session(pid: Pid) -> Option<Pid> {
    // SAFETY: the call takes no pointer.
    Some(unsafe { libc::getsid(pid) }).filter(|&session| session >= 0)
}

fn written(result: c_int) -> Option<usize> {
    usize::try_from(result).ok().filter(|&bytes| bytes > 0)
}
