//! Watches over time: which pids to read, which plugins there are, and what changed.

mod agent;
mod census;
mod event;
mod kills;
mod recorder;
mod runs;
mod survey;

pub use agent::{Agent, Overrides, Remote, Request};
pub use event::Event;
pub use kills::Kills;
pub use survey::Survey;
