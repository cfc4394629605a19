//! Linux: `/proc` and pidfds.

mod descriptors;
mod process;
mod roster;
mod signal;
mod sweep;

pub use descriptors::{SocketReader, output, pipes_read_by};
pub use process::{directory, environment, is_service, is_traced, program, status};
pub use process::{own_translation, path_is_shared};
pub use roster::{Roster, parents};
pub use signal::{ExitSubscription, Handle};
pub use sweep::pids_named;

use std::fs::File;
use std::io::Read;
use std::path::Path;

/// Files in `/proc` report no size, so `fs::read` would spend calls on guessing it.
fn read(path: impl AsRef<Path>) -> Option<Vec<u8>> {
    let mut content = Vec::with_capacity(4096);
    File::open(path).ok()?.take(u64::MAX).read_to_end(&mut content).ok()?;
    Some(content)
}
