//! The repository and the branch that a change is proposed to.

use anyhow::{Result, bail};

use super::Git;

/// In a fork, `origin` is the author's own copy, whose default branch is often stale.
const REMOTES: [&str; 2] = ["upstream", "origin"];
const BRANCHES: [&str; 8] = [
    "upstream/HEAD",
    "upstream/main",
    "upstream/master",
    "origin/HEAD",
    "origin/main",
    "main",
    "origin/master",
    "master",
];

impl Git {
    /// `owner/name`, if the repository is on GitHub.
    pub fn repository(&self) -> Option<String> {
        let url_of = |remote| {
            self.run(&["config", "--get", &format!("remote.{remote}.url")])
                .ok()
        };
        let url = REMOTES.into_iter().find_map(url_of)?;
        let name = url.split_once("github.com")?.1.trim_matches([':', '/']);
        Some(name.trim_end_matches(".git").to_owned())
    }

    /// The commit of the base that was named, or else of the default branch.
    pub fn tip(&mut self, base: Option<&str>) -> Result<String> {
        match base {
            Some(rev) => self.commit(rev),
            None => self.default_branch(),
        }
    }

    fn default_branch(&mut self) -> Result<String> {
        for branch in BRANCHES {
            if let Some(commit) = self.find_commit(branch)? {
                return Ok(commit);
            }
        }
        bail!(
            "cannot tell the default branch of {}; name it with --base",
            self.dir.display()
        )
    }

    pub fn is_default_branch(&mut self, rev: &str) -> Result<bool> {
        let commit = self.find_commit(rev)?;
        Ok(commit.is_some() && commit == self.default_branch().ok())
    }
}
