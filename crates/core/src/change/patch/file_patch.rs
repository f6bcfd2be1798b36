//! A diff as it is read: what it does to each file.

use crate::{Error, Mode};

/// What a diff does to one file, in one commit.
#[derive(Debug, Default)]
pub(super) struct FilePatch {
    /// The diff's line where it starts.
    pub line: usize,
    /// Which of the diff's commits it belongs to.
    pub commit: usize,
    /// `None` if the file is new.
    pub old: Option<String>,
    /// `None` if the file is removed.
    pub new: Option<String>,
    /// The names came from git, so they start at the repository's root.
    pub rooted: bool,
    pub copy: bool,
    pub binary: bool,
    pub mode: Option<Mode>,
    /// The starts of git's blob ids, before and after.
    pub index: Option<(String, String)>,
    pub hunks: Vec<Hunk>,
}

#[derive(Debug, Default)]
pub(super) struct Hunk {
    pub line: usize,
    /// How many of the old file's lines precede it.
    pub start: usize,
    /// Each with its line ending, if it has one.
    pub lines: Vec<(Sign, String)>,
    /// Context lines that the header announces and the text lacks. Pasting drops blank ones.
    pub short: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sign {
    Context,
    Removed,
    Added,
}

impl FilePatch {
    /// The file's path afterwards or, if it is removed, before.
    pub fn path(&self) -> &str {
        self.new
            .as_deref()
            .or(self.old.as_deref())
            .unwrap_or_default()
    }

    /// Whether it renames or copies the file.
    pub fn moves(&self) -> bool {
        self.old.is_some() && self.new.is_some() && self.old != self.new
    }
}

impl Hunk {
    pub fn without(&self, sign: Sign) -> Vec<&str> {
        self.lines
            .iter()
            .filter(|line| line.0 != sign)
            .map(|line| line.1.as_str())
            .collect()
    }

    pub fn cut_short(&self) -> Error {
        bad(
            self.line,
            "this hunk is cut short: it has fewer lines than its header announces",
        )
    }
}

pub(super) fn bad(line: usize, why: impl std::fmt::Display) -> Error {
    Error::BadDiff(format!("line {line}: {why}"))
}
