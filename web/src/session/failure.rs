//! Why there is no answer, sorted by what the reader can do about it.

use std::fmt;

use sweepcheck_github::Error;

use crate::browser::{self, traffic};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    GitHub(Error),
    /// The change cannot be reviewed as it was given.
    Input(String),
    /// The worker trapped or did not start. The next question goes to a new one.
    Crash(String),
    Cancelled,
}

/// Runs a task that uses the network, unless the reader cancels it.
pub(super) async fn cancellable<T, E: Into<Failure>>(
    task: impl Future<Output = Result<T, E>>,
) -> Result<T, Failure> {
    let outcome = traffic::task(task).await.ok_or(Failure::Cancelled)?;
    outcome.map_err(Into::into)
}

impl Failure {
    /// Whether going on to another pull request would be pointless, or against the reader's wish.
    pub(super) fn would_recur(&self) -> bool {
        match self {
            Self::GitHub(error) => error.would_recur(),
            Self::Cancelled => true,
            Self::Input(_) | Self::Crash(_) => false,
        }
    }

    pub(super) fn is_not_found(&self) -> bool {
        matches!(self, Self::GitHub(Error::NotFound { .. }))
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::GitHub(error)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::GitHub(Error::RateLimited {
                reset: Some(reset),
                retry_after: None,
                anonymous,
                ..
            }) => {
                let time = browser::clock_time(*reset);
                let advice = if *anonymous {
                    ", and a token raises it"
                } else {
                    ""
                };
                write!(
                    f,
                    "GitHub's rate limit is used up; it resets at {time} on your clock{advice}"
                )
            }
            Self::GitHub(error) => error.fmt(f),
            Self::Input(why) => f.write_str(why),
            Self::Cancelled => f.write_str("you cancelled the request"),
            // A tab that is older than the published site cannot start a worker.
            Self::Crash(why) => write!(
                f,
                "the review's worker crashed ({why}); a new one takes its place. If that fails too, reload the page"
            ),
        }
    }
}
