//! A change given as a unified diff.

mod apply;
mod excerpts;
mod names;
mod parse;
#[cfg(test)]
mod tests;
mod unwrap;

use std::rc::Rc;

use super::{Change, Mode, Snapshot, Store, Tree};
use crate::{Error, limits};

/// What a diff does to one file, in one commit.
#[derive(Debug, Default)]
struct FilePatch {
    /// The diff's line where it starts.
    line: usize,
    /// Which of the diff's commits it belongs to.
    commit: usize,
    /// `None` if the file is new.
    old: Option<String>,
    /// `None` if the file is removed.
    new: Option<String>,
    /// The names came from git, so they start at the repository's root.
    rooted: bool,
    copy: bool,
    binary: bool,
    mode: Option<Mode>,
    /// The starts of git's blob ids, before and after.
    index: Option<(String, String)>,
    hunks: Vec<Hunk>,
}

#[derive(Debug, Default)]
struct Hunk {
    line: usize,
    /// How many of the old file's lines precede it.
    start: usize,
    /// Each with its line ending, if it has one.
    lines: Vec<(Sign, String)>,
    /// Context lines that the header announces and the text lacks. Pasting drops blank ones.
    short: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Sign {
    Context,
    Removed,
    Added,
}

impl Hunk {
    fn without(&self, sign: Sign) -> Vec<&str> {
        self.lines.iter().filter(|line| line.0 != sign).map(|line| line.1.as_str()).collect()
    }

    fn cut_short(&self) -> Error {
        bad(self.line, "this hunk is cut short: it has fewer lines than its header announces")
    }
}

fn bad(line: usize, why: impl std::fmt::Display) -> Error {
    Error::BadDiff(format!("line {line}: {why}"))
}

pub(crate) fn change(diff: &str, base: Option<&Tree>, store: &Rc<Store>) -> Result<Change, Error> {
    if diff.len() > limits::DIFF_BYTES {
        return Err(Error::TooLarge(format!("the diff is over {} MiB", limits::DIFF_BYTES >> 20)));
    }
    if diff.matches('\n').count() > limits::LINES {
        return Err(Error::TooLarge(format!("the diff has more than {} lines", limits::LINES)));
    }
    let mut patches = parse::parse(&unwrap::unwrap(diff))?;
    let base = base.map(|tree| Rc::new(Snapshot::new(tree.clone(), store)));
    names::root(&mut patches, base.as_deref())?;
    match base {
        Some(base) => apply::over(base, &patches),
        None => excerpts::sides(&patches, store),
    }
}

/// Stores a text under the id that git would give it.
fn stored(store: &Store, text: &str) -> String {
    let mut hash = sha1_smol::Sha1::from(format!("blob {}\0", text.len()));
    hash.update(text.as_bytes());
    let id = hash.digest().to_string();
    store.supply(&id, text.as_bytes());
    id
}
