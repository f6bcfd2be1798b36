//! Measures the page as it is shipped, in a real browser.

use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result};
use clap::{ArgGroup, Args};

use crate::process::{command, output, run};
use crate::test::node_with_browser;
use crate::wasm::Profile;

#[derive(Args)]
#[command(group(ArgGroup::new("pulls").args(["changes", "merged"]).multiple(true)))]
pub struct Page {
    /// A git directory with refs/pull/N/head [default: a fixture]
    #[arg(long, value_name = "DIR", requires = "pulls")]
    repo: Option<PathBuf>,
    /// A PR to review in it: its number, and the revision of its base branch
    #[arg(long = "pr", value_name = "NUMBER:BASE", requires = "repo")]
    changes: Vec<String>,
    /// Review the last 40 PRs that were squashed into this revision
    #[arg(long, value_name = "REV", requires = "repo")]
    merged: Option<String>,
}

impl Page {
    pub fn run(mut self) -> Result<()> {
        let repo = self.repo.map(path::absolute).transpose()?;
        if let (Some(repo), Some(revision)) = (&repo, &self.merged) {
            self.changes.extend(merged(repo, revision)?);
        }
        run(
            node_with_browser("tests/browser/bench.js", Profile::Shipped)?
                .args(repo)
                .args(self.changes),
        )
    }
}

/// `NUMBER:BASE` of each, from GitHub's subject `Title (#NUMBER)`.
fn merged(repo: &Path, revision: &str) -> Result<Vec<String>> {
    let log = output(
        command("git", "log --first-parent --format=%p%x20%s")
            .arg(revision)
            .current_dir(repo),
    );
    let log = log.with_context(|| format!("git cannot list {revision} in {}", repo.display()))?;
    let change = |line: &str| {
        let number: u32 = line.strip_suffix(')')?.rsplit_once("(#")?.1.parse().ok()?;
        Some(format!("{number}:{}", line.split(' ').next()?))
    };
    Ok(log.lines().filter_map(change).take(40).collect())
}
