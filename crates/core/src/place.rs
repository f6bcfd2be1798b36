//! Positions in a repository's files.

use std::fmt;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

/// A line of a file, or part of one. Lines and columns start at 1; columns count characters.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Place {
    /// Relative to the repository's root.
    pub path: Rc<str>,
    pub line: u32,
    /// Absent when the whole line is meant.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub column: Option<u32>,
    /// The first column past the span, on the same line.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub end_column: Option<u32>,
    /// The file as a whole is meant, and `line` is 1.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub whole_file: bool,
    /// Absent when the place is at the head.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub revision: Option<Rc<RevisionName>>,
}

/// A revision of some repository.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct RevisionName {
    /// `owner/name`; absent for the repository under review.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub repository: Option<String>,
    /// A commit or a tag, or a label for files that are in none.
    pub name: String,
}

impl Place {
    /// A whole line.
    pub fn line(path: impl Into<Rc<str>>, line: u32) -> Self {
        Self {
            path: path.into(),
            line: line.max(1),
            column: None,
            end_column: None,
            whole_file: false,
            revision: None,
        }
    }

    /// A file as a whole.
    pub(crate) fn file(path: impl Into<Rc<str>>) -> Self {
        Self {
            whole_file: true,
            ..Self::line(path, 1)
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.path)?;
        if !self.whole_file {
            write!(f, ":{}", self.line)?;
        }
        if let Some(revision) = &self.revision {
            let repository = revision
                .repository
                .as_ref()
                .map(|name| format!("{name}@"))
                .unwrap_or_default();
            write!(f, " at {repository}{}", crate::words::short(&revision.name))?;
        }
        Ok(())
    }
}
