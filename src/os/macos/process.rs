//! Facts about one process.

use std::ffi::{OsString, c_int};
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::{Duration, UNIX_EPOCH};

use super::kernel;
use crate::os::decode::darwin::{self, KINFO_PROC_BYTES, KernelProcess, Launch, UniqueInfo};
use crate::os::decode::environment;
use crate::os::{Environment, Identity, Pid, Program, Status};

const PROC_PIDUNIQIDENTIFIERINFO: c_int = 17;
/// As an argument to `proc_pidinfo`, it also finds a process that is late in its exit.
const WITH_ZOMBIES: u64 = 1;
const LAUNCHD: Pid = 1;

/// `mach_timebase_info` would mislead a translated caller.
static TICKS_PER_SECOND: LazyLock<Option<u64>> =
    LazyLock::new(|| kernel::sysctl_number(c"hw.tbfrequency"));
static LAUNCHD_ID: LazyLock<Option<u64>> = LazyLock::new(|| Some(unique_info(LAUNCHD)?.id));

pub fn status(pid: Pid) -> Option<Status> {
    let unique = unique_info(pid)?;
    let process = kernel_process(pid)?;
    let started = UNIX_EPOCH + Duration::from_micros(process.started_micros);
    Some(Status {
        identity: Identity { pid, started: process.started_micros, serial: unique.id },
        short_name: process.name,
        state: process.state,
        parent: process.parent,
        group: process.group,
        session: kernel::session(pid).unwrap_or(0),
        // Only launchd adopts. An exec after the adoption makes launchd look like the first
        // parent, but its real jobs lead their own process group.
        reparented: LAUNCHD_ID.map(|launchd| {
            process.parent == LAUNCHD && (unique.parent_id != launchd || process.group != pid)
        }),
        ignores_keyboard: process.ignores_keyboard,
        under_rosetta: process.translated,
        age: started.elapsed().unwrap_or_default(),
        usage: kernel::resource_usage(pid)
            .and_then(|record| darwin::usage(&record, (*TICKS_PER_SECOND)?)),
    })
}

/// A missing pid succeeds, with a length of 0.
fn kernel_process(pid: Pid) -> Option<KernelProcess> {
    let mut record = [0; KINFO_PROC_BYTES];
    let mut name = [libc::CTL_KERN, libc::KERN_PROC, libc::KERN_PROC_PID, pid];
    let length = kernel::sysctl(&mut name, &mut record).ok()?;
    (length == KINFO_PROC_BYTES).then(|| KernelProcess::decode(&record))
}

pub(super) fn unique_info(pid: Pid) -> Option<UniqueInfo> {
    let record = kernel::pid_record(pid, PROC_PIDUNIQIDENTIFIERINFO, WITH_ZOMBIES)?;
    Some(UniqueInfo::decode(&record))
}

pub fn program(pid: Pid) -> Program {
    let (launched, arguments) = launch(pid, |launch| (launch.path, launch.arguments)).unzip();
    let (executable, executable_deleted) = match kernel::executable_path(pid) {
        Ok(path) => (Some(OsString::from_vec(path).into()), false),
        Err(error) => (
            launched.map(|path| directory(pid).unwrap_or_default().join(path)),
            matches!(error.raw_os_error(), Some(libc::ENOENT | libc::ESRCH)),
        ),
    };
    Program { executable, executable_deleted, arguments: arguments.unwrap_or_default() }
}

pub fn environment(pid: Pid) -> Option<Environment> {
    launch(pid, |launch| environment::decode(launch.environment))
}

/// The buffer holds credentials, so it does not outlive this call. One that is too small would
/// be filled with the tail, so the size is asked first.
fn launch<T>(pid: Pid, keep: impl FnOnce(Launch<'_>) -> T) -> Option<T> {
    let mut name = [libc::CTL_KERN, libc::KERN_PROCARGS2, pid];
    let mut buffer = vec![0; kernel::sysctl(&mut name, &mut []).ok()?];
    let length = kernel::sysctl(&mut name, &mut buffer).ok()?;
    Launch::decode(buffer.get(..length)?).map(keep)
}

pub fn directory(pid: Pid) -> Option<PathBuf> {
    darwin::directory(&kernel::pid_record(pid, libc::PROC_PIDVNODEPATHINFO, 0)?)
}

/// macOS has no mount namespaces.
pub fn path_is_shared(_pid: Pid, _path: &Path) -> bool {
    true
}

pub fn is_traced(pid: Pid) -> bool {
    kernel_process(pid).is_some_and(|process| process.traced)
}

/// Whether launchd itself started it.
pub fn is_service(pid: Pid) -> bool {
    status(pid).is_some_and(|status| status.parent == LAUNCHD && status.reparented == Some(false))
}

/// Whether tfreap itself runs under Rosetta 2.
pub fn own_translation() -> bool {
    kernel::sysctl_number(c"sysctl.proc_translated") == Some(1)
}
