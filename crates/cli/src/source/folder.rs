//! A folder that is under no version control.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use sweepcheck_core::workspace::{Need, Supply};
use sweepcheck_core::{Entry, Mode, Tree, limits};
use walkdir::WalkDir;

use super::session::Source;

pub struct Folder(PathBuf);

impl Folder {
    pub fn new(root: &Path) -> Self {
        Self(root.to_owned())
    }

    /// Links are listed, never followed: the core follows them, and only within the listing.
    pub fn tree(&self) -> Result<Tree> {
        let mut entries = Vec::new();
        for found in WalkDir::new(&self.0)
            .min_depth(1)
            .into_iter()
            .filter_entry(|found| found.file_name() != ".git")
        {
            let found = found?;
            let mode = match found.file_type() {
                kind if kind.is_symlink() => Mode::Symlink,
                kind if kind.is_file() => Mode::File,
                _ => continue,
            };
            let path = found
                .path()
                .strip_prefix(&self.0)?
                .to_string_lossy()
                .replace(std::path::MAIN_SEPARATOR, "/");
            entries.push(Entry {
                id: path.clone(),
                path,
                mode,
            });
        }
        Ok(Tree {
            name: self.0.display().to_string(),
            entries,
        })
    }

    fn read(&self, id: &str) -> std::io::Result<Vec<u8>> {
        let path = self.0.join(id);
        if path.is_symlink() {
            return Ok(fs::read_link(path)?.into_os_string().into_encoded_bytes());
        }
        let mut bytes = Vec::new();
        File::open(path)?
            .take(limits::FILE_BYTES as u64 + 1)
            .read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

impl Source for Folder {
    fn is_local(&self) -> bool {
        true
    }

    fn answer(&mut self, needs: &[Need]) -> Result<Vec<Supply>> {
        let answer = |need: &Need| match need {
            Need::File {
                repository: None,
                id: Some(id),
                ..
            } => self
                .read(id)
                .map(Supply::Contents)
                .with_context(|| format!("cannot read {id}")),
            _ => Ok(Supply::Unavailable("only a folder was given".into())),
        };
        needs.iter().map(answer).collect()
    }
}
