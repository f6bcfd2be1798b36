//! Revisions and the work tree, through the `git` program.

mod default_branch;
mod partial;
mod pulls;
mod uncommitted;

use std::cell::OnceCell;
use std::ffi::OsString;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, anyhow, ensure};
use sweepcheck_core::workspace::{Need, Supply, Version};
use sweepcheck_core::{Entry, Input, Mode, Tree, limits};
use tempfile::TempDir;

use super::session::Source;
use uncommitted::{INDEX, WORK_TREE};

pub struct Git {
    dir: PathBuf,
    /// Points git at the scratch index and objects that hold what is not committed.
    env: Vec<(&'static str, OsString)>,
    batch: Option<Batch>,
    scratch: Option<TempDir>,
    promisor: OnceCell<Option<String>>,
}

/// The side of a change that is under review.
#[derive(Clone, Copy)]
pub enum Head<'a> {
    Revision(&'a str),
    /// In a bare directory, `HEAD`.
    WorkTree,
    Index,
}

impl<'a> From<Option<&'a str>> for Head<'a> {
    fn from(rev: Option<&'a str>) -> Self {
        rev.map_or(Self::WorkTree, Self::Revision)
    }
}

/// A running `git cat-file --batch`. Names go to it as input, so none can be taken for an option.
struct Batch {
    child: Child,
    output: BufReader<ChildStdout>,
}

impl Git {
    pub fn new(dir: &Path) -> Self {
        Self {
            dir: dir.to_owned(),
            env: Vec::new(),
            batch: None,
            scratch: None,
            promisor: OnceCell::new(),
        }
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new("git");
        command
            .arg("-C")
            .arg(&self.dir)
            .args(args)
            .envs(self.env.iter().cloned())
            .env("GIT_TERMINAL_PROMPT", "0");
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    fn spawn(&self, args: &[&str]) -> Result<Child> {
        self.command(args).spawn().context("cannot run `git`")
    }

    pub fn run(&self, args: &[&str]) -> Result<String> {
        output(self.spawn(args)?)
    }

    /// The folder's path within its repository.
    pub fn prefix(&self) -> Result<String> {
        self.run(&["rev-parse", "--show-prefix"])
    }

    pub fn top_level(&self) -> Option<PathBuf> {
        self.run(&["rev-parse", "--show-toplevel"])
            .ok()
            .map(PathBuf::from)
    }

    /// An object's id and contents, or `None` if there is no such object.
    fn object(&mut self, name: &str) -> Result<Option<(String, Vec<u8>)>> {
        if name.contains(char::is_control) {
            return Ok(None);
        }
        let mut batch = match self.batch.take() {
            Some(batch) => batch,
            None => {
                let mut child = self.spawn(&["cat-file", "--batch"])?;
                Batch {
                    output: BufReader::new(child.stdout.take().context("git has no output")?),
                    child,
                }
            }
        };
        let mut header = String::new();
        let asked = batch
            .child
            .stdin
            .as_mut()
            .context("git takes no input")?
            .write_all(format!("{name}\n").as_bytes());
        if asked.is_err() || batch.output.read_line(&mut header)? == 0 {
            return Err(output(batch.child)
                .err()
                .unwrap_or_else(|| anyhow!("git ended early")));
        }
        let fields: Vec<&str> = header.split_whitespace().collect();
        let mut object = None;
        if let [id, _, size] = fields[..]
            && let Ok(size) = size.parse::<usize>()
        {
            ensure!(
                size <= limits::FILE_BYTES,
                "it is over the limit of {} MiB",
                limits::FILE_BYTES >> 20
            );
            let mut contents = vec![0; size + 1];
            batch.output.read_exact(&mut contents)?;
            contents.pop();
            object = Some((id.to_owned(), contents));
        }
        self.batch = Some(batch);
        Ok(object)
    }

    pub fn find_commit(&mut self, rev: &str) -> Result<Option<String>> {
        Ok(self.object(&format!("{rev}^{{commit}}"))?.map(|(id, _)| id))
    }

    fn commit(&mut self, rev: &str) -> Result<String> {
        self.find_commit(rev)?
            .with_context(|| format!("unknown revision `{rev}` in {}", self.dir.display()))
    }

    /// The contents of a blob, by any name that git takes; `None` if there is no such blob.
    pub fn contents(&mut self, name: &str) -> Result<Option<Vec<u8>>> {
        Ok(self.object(name)?.map(|(_, contents)| contents))
    }

    fn list(&self, commit: &str) -> Result<Child> {
        self.spawn(&["ls-tree", "-r", "-z", "--full-tree", commit])
    }

    pub fn tree_of(&mut self, head: Head) -> Result<Tree> {
        let rev = match head {
            Head::Revision(rev) => rev,
            Head::Index => return self.index(),
            Head::WorkTree => match self.top_level() {
                Some(root) => return self.work_tree(root),
                None => "HEAD",
            },
        };
        let commit = self.commit(rev)?;
        tree(&commit, self.list(&commit)?)
    }

    pub fn change(&mut self, base: Option<&str>, head: Head) -> Result<Input> {
        let tip = self.tip(base)?;
        let parents = match head {
            Head::Revision(rev) => vec![self.commit(rev)?],
            Head::WorkTree | Head::Index => self.next_parents()?,
        };
        let last = &parents[0];
        // Given several parents, git answers for the commit that would merge them.
        let mut merge_base = vec!["merge-base", &tip];
        merge_base.extend(parents.iter().map(String::as_str));
        let fork = self.spawn(&merge_base)?;
        let tip_listing = self.list(&tip)?;
        let head = self.tree_of(head)?;
        let tip = tree(&tip, tip_listing)?;
        let fork = output(fork).ok().with_context(|| {
            format!(
                "{} and {last} have no common ancestor here; a shallow clone needs `git fetch --unshallow`",
                tip.name
            )
        })?;
        self.sides(&fork, head, tip)
    }

    /// `fork` is the merge base of the two.
    fn sides(&self, fork: &str, head: Tree, tip: Tree) -> Result<Input> {
        if fork == tip.name {
            return Ok(Input::Trees {
                base: tip,
                head,
                tip: None,
            });
        }
        Ok(Input::Trees {
            base: tree(fork, self.list(fork)?)?,
            head,
            tip: Some(tip),
        })
    }

    fn look_up(&mut self, need: &Need) -> Result<Supply> {
        let found = match need {
            Need::File {
                repository: None,
                revision,
                path,
                id,
                ..
            } => {
                let name = id.clone().unwrap_or_else(|| format!("{revision}:{path}"));
                let contents = self
                    .contents(&name)
                    .with_context(|| format!("cannot read {path} at {revision}"))?;
                contents.map(Supply::Contents)
            }
            Need::Listing {
                repository: None,
                revision,
                ..
            } => Some(Supply::Listing(self.tree_of(Head::Revision(revision))?)),
            Need::History { revision, path, .. } => {
                Some(Supply::History(self.history(revision, path)?))
            }
            Need::MergeBase { revision, pull, .. } => {
                self.merge_base(revision, *pull)?.map(Supply::Commit)
            }
            _ => Some(Supply::Unavailable("only this repository was given".into())),
        };
        Ok(found.unwrap_or(Supply::Absent))
    }

    /// The commit of a tree that this source has listed. What is not committed has the history of `HEAD`.
    fn commit_of(&mut self, tree: &str) -> Result<Option<String>> {
        self.find_commit(if [WORK_TREE, INDEX].contains(&tree) {
            "HEAD"
        } else {
            tree
        })
    }

    /// The version before each edit of the file, along first parents.
    fn history(&mut self, revision: &str, path: &str) -> Result<Vec<Version>> {
        let Some(commit) = self.commit_of(revision)? else {
            return Ok(Vec::new());
        };
        let path = format!(":(top,literal){path}");
        let options = [
            "--first-parent",
            "--raw",
            "--no-abbrev",
            "--no-renames",
            "--no-follow",
            "--format=%P",
        ];
        let log = self.run(
            &[
                &["log", "--no-show-signature"],
                &options[..],
                &[&commit, "--", &path],
            ]
            .concat(),
        )?;
        let mut versions = Vec::new();
        let mut parent = None;
        for line in log.lines().filter(|line| !line.is_empty()) {
            // An edit reads `:old-mode new-mode old-id new-id status path`.
            if !line.starts_with(':') {
                parent = line.split(' ').next();
            } else if let Some(parent) = parent.take() {
                versions.push(Version::new(
                    parent,
                    line.split(' ').nth(2).map(str::to_owned),
                ));
            }
        }
        Ok(versions)
    }

    /// `None` unless the repository has fetched the pull request's head.
    fn merge_base(&mut self, revision: &str, pull: u32) -> Result<Option<String>> {
        let head = self.find_commit(&format!("refs/pull/{pull}/head"))?;
        let Some((tip, head)) = self.commit_of(revision)?.zip(head) else {
            return Ok(None);
        };
        Ok(self.run(&["merge-base", &tip, &head]).ok())
    }
}

impl Source for Git {
    fn is_local(&self) -> bool {
        self.promisor().is_none()
    }

    fn answer(&mut self, needs: &[Need]) -> Result<Vec<Supply>> {
        if needs.len() > 1 {
            self.fetch_missing(needs)?;
        }
        needs.iter().map(|need| self.look_up(need)).collect()
    }
}

fn output(child: Child) -> Result<String> {
    let done = child.wait_with_output()?;
    ensure!(
        done.status.success(),
        "git: {}",
        String::from_utf8_lossy(&done.stderr).trim()
    );
    Ok(String::from_utf8_lossy(&done.stdout)
        .trim_end_matches('\n')
        .to_owned())
}

fn tree(name: &str, listing: Child) -> Result<Tree> {
    let entry = |line: &str| {
        let (facts, path) = line.split_once('\t')?;
        let mode = facts.split(' ').next()?;
        let id = facts.rsplit(' ').next()?;
        Some(Entry {
            path: path.to_owned(),
            mode: Mode::from_git(mode)?,
            id: id.to_owned(),
        })
    };
    Ok(Tree {
        name: name.to_owned(),
        entries: output(listing)?.split('\0').filter_map(entry).collect(),
    })
}
