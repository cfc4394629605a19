//! Facts about one process.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use procfs::FromRead;
use procfs::process::{Stat, StatFlags};
use rustix::time::{ClockId, clock_gettime};

use super::read;
use super::signal::serial;
use crate::os::decode::{darwin::KEYBOARD_SIGNALS, environment, linux as decode};
use crate::os::{Environment, Identity, Pid, Program, State, Status, Usage};

pub fn status(pid: Pid) -> Option<Status> {
    let serial = serial(pid)?;
    let stat = stat(pid)?;
    let since_boot = Duration::try_from(clock_gettime(ClockId::Boottime)).ok()?;
    let keyboard = u64::from(KEYBOARD_SIGNALS);
    Some(Status {
        identity: Identity { pid, started: stat.starttime, serial },
        state: match stat.state {
            // The first thread shows as a zombie while the others still hold the files.
            'Z' | 'X' if stat.num_threads <= 1 => State::Zombie,
            _ if stat.flags & StatFlags::PF_EXITING.bits() != 0 => State::Exiting,
            'T' | 't' => State::Stopped,
            _ => State::Running,
        },
        parent: stat.ppid,
        group: stat.pgrp,
        session: stat.session,
        reparented: None,
        ignores_keyboard: stat.sigignore & keyboard == keyboard,
        under_rosetta: false,
        age: since_boot.saturating_sub(from_ticks(stat.starttime)),
        usage: Some(Usage {
            cpu: from_ticks(stat.utime + stat.stime),
            memory_bytes: stat.rss * rustix::param::page_size() as u64,
            energy_joules: None,
        }),
        short_name: stat.comm.into(),
    })
}

pub(super) fn stat(pid: Pid) -> Option<Stat> {
    Stat::from_read(read(format!("/proc/{pid}/stat"))?.as_slice()).ok()
}

fn from_ticks(ticks: u64) -> Duration {
    Duration::from_millis(ticks * 1000 / rustix::param::clock_ticks_per_second())
}

pub fn program(pid: Pid) -> Program {
    let (executable, deleted) = linked_path(pid, "exe").unzip();
    let cmdline = read(format!("/proc/{pid}/cmdline")).unwrap_or_default();
    Program {
        executable,
        executable_deleted: deleted.unwrap_or(false),
        arguments: decode::arguments(&cmdline),
    }
}

pub fn environment(pid: Pid) -> Option<Environment> {
    read(format!("/proc/{pid}/environ")).map(|block| environment::decode(&block))
}

pub fn directory(pid: Pid) -> Option<PathBuf> {
    linked_path(pid, "cwd").map(|(path, _)| path)
}

/// The path, and whether it was deleted. A file can also be named `… (deleted)`.
fn linked_path(pid: Pid, link: &str) -> Option<(PathBuf, bool)> {
    let link = PathBuf::from(format!("/proc/{pid}/{link}"));
    let path = fs::read_link(&link).ok()?;
    Some(match path.as_os_str().as_bytes().strip_suffix(b" (deleted)") {
        Some(former) if !same_file(&link, &path) => (OsStr::from_bytes(former).into(), true),
        _ => (path, false),
    })
}

fn same_file(one: &Path, other: &Path) -> bool {
    let inode = |path| fs::metadata(path).ok().map(|file| (file.dev(), file.ino()));
    inode(one).is_some_and(|one| Some(one) == inode(other))
}

/// Whether an absolute path means the same file to that process, which may be in a container.
pub fn path_is_shared(pid: Pid, path: &Path) -> bool {
    let theirs =
        path.strip_prefix("/").map(|rest| Path::new(&format!("/proc/{pid}/root")).join(rest));
    theirs.is_ok_and(|theirs| same_file(&theirs, path))
}

pub fn is_traced(pid: Pid) -> bool {
    read(format!("/proc/{pid}/status"))
        .and_then(|status| decode::labelled_number(&status, "TracerPid:"))
        .is_some_and(|tracer| tracer != 0)
}

/// Whether it is the only process of a systemd service, and so the reason why that lives.
pub fn is_service(pid: Pid) -> bool {
    read(format!("/proc/{pid}/cgroup"))
        .and_then(|cgroup| decode::service_group(&cgroup))
        .and_then(|group| read(Path::new("/sys/fs/cgroup").join(group).join("cgroup.procs")))
        .is_some_and(|members| members.trim_ascii() == pid.to_string().as_bytes())
}

/// Whether tfreap itself runs under Rosetta 2.
pub fn own_translation() -> bool {
    false
}
