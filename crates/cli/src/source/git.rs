//! Revisions and the work tree, through the `git` program.

use std::ffi::OsString;
use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, anyhow, bail, ensure};
use sweepcheck_core::{Entry, Input, Mode, Tree, Want, limits};
use tempfile::TempDir;

use super::Contents;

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
        let (fork, tip_listing) = (self.spawn(&["merge-base", &tip, &last])?, self.list(&tip)?);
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

    /// Stages the work tree into a scratch index and object store, so that it is seen exactly as
    /// a commit would hold it, and the repository itself is not written to.
    fn work_tree(&mut self, root: PathBuf) -> Result<Tree> {
        self.dir = root;
        let own = |name| self.run(&["rev-parse", "--path-format=absolute", "--git-path", name]);
        let (index, objects) = (own("index")?, own("objects")?);
        let scratch = tempfile::tempdir()?;
        let (scratch_index, scratch_objects) = (scratch.path().join("index"), scratch.path().join("objects"));
        fs::create_dir_all(scratch_objects.join("info"))?;
        fs::write(scratch_objects.join("info/alternates"), objects)?;
        if let Ok(written) = fs::metadata(&index).and_then(|metadata| metadata.modified()) {
            // Git distrusts its cache for files as new as the index, so the copy keeps its time.
            fs::copy(&index, &scratch_index)?;
            fs::File::options().append(true).open(&scratch_index)?.set_modified(written)?;
        }
        self.env =
            vec![("GIT_INDEX_FILE", scratch_index.into()), ("GIT_OBJECT_DIRECTORY", scratch_objects.into())];
        (self.batch, self.scratch) = (None, Some(scratch));
        self.run(&["add", "--all"])?;
        tree(WORK_TREE, self.list(&self.run(&["write-tree"])?)?)
    }
}

impl Contents for Git {
    fn is_local(&self) -> bool {
        true
    }

    fn fetch(&mut self, wants: &[Want]) -> Result<Vec<Vec<u8>>> {
        let read = |want: &Want| {
            let object =
                self.object(&want.id).and_then(|object| object.context("the repository lacks its contents"));
            Ok(object.with_context(|| format!("cannot read {} at {}", want.path, want.tree))?.1)
        };
        wants.iter().map(read).collect()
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
        let (mode, id) = (facts.split(' ').next()?, facts.rsplit(' ').next()?);
        Some(Entry { path: path.to_owned(), mode: Mode::from_git(mode)?, id: id.to_owned() })
    };
    Ok(Tree { name: name.to_owned(), entries: output(listing)?.split('\0').filter_map(entry).collect() })
}
