//! The repository's files, as a script on the runner finds them.

use itertools::Itertools;
use sweepcheck_shell::PathKind;

use super::mount::Mount;
use crate::store::{Entry, Mode, Snapshot};

/// Paths are the repository's own.
#[derive(Clone, Copy)]
pub(super) struct Disk<'a> {
    pub snapshot: &'a Snapshot,
    pub mount: &'a Mount,
}

impl<'a> Disk<'a> {
    /// `None` if a link on the way could not be followed.
    pub fn kind(self, path: &str) -> Option<PathKind> {
        if self.snapshot.is_file(path) {
            return Some(PathKind::File);
        }
        let real = self.snapshot.real_path(path)?;
        Some(if self.snapshot.is_dir(&real) {
            PathKind::Directory
        } else if self.is_tracked(path) {
            PathKind::Absent
        } else {
            PathKind::Unknown
        })
    }

    /// The sorted names in a folder.
    pub fn names(self, folder: &str) -> Vec<String> {
        let prefix = format!("{folder}/");
        self.snapshot
            .starting_with(&prefix)
            .iter()
            .filter_map(|entry| entry.path[prefix.len()..].split('/').next())
            .sorted()
            .dedup()
            .map(str::to_owned)
            .collect()
    }

    /// The file that the path leads to, unless its contents are not known whole.
    pub fn whole_file(self, path: &str) -> Option<&'a Entry> {
        self.snapshot
            .file(path)
            .filter(|_| !self.snapshot.is_excerpt(path))
    }

    /// Whether the repository alone decides what is at a path. Jobs write beside its top-level
    /// directories, and a submodule's files are not listed.
    fn is_tracked(self, path: &str) -> bool {
        let parents = || path.match_indices('/').map(|(end, _)| &path[..end]);
        let below_root = parents().find(|parent| parent.len() > self.mount.directory.len());
        below_root.is_some_and(|top| self.snapshot.is_dir(top))
            && !parents().chain([path]).any(|own| {
                self.snapshot
                    .entry(own)
                    .is_some_and(|entry| entry.mode == Mode::Submodule)
            })
    }
}
