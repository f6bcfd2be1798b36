//! The change that a GitHub Actions job runs for.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use sweepcheck_core::{Input, Options};

use super::git::{Git, Head};
use super::session::Opened;
use crate::stdio;

pub struct Event {
    base: Base,
    head: String,
    pull: Option<u32>,
    repository: Option<String>,
}

enum Base {
    Commit(String),
    /// A branch of `origin`, which the checkout may not have fetched.
    Branch(String),
}

#[derive(Deserialize)]
struct Payload<T> {
    #[serde(flatten)]
    change: T,
    repository: Option<Repository>,
}

#[derive(Default, Deserialize)]
struct Repository {
    full_name: Option<String>,
    default_branch: Option<String>,
}

#[derive(Deserialize)]
struct PullEvent {
    pull_request: Pull,
}

#[derive(Deserialize)]
struct Pull {
    number: u32,
    base: Side,
    head: Side,
}

#[derive(Deserialize)]
struct Side {
    sha: String,
}

#[derive(Deserialize)]
struct QueueEvent {
    merge_group: MergeGroup,
}

#[derive(Deserialize)]
struct MergeGroup {
    base_sha: String,
    head_sha: String,
}

#[derive(Deserialize)]
struct Push {
    #[serde(rename = "ref")]
    reference: String,
    before: String,
    after: String,
}

/// `None` outside a job, and in one whose event is about no change.
pub fn read() -> Result<Option<Event>> {
    let name = std::env::var("GITHUB_EVENT_NAME").unwrap_or_default();
    let mut event = match name.as_str() {
        _ if name.starts_with("pull_request") => of_pull(payload(&name)?),
        "merge_group" => of_queue(payload(&name)?),
        "push" => of_push(payload(&name)?)?,
        _ => return Ok(None),
    };
    event.repository = event
        .repository
        .or_else(|| std::env::var("GITHUB_REPOSITORY").ok());
    Ok(Some(event))
}

fn payload<T: DeserializeOwned>(name: &str) -> Result<(T, Repository)> {
    let path = std::env::var_os("GITHUB_EVENT_PATH")
        .with_context(|| format!("this is a `{name}` job, and GITHUB_EVENT_PATH is not set"))?;
    let payload: Payload<T> = serde_json::from_str(&stdio::read(Path::new(&path))?)
        .with_context(|| format!("GITHUB_EVENT_PATH does not hold a `{name}` event"))?;
    Ok((payload.change, payload.repository.unwrap_or_default()))
}

fn of_pull((event, repository): (PullEvent, Repository)) -> Event {
    let Pull { number, base, head } = event.pull_request;
    Event {
        base: Base::Commit(base.sha),
        head: head.sha,
        pull: Some(number),
        repository: repository.full_name,
    }
}

fn of_queue((event, repository): (QueueEvent, Repository)) -> Event {
    let MergeGroup { base_sha, head_sha } = event.merge_group;
    Event {
        base: Base::Commit(base_sha),
        head: head_sha,
        pull: None,
        repository: repository.full_name,
    }
}

/// A push to the default branch is the commits that it adds. Any other is its whole branch.
fn of_push((push, repository): (Push, Repository)) -> Result<Event> {
    let is_commit = |id: &str| id.bytes().any(|digit| digit != b'0');
    ensure!(
        is_commit(&push.after),
        "this push deletes {}, so there is nothing to review",
        push.reference
    );
    let branch = repository
        .default_branch
        .context("the `push` event names no default branch")?;
    let branch = format!("refs/heads/{branch}");
    let base = if push.reference == branch {
        ensure!(
            is_commit(&push.before),
            "this push creates {branch}, so there is no base to compare with"
        );
        Base::Commit(push.before)
    } else {
        Base::Branch(branch)
    };
    Ok(Event {
        base,
        head: push.after,
        pull: None,
        repository: repository.full_name,
    })
}

impl Event {
    /// The pull request, as the command line would name it.
    pub fn pull(&self) -> Option<String> {
        let number = self.pull?;
        Some(match &self.repository {
            Some(name) => format!("https://github.com/{name}/pull/{number}"),
            None => number.to_string(),
        })
    }

    /// Reviews a PR's own head, not the test merge that is checked out, so that lines are the PR's.
    pub fn open(&self, mut git: Git) -> Result<Opened> {
        git.prefix().context("cannot read the job's checkout")?;
        let tip = match &self.base {
            Base::Commit(commit) if self.pull.is_some() => {
                merged_into(&git, &self.head).unwrap_or_else(|| commit.clone())
            }
            Base::Commit(commit) => commit.clone(),
            Base::Branch(branch) => {
                let listed = git.run(&["ls-remote", "--exit-code", "origin", branch]);
                let listed = listed.with_context(|| format!("cannot find {branch} at `origin`"))?;
                listed.split('\t').next().unwrap_or_default().to_owned()
            }
        };
        let is_id = |id: &str| !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_hexdigit());
        ensure!(
            is_id(&tip) && is_id(&self.head),
            "the event names no commits"
        );
        let input = deepened(&mut git, &tip, &self.head)?;
        let mut options = Options::default();
        options.pr_number = self.pull;
        options.repository.clone_from(&self.repository);
        Ok(Opened {
            input,
            options,
            source: Box::new(git),
        })
    }
}

/// The change, from a checkout that is deepened until it holds the merge base.
fn deepened(git: &mut Git, tip: &str, head: &str) -> Result<Input> {
    for depth in ["--depth=50", "--depth=1000", "--depth=2147483647"] {
        if let Ok(input) = git.change(Some(tip), Head::Revision(head)) {
            return Ok(input);
        }
        let mut fetch = vec!["fetch", "--quiet", "--no-tags", "--no-recurse-submodules"];
        if git.run(&["rev-parse", "--is-shallow-repository"])? == "true" {
            fetch.push(depth);
        }
        fetch.extend(["origin", tip, head]);
        git.run(&fetch)
            .context("the checkout lacks the change's merge base")?;
    }
    git.change(Some(tip), Head::Revision(head))
}

/// The first parent of the test merge, which the event's base may trail.
fn merged_into(git: &Git, head: &str) -> Option<String> {
    let commit = git.run(&["cat-file", "commit", "HEAD"]).ok()?;
    let parents: Vec<&str> = commit
        .lines()
        .take_while(|line| !line.is_empty())
        .filter_map(|line| line.strip_prefix("parent "))
        .collect();
    matches!(parents[..], [_, second] if second == head).then(|| parents[0].to_owned())
}
