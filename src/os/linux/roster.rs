//! Who is there, and what is each called?

use std::ffi::OsStr;
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use rustix::fs::{self, Mode, OFlags, RawDir};
use rustix::io::Errno;

use super::read;
use super::signal::open_pidfd;
use crate::os::decode::linux as decode;
use crate::os::{Names, Pid, Roll};

/// A full listing this often catches what the counters hide, as where a container fakes them.
const ROLLS_PER_LISTING: u32 = 24;
/// Past this many new pids, listing is cheaper than trying each.
const MOST_PROBES: Pid = 2048;

pub struct Roster {
    proc: OwnedFd,
    counters: Option<Counters>,
    rolls_since_listing: u32,
}

#[derive(Clone, Copy)]
struct Counters {
    forks: u64,
    last_pid: Pid,
}

impl Roster {
    /// Nothing in a listing of `/proc` changes when a process calls `exec`.
    pub const SHOWS_EXEC: bool = false;

    pub fn new() -> io::Result<Self> {
        Ok(Self { proc: open_proc()?, counters: None, rolls_since_listing: 0 })
    }

    pub fn call(&mut self) -> io::Result<Roll> {
        let before = self.counters;
        self.counters = Counters::read();
        self.rolls_since_listing += 1;
        if self.rolls_since_listing < ROLLS_PER_LISTING
            && let Some(newcomers) = before.zip(self.counters).and_then(newcomers)
        {
            return Ok(Roll::Newcomers(newcomers));
        }
        self.rolls_since_listing = 0;
        everyone().map(Roll::Everyone)
    }

    /// The short name is that of a script or link, which the executable's is not. The
    /// executable's is whole, and a process cannot change it.
    pub fn names(&self, pid: Pid) -> Option<Names> {
        let flags = OFlags::RDONLY | OFlags::CLOEXEC;
        let file = fs::openat(&self.proc, format!("{pid}/comm"), flags, Mode::empty()).ok()?;
        let mut buffer = [MaybeUninit::uninit(); 4096];
        let (line, _) = rustix::io::read(file, &mut buffer).ok()?;
        let short = OsStr::from_bytes(line.strip_suffix(b"\n")?).to_owned();
        let link = fs::readlinkat_raw(&self.proc, format!("{pid}/exe"), &mut buffer).ok();
        let executable = link.and_then(|(link, _)| {
            let path = link.strip_suffix(b" (deleted)").unwrap_or(link);
            Some(Path::new(OsStr::from_bytes(path)).file_name()?.to_owned())
        });
        Some(Names { short, executable })
    }
}

impl Counters {
    fn read() -> Option<Self> {
        let forks = decode::labelled_number(&read("/proc/stat")?, "processes ")?;
        let last_pid = decode::last_pid(&read("/proc/loadavg")?)?;
        (forks > 0 && last_pid > 0).then_some(Self { forks, last_pid })
    }
}

/// The kernel hands out pids in order, so all that is new lies between the two last pids. More
/// forks than pids between them means that the order wrapped or was set back.
fn newcomers((before, now): (Counters, Counters)) -> Option<Vec<Pid>> {
    let span = now.last_pid - before.last_pid;
    let forks = now.forks.checked_sub(before.forks)?;
    if span > MOST_PROBES || forks > u64::try_from(span).ok()? {
        return None;
    }
    let mut found = Vec::new();
    for pid in before.last_pid + 1..=now.last_pid {
        match open_pidfd(pid) {
            Ok(_) => found.push(pid),
            // Gone already, or a thread.
            Err(Errno::SRCH | Errno::INVAL | Errno::NOENT) => {}
            Err(_) => return None,
        }
    }
    Some(found)
}

/// Every process, with its parent.
pub fn parents() -> Vec<(Pid, Pid)> {
    let pids = everyone().unwrap_or_default().into_iter();
    pids.filter_map(|(pid, _)| Some((pid, super::process::stat(pid)?.ppid))).collect()
}

fn everyone() -> io::Result<Vec<(Pid, u64)>> {
    let mut found = Vec::new();
    list(|pid, stamp| found.push((pid, stamp)))?;
    Ok(found)
}

/// A reused pid gets a folder with a new inode, which serves as its stamp.
pub(super) fn list(mut visit: impl FnMut(Pid, u64)) -> io::Result<()> {
    let mut buffer = [MaybeUninit::uninit(); 16384];
    let mut entries = RawDir::new(open_proc()?, &mut buffer);
    while let Some(entry) = entries.next().transpose()? {
        if let Some(pid) = entry.file_name().to_str().ok().and_then(|name| name.parse().ok()) {
            visit(pid, entry.ino());
        }
    }
    Ok(())
}

fn open_proc() -> io::Result<OwnedFd> {
    Ok(fs::open("/proc", OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty())?)
}
