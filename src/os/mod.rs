//! Reads facts and delivers signals. It decides nothing.
//!
//! `linux` and `macos` offer the same functions. A process may vanish during any read, so each
//! one answers `None` rather than with an error.

pub mod decode;
mod exits;
mod facts;
#[cfg(target_os = "linux")]
mod linux;
mod locks;
#[cfg(target_os = "macos")]
#[allow(unsafe_code)]
mod macos;

pub use exits::{ExitWatch, Waker};
pub use facts::*;
#[cfg(target_os = "linux")]
pub use linux::*;
pub use locks::{LockHolder, lock_holder};
#[cfg(target_os = "macos")]
pub use macos::*;

/// The status of just this process, and not of a later one with its pid.
pub fn status_of(identity: Identity) -> Option<Status> {
    status(identity.pid).filter(|status| status.identity == identity)
}

pub fn is_alive(identity: Identity) -> bool {
    status_of(identity).is_some_and(|status| status.is_alive())
}
