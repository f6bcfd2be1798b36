//! The pull request that a GitHub Actions job runs for.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use sweepcheck_core::Options;

use super::git::Git;
use super::session::Opened;
use crate::stdio;

#[derive(Deserialize)]
pub struct Event {
    pull_request: Pull,
    repository: Option<Repository>,
}

#[derive(Deserialize)]
struct Pull {
    number: u32,
    base: Branch,
    head: Branch,
}

#[derive(Deserialize)]
struct Branch {
    sha: String,
}

#[derive(Deserialize)]
struct Repository {
    full_name: String,
}

/// `None` outside a `pull_request` job.
pub fn read() -> Result<Option<Event>> {
    let is_pull = std::env::var("GITHUB_EVENT_NAME").is_ok_and(|name| name.starts_with("pull_request"));
    if !is_pull {
        return Ok(None);
    }
    let Some(path) = std::env::var_os("GITHUB_EVENT_PATH") else { return Ok(None) };
    serde_json::from_str(&stdio::read(Path::new(&path))?)
        .context("GITHUB_EVENT_PATH does not hold a pull request event")
}

impl Event {
    fn repository(&self) -> Option<String> {
        self.repository
            .as_ref()
            .map(|repository| repository.full_name.clone())
            .or_else(|| std::env::var("GITHUB_REPOSITORY").ok())
    }

    pub fn url(&self) -> String {
        let number = self.pull_request.number;
        self.repository()
            .map_or_else(|| number.to_string(), |name| format!("https://github.com/{name}/pull/{number}"))
    }

    /// Reviews the PR's own head, not the test merge that is checked out, so that lines are the
    /// PR's. A shallow checkout is deepened until it holds the merge base.
    pub fn open(&self, mut git: Git) -> Result<Opened> {
        let Pull { number, base, head } = &self.pull_request;
        ensure!(
            [base, head].iter().all(|side| side.sha.bytes().all(|byte| byte.is_ascii_hexdigit())),
            "the event names no commits"
        );
        let tip = merged_into(&git, &head.sha).unwrap_or_else(|| base.sha.clone());
        let mut input = git.change(Some(&tip), Some(&head.sha));
        for depth in ["--depth=50", "--depth=1000", "--depth=2147483647"] {
            if input.is_ok() {
                break;
            }
            let shallow = git.run(&["rev-parse", "--is-shallow-repository"])? == "true";
            let fetch = ["fetch", "--quiet", "--no-tags", "--no-recurse-submodules"]
                .into_iter()
                .chain(shallow.then_some(depth));
            git.run(&fetch.chain(["origin", &tip, &head.sha]).collect::<Vec<_>>())
                .context("the checkout lacks the PR's merge base")?;
            input = git.change(Some(&tip), Some(&head.sha));
        }
        let mut options = Options::default();
        options.pr_number = Some(*number);
        options.repository = self.repository();
        Ok(Opened { input: input?, options, source: Box::new(git) })
    }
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
