//! Edits that clear a finding.

use std::ops::Range;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use crate::words;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Fix {
    /// What it does, as an instruction.
    pub title: String,
    /// The text is certain, so `--fix` applies it. Other fixes need a person's words or consent.
    pub safe: bool,
    /// A unified diff against the head, for `git apply`.
    pub patch: String,
    /// The rules of other findings whose patches touch the same lines, so that only one applies.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub excludes: Vec<String>,
    /// The changelog entry that it appends, if that is what it does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub entry: Option<NewEntry>,
    #[serde(skip)]
    pub(crate) edits: Vec<Edit>,
}

/// A changelog entry, written from what the change does.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct NewEntry {
    pub text: String,
    /// If it is `append-only`, what it runs instead of the whole curve: `1 job instead of 33 jobs`.
    pub saving: Option<String>,
}

/// Replaces bytes of a file at the head.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Edit {
    pub path: Rc<str>,
    pub range: Range<usize>,
    pub text: String,
}

impl Fix {
    /// A sentence for a fix whose patch cannot be applied together with another.
    pub fn caveat(&self) -> Option<String> {
        if self.excludes.is_empty() {
            return None;
        }
        let others = words::quoted(&self.excludes);
        Some(format!(
            "its patch excludes that of {others}; `sweepcheck check --patch` combines them"
        ))
    }

    pub(crate) fn safe(title: impl Into<String>, edits: Vec<Edit>) -> Self {
        Self {
            title: title.into(),
            safe: true,
            patch: String::new(),
            excludes: Vec::new(),
            entry: None,
            edits,
        }
    }

    pub(crate) fn offered(title: impl Into<String>, edits: Vec<Edit>) -> Self {
        Self {
            safe: false,
            ..Self::safe(title, edits)
        }
    }
}

impl Edit {
    pub fn new(path: &Rc<str>, range: Range<usize>, text: impl Into<String>) -> Self {
        Self {
            path: path.clone(),
            range,
            text: text.into(),
        }
    }

    /// Gives a one-line YAML scalar another value, inside the quotes that it has.
    pub fn scalar(
        path: &Rc<str>,
        file: &str,
        span: crate::yaml::Span,
        value: &str,
    ) -> Option<Self> {
        let range = span.start as usize..span.end as usize;
        let old = file.get(range.clone())?;
        if old.is_empty() || old.starts_with(['&', '!', '|', '>']) {
            return None;
        }
        let quote = usize::from(old.starts_with(['"', '\'']));
        Some(Self::new(
            path,
            range.start + quote..range.end - quote,
            value,
        ))
    }
}
