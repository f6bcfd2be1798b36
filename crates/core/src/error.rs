//! Why a change could not be reviewed at all.

use std::fmt;

/// The review could not be made. The message names the cause.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The text is not a diff that can be read.
    BadDiff(String),
    /// The diff is sound, but its base has other contents.
    DiffDoesNotApply(String),
    /// Neither side of the change looks like InferenceX.
    NotInferenceX(String),
    /// An option, a config key or the repository's sweepcheck settings are wrong.
    BadRequest(String),
    /// The input is past a documented limit.
    TooLarge(String),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BadDiff(why) => write!(f, "cannot read the diff: {why}"),
            Self::DiffDoesNotApply(why) => write!(f, "the diff does not apply: {why}"),
            Self::NotInferenceX(why) => write!(f, "not an InferenceX repository: {why}"),
            Self::BadRequest(why) => f.write_str(why),
            Self::TooLarge(why) => write!(f, "too large to review: {why}"),
        }
    }
}

impl std::error::Error for Error {}
