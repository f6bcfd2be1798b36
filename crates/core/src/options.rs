//! What a review is told besides the files.

use serde::{Deserialize, Serialize};

/// Start from `Options::default()` and set what is known.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Options {
    pub pr_number: Option<u32>,
    /// `owner/name` on GitHub of the repository that the change is proposed to.
    pub repository: Option<String>,
    /// The day of the review, as `YYYY-MM-DD` in UTC. Without it, deprecations are not checked.
    pub date: Option<String>,
    /// Report the faults of every key and file, not only those that concern the change.
    pub all: bool,
    /// A command from upstream, to set each key's settings beside in the report's `cookbooks`.
    pub upstream_command: Option<String>,
    /// What GitHub says of the pull request. Without it, the items that need GitHub go to the reviewer.
    #[cfg_attr(test, ts(skip))]
    pub pull: Option<crate::Pull>,
    /// Eval scores that the reviewer gave. They are judged in place of any that were fetched.
    #[cfg_attr(test, ts(skip))]
    pub scores: Option<Vec<crate::signoff::Score>>,
}

pub(crate) const UPSTREAM: &str = "SemiAnalysisAI/InferenceX";
