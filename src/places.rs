//! Where tfreap keeps its files.

use std::fs::DirBuilder;
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use directories::ProjectDirs;

#[derive(Clone, Debug)]
pub struct Places {
    pub settings: PathBuf,
    /// The folder of the history, and of the app's own notes.
    pub state: PathBuf,
}

impl Places {
    pub fn of_this_user() -> io::Result<Self> {
        let folders = ProjectDirs::from("", "", "tfreap")
            .ok_or_else(|| io::Error::other("this user has no home folder: set HOME"))?;
        Ok(Self {
            settings: folders.config_dir().join("settings.toml"),
            state: folders.state_dir().unwrap_or(folders.data_dir()).into(),
        })
    }
}

pub fn create_private_folder(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

/// `~/infra` as people type it.
pub fn expand_home(path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.into(),
    }
}
