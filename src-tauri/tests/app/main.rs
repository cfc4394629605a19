//! The app on a real desktop of its own. On macOS, docs/mac-checklist.md stands in for these.
#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used)]

mod needs_desktop {
    mod launching;
    mod panel;
    mod tray;
    mod views;
}
