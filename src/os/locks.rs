//! Who holds a file's `fcntl` lock, the kind that Terraform takes on local state.

use std::fs::File;
use std::io;

use rustix::process::{FlockType, fcntl_getlk};

use super::Pid;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LockHolder {
    Nobody,
    /// The pid is hidden for a process in another container or on another machine.
    Process(Option<Pid>),
}

/// Only asks: it never takes the lock.
pub fn lock_holder(file: &File) -> io::Result<LockHolder> {
    let lock = fcntl_getlk(file, &FlockType::WriteLock.into())?;
    Ok(lock.map_or(LockHolder::Nobody, |lock| {
        LockHolder::Process(lock.pid.map(|pid| pid.as_raw_pid()).filter(|&pid| pid > 0))
    }))
}
