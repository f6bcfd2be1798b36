//! Revisions and the work tree, through the `git` program.

use std::ffi::OsString;
use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, anyhow, bail, ensure};
use sweepcheck_core::workspace::{Need, Supply, Version};
use sweepcheck_core::{Entry, Input, Mode, Tree, limits};
use tempfile::TempDir;

use super::session::Source;

const WORK_TREE: &str = "work tree";
const DEFAULT_BRANCHES: [&str; 5] = ["origin/HEAD", "origin/main", "main", "origin/master", "master"];

pub struct Git {
    dir: PathBuf,
    /// Points git at the scratch index and objects that hold the work tree.
    env: Vec<(&'static str, OsString)>,
    batch: Option<Batch>,
    scratch: Option<TempDir>,
}

/// A running `git cat-file --batch`. Names go to it as input, so none can be taken for an option.
struct Batch {
    child: Child,
    output: BufReader<ChildStdout>,
}

impl Git {
    pub fn new(dir: &Path) -> Self {
        Self { dir: dir.to_owned(), env: Vec::new(), batch: None, scratch: None }
    }

    fn spawn(&self, args: &[&str]) -> Result<Child> {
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
            .stderr(Stdio::piped())
            .spawn()
            .context("cannot run `git`")
    }

    pub fn run(&self, args: &[&str]) -> Result<String> {
        output(self.spawn(args)?)
    }

    /// The folder's path within its repository; `None` if it is in none.
    pub fn prefix(&self) -> Option<String> {
        self.run(&["rev-parse", "--show-prefix"]).ok()
    }

    pub fn top_level(&self) -> Option<PathBuf> {
        self.run(&["rev-parse", "--show-toplevel"]).ok().map(PathBuf::from)
    }

    /// `owner/name`, if the remote `origin` is on GitHub.
    pub fn origin(&self) -> Option<String> {
        let url = self.run(&["config", "--get", "remote.origin.url"]).ok()?;
        let name = url.split_once("github.com")?.1.trim_matches([':', '/']);
        Some(name.trim_end_matches(".git").to_owned())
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
                Batch { output: BufReader::new(child.stdout.take().context("git has no output")?), child }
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
            return Err(output(batch.child).err().unwrap_or_else(|| anyhow!("git ended early")));
        }
        let fields: Vec<&str> = header.split_whitespace().collect();
        let mut object = None;
        if let [id, _, size] = fields[..]
            && let Ok(size) = size.parse::<usize>()
        {
            ensure!(size <= limits::FILE_BYTES, "it is over the limit of {} MiB", limits::FILE_BYTES >> 20);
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
        self.find_commit(rev)?.with_context(|| format!("unknown revision `{rev}` in {}", self.dir.display()))
    }

    fn default_branch(&mut self) -> Result<String> {
        for branch in DEFAULT_BRANCHES {
            if let Some(commit) = self.find_commit(branch)? {
                return Ok(commit);
            }
        }
        bail!("cannot tell the default branch of {}; name it with --base", self.dir.display())
    }

    pub fn is_default_branch(&mut self, rev: &str) -> Result<bool> {
        let commit = self.find_commit(rev)?;
        Ok(commit.is_some() && commit == self.default_branch().ok())
    }

    fn list(&self, commit: &str) -> Result<Child> {
        self.spawn(&["ls-tree", "-r", "-z", "--full-tree", commit])
    }

    /// A revision; without one the work tree or, in a bare directory, `HEAD`.
    pub fn tree_of(&mut self, rev: Option<&str>) -> Result<Tree> {
        if rev.is_none()
            && let Some(root) = self.top_level()
        {
            return self.work_tree(root);
        }
        let commit = self.commit(rev.unwrap_or("HEAD"))?;
        tree(&commit, self.list(&commit)?)
    }

    pub fn change(&mut self, base: Option<&str>, head: Option<&str>) -> Result<Input> {
        let tip = match base {
            Some(rev) => self.commit(rev)?,
            None => self.default_branch()?,
        };
        let last = self.commit(head.unwrap_or("HEAD"))?;
        let fork = self.spawn(&["merge-base", &tip, &last])?;
        let tip_listing = self.list(&tip)?;
        let head = self.tree_of(head.map(|_| last.as_str()))?;
        let tip = tree(&tip, tip_listing)?;
        let fork = output(fork).ok().with_context(|| {
            format!(
                "{} and {last} have no common ancestor here; a shallow clone needs `git fetch --unshallow`",
                tip.name
            )
        })?;
        if fork == tip.name {
            return Ok(Input::Trees { base: tip, head, tip: None });
        }
        Ok(Input::Trees { base: tree(&fork, self.list(&fork)?)?, head, tip: Some(tip) })
    }

    fn look_up(&mut self, need: &Need) -> Result<Supply> {
        let found = match need {
            Need::File { repository: None, revision, path, id, .. } => {
                let name = id.clone().unwrap_or_else(|| format!("{revision}:{path}"));
                let object =
                    self.object(&name).with_context(|| format!("cannot read {path} at {revision}"))?;
                object.map(|(_, contents)| Supply::Contents(contents))
            }
            Need::Listing { repository: None, revision, .. } => {
                Some(Supply::Listing(self.tree_of(Some(revision))?))
            }
            Need::History { revision, path, .. } => Some(Supply::History(self.history(revision, path)?)),
            Need::MergeBase { revision, pull, .. } => self.merge_base(revision, *pull)?.map(Supply::Commit),
            _ => Some(Supply::Unavailable("only this repository was given".into())),
        };
        Ok(found.unwrap_or(Supply::Absent))
    }

    /// The commit of a tree that this source has listed. The work tree's history is that of `HEAD`.
    fn commit_of(&mut self, tree: &str) -> Result<Option<String>> {
        self.find_commit(if tree == WORK_TREE { "HEAD" } else { tree })
    }

    /// The version before each edit of the file, along first parents.
    fn history(&mut self, revision: &str, path: &str) -> Result<Vec<Version>> {
        let Some(commit) = self.commit_of(revision)? else { return Ok(Vec::new()) };
        let path = format!(":(top,literal){path}");
        let options =
            ["--first-parent", "--raw", "--no-abbrev", "--no-renames", "--no-follow", "--format=%P"];
        let log =
            self.run(&[&["log", "--no-show-signature"], &options[..], &[&commit, "--", &path]].concat())?;
        let mut versions = Vec::new();
        let mut parent = None;
        for line in log.lines().filter(|line| !line.is_empty()) {
            // An edit reads `:old-mode new-mode old-id new-id status path`.
            if !line.starts_with(':') {
                parent = line.split(' ').next();
            } else if let Some(parent) = parent.take() {
                versions.push(Version::new(parent, line.split(' ').nth(2).map(str::to_owned)));
            }
        }
        Ok(versions)
    }

    /// `None` unless the repository has fetched the pull request's head.
    fn merge_base(&mut self, revision: &str, pull: u32) -> Result<Option<String>> {
        let head = self.find_commit(&format!("refs/pull/{pull}/head"))?;
        let Some((tip, head)) = self.commit_of(revision)?.zip(head) else { return Ok(None) };
        Ok(self.run(&["merge-base", &tip, &head]).ok())
    }

    /// Stages the work tree into a scratch index and object store, so that it is seen exactly as
    /// a commit would hold it, and the repository itself is not written to.
    fn work_tree(&mut self, root: PathBuf) -> Result<Tree> {
        self.dir = root;
        let own = |name| self.run(&["rev-parse", "--path-format=absolute", "--git-path", name]);
        let index = own("index")?;
        let objects = own("objects")?;
        let scratch = tempfile::tempdir()?;
        let scratch_index = scratch.path().join("index");
        let scratch_objects = scratch.path().join("objects");
        fs::create_dir_all(scratch_objects.join("info"))?;
        fs::write(scratch_objects.join("info/alternates"), objects)?;
        if let Ok(written) = fs::metadata(&index).and_then(|metadata| metadata.modified()) {
            // Git distrusts its cache for files as new as the index, so the copy keeps its time.
            fs::copy(&index, &scratch_index)?;
            fs::File::options().append(true).open(&scratch_index)?.set_modified(written)?;
        }
        self.env =
            vec![("GIT_INDEX_FILE", scratch_index.into()), ("GIT_OBJECT_DIRECTORY", scratch_objects.into())];
        self.batch = None;
        self.scratch = Some(scratch);
        self.run(&["add", "--all"])?;
        tree(WORK_TREE, self.list(&self.run(&["write-tree"])?)?)
    }
}

impl Source for Git {
    fn is_local(&self) -> bool {
        true
    }

    fn answer(&mut self, needs: &[Need]) -> Result<Vec<Supply>> {
        needs.iter().map(|need| self.look_up(need)).collect()
    }
}

fn output(child: Child) -> Result<String> {
    let done = child.wait_with_output()?;
    ensure!(done.status.success(), "git: {}", String::from_utf8_lossy(&done.stderr).trim());
    Ok(String::from_utf8_lossy(&done.stdout).trim_end_matches('\n').to_owned())
}

fn tree(name: &str, listing: Child) -> Result<Tree> {
    let entry = |line: &str| {
        let (facts, path) = line.split_once('\t')?;
        let mode = facts.split(' ').next()?;
        let id = facts.rsplit(' ').next()?;
        Some(Entry { path: path.to_owned(), mode: Mode::from_git(mode)?, id: id.to_owned() })
    };
    Ok(Tree { name: name.to_owned(), entries: output(listing)?.split('\0').filter_map(entry).collect() })
}
