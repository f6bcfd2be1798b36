//! Why there is no answer, sorted by what the reader can do about it.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    GitHub(sweepcheck_github::Error),
    /// The change cannot be reviewed as it was given.
    Input(String),
    /// The worker trapped or did not start. The next question goes to a new one.
    Crash(String),
}

impl From<sweepcheck_github::Error> for Failure {
    fn from(error: sweepcheck_github::Error) -> Self {
        Self::GitHub(error)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::GitHub(error) => error.fmt(f),
            Self::Input(why) => f.write_str(why),
            // A tab that is older than the published site cannot start a worker.
            Self::Crash(why) => write!(
                f,
                "the review's worker crashed ({why}); a new one takes its place. If that fails too, reload the page"
            ),
        }
    }
}
