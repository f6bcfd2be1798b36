//! Measures the page as it is shipped, in a real browser.

use std::path::{self, PathBuf};

use anyhow::Result;
use clap::Args;

use crate::process::run;
use crate::test::node_with_browser;
use crate::wasm::Profile;

#[derive(Args)]
pub struct Page {
    /// A git directory with refs/pull/N/head [default: a fixture]
    #[arg(long, value_name = "DIR", requires = "changes")]
    repo: Option<PathBuf>,
    /// A PR to review in it: its number, and the revision of its base branch
    #[arg(long = "pr", value_name = "NUMBER:BASE", requires = "repo")]
    changes: Vec<String>,
}

impl Page {
    pub fn run(self) -> Result<()> {
        let repo = self.repo.map(path::absolute).transpose()?;
        run(node_with_browser("tests/browser/bench.js", Profile::Shipped)?.args(repo).args(self.changes))
    }
}
