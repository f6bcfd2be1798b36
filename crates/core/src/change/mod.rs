//! The change under review: three snapshots, and the files that differ between two of them.

pub(crate) mod changelog;
pub(crate) mod lines;
pub(crate) mod markers;
pub(crate) mod merge;
pub(crate) mod patch;
pub(crate) mod renames;
mod similarity;

use std::collections::HashMap;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use crate::store::{Entry, Snapshot};

/// A file that differs between the merge base and the head.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct ChangedFile {
    /// Its path at the head; for a removed file, at the base.
    pub path: String,
    pub status: FileStatus,
    /// Its path at the base, if it was renamed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub old_path: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum FileStatus {
    Added,
    Modified,
    Removed,
    Renamed,
}

impl ChangedFile {
    pub(crate) fn base_path(&self) -> &str {
        self.old_path.as_deref().unwrap_or(&self.path)
    }
}

pub(crate) struct Change {
    /// The merge base.
    pub base: Rc<Snapshot>,
    pub head: Rc<Snapshot>,
    /// The base branch's tip, which supplies policy.
    pub tip: Rc<Snapshot>,
    /// Sorted by path.
    pub files: Vec<ChangedFile>,
    /// Only a diff's hunks are known: the snapshots list nothing but the files that it touches.
    pub hunks_only: bool,
    /// What is uncertain about the change itself, and why.
    pub doubts: Vec<Doubt>,
    /// How a diff was placed on its base.
    pub placement: Option<Placement>,
    /// The head merged into the tip, if that has moved on from the base.
    pub merged: Option<merge::Merged>,
}

#[derive(Clone)]
pub(crate) struct Doubt {
    pub what: String,
    pub why: String,
}

/// Where a diff, which names no commit, was applied. `Subject::base` is that revision.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Placement {
    pub found_by: FoundBy,
    /// The pull request whose merge base it is, if one settled it.
    pub pull: Option<u32>,
    /// The files whose changes do not fit the base, and were not checked.
    pub unfit: Vec<String>,
}

/// How the commit that a diff was made from was found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum FoundBy {
    /// The base that was given has the files that the diff was made from.
    Base,
    /// It is the merge base of a pull request.
    Pull,
    /// It is the newest commit of the base's history that has those files.
    History,
    /// It was not found, so the diff was applied to the base as far as it fits.
    Nothing,
}

impl Change {
    /// Whether the file's part of a diff could not be applied.
    pub fn is_unfit(&self, path: &str) -> bool {
        self.placement
            .iter()
            .flat_map(|placement| &placement.unfit)
            .any(|unfit| unfit == path)
    }

    pub fn file(&self, path: &str) -> Option<&ChangedFile> {
        let found = self
            .files
            .binary_search_by(|file| file.path.as_str().cmp(path));
        found.ok().map(|index| &self.files[index])
    }

    /// The lines, from 1, that the change adds to a file at the head.
    pub fn added_lines(&self, path: &str) -> Vec<u32> {
        let Some(file) = self.file(path) else {
            return Vec::new();
        };
        let old = self.base.text(file.base_path());
        let new = self.head.text(path);
        let changes = lines::replacements(&old.unwrap_or_default(), &new.unwrap_or_default());
        changes
            .into_iter()
            .flat_map(|change| change.new)
            .map(|line| line as u32 + 1)
            .collect()
    }

    /// The old and the new path of each renamed file.
    pub fn renames(&self) -> impl Iterator<Item = (&str, &str)> {
        self.files
            .iter()
            .filter_map(|file| Some((file.old_path.as_deref()?, file.path.as_str())))
    }
}

/// A rename is a removed and an added file with the same contents or, failing that, the same
/// name. Listings alone decide, so every source of a change gives the same answer.
pub(crate) fn changed_files(base: &Snapshot, head: &Snapshot) -> Vec<ChangedFile> {
    let file = |entry: &Entry, status| ChangedFile {
        path: entry.path.clone(),
        status,
        old_path: None,
    };
    let mut files = Vec::new();
    let mut added = Vec::new();
    for entry in head.entries() {
        match base.entry(&entry.path) {
            Some(old) if old == entry => {}
            Some(_) => files.push(file(entry, FileStatus::Modified)),
            None => added.push(entry),
        }
    }
    let mut removed: Vec<&Entry> = base
        .entries()
        .iter()
        .filter(|entry| head.entry(&entry.path).is_none())
        .collect();
    let by_contents: fn(&Entry) -> &str = |entry| &entry.id;
    let by_name: fn(&Entry) -> &str = |entry| entry.path.rsplit('/').next().unwrap_or_default();
    for mark in [by_contents, by_name] {
        let mut gone: HashMap<&str, Vec<&Entry>> = HashMap::new();
        for entry in removed.drain(..).rev() {
            gone.entry(mark(entry)).or_default().push(entry);
        }
        added.retain(|entry| {
            let Some(old) = gone.get_mut(mark(entry)).and_then(Vec::pop) else {
                return true;
            };
            files.push(ChangedFile {
                old_path: Some(old.path.clone()),
                ..file(entry, FileStatus::Renamed)
            });
            false
        });
        removed.extend(gone.into_values().flatten());
        removed.sort_by_key(|entry| &entry.path);
    }
    files.extend(added.iter().map(|entry| file(entry, FileStatus::Added)));
    files.extend(removed.iter().map(|entry| file(entry, FileStatus::Removed)));
    files.sort_by(|a, b| a.path.cmp(&b.path));
    files
}
