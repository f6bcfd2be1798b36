//! Finds the change that the command line names, and feeds its files to the review.

mod event;
mod folder;
mod git;

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use sweepcheck_core::{Error, Input, Options, Review, Step, Tree, Want};

use crate::args::{ChangeArgs, Cli};
use crate::github::GitHub;
use crate::stdio;
use folder::Folder;
use git::Git;

/// Where a review's files come from.
pub trait Contents {
    /// The contents of each want, in the same order.
    fn fetch(&mut self, wants: &[Want]) -> Result<Vec<Vec<u8>>>;

    /// Whether one file comes as cheaply alone as in a batch.
    fn is_local(&self) -> bool {
        false
    }
}

/// A change that has been found.
pub struct Opened {
    pub input: Input,
    pub options: Options,
    pub contents: Box<dyn Contents>,
}

pub struct Session {
    pub review: Review,
    pub options: Options,
    contents: Rc<RefCell<Box<dyn Contents>>>,
}

impl Session {
    fn new(Opened { input, options, contents }: Opened) -> Self {
        let mut review = Review::new(input, options.clone());
        let contents = Rc::new(RefCell::new(contents));
        if contents.borrow().is_local() {
            // A file that fails here is asked for again in `finish`, which reports why.
            let contents = contents.clone();
            review.read_with(move |want| contents.borrow_mut().fetch(std::slice::from_ref(want)).ok()?.pop());
        }
        Self { review, options, contents }
    }

    /// For a process that is about to end, which frees the review far sooner than dropping it
    /// would. Only the source of files is dropped, as it may hold a scratch folder.
    pub fn close(self) {
        self.contents.replace(Box::new(Folder::new(Path::new(""))));
        std::mem::forget(self.review);
    }

    /// Asks, and supplies files, until there is an answer.
    pub fn finish<T>(&mut self, ask: impl Fn(&mut Review) -> Result<Step<T>, Error>) -> Result<T> {
        loop {
            match ask(&mut self.review)? {
                Step::Done(answer) => return Ok(answer),
                Step::Need(wants) => {
                    for (want, contents) in wants.iter().zip(self.contents.borrow_mut().fetch(&wants)?) {
                        self.review.supply(&want.id, &contents);
                    }
                }
            }
        }
    }
}

pub fn open(cli: &Cli, change: &ChangeArgs, all: bool) -> Result<Session> {
    let mut opened = find(&cli.repo, change)?;
    let options = &mut opened.options;
    options.all |= all;
    options.pr_number = cli.pr_number.or(options.pr_number);
    options.date =
        Some(cli.date.unwrap_or_else(|| Timestamp::now().to_zoned(TimeZone::UTC).date()).to_string());
    Ok(Session::new(opened))
}

/// One revision with no change to it; without `rev`, the work tree.
pub fn open_revision(repo: &Path, rev: Option<&str>) -> Result<Session> {
    let (tree, contents) = snapshot(repo, rev)?;
    Ok(Session::new(Opened { input: unchanged(tree), options: Options::default(), contents }))
}

/// The folder that `--fix` writes to.
pub fn work_tree(repo: &Path) -> Result<PathBuf> {
    if is_plain_folder(repo)? {
        return Ok(repo.to_owned());
    }
    Git::new(repo)
        .top_level()
        .with_context(|| format!("{} has no work tree to fix; `--patch` prints the fixes", repo.display()))
}

fn find(repo: &Path, change: &ChangeArgs) -> Result<Opened> {
    let (base, head) = (change.base.as_deref(), change.head.as_deref());
    if let Some(pr) = &change.pr {
        return open_pull(pr);
    }
    if let Some(path) = &change.diff {
        let diff = stdio::read(path)?;
        let (tree, contents) = snapshot(repo, base)?;
        return Ok(Opened {
            input: Input::Diff { diff, base: Some(tree) },
            options: local_options(repo),
            contents,
        });
    }
    if base.is_none() && head.is_none() {
        if is_plain_folder(repo)? {
            // A folder has no history to compare with, so all of it is under review.
            let (tree, contents) = snapshot(repo, None)?;
            let mut options = Options::default();
            options.all = true;
            return Ok(Opened { input: unchanged(tree), options, contents });
        }
        if let Some(event) = event::read()? {
            return event.open(Git::new(repo)).or_else(|error| {
                stdio::tell("note", &format!("{error:#}; reading the PR from GitHub instead"));
                open_pull(&event.url())
            });
        }
    }
    ensure!(repo.is_dir(), "{} is not a folder", repo.display());
    let mut git = Git::new(repo);
    let (input, options) = std::thread::scope(|scope| {
        let options = scope.spawn(|| local_options(repo));
        (git.change(base, head), options.join().unwrap_or_default())
    });
    Ok(Opened { input: input?, options, contents: Box::new(git) })
}

fn open_pull(pr: &str) -> Result<Opened> {
    let mut github = GitHub::new(None)?;
    let sweepcheck_github::Opened { input, options, .. } = github.open(pr)?;
    Ok(Opened { input, options, contents: Box::new(github) })
}

impl Contents for GitHub {
    fn fetch(&mut self, wants: &[Want]) -> Result<Vec<Vec<u8>>> {
        self.contents(wants)
    }
}

fn local_options(repo: &Path) -> Options {
    let mut options = Options::default();
    options.repository = Git::new(repo).origin();
    options
}

fn unchanged(tree: Tree) -> Input {
    Input::Trees { base: tree.clone(), head: tree, tip: None }
}

fn snapshot(repo: &Path, rev: Option<&str>) -> Result<(Tree, Box<dyn Contents>)> {
    if is_plain_folder(repo)? && rev.is_none() {
        let folder = Folder::new(repo);
        return Ok((folder.tree()?, Box::new(folder)));
    }
    let mut git = Git::new(repo);
    Ok((git.tree_of(rev)?, Box::new(git)))
}

/// Whether the folder is in no git repository, or is a project of its own inside an unrelated one.
fn is_plain_folder(repo: &Path) -> Result<bool> {
    ensure!(repo.is_dir(), "{} is not a folder", repo.display());
    let is_project = ["perf-changelog.yaml", "inferencex-e2e"].iter().any(|name| repo.join(name).exists());
    Ok(Git::new(repo)
        .prefix()
        .is_none_or(|prefix| is_project && !["", "inferencex-e2e/"].contains(&prefix.as_str())))
}
