//! What GitHub knows about a pull request, beyond its files.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::scores::Artifact;
use crate::{Tree, checklist, group};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Pull {
    pub number: u32,
    pub title: String,
    pub body: String,
    pub author: String,
    /// Its page.
    pub url: String,
    pub state: PullState,
    pub labels: Vec<String>,
    /// The head commit.
    pub head: String,
    pub base_branch: String,
    pub default_branch: String,
    pub from_fork: bool,
    /// Oldest first. GitHub may list fewer than `commit_count`.
    pub commits: Vec<String>,
    pub commit_count: usize,
    /// Absent until it has been fetched.
    pub activity: Option<Activity>,
    /// The state of each pull request that was looked up, by `owner/name#number` in lower case.
    pub linked: BTreeMap<String, PullState>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum PullState {
    #[default]
    Open,
    Draft,
    Merged,
    /// Closed without merging.
    Closed,
    /// GitHub has no such pull request.
    Missing,
}

/// The discussion and the CI results, from which the sign-off takes its evidence.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Activity {
    pub comments: Vec<Comment>,
    /// Newest commit first, as far back as the first green sweep.
    pub checks: Vec<CommitChecks>,
    /// The files of the commit that has the green sweep, unless that is the head.
    pub swept: Option<Tree>,
    /// The green sweep's eval scores.
    pub artifact: Artifact,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Comment {
    pub author: String,
    pub bot: bool,
    /// GitHub's `author_association`: `MEMBER`, `CONTRIBUTOR` and so on.
    pub association: String,
    /// It is in the conversation, and not part of a review.
    pub in_conversation: bool,
    pub body: String,
    pub url: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct CommitChecks {
    pub commit: String,
    pub runs: Vec<CheckRun>,
}

/// One job, under GitHub's field names.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct CheckRun {
    pub id: u64,
    pub name: String,
    /// Absent while it is queued or running.
    pub conclusion: Option<String>,
    pub details_url: Option<String>,
}

/// The sweep's jobs in one workflow run.
#[derive(Default)]
pub(crate) struct Tally<'a> {
    /// The run's id and its page, if the jobs name one.
    pub run: Option<(&'a str, &'a str)>,
    /// Those that passed. A canary runs one of the planned points.
    pub benchmarks: Vec<&'a CheckRun>,
    pub canaries: Vec<&'a CheckRun>,
    pub evals: Vec<&'a CheckRun>,
    pub failed: Vec<&'a CheckRun>,
    pub pending: Vec<&'a CheckRun>,
}

impl Pull {
    /// The id of the newest green sweep's workflow run, if it ran any eval.
    pub fn evaluated_run(&self) -> Option<&str> {
        checklist::Sweep::of(self)
            .filter(|sweep| sweep.evals > 0)
            .map(|sweep| sweep.id)
    }

    /// The sign-offs that have been posted. A comment that only quotes the opening line is not one.
    pub fn signoffs(&self) -> impl Iterator<Item = &Comment> {
        let comments = self.activity.iter().flat_map(|activity| &activity.comments);
        comments.filter(|comment| !comment.bot && checklist::is_signoff(&comment.body))
    }

    /// A draft is open too.
    pub fn is_open(&self) -> bool {
        matches!(self.state, PullState::Open | PullState::Draft)
    }

    pub(crate) fn label_against_reuse(&self) -> Option<&String> {
        self.labels
            .iter()
            .find(|label| ["evals-only", "agentx-fast"].contains(&label.as_str()))
    }
}

impl Comment {
    /// Whether GitHub shows its author as one with write access.
    pub(crate) fn is_by_writer(&self) -> bool {
        ["OWNER", "MEMBER", "COLLABORATOR"].contains(&self.association.as_str())
    }
}

impl CommitChecks {
    /// Whether one workflow run here really ran benchmarks, and has no job that failed or is pending.
    pub fn is_green(&self) -> bool {
        self.tallies().iter().any(Tally::is_green)
    }

    /// One for each workflow run, newest first. A restarted sweep is a run of its own.
    pub(crate) fn tallies(&self) -> Vec<Tally<'_>> {
        let runs = group::by_key(self.runs.iter().map(|job| (job.workflow_run(), job)));
        let mut tallies: Vec<_> = runs
            .into_iter()
            .map(|(run, jobs)| Tally::new(run, jobs))
            .collect();
        tallies.sort_by_key(|tally| Reverse(tally.number()));
        tallies
    }
}

impl<'a> Tally<'a> {
    pub fn is_green(&self) -> bool {
        !self.benchmarks.is_empty() && self.failed.is_empty() && self.pending.is_empty()
    }

    /// A later run has a greater one.
    pub fn number(&self) -> Option<u64> {
        self.run?.0.parse().ok()
    }

    /// Counts the newest job of each name, by the family that the name starts with.
    fn new(run: Option<(&'a str, &'a str)>, mut runs: Vec<&'a CheckRun>) -> Self {
        runs.reverse();
        runs.sort_by_key(|run| (&run.name, Reverse(run.id)));
        runs.dedup_by_key(|run| &run.name);
        let mut tally = Self {
            run,
            ..Self::default()
        };
        for run in runs {
            let family = run.name.split_once(" /").map_or("", |(family, _)| family);
            let passed = match (family.split(' ').next(), family.rsplit(' ').next()) {
                (_, Some("eval")) => &mut tally.evals,
                (_, Some("canary")) => &mut tally.canaries,
                (Some("single-node" | "multi-node" | "agentic" | "video"), _) => {
                    &mut tally.benchmarks
                }
                _ => continue,
            };
            match run.conclusion.as_deref() {
                Some("success") => passed.push(run),
                Some("skipped" | "neutral") => {}
                Some(_) => tally.failed.push(run),
                None => tally.pending.push(run),
            }
        }
        tally
    }
}

impl CheckRun {
    /// The id and the page of the workflow run that the job is part of.
    pub(crate) fn workflow_run(&self) -> Option<(&str, &str)> {
        workflow_run(self.details_url.as_deref()?)
    }
}

/// The id and the page of the workflow run that an address is of, or is in.
pub(crate) fn workflow_run(url: &str) -> Option<(&str, &str)> {
    const RUNS: &str = "/actions/runs/";
    let start = url.find(RUNS)? + RUNS.len();
    let end = start + url[start..].bytes().take_while(u8::is_ascii_digit).count();
    (end > start).then(|| (&url[start..end], &url[..end]))
}
