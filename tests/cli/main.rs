//! The command line, against real processes. A module named `needs_…` needs a part that
//! `scripts/test` installs, and fails without it.
#![allow(clippy::unwrap_used)]

mod needs_terraform;
