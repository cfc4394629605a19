//! Is a process's parent the one that launched it, or did it only adopt it?
//!
//! macOS records this. Linux does not, and any ancestor may adopt, so there the signs decide.
//! Where none shows, the parent counts as the launcher.

use super::Facts;
use crate::os::{Identity, Output, Pid};
use crate::plugin;

#[derive(Clone, Debug, Default)]
pub struct Parent {
    pub identity: Identity,
    pub name: String,
    pub group: Pid,
    pub session: Pid,
    pub is_stopped: bool,
    pub is_plugin: bool,
    pub ignores_keyboard: bool,
    /// It holds the read end of the plugin's stdout or stderr.
    pub reads_output: bool,
}

impl Parent {
    pub fn is_init(&self) -> bool {
        self.identity.pid == 1 || self.name == "systemd"
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lineage {
    Launched,
    /// With the sign that shows it.
    Adopted(&'static str),
    Unknown,
}

impl Lineage {
    pub fn of(facts: &Facts) -> Self {
        let (child, pid) = (&facts.status, facts.status.identity.pid);
        if facts.parent_changed == Some(true) || child.reparented == Some(true) {
            return Self::Adopted("The process that launched it has exited.");
        }
        let Some(parent) = &facts.parent else { return Self::Unknown };
        if parent.reads_output || child.reparented == Some(false) {
            return Self::Launched;
        }
        let is_shell = plugin::is_shell(&parent.name);
        let host_started_it = facts.environment.as_ref().is_some_and(|kept| kept.has_handshake);
        if !is_shell && host_started_it && matches!(facts.outputs[0], Output::BrokenPipe(_)) {
            return Self::Adopted("A host started it, and no longer reads its stdout.");
        }
        if facts.parent_changed == Some(false) {
            return Self::Launched;
        }
        // A child starts in its launcher's session and group, or leads new ones. Only a shell
        // puts a child into a sibling's group.
        if ![pid, parent.session].contains(&child.session) {
            Self::Adopted("Its launcher is gone: its parent is in another session.")
        } else if !is_shell
            && child.session == parent.session
            && ![pid, parent.group].contains(&child.group)
        {
            Self::Adopted("Its launcher is gone: its parent is in another process group.")
        } else if !is_shell && child.ignores_keyboard && !parent.ignores_keyboard {
            Self::Adopted("A shell left it in the background, and has exited.")
        } else {
            Self::Launched
        }
    }
}
