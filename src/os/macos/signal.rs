//! Audit tokens and kqueue: signals and exit events that do not reach a later process.

use std::ffi::{c_int, c_void};
use std::io;
use std::num::NonZeroI32;
use std::sync::{Arc, LazyLock};

use polling::os::kqueue::{PollerKqueueExt, Process, ProcessOps};
use polling::{PollMode, Poller};
use rustix::io::Errno;

use super::process::unique_info;
use crate::os::decode::darwin::UniqueInfo;
use crate::os::{Identity, Pid, Signal};

type SignalWithToken = unsafe extern "C" fn(*mut [u32; 8], c_int) -> c_int;

/// Present from macOS 14.2. Linking to it would stop tfreap from starting on 13.
static SIGNAL_WITH_TOKEN: LazyLock<Option<SignalWithToken>> = LazyLock::new(|| {
    // SAFETY: the name is a C string.
    let symbol =
        unsafe { libc::dlsym(libc::RTLD_DEFAULT, c"proc_signal_with_audittoken".as_ptr()) };
    // SAFETY: libproc.h declares it with this signature, and a null pointer becomes `None`.
    unsafe { std::mem::transmute::<*mut c_void, Option<SignalWithToken>>(symbol) }
});

/// A hold on one process, running the program that it ran when the hold was taken.
pub struct Handle {
    pid: Pid,
    unique: UniqueInfo,
}

impl Handle {
    pub fn open(identity: Identity) -> Result<Self, Errno> {
        let unique = unique_info(identity.pid).filter(|unique| unique.id == identity.serial);
        Ok(Self { pid: identity.pid, unique: unique.ok_or(Errno::SRCH)? })
    }

    pub fn send(&self, signal: Signal) -> Result<(), Errno> {
        let signal = rustix::process::Signal::from(signal);
        let Some(signal_with_token) = *SIGNAL_WITH_TOKEN else {
            // Pid 0 would mean our own process group.
            let pid = rustix::process::Pid::from_raw(self.pid.max(0)).ok_or(Errno::SRCH)?;
            unique_info(self.pid).filter(|now| *now == self.unique).ok_or(Errno::SRCH)?;
            return rustix::process::kill_process(pid, signal);
        };
        let mut token = self.unique.audit_token(self.pid);
        // SAFETY: the token is a whole `audit_token_t`, and the call only reads it.
        match unsafe { signal_with_token(&mut token, signal.as_raw()) } {
            0 => Ok(()),
            // It returns the error's number itself.
            error => Err(Errno::from_raw_os_error(error)),
        }
    }
}

pub struct ExitSubscription {
    poller: Arc<Poller>,
    pid: NonZeroI32,
}

impl ExitSubscription {
    pub fn new(poller: &Arc<Poller>, pid: Pid) -> io::Result<Self> {
        let pid = NonZeroI32::new(pid).ok_or(io::ErrorKind::InvalidInput)?;
        poller.add_filter(exit_of(pid), pid.get() as usize, PollMode::Oneshot)?;
        Ok(Self { poller: Arc::clone(poller), pid })
    }
}

impl Drop for ExitSubscription {
    fn drop(&mut self) {
        // After the exit the kernel has removed the filter itself.
        let _ = self.poller.delete_filter(exit_of(self.pid));
    }
}

fn exit_of(pid: NonZeroI32) -> Process<'static> {
    // SAFETY: the filter holds only a number, and `drop` removes it from the poller.
    unsafe { Process::from_pid(pid, ProcessOps::Exit) }
}
