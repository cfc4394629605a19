//! macOS: `sysctl`, libproc and kqueue. Each function fills a buffer for `decode::darwin`.

mod descriptors;
mod kernel;
mod process;
mod roster;
mod signal;

pub use descriptors::{SocketReader, output, pipes_read_by};
pub use process::{directory, environment, is_service, is_traced, program, status};
pub use process::{own_translation, path_is_shared};
pub use roster::{Roster, parents, pids_named};
pub use signal::{ExitSubscription, Handle};
