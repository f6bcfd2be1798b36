//! Why a change could not be reviewed at all.

/// The review could not be made. The message names the cause.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The text is not a diff that can be read.
    #[error("cannot read the diff: {0}")]
    BadDiff(String),
    /// The diff is sound, but its base has other contents.
    #[error("the diff does not apply: {0}")]
    DiffDoesNotApply(String),
    /// Neither side of the change looks like InferenceX.
    #[error("not an InferenceX repository: {0}")]
    NotInferenceX(String),
    /// An option, a config key or the repository's sweepcheck settings are wrong.
    #[error("{0}")]
    BadRequest(String),
    /// The input is past a documented limit.
    #[error("too large to review: {0}")]
    TooLarge(String),
    /// The caller could not supply a file of the repository under review.
    #[error("{0}")]
    Unavailable(String),
}
