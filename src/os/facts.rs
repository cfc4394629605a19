//! The plain data that each platform returns.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

pub type Pid = i32;

/// The shortest length to which a kernel cuts a process name.
pub const SHORT_NAME_BYTES: usize = 15;

/// Names one process, and no later one with the same pid. It survives `exec`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Identity {
    pub pid: Pid,
    /// Ticks since boot on Linux, microseconds since 1970 on macOS.
    pub started: u64,
    /// The pidfd's inode on Linux (unique from 6.9), `p_uniqueid` on macOS.
    pub serial: u64,
}

impl fmt::Display for Identity {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}-{:x}-{:x}", self.pid, self.started, self.serial)
    }
}

/// The answer to "who is there?".
#[derive(Clone, Debug, PartialEq)]
pub enum Roll {
    /// Every process, each with a stamp that changes when its pid is reused.
    Everyone(Vec<(Pid, u64)>),
    /// Only the processes born since the last roll.
    Newcomers(Vec<Pid>),
}

/// What the cheapest look at a process shows.
#[derive(Clone, Debug, Default)]
pub struct Names {
    /// The kernel's name for it, perhaps cut short.
    pub short: OsString,
    /// The file name of its executable, where that costs as little.
    pub executable: Option<OsString>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum State {
    #[default]
    Running,
    Stopped,
    Exiting,
    Zombie,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Status {
    pub identity: Identity,
    pub short_name: OsString,
    pub state: State,
    pub parent: Pid,
    pub group: Pid,
    pub session: Pid,
    /// Whether its first parent has died, where the kernel records that.
    pub reparented: Option<bool>,
    /// It ignores SIGINT and SIGQUIT, as a script's background jobs do.
    pub ignores_keyboard: bool,
    pub under_rosetta: bool,
    pub age: Duration,
    pub usage: Option<Usage>,
}

impl Status {
    pub fn is_alive(&self) -> bool {
        matches!(self.state, State::Running | State::Stopped)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Usage {
    pub cpu: Duration,
    pub memory_bytes: u64,
    pub energy_joules: Option<f64>,
}

/// What a process runs. The arguments can hold secrets: they are judged, and never shown.
#[derive(Clone, Default)]
pub struct Program {
    pub executable: Option<PathBuf>,
    pub executable_deleted: bool,
    pub arguments: Vec<OsString>,
}

/// All that is kept of an environment, which holds cloud credentials.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Environment {
    pub has_cookie: bool,
    /// It has the variables that a go-plugin host adds.
    pub has_handshake: bool,
    pub systemd_exec_pid: Option<Pid>,
    pub async_preemption_off: bool,
    /// `_`: the last program that a shell started on the way here.
    pub last_command: Option<PathBuf>,
    pub architecture_overrides: BTreeMap<String, String>,
}

/// Where a descriptor leads. A pipe's number is the one by which [`super::pipes_read_by`] knows it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Output {
    ReadPipe(u64),
    BrokenPipe(u64),
    /// A terminal, a file, a socket, or nothing.
    Other,
    #[default]
    Unreadable,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sockets {
    pub listens: bool,
    /// It holds a connection that it accepted on a Unix socket.
    pub has_client: bool,
    /// The files of the sockets on which it listens.
    pub files: Vec<PathBuf>,
}

impl Sockets {
    /// A plugin that shuts down closes its listener first.
    pub fn is_serving(&self) -> bool {
        self.listens || self.has_client
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    Terminate,
    Kill,
    /// Harms nothing. The self-check sends it to tfreap itself.
    Continue,
}

impl From<Signal> for rustix::process::Signal {
    fn from(signal: Signal) -> Self {
        match signal {
            Signal::Terminate => Self::TERM,
            Signal::Kill => Self::KILL,
            Signal::Continue => Self::CONT,
        }
    }
}
