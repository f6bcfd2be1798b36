//! One pull request of the queue.

use serde::{Deserialize, Serialize};

use super::{Digest, Overlap, Stages};
use crate::{Pull, PullState};

/// It has a `digest` or a `failure` once a review has been tried, and neither until then.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Row {
    pub number: u32,
    pub title: String,
    pub author: String,
    pub labels: Vec<String>,
    pub draft: bool,
    /// In ISO 8601, and in UTC.
    pub updated_at: String,
    #[serde(flatten)]
    pub digest: Option<Digest>,
    /// Why it could not be reviewed.
    pub failure: Option<String>,
    #[serde(flatten)]
    pub stages: Stages,
    /// The logins of those who have posted a sign-off, if the comments were fetched.
    pub signed_by: Vec<String>,
    /// By number.
    pub overlaps: Vec<Overlap>,
}

impl Row {
    /// What the list gives.
    pub fn new(pull: &Pull, updated_at: &str) -> Self {
        Self {
            number: pull.number,
            title: pull.title.clone(),
            author: pull.author.clone(),
            labels: pull.labels.clone(),
            draft: pull.state == PullState::Draft,
            updated_at: updated_at.to_owned(),
            digest: None,
            failure: None,
            stages: Stages::default(),
            signed_by: Vec::new(),
            overlaps: Vec::new(),
        }
    }

    pub(super) fn record(&mut self, outcome: Result<Digest, String>) {
        self.failure = outcome.as_ref().err().cloned();
        self.digest = outcome.ok();
        self.stages = self
            .digest
            .as_ref()
            .map(Stages::unfetched)
            .unwrap_or_default();
        self.signed_by.clear();
    }

    pub(super) fn record_activity(&mut self, pull: &Pull) {
        if let Some(digest) = &self.digest {
            let signoffs = pull.signoffs();
            self.signed_by = signoffs.map(|posted| posted.author.clone()).collect();
            self.stages = Stages::of(digest, pull, &self.signed_by);
        }
    }

    /// Whether CODEOWNERS names one of these for a changed path that none of its owners is known to
    /// have signed for. `names` is a login, and any teams as `org/team`, between commas or spaces:
    /// who is in a team cannot be read.
    pub fn needs(&self, names: &str) -> bool {
        let names: Vec<&str> = names.split([',', ' ']).collect();
        let mut groups = self.digest.iter().flat_map(|digest| &digest.signers);
        groups.any(|owners| names_any(owners, &names) && !names_any(owners, &self.signed_by))
    }
}

/// Whether one of the logins, with or without its `@`, is among the owners.
pub(super) fn names_any(owners: &[String], logins: &[impl AsRef<str>]) -> bool {
    let bare = |name: &str| name.trim_start_matches('@').to_lowercase();
    let is_owner = |login: &str| owners.iter().any(|owner| bare(owner) == bare(login));
    logins.iter().any(|login| is_owner(login.as_ref()))
}
