use tauri_build::{AppManifest, Attributes};

/// A command that is listed here can be called only where a capability allows it.
const COMMANDS: &[&str] =
    &["ready", "act", "ask", "diagnose", "history", "change_settings", "system", "set_login_item"];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    Ok(tauri_build::try_build(
        Attributes::new().app_manifest(AppManifest::new().commands(COMMANDS)),
    )?)
}
