//! Posts notifications from a thread of their own, so that a slow server delays nothing else.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
mod platform;

use std::sync::mpsc::{self, Sender};

pub use platform::{open_system_settings, permission};
use tfreap::view::{Action, Notice, NoticeChange};

const KILL: &str = "kill";
const EXPLAIN: &str = "explain";

pub struct Notifier(Sender<NoticeChange>);

impl Notifier {
    pub fn start(click: impl Fn(Action) + Copy + Send + 'static) -> Self {
        let (sender, changes) = mpsc::channel();
        std::thread::spawn(move || platform::serve(changes, click));
        Self(sender)
    }

    pub fn send(&self, change: NoticeChange) {
        // Where there are no notifications, the thread has ended and the tray does without.
        let _ = self.0.send(change);
    }
}

/// Each button's id and label.
fn buttons(notice: &Notice) -> Vec<[&'static str; 2]> {
    notice.kill.iter().map(|_| [KILL, "Kill"]).chain([[EXPLAIN, "Explain"]]).collect()
}

/// Only the Kill button kills. Any other answer explains.
fn chosen(notice: &Notice, button: &str) -> Action {
    notice.kill.clone().filter(|_| button == KILL).unwrap_or_else(|| notice.explain.clone())
}
