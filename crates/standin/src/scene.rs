//! What the stand-in says besides what git knows. It is given as JSON, and every field is optional.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;

use crate::raw_limit::RawLimit;

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Scene {
    /// The repository's present name; any other name redirects to it. Without it, every name is served.
    pub repository: Option<String>,
    /// The revision that the default branch, `main`, is at; `HEAD` if absent.
    pub main: Option<String>,
    /// These are the ones listed or, if there are none, the newest of `refs/pull/*/head`.
    pub pulls: BTreeMap<u32, Pull>,
    /// By revision.
    pub check_runs: BTreeMap<String, Vec<CheckRun>>,
    /// The rows of `agg_eval_all.json`, by the id of the workflow run, which is also its artifact's.
    pub scores: BTreeMap<u64, serde_json::Value>,
    /// Pull requests of other repositories, by `owner/name#number`.
    pub linked: BTreeMap<String, State>,
    /// Other repositories, by `owner/name`.
    pub others: BTreeMap<String, Other>,
    pub faults: Vec<Fault>,
    /// The most items on a page of a list.
    pub page_size: Option<usize>,
    /// The most entries in a recursive listing.
    pub tree_limit: Option<usize>,
    /// Comparisons count no changes, as GitHub's do when the patches are too large.
    pub omit_patches: bool,
    /// API requests allowed from now on; 5,000 if absent.
    pub quota: Option<u64>,
    /// Raw URLs are limited by address, whatever the token.
    pub raw_limit: Option<RawLimit>,
    /// Raw URLs give 404, and so does the API without a token.
    pub private: bool,
    /// The token cannot write.
    pub read_only: bool,
    /// Whose the token is: a person's, or an App's if it ends in `[bot]`. Without it, it is a workflow's.
    pub user: Option<String>,
}

impl Scene {
    pub fn login(&self) -> &str {
        self.user.as_deref().unwrap_or("github-actions[bot]")
    }
}

/// Its listings and raw files are served.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Other {
    pub directory: PathBuf,
    /// The revision that its default branch is at; `HEAD` if absent.
    pub main: Option<String>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Pull {
    /// A revision; `refs/pull/N/head` if absent.
    pub head: Option<String>,
    /// The base branch, or any revision; `main` if absent.
    pub base: Option<String>,
    /// The head commit's subject if absent.
    pub title: Option<String>,
    pub body: Option<String>,
    pub author: Option<String>,
    pub labels: Vec<String>,
    pub state: State,
    pub fork: bool,
    pub comments: Vec<Comment>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum State {
    #[default]
    Open,
    Draft,
    Merged,
    Closed,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Comment {
    pub author: String,
    /// `MEMBER`, for example.
    pub association: Option<String>,
    pub body: String,
    /// It is a review's body, and not in the conversation.
    pub review: bool,
    /// That review has not been submitted.
    pub pending: bool,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct CheckRun {
    pub name: String,
    pub conclusion: Option<String>,
    /// The workflow run's id.
    pub run: u64,
}

/// What happens to requests whose path and query contain `path`.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Fault {
    pub path: String,
    /// For so many requests; for all if absent.
    pub times: Option<u32>,
    pub delay_ms: u64,
    /// Answer with this status, these headers and this body.
    pub status: Option<u16>,
    pub headers: BTreeMap<String, String>,
    pub body: Option<String>,
    /// Redirect to the same path at this origin.
    pub redirect: Option<String>,
    /// Close the connection half-way through the body.
    pub drop: bool,
}
