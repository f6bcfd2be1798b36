//! The change as hunks, for showing it and for writing fixes as patches.

use std::fmt::Write;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use crate::change::lines::{self, CONTEXT};
use crate::change::{Change, renames};
use crate::store::Snapshot;
use crate::{ChangedFile, Entry, Mode};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FileDiff {
    #[serde(flatten)]
    pub file: ChangedFile,
    /// Its contents are not text, or not known, so it has no hunks.
    pub binary: bool,
    pub hunks: Vec<Hunk>,
    /// Its mode at the base and at the head, if they differ.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub modes: Option<(Mode, Mode)>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Hunk {
    pub lines: Vec<DiffLine>,
}

/// An added line has no `old` number, and a removed one no `new`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DiffLine {
    pub old: Option<u32>,
    pub new: Option<u32>,
    /// With its line ending, which the last line of a file may lack.
    pub text: String,
}

pub(crate) fn file_diffs(change: &Change) -> Vec<FileDiff> {
    let files = renames::by_contents(change).into_iter();
    files.map(|file| file_diff(change, file)).collect()
}

fn file_diff(change: &Change, file: ChangedFile) -> FileDiff {
    let old = change.base.entry(file.base_path());
    let new = change.head.entry(&file.path);
    let both = old.zip(new);
    let mut diff = FileDiff {
        binary: change.is_unfit(&file.path),
        file,
        hunks: Vec::new(),
        modes: both
            .map(|(old, new)| (old.mode, new.mode))
            .filter(|(old, new)| old != new),
    };
    if diff.binary || both.is_some_and(|(old, new)| old.id == new.id) {
        return diff;
    }
    let is_from_diff = change.hunks_only || change.placement.is_some();
    if is_from_diff && new.is_some_and(|new| new.mode == Mode::Submodule) {
        // Applying a diff gives a submodule an id that is not its commit.
        diff.binary = true;
        return diff;
    }
    let old = text(&change.base, old);
    let new = text(&change.head, new);
    diff.binary = old.contains('\0') || new.contains('\0');
    if !diff.binary {
        diff.hunks = hunks(&old, &new);
    }
    diff
}

/// A submodule's is the line that git shows for it.
fn text(side: &Snapshot, entry: Option<&Entry>) -> Rc<str> {
    match entry {
        None => Rc::default(),
        Some(entry) if entry.mode == Mode::Submodule => {
            format!("Subproject commit {}\n", entry.id).into()
        }
        Some(entry) => side.blob(entry).map(|blob| blob.text).unwrap_or_default(),
    }
}

fn hunks(old: &str, new: &str) -> Vec<Hunk> {
    let replacements = lines::replacements(old, new);
    let old: Vec<&str> = old.split_inclusive('\n').collect();
    let new: Vec<&str> = new.split_inclusive('\n').collect();
    let replacements: Vec<_> = replacements
        .iter()
        .flat_map(|change| narrowed(change, &old, &new))
        .collect();
    let number = |index: usize| Some(index as u32 + 1);
    let hunk = |group: &[lines::Replacement]| {
        let mut lines = Vec::new();
        let mut shown = group[0].old.start.saturating_sub(CONTEXT);
        for (index, change) in group.iter().enumerate() {
            let same = |at: usize, from: usize, to: usize| DiffLine {
                old: number(at),
                new: number(at + to - from),
                text: old[at].to_owned(),
            };
            lines.extend(
                (shown..change.old.start).map(|at| same(at, change.old.start, change.new.start)),
            );
            lines.extend(change.old.clone().map(|at| DiffLine {
                old: number(at),
                new: None,
                text: old[at].to_owned(),
            }));
            lines.extend(change.new.clone().map(|at| DiffLine {
                old: None,
                new: number(at),
                text: new[at].to_owned(),
            }));
            shown = change.old.end;
            if index + 1 == group.len() {
                lines.extend(
                    (shown..old.len().min(shown + CONTEXT))
                        .map(|at| same(at, change.old.end, change.new.end)),
                );
            }
        }
        Hunk { lines }
    };
    replacements
        .chunk_by(|a, b| b.old.start - a.old.end <= 2 * CONTEXT)
        .map(hunk)
        .collect()
}

/// The differ gives up a frequent line, such as a blank one, between changed lines sooner than git
/// does. Within one replacement such a line is not frequent, so a second look finds it.
fn narrowed(change: &lines::Replacement, old: &[&str], new: &[&str]) -> Vec<lines::Replacement> {
    let before = old[change.old.clone()].concat();
    let after = new[change.new.clone()].concat();
    let shifted = |part: lines::Replacement| lines::Replacement {
        old: change.old.start + part.old.start..change.old.start + part.old.end,
        new: change.new.start + part.new.start..change.new.start + part.new.end,
    };
    let parts = lines::replacements(&before, &after);
    parts.into_iter().map(shifted).collect()
}

/// The edit of one file, in the form that `git apply` takes.
pub(crate) fn unified(path: &str, old: &str, new: &str) -> String {
    let mut patch = format!("--- a/{path}\n+++ b/{path}\n");
    for hunk in hunks(old, new) {
        let range =
            |numbers: Vec<u32>| format!("{},{}", numbers.first().unwrap_or(&0), numbers.len());
        let before = range(hunk.lines.iter().filter_map(|line| line.old).collect());
        let after = range(hunk.lines.iter().filter_map(|line| line.new).collect());
        let _ = writeln!(patch, "@@ -{before} +{after} @@");
        for line in hunk.lines {
            let sign = match (line.old, line.new) {
                (None, _) => '+',
                (_, None) => '-',
                _ => ' ',
            };
            let ending = if line.text.ends_with('\n') {
                ""
            } else {
                "\n\\ No newline at end of file\n"
            };
            let _ = write!(patch, "{sign}{}{ending}", line.text);
        }
    }
    patch
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_blank_line_between_changed_ones_is_unchanged() {
        let rest: String = (0..8).map(|at| format!("kept {at}\n\n")).collect();
        let old = format!("old\n\n# a\n# b\n# c\n# d\n{rest}last\n");
        let patch = unified("a", &old, &format!("new\n\n{rest}end\n"));
        assert!(patch.contains("-old\n+new\n \n-# a\n"), "{patch}");
    }
}
