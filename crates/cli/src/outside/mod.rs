//! Answers what a review asks of other repositories and of image registries.

mod registry;

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use sweepcheck_core::workspace::{Need, Supply};
use sweepcheck_github::Repository;

use crate::github::GitHub;
use crate::source::{Git, Head, Source};
use registry::Registries;

#[derive(Args)]
#[command(next_help_heading = "Other repositories")]
pub struct OutsideArgs {
    /// Read an engine, a cookbook or srt-slurm from a git directory; may be repeated
    #[arg(long, global = true, value_name = "OWNER/NAME=DIR", value_parser = name_and_directory)]
    with: Vec<(Repository, PathBuf)>,
    /// Read other repositories from GitHub also for local files, and ask registries for the images
    #[arg(long, global = true)]
    online: bool,
}

impl OutsideArgs {
    /// A text that changes with what a review may read besides its own repository.
    pub fn setting(&self) -> String {
        let refs = |(name, directory): &(Repository, PathBuf)| {
            let refs = Git::new(directory).run(&["show-ref", "--head"]);
            format!("{name} {}", refs.unwrap_or_default())
        };
        let given: Vec<String> = self.with.iter().map(refs).collect();
        format!("{} {given:?}", self.online)
    }
}

fn name_and_directory(text: &str) -> Result<(Repository, PathBuf)> {
    let (name, directory) = text.split_once('=').context("write `OWNER/NAME=DIR`")?;
    Ok((name.parse()?, directory.into()))
}

/// The change's own source, with all that the command line lets a review read besides.
pub struct WithOutside {
    own: Box<dyn Source>,
    /// By their names in lower case, as GitHub ignores case.
    directories: HashMap<String, Git>,
    github: Option<GitHub>,
    registries: Option<Registries>,
}

impl WithOutside {
    /// `is_from_github` says whether the change itself was read from there.
    pub fn new(own: Box<dyn Source>, is_from_github: bool, args: &OutsideArgs) -> Result<Self> {
        let mut directories = HashMap::new();
        for (name, directory) in &args.with {
            let git = Git::new(directory);
            // Git would otherwise read the repository that a plain folder happens to be in.
            let is_repository =
                directory.is_dir() && git.prefix().is_ok_and(|prefix| prefix.is_empty());
            ensure!(
                is_repository,
                "`--with {name}`: {} is not a git directory",
                directory.display()
            );
            directories.insert(name.to_string().to_lowercase(), git);
        }
        let github = if args.online || is_from_github {
            Some(GitHub::new(None)?)
        } else {
            None
        };
        let registries = if args.online {
            Some(Registries::new())
        } else {
            None
        };
        Ok(Self {
            own,
            directories,
            github,
            registries,
        })
    }

    fn is_for_github(&self, need: &Need) -> bool {
        let is_not_given = |name: &str| !self.directories.contains_key(&name.to_lowercase());
        self.github.is_some() && need.other_repository().is_some_and(is_not_given)
    }

    /// `None` for what is asked in a batch.
    fn answer_at_once(&mut self, need: &Need) -> Option<Supply> {
        if matches!(need, Need::Image { .. }) && self.registries.is_none() {
            return Some(Supply::Unavailable(
                "registries are asked only with `--online`".into(),
            ));
        }
        match self
            .directories
            .get_mut(&need.other_repository()?.to_lowercase())
        {
            Some(git) => Some(
                read(git, need).unwrap_or_else(|error| Supply::Unavailable(format!("{error:#}"))),
            ),
            None if self.github.is_some() => None,
            None => Some(Supply::Unavailable(
                "other repositories are read only with `--with` or `--online`".into(),
            )),
        }
    }
}

fn read(git: &mut Git, need: &Need) -> Result<Supply> {
    match need {
        Need::File { revision, path, .. } => {
            // In a clone, most branches are only the remote's.
            let commit = git
                .find_commit(revision)?
                .or(git.find_commit(&format!("origin/{revision}"))?);
            let Some(commit) = commit else {
                return Ok(Supply::Absent);
            };
            Ok(git
                .contents(&format!("{commit}:{path}"))?
                .map_or(Supply::Absent, Supply::Contents))
        }
        Need::Listing { revision, .. } => Ok(Supply::Listing(
            git.tree_of(Head::from(Some(revision.as_str())))?,
        )),
        _ => Ok(Supply::Absent),
    }
}

impl Source for WithOutside {
    fn answer(&mut self, needs: &[Need]) -> Result<Vec<Supply>> {
        let mut supplies = HashMap::new();
        let mut of_own = Vec::new();
        let mut of_github = Vec::new();
        let mut images = Vec::new();
        for need in needs {
            match self.answer_at_once(need) {
                Some(supply) => drop(supplies.insert(need.clone(), supply)),
                None if self.is_for_github(need) => of_github.push(need.clone()),
                None if matches!(need, Need::Image { .. }) => images.push(need.clone()),
                None => of_own.push(need.clone()),
            }
        }
        supplies.extend(of_own.iter().cloned().zip(self.own.answer(&of_own)?));
        if let Some(github) = &self.github {
            supplies.extend(of_github.iter().cloned().zip(github.answer(&of_github)?));
        }
        if let Some(registries) = &self.registries {
            supplies.extend(images.iter().cloned().zip(registries.answer(&images)));
        }
        needs
            .iter()
            .map(|need| {
                supplies
                    .remove(need)
                    .context("a source left a need unanswered")
            })
            .collect()
    }

    fn is_local(&self) -> bool {
        self.own.is_local()
    }

    fn has_at_hand(&self, need: &Need) -> bool {
        match need {
            Need::Image { .. } => self.registries.is_none(),
            _ if need.other_repository().is_some() => !self.is_for_github(need),
            _ => self.own.has_at_hand(need),
        }
    }
}
