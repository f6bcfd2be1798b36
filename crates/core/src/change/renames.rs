//! The changed files as `git diff` pairs them. That takes the contents of every file that comes or
//! goes, which a review does without, so only the diff that is shown is paired this way.

use std::cmp::Ordering;
use std::collections::HashSet;
use std::rc::Rc;

use itertools::Itertools;
use sweepcheck_shell::path::base_name;

use super::similarity::{Pieces, RENAMED};
use super::{Change, ChangedFile, FileStatus};
use crate::Mode;
use crate::store::Snapshot;

/// With more pairs to compare than this, files stay as their listings pair them.
const PAIRS: usize = 400 * 400;
/// Files of one name that are this alike are paired before any others.
const MOVED: f64 = 0.75;
/// The old files that git considers for each new one: the likest.
const CANDIDATES: usize = 4;

/// A file that came or went.
struct Loose<'a> {
    path: &'a str,
    /// Absent unless it is a regular file.
    text: Option<Rc<str>>,
}

/// Sorted by path.
pub(crate) fn by_contents(change: &Change) -> Vec<ChangedFile> {
    let (settled, unsettled): (Vec<_>, Vec<_>) = change
        .files
        .iter()
        .partition(|file| is_settled(change, file));
    let without = |status| unsettled.iter().filter(move |file| file.status != status);
    let gone: Vec<Loose> = without(FileStatus::Added)
        .map(|file| Loose::read(&change.base, file.base_path()))
        .collect();
    let new: Vec<Loose> = without(FileStatus::Removed)
        .map(|file| Loose::read(&change.head, &file.path))
        .collect();
    if gone.len() * new.len() > PAIRS {
        return change.files.clone();
    }

    let file = |path: &str, status, old_path: Option<&str>| ChangedFile {
        path: path.to_owned(),
        status,
        old_path: old_path.map(str::to_owned),
    };
    let mut files: Vec<ChangedFile> = settled.into_iter().cloned().collect();
    let mut paired = HashSet::new();
    for (from, to) in likeliest_first(&gone, &new) {
        if !paired.contains(from) && !paired.contains(to) {
            paired.extend([from, to]);
            files.push(file(to, FileStatus::Renamed, Some(from)));
        }
    }
    for (side, status) in [(gone, FileStatus::Removed), (new, FileStatus::Added)] {
        let unpaired = side.iter().filter(|loose| !paired.contains(loose.path));
        files.extend(unpaired.map(|loose| file(loose.path, status, None)));
    }
    files.sort_by(|a, b| a.path.cmp(&b.path));
    files
}

/// Whether contents could add nothing to what the listings say of the file.
fn is_settled(change: &Change, file: &ChangedFile) -> bool {
    let old = change.base.entry(file.base_path());
    let new = change.head.entry(&file.path);
    file.status == FileStatus::Modified
        || change.hunks_only
        || change.is_unfit(&file.path)
        || old.zip(new).is_some_and(|(old, new)| old.id == new.id)
}

/// The old and the new path of each pair that is alike enough to be a rename.
fn likeliest_first<'a>(gone: &[Loose<'a>], new: &[Loose<'a>]) -> Vec<(&'a str, &'a str)> {
    let gone: Vec<_> = gone.iter().filter_map(Loose::pieces).collect();
    let mut pairs = Vec::new();
    for (to, after) in new.iter().filter_map(Loose::pieces) {
        let alike = gone.iter().filter_map(|(from, before)| {
            let similarity = before.similarity(&after);
            let keeps_name = base_name(from) == base_name(to);
            let rank = (keeps_name && similarity >= MOVED, similarity, keeps_name);
            (similarity >= RENAMED).then_some((rank, (*from, to)))
        });
        pairs.extend(
            alike
                .sorted_by(|a, b| best_first(&a.0, &b.0))
                .take(CANDIDATES),
        );
    }
    pairs.sort_by(|a, b| best_first(&a.0, &b.0));
    pairs.into_iter().map(|(_, paths)| paths).collect()
}

fn best_first<Rank: PartialOrd>(a: &Rank, b: &Rank) -> Ordering {
    b.partial_cmp(a).unwrap_or(Ordering::Equal)
}

impl<'a> Loose<'a> {
    fn read(side: &Snapshot, path: &'a str) -> Self {
        let regular = side
            .entry(path)
            .filter(|entry| matches!(entry.mode, Mode::File | Mode::Executable));
        let blob = regular.and_then(|entry| side.blob(entry));
        Self {
            path,
            text: blob.map(|blob| blob.text),
        }
    }

    fn pieces(&self) -> Option<(&'a str, Pieces<'_>)> {
        Some((self.path, Pieces::of(self.text.as_ref()?)))
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::{Repo, Session, options};
    use crate::{FileStatus, Review};

    fn lines(name: &str, count: usize) -> String {
        (0..count).map(|at| format!("{name} {at}\n")).collect()
    }

    fn shown(base: &Repo, head: &Repo) -> Vec<String> {
        let mut session = Session::new(base, head, base, options());
        let diffs = session.finish(Review::diff).unwrap();
        let describe = |diff: crate::FileDiff| match diff.file.status {
            FileStatus::Renamed => format!("{} -> {}", diff.file.base_path(), diff.file.path),
            status => format!("{status:?} {}", diff.file.path),
        };
        diffs.into_iter().map(describe).collect()
    }

    #[test]
    fn an_edited_file_is_renamed_to_the_likest_new_one() {
        let base = Repo::launchers().write("old.txt", &lines("one", 10));
        let head = base
            .remove("old.txt")
            .write("far.txt", &(lines("one", 7) + &lines("two", 3)))
            .write("near.txt", &(lines("one", 9) + &lines("two", 1)));
        assert_eq!(
            shown(&base, &head),
            ["Added far.txt", "old.txt -> near.txt"]
        );
    }

    #[test]
    fn a_name_alone_makes_no_rename() {
        let base = Repo::launchers().write("a/notes.txt", &lines("one", 10));
        let head = base
            .remove("a/notes.txt")
            .write("b/notes.txt", &(lines("one", 4) + &lines("two", 6)));
        assert_eq!(
            shown(&base, &head),
            ["Removed a/notes.txt", "Added b/notes.txt"]
        );
    }
}
