//! The files below a folder that the doctor looks at.

use std::io;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::findings::{lock_file, state};

/// `.terraform/providers/HOST/NAMESPACE/TYPE/VERSION/PLATFORM/FILE`, from `providers` down.
const PROVIDER_DEPTH: usize = 6;
const SKIPPED: [&str; 2] = [".git", "node_modules"];

#[derive(Default)]
pub struct Tree {
    pub folder: PathBuf,
    pub lock_files: Vec<PathBuf>,
    /// Where version managers read which Terraform a project wants.
    pub version_files: Vec<PathBuf>,
    /// Each installed provider, after the folder of its project.
    pub providers: Vec<(PathBuf, PathBuf)>,
    pub lock_infos: Vec<PathBuf>,
    pub errored: Vec<PathBuf>,
    pub unread: Vec<(PathBuf, io::Error)>,
}

impl Tree {
    /// It follows no link to a folder, so no loop can hold it.
    pub fn below(folder: &Path) -> io::Result<Self> {
        folder.read_dir()?;
        let mut tree = Self { folder: folder.canonicalize()?, ..Self::default() };
        let mut entries = WalkDir::new(&tree.folder).into_iter();
        while let Some(entry) = entries.next() {
            let Some(entry) = tree.readable(entry) else { continue };
            let (name, is_folder) =
                (entry.file_name().to_string_lossy(), entry.file_type().is_dir());
            let list = match &*name {
                // The lock files of downloaded modules, in here, count for nothing.
                name if name == ".terraform" || SKIPPED.contains(&name) => {
                    if is_folder {
                        entries.skip_current_dir();
                    }
                    if name == ".terraform" {
                        tree.add_providers(entry.path());
                    }
                    continue;
                }
                lock_file::NAME => &mut tree.lock_files,
                ".terraform-version" | ".tool-versions" => &mut tree.version_files,
                state::ERRORED => &mut tree.errored,
                name if name.ends_with(state::LOCK_INFO_ENDING) => &mut tree.lock_infos,
                _ => continue,
            };
            list.push(entry.into_path());
        }
        for list in
            [&mut tree.lock_files, &mut tree.version_files, &mut tree.lock_infos, &mut tree.errored]
        {
            list.sort();
        }
        tree.providers.sort();
        Ok(tree)
    }

    /// Here links are followed, since they lead to the plugin cache.
    fn add_providers(&mut self, data: &Path) {
        let project = data.parent().unwrap_or(data);
        for folder in ["providers", "plugins"]
            .map(|name| data.join(name))
            .iter()
            .filter(|folder| folder.exists())
        {
            for entry in WalkDir::new(folder).follow_links(true).max_depth(PROVIDER_DEPTH) {
                let is_provider = |entry: &DirEntry| {
                    entry.file_name().as_encoded_bytes().starts_with(b"terraform-provider-")
                        && !entry.file_type().is_dir()
                };
                let provider = self.readable(entry).filter(is_provider);
                self.providers.extend(provider.map(|entry| (project.into(), entry.into_path())));
            }
        }
    }

    fn readable(&mut self, entry: walkdir::Result<DirEntry>) -> Option<DirEntry> {
        let note = |error: walkdir::Error| {
            let path = error.path().unwrap_or(&self.folder).to_owned();
            let cause =
                error.into_io_error().unwrap_or_else(|| io::Error::other("its links form a loop"));
            self.unread.push((path, cause));
        };
        entry.map_err(note).ok()
    }
}
