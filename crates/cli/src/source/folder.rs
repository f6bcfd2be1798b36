//! A folder that is under no version control.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use sweepcheck_core::{Entry, Mode, Tree, Want, limits};
use walkdir::WalkDir;

use super::Contents;

pub struct Folder(PathBuf);

impl Folder {
    pub fn new(root: &Path) -> Self {
        Self(root.to_owned())
    }

    /// Links are listed, never followed: the core follows them, and only within the listing.
    pub fn tree(&self) -> Result<Tree> {
        let mut entries = Vec::new();
        for found in
            WalkDir::new(&self.0).min_depth(1).into_iter().filter_entry(|found| found.file_name() != ".git")
        {
            let found = found?;
            let mode = match found.file_type() {
                kind if kind.is_symlink() => Mode::Symlink,
                kind if kind.is_file() => Mode::File,
                _ => continue,
            };
            let path =
                found.path().strip_prefix(&self.0)?.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
            entries.push(Entry { id: path.clone(), path, mode });
        }
        Ok(Tree { name: self.0.display().to_string(), entries })
    }

    fn read(&self, id: &str) -> std::io::Result<Vec<u8>> {
        let path = self.0.join(id);
        if path.is_symlink() {
            return Ok(fs::read_link(path)?.into_os_string().into_encoded_bytes());
        }
        let mut bytes = Vec::new();
        File::open(path)?.take(limits::FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

impl Contents for Folder {
    fn is_local(&self) -> bool {
        true
    }

    fn fetch(&mut self, wants: &[Want]) -> Result<Vec<Vec<u8>>> {
        wants
            .iter()
            .map(|want| self.read(&want.id).with_context(|| format!("cannot read {}", want.id)))
            .collect()
    }
}
