//! Finds the change that the command line names.

mod event;
mod folder;
mod git;
mod session;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use sweepcheck_core::workspace::BaseKind;
use sweepcheck_core::{Input, Options, Tree};

use crate::args::{ChangeArgs, Cli};
use crate::github::GitHub;
use crate::outside::WithOutside;
use crate::stdio;
use event::Event;
use folder::Folder;
pub use git::Git;
pub use git::Head;
use session::Opened;
pub use session::{Desk, Session, Source};

pub fn open(cli: &Cli, change: &ChangeArgs, all: bool) -> Result<Session> {
    let mut opened = find(&cli.repo, change)?;
    let options = &mut opened.options;
    options.all |= all;
    options.pr_number = cli.pr_number.or(options.pr_number);
    options.date = Some(cli.day());
    let is_from_github = opened.options.pull.is_some();
    opened.source = Box::new(WithOutside::new(
        opened.source,
        is_from_github,
        &cli.outside,
    )?);
    Ok(Session::new(opened))
}

/// One revision with no change to it; without `rev`, the work tree.
pub fn open_revision(cli: &Cli, rev: Option<&str>) -> Result<Session> {
    let (tree, source) = snapshot(&cli.repo, rev)?;
    let source = Box::new(WithOutside::new(source, false, &cli.outside)?);
    Ok(Session::new(Opened {
        input: unchanged(tree),
        options: Options::default(),
        source,
    }))
}

/// The folder that `--fix` writes to.
pub fn work_tree(repo: &Path) -> Result<PathBuf> {
    if is_plain_folder(repo)? {
        return Ok(repo.to_owned());
    }
    Git::new(repo).top_level().with_context(|| {
        format!(
            "{} has no work tree to fix; `--patch` prints the fixes",
            repo.display()
        )
    })
}

fn find(repo: &Path, change: &ChangeArgs) -> Result<Opened> {
    let base = change.base.as_deref();
    let head = if change.staged {
        Head::Index
    } else {
        change.head.as_deref().into()
    };
    if let Some(pr) = &change.pr {
        return open_pull(pr);
    }
    if let Some(path) = &change.diff {
        let diff = stdio::read(path)?;
        let base_kind = base_kind(repo, base)?;
        let (base, source) = snapshot(repo, base)?;
        return Ok(Opened {
            input: Input::Pasted {
                diff,
                base,
                base_kind,
            },
            options: local_options(repo),
            source,
        });
    }
    if base.is_none() && change.head.is_none() {
        // The hook passes `--staged` also when a job runs it, where nothing is staged.
        if let Some(event) = event::read()?
            && !(change.staged && Git::new(repo).has_staged_changes().unwrap_or(false))
        {
            return open_event(repo, &event);
        }
        if is_plain_folder(repo)? {
            ensure!(
                !change.staged,
                "`--staged` needs a git checkout, and {} is none",
                repo.display()
            );
            // A folder has no history to compare with, so all of it is under review.
            let (tree, source) = snapshot(repo, None)?;
            let mut options = Options::default();
            options.all = true;
            return Ok(Opened {
                input: unchanged(tree),
                options,
                source,
            });
        }
    }
    ensure!(repo.is_dir(), "{} is not a folder", repo.display());
    let mut git = Git::new(repo);
    let (input, options) = std::thread::scope(|scope| {
        let options = scope.spawn(|| local_options(repo));
        (git.change(base, head), options.join().unwrap_or_default())
    });
    Ok(Opened {
        input: input?,
        options,
        source: Box::new(git),
    })
}

fn open_event(repo: &Path, event: &Event) -> Result<Opened> {
    let error = match event.open(Git::new(repo)) {
        Ok(opened) => return Ok(opened),
        Err(error) => error,
    };
    let Some(pull) = event.pull() else {
        return Err(error);
    };
    stdio::tell(
        "note",
        &format!("{error:#}; reading the PR from GitHub instead"),
    );
    open_pull(&pull)
}

fn open_pull(pr: &str) -> Result<Opened> {
    let mut github = GitHub::new(None)?;
    let sweepcheck_github::Opened { input, options, .. } = github.open(pr)?;
    Ok(Opened {
        input,
        options,
        source: Box::new(github),
    })
}

fn local_options(repo: &Path) -> Options {
    let mut options = Options::default();
    options.repository = Git::new(repo).repository();
    options
}

fn unchanged(tree: Tree) -> Input {
    Input::Trees {
        base: tree.clone(),
        head: tree,
        tip: None,
    }
}

fn base_kind(repo: &Path, rev: Option<&str>) -> Result<BaseKind> {
    if is_plain_folder(repo)? && rev.is_none() {
        return Ok(BaseKind::Folder);
    }
    let is_tip = Git::new(repo).is_default_branch(rev.unwrap_or("HEAD"))?;
    Ok(if is_tip {
        BaseKind::Tip
    } else {
        BaseKind::Commit
    })
}

fn snapshot(repo: &Path, rev: Option<&str>) -> Result<(Tree, Box<dyn Source>)> {
    if is_plain_folder(repo)? && rev.is_none() {
        let folder = Folder::new(repo);
        return Ok((folder.tree()?, Box::new(folder)));
    }
    let mut git = Git::new(repo);
    Ok((git.tree_of(rev.into())?, Box::new(git)))
}

/// Whether the folder is in no git repository, or is a project of its own inside an unrelated one.
fn is_plain_folder(repo: &Path) -> Result<bool> {
    ensure!(repo.is_dir(), "{} is not a folder", repo.display());
    let is_project = ["perf-changelog.yaml", "inferencex-e2e"]
        .iter()
        .any(|name| repo.join(name).exists());
    match Git::new(repo).prefix() {
        Ok(prefix) => Ok(is_project && !["", "inferencex-e2e/"].contains(&prefix.as_str())),
        Err(refusal) if repo.join(".git").exists() => {
            Err(refusal.context("cannot read the checkout"))
        }
        Err(_) => Ok(true),
    }
}
