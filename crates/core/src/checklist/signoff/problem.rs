//! What verifying a sign-off yields.

use serde::{Deserialize, Serialize};

use crate::Severity;

/// Something in a sign-off, or missing from it. An error would get it rejected; a warning may.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Problem {
    pub severity: Severity,
    /// The id of the item that it concerns.
    pub item: Option<String>,
    /// The line of the sign-off, from 1.
    pub line: Option<u32>,
    pub message: String,
    /// It is only a part of the draft that the reviewer has yet to fill in.
    #[serde(default)]
    pub to_do: bool,
}

/// What a sign-off's problems come to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Outcome {
    Rejected,
    /// Evidence is missing, or needs judging. The warnings say which.
    CannotTell,
    NothingFound,
}

impl Outcome {
    pub fn of(problems: &[Problem]) -> Self {
        match problems.iter().map(|problem| problem.severity).min() {
            Some(Severity::Error) => Self::Rejected,
            Some(Severity::Warning) => Self::CannotTell,
            Some(Severity::Note) | None => Self::NothingFound,
        }
    }
}
