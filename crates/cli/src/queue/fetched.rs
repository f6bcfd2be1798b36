//! The pull requests of a git directory.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use sweepcheck_core::{Input, Options, Pull, Tree};

use super::origin::{Listed, Origin};
use crate::source::{Git, Head, Source};

const HOW_TO_FETCH: &str = "`git fetch origin '+refs/pull/*/head:refs/pull/*/head'` fetches them";

pub struct Fetched {
    directory: PathBuf,
    repository: Option<String>,
    tip: Tree,
}

impl Fetched {
    pub fn new(directory: &Path, base: Option<&str>) -> Result<Self> {
        ensure!(
            directory.is_dir(),
            "{} is not a folder",
            directory.display()
        );
        let mut git = Git::new(directory);
        let tip = git.tip(base)?;
        Ok(Self {
            directory: directory.to_owned(),
            repository: git.repository(),
            tip: git.tree_of(Head::Revision(&tip))?,
        })
    }

    fn git(&self) -> Git {
        Git::new(&self.directory)
    }
}

pub fn name(directory: &Path) -> String {
    let path = directory.canonicalize();
    path.as_deref().unwrap_or(directory).display().to_string()
}

impl Origin for Fetched {
    fn name(&self) -> String {
        name(&self.directory)
    }

    fn is_free(&self) -> bool {
        true
    }

    fn list(&self, numbers: &[u32]) -> Result<Vec<Listed>> {
        if numbers.is_empty() {
            let pulls = self.git().pulls(Some(&self.tip.name))?;
            ensure!(
                !pulls.is_empty() || !self.git().pulls(None)?.is_empty(),
                "{} has no `refs/pull/N/head`; {HOW_TO_FETCH}",
                self.directory.display()
            );
            return Ok(pulls
                .into_iter()
                .map(|(pull, time)| Listed::new(pull, time))
                .collect());
        }
        let pulls = self.git().pulls(None)?;
        let named = |number: &u32| match pulls.iter().find(|(pull, _)| pull.number == *number) {
            Some((pull, time)) => Listed::new(pull.clone(), time.clone()),
            None => Listed::missing(
                *number,
                anyhow!("there is no `refs/pull/{number}/head`; {HOW_TO_FETCH}"),
            ),
        };
        Ok(numbers.iter().map(named).collect())
    }

    fn tip(&self, _pull: &Pull) -> Result<String> {
        Ok(self.tip.name.clone())
    }

    fn open(&self, pull: &Pull) -> Result<(Input, Options)> {
        let mut options = Options::default();
        options.pr_number = Some(pull.number);
        options.repository.clone_from(&self.repository);
        Ok((self.git().change_from(&self.tip, &pull.head)?, options))
    }

    fn source(&self, _options: &Options) -> Result<Box<dyn Source>> {
        Ok(Box::new(self.git()))
    }

    fn add_activity(&self, _pull: &mut Pull) -> Result<()> {
        Ok(())
    }
}
