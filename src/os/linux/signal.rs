//! Pidfds: signals and exit events that cannot reach a later process with the same pid.

use std::io;
use std::os::fd::OwnedFd;
use std::sync::Arc;

use polling::{Event, Poller};
use rustix::io::Errno;
use rustix::process::{PidfdFlags, pidfd_open, pidfd_send_signal};

use crate::os::{Identity, Pid, Signal, status_of};

pub(super) fn open_pidfd(pid: Pid) -> Result<OwnedFd, Errno> {
    let pid = rustix::process::Pid::from_raw(pid.max(0)).ok_or(Errno::SRCH)?;
    pidfd_open(pid, PidfdFlags::empty())
}

pub(super) fn serial(pid: Pid) -> Option<u64> {
    match open_pidfd(pid) {
        Ok(pidfd) => rustix::fs::fstat(pidfd).ok().map(|file| file.st_ino),
        // Without pidfds tfreap still lists. The self-check stops it from killing.
        Err(Errno::NOSYS | Errno::PERM) => Some(0),
        Err(_) => None,
    }
}

/// A hold on one process.
pub struct Handle(OwnedFd);

impl Handle {
    pub fn open(identity: Identity) -> Result<Self, Errno> {
        let pidfd = open_pidfd(identity.pid);
        // It had this pid before the pidfd was opened. If it has it still, the pidfd is its own.
        status_of(identity).ok_or(Errno::SRCH)?;
        pidfd.map(Self)
    }

    pub fn send(&self, signal: Signal) -> Result<(), Errno> {
        pidfd_send_signal(&self.0, signal.into())
    }
}

pub struct ExitSubscription {
    poller: Arc<Poller>,
    pidfd: OwnedFd,
}

impl ExitSubscription {
    #[allow(unsafe_code)]
    pub fn new(poller: &Arc<Poller>, pid: Pid) -> io::Result<Self> {
        let pidfd = open_pidfd(pid)?;
        // SAFETY: `drop` takes the pidfd out of the poller before it is closed.
        unsafe { poller.add(&pidfd, Event::readable(pid as usize))? };
        Ok(Self { poller: Arc::clone(poller), pidfd })
    }
}

impl Drop for ExitSubscription {
    fn drop(&mut self) {
        let _ = self.poller.delete(&self.pidfd);
    }
}
