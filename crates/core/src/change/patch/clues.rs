//! What a diff tells of the revision that it was made from.

use std::collections::HashSet;

use super::entries::is_changelog;
use super::file_patch::{FilePatch, Sign};

pub(super) struct Clue<'a> {
    pub path: &'a str,
    pub state: FileState<'a>,
    /// The length of a changelog that the diff appends to. That file grows with time.
    pub lines: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum FileState<'a> {
    Absent,
    /// With any contents.
    Present,
    /// With a blob id that starts so.
    Blob(&'a str),
}

impl Clue<'_> {
    /// `id` is that of the file at the clue's path, if there is one.
    pub fn fits(&self, id: Option<&str>) -> bool {
        match self.state {
            FileState::Absent => id.is_none(),
            FileState::Present => id.is_some(),
            FileState::Blob(start) => id.is_some_and(|id| id.starts_with(start)),
        }
    }
}

/// One for each path, the most telling first: nearly every commit changes the changelog.
pub(super) fn read(patches: &[FilePatch]) -> Vec<Clue<'_>> {
    let mut clues = Vec::new();
    // A later commit of the diff meets a path as an earlier one left it.
    let mut met = HashSet::new();
    for commit in patches.chunk_by(|a, b| a.commit == b.commit) {
        for patch in commit {
            if let Some(path) = patch.old.as_deref()
                && met.insert(path)
            {
                let state = patch
                    .index
                    .as_ref()
                    .map_or(FileState::Present, |(old, _)| FileState::Blob(old));
                let lines = if is_changelog(path) {
                    length_if_appended(patch)
                } else {
                    None
                };
                clues.push(Clue { path, state, lines });
            }
        }
        for path in commit.iter().filter_map(|patch| patch.new.as_deref()) {
            if met.insert(path) {
                clues.push(Clue {
                    path,
                    state: FileState::Absent,
                    lines: None,
                });
            }
        }
    }
    clues.sort_by_key(|clue| !is_changelog(clue.path));
    clues
}

/// A hunk with less context after it than git's usual three lines reaches the end of the file.
fn length_if_appended(patch: &FilePatch) -> Option<usize> {
    const CONTEXT: usize = 3;
    let hunk = patch.hunks.last()?;
    let trailing = hunk
        .lines
        .iter()
        .rev()
        .take_while(|(sign, _)| *sign == Sign::Context)
        .count();
    (trailing + hunk.short < CONTEXT)
        .then(|| hunk.start + hunk.without(Sign::Added).len() + hunk.short)
}
