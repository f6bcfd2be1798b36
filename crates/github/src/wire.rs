//! The parts of GitHub's JSON that are read.

use serde::Deserialize;
use sweepcheck_core::{CheckRun, PullState};

#[derive(Deserialize)]
pub(crate) struct Pull {
    pub number: u32,
    pub title: String,
    pub body: Option<String>,
    pub html_url: String,
    pub state: String,
    #[serde(default)]
    pub draft: bool,
    pub merged_at: Option<String>,
    #[serde(default)]
    pub updated_at: String,
    /// Null once the account is deleted.
    pub user: Option<User>,
    #[serde(default)]
    pub labels: Vec<Label>,
    pub base: Branch,
    pub head: Branch,
}

impl Pull {
    pub fn state(&self) -> PullState {
        match self.state.as_str() {
            _ if self.merged_at.is_some() => PullState::Merged,
            "open" if self.draft => PullState::Draft,
            "open" => PullState::Open,
            _ => PullState::Closed,
        }
    }

    pub fn author(&self) -> String {
        self.user
            .as_ref()
            .map(|user| user.login.clone())
            .unwrap_or_default()
    }

    pub fn labels(&self) -> Vec<String> {
        self.labels.iter().map(|label| label.name.clone()).collect()
    }
}

#[derive(Default, Deserialize)]
pub(crate) struct User {
    pub login: String,
    #[serde(default, rename = "type")]
    pub kind: String,
}

#[derive(Deserialize)]
pub(crate) struct Label {
    pub name: String,
}

#[derive(Deserialize)]
pub(crate) struct Branch {
    #[serde(rename = "ref")]
    pub name: String,
    pub sha: String,
    /// Null once a fork is deleted.
    pub repo: Option<Repo>,
}

#[derive(Deserialize)]
pub(crate) struct Repo {
    pub full_name: String,
    #[serde(default)]
    pub default_branch: String,
}

#[derive(Deserialize)]
pub(crate) struct Comparison {
    pub base_commit: Commit,
    pub merge_base_commit: Commit,
    #[serde(default)]
    pub total_commits: usize,
    #[serde(default)]
    pub commits: Vec<Commit>,
    pub files: Option<Vec<File>>,
}

#[derive(Deserialize)]
pub(crate) struct Commit {
    pub sha: String,
    #[serde(default)]
    pub parents: Vec<Commit>,
    /// A parent has none.
    pub commit: Option<CommitDetails>,
}

#[derive(Deserialize)]
pub(crate) struct CommitDetails {
    pub tree: Object,
}

#[derive(Deserialize)]
pub(crate) struct Object {
    pub sha: String,
}

#[derive(Deserialize)]
pub(crate) struct File {
    pub filename: String,
    pub previous_filename: Option<String>,
    pub status: String,
}

#[derive(Deserialize)]
pub(crate) struct Listing {
    pub tree: Vec<Node>,
    pub truncated: bool,
}

#[derive(Deserialize)]
pub(crate) struct Node {
    pub path: String,
    pub mode: String,
    pub sha: String,
}

#[derive(Deserialize)]
pub(crate) struct CheckRuns {
    pub check_runs: Vec<CheckRun>,
}

#[derive(Deserialize)]
pub(crate) struct Artifacts {
    pub artifacts: Vec<Artifact>,
}

#[derive(Deserialize)]
pub(crate) struct Artifact {
    pub id: u64,
    pub name: String,
    #[serde(default)]
    pub expired: bool,
}

/// A comment of the conversation, a comment on a line, or a review.
#[derive(Deserialize)]
pub(crate) struct Comment {
    pub id: u64,
    pub user: Option<User>,
    pub body: Option<String>,
    pub html_url: String,
    #[serde(default)]
    pub author_association: String,
    /// A review's. One that is `PENDING` is a draft, which only its author is shown.
    pub state: Option<String>,
}

#[derive(Deserialize)]
pub(crate) struct Refusal {
    pub message: String,
}
