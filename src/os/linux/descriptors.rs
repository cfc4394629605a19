//! A process's pipes and sockets.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::io::ErrorKind;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags, open};

use super::read;
use crate::os::decode::linux::{self as decode, SocketRow};
use crate::os::{Output, Pid, Sockets};

pub fn output(pid: Pid, descriptor: i32) -> Output {
    let link = format!("/proc/{pid}/fd/{descriptor}");
    match fs::read_link(&link) {
        Ok(target) => match decode::inode(target.as_os_str().as_bytes(), "pipe") {
            Some(inode) => probe(&link, inode).unwrap_or(Output::Unreadable),
            None => Output::Other,
        },
        Err(error) if error.kind() == ErrorKind::NotFound => Output::Other,
        Err(_) => Output::Unreadable,
    }
}

/// A pipe's write end polls as an error once it has no reader. Nothing is written.
fn probe(link: &str, inode: u64) -> Option<Output> {
    // The descriptor may have been swapped since: pin it first, so that only a pipe is opened.
    let pinned = open(link, OFlags::PATH | OFlags::CLOEXEC, Mode::empty()).ok()?;
    let own_link = PathBuf::from(format!("/proc/self/fd/{}", pinned.as_raw_fd()));
    linked_inode(&own_link, "pipe").filter(|&pinned| pinned == inode)?;
    let flags = OFlags::WRONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let writer = open(own_link, flags, Mode::empty()).ok()?;
    let mut polled = [PollFd::new(&writer, PollFlags::OUT)];
    poll(&mut polled, Some(&Timespec::default())).ok()?;
    let broken = polled[0].revents().contains(PollFlags::ERR);
    Some(if broken { Output::BrokenPipe(inode) } else { Output::ReadPipe(inode) })
}

pub fn pipes_read_by(pid: Pid) -> Option<HashSet<u64>> {
    // A link's own mode shows which end it is.
    let reads = |link: &Path| {
        fs::symlink_metadata(link).is_ok_and(|link| link.permissions().mode() & 0o400 != 0)
    };
    let pipes = links(pid)?.filter_map(|link| linked_inode(&link, "pipe").filter(|_| reads(&link)));
    Some(pipes.collect())
}

fn links(pid: Pid) -> Option<impl Iterator<Item = PathBuf>> {
    Some(fs::read_dir(format!("/proc/{pid}/fd")).ok()?.flatten().map(|entry| entry.path()))
}

fn linked_inode(link: &Path, kind: &str) -> Option<u64> {
    decode::inode(fs::read_link(link).ok()?.as_os_str().as_bytes(), kind)
}

/// Keeps the kernel's socket tables for the length of one look at many processes.
#[derive(Default)]
pub struct SocketReader {
    rows: HashMap<u64, SocketRow>,
}

impl SocketReader {
    pub fn sockets(&mut self, pid: Pid) -> Option<Sockets> {
        let held: Vec<u64> = links(pid)?.filter_map(|link| linked_inode(&link, "socket")).collect();
        // A table that changes while it is read can skip a row, hence the second try.
        for table in ["unix", "tcp", "tcp6", "unix"] {
            let row = |inode| self.rows.get(inode);
            if held.iter().all(|inode| row(inode).is_some())
                || held.iter().filter_map(row).any(|row| row.listening)
            {
                break;
            }
            let content = read(format!("/proc/{pid}/net/{table}"));
            let by_inode = |row: SocketRow| (row.inode, row);
            match table {
                "unix" => self.rows.extend(decode::unix_sockets(&content?).map(by_inode)),
                _ => self
                    .rows
                    .extend(decode::tcp_sockets(&content.unwrap_or_default()).map(by_inode)),
            }
        }
        let rows = held.iter().filter_map(|inode| self.rows.get(inode));
        Some(Sockets {
            listens: rows.clone().any(|row| row.listening),
            has_client: rows.clone().any(|row| !row.listening && row.path.is_some()),
            files: rows.filter(|row| row.listening).filter_map(|row| row.path.clone()).collect(),
        })
    }
}
