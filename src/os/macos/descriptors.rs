//! A process's pipes and sockets.

use std::collections::HashSet;
use std::ffi::c_int;

use super::kernel;
use crate::os::decode::darwin::{self, FD_PIPE, FD_SOCKET};
use crate::os::{Output, Pid, Sockets};

const PROC_PIDFDSOCKETINFO: c_int = 3;
const PROC_PIDFDPIPEINFO: c_int = 6;

pub fn output(pid: Pid, descriptor: i32) -> Output {
    match kernel::descriptor_record(pid, descriptor, PROC_PIDFDPIPEINFO) {
        Some(record) => darwin::pipe_output(&record),
        None => match descriptors(pid, FD_PIPE) {
            Some(pipes) if !pipes.contains(&descriptor) => Output::Other,
            _ => Output::Unreadable,
        },
    }
}

/// Every end that it holds. A write end's number never equals the far end of another write end.
pub fn pipes_read_by(pid: Pid) -> Option<HashSet<u64>> {
    let pipes = descriptors(pid, FD_PIPE)?.into_iter();
    let records = pipes.filter_map(|fd| kernel::descriptor_record(pid, fd, PROC_PIDFDPIPEINFO));
    Some(records.map(|record| darwin::pipe_handle(&record)).collect())
}

/// The kernel's estimate of the size leaves room for 20 more.
fn descriptors(pid: Pid, kind: u32) -> Option<Vec<i32>> {
    let mut table = vec![0; kernel::pid_info(pid, libc::PROC_PIDLISTFDS, 0, &mut [])?];
    let length = kernel::pid_info(pid, libc::PROC_PIDLISTFDS, 0, &mut table)?;
    Some(darwin::descriptors(table.get(..length)?, kind).collect())
}

/// macOS answers for each socket, so there is no table to keep.
#[derive(Default)]
pub struct SocketReader {}

impl SocketReader {
    pub fn sockets(&mut self, pid: Pid) -> Option<Sockets> {
        let mut sockets = Sockets::default();
        for fd in descriptors(pid, FD_SOCKET)? {
            if let Some(record) = kernel::descriptor_record(pid, fd, PROC_PIDFDSOCKETINFO) {
                darwin::add_socket(&record, &mut sockets);
            }
        }
        Some(sockets)
    }
}
