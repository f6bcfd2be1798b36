//! The listings of commits.

use std::collections::HashMap;

use sweepcheck_core::{Entry, Input, Mode, Tree, Want};

use crate::names::escaped;
use crate::{Client, Error, Repository, Transport, wire};

/// A comparison lists this many files at most, and does not say when there are more.
const COMPARED_FILES: usize = 300;
const DIRECTORY_MODE: &str = "040000";
/// Requests for the parts of truncated trees.
const SUBTREES: usize = 2000;

/// An old path, and the file that it became.
type Rename = (String, Entry);

/// A tree object to list, and where its entries go.
struct Visit {
    tree: usize,
    directory: String,
    id: String,
    recursive: bool,
}

impl<T: Transport> Client<T> {
    /// A branch, tag or commit; the default branch if none is named. It costs two requests.
    pub async fn tree(&self, repository: &Repository, revision: Option<&str>) -> Result<Tree, Error> {
        let revision = revision.unwrap_or("HEAD");
        if revision.is_empty() || revision.split('/').any(|part| part.starts_with('.')) {
            return Err(Error::BadInput(format!("{revision:?} is not a branch, tag or commit")));
        }
        let what = format!("`{revision}` of {repository}");
        let call = self.api(&what, repository, &format!("commits/{}", escaped(revision)));
        let response = self.one(call.accepting("application/vnd.github.sha")).await?;
        let commit = String::from_utf8_lossy(response.body.trim_ascii());
        if commit.is_empty() || !commit.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Err(Error::BadAnswer { what, cause: "it is not a commit's id".to_owned() });
        }
        let [tree] = self.trees(repository, [&commit]).await?;
        Ok(tree)
    }

    /// The merge base, the head and the tip, from two listings wherever that is safe.
    pub(crate) async fn sides(
        &self,
        repository: &Repository,
        comparison: &wire::Comparison,
        head: &str,
    ) -> Result<Input, Error> {
        let (merge_base, tip) = (&comparison.merge_base_commit.sha, &comparison.base_commit.sha);
        let [head, tip] = self.trees(repository, [head, tip]).await?;
        if *merge_base == tip.name {
            return Ok(Input::Trees { base: tip, head, tip: None });
        }
        let base = match comparison.files.as_ref().and_then(|files| undo(files, &head, &tip, merge_base)) {
            Some((base, doubtful)) => self.settle(repository, base, &head, doubtful).await?,
            None => self.trees(repository, [merge_base]).await.map(|[base]| base)?,
        };
        Ok(Input::Trees { base, head, tip: Some(tip) })
    }

    /// A rename counts no changes if it has none, and also if its patch was too large to send.
    /// The contents tell which, and cost no quota.
    async fn settle(
        &self,
        repository: &Repository,
        mut base: Tree,
        head: &Tree,
        renames: Vec<Rename>,
    ) -> Result<Tree, Error> {
        let both = |(old, new): &Rename| {
            [
                Want::new(&base.name, old, format!("{}:{old}", base.name)),
                Want::new(&head.name, &new.path, &new.id),
            ]
        };
        let files: Vec<_> = renames.iter().flat_map(both).collect();
        let contents = self.contents(repository, &files).await?;
        for ((old, new), pair) in renames.into_iter().zip(contents.chunks(2)) {
            if let Some(entry) =
                base.entries.iter_mut().find(|entry| entry.path == old).filter(|_| pair[0] == pair[1])
            {
                entry.id = new.id;
            }
        }
        Ok(base)
    }

    /// Lists commits side by side. A truncated listing is dropped, and its directories asked for
    /// one by one.
    pub(crate) async fn trees<const N: usize>(
        &self,
        repository: &Repository,
        commits: [&str; N],
    ) -> Result<[Tree; N], Error> {
        let mut trees = commits.map(|commit| Tree { name: commit.to_owned(), entries: Vec::new() });
        let root =
            |tree| Visit { tree, directory: String::new(), id: commits[tree].to_owned(), recursive: true };
        let what = |visit: &Visit| format!("the files of commit {}", commits[visit.tree]);
        let (mut visits, mut asked): (Vec<Visit>, _) = ((0..N).map(root).collect(), 0);
        while let Some(first) = visits.first() {
            asked += visits.len();
            if asked > SUBTREES {
                return Err(Error::BadAnswer {
                    what: what(first),
                    cause: "there are too many to list".into(),
                });
            }
            let call = |visit: &Visit| {
                let query = if visit.recursive { "?recursive=1" } else { "" };
                self.api(what(visit), repository, &format!("git/trees/{}{query}", escaped(&visit.id)))
            };
            let responses = self.batch(visits.iter().map(call).collect()).await;
            for (visit, response) in std::mem::take(&mut visits).into_iter().zip(responses) {
                let listing: wire::Listing = self.parse(&what(&visit), &response?)?;
                match (listing.truncated, visit.recursive) {
                    (true, true) => visits.push(Visit { recursive: false, ..visit }),
                    (true, false) => {
                        let cause = format!("the listing of `/{}` is truncated", visit.directory);
                        return Err(Error::BadAnswer { what: what(&visit), cause });
                    }
                    (false, _) => visits.extend(enter(&mut trees[visit.tree], &visit, listing.tree)),
                }
            }
        }
        Ok(trees)
    }
}

/// Adds a listing's files to the tree, and gives the directories that it left unlisted.
fn enter(tree: &mut Tree, visit: &Visit, nodes: Vec<wire::Node>) -> Vec<Visit> {
    let mut unlisted = Vec::new();
    for node in nodes {
        let path = format!("{}{}", visit.directory, node.path);
        if let Some(mode) = Mode::from_git(&node.mode) {
            tree.entries.push(Entry { path, mode, id: node.sha });
        } else if node.mode == DIRECTORY_MODE && !visit.recursive {
            unlisted.push(Visit { tree: visit.tree, directory: path + "/", id: node.sha, recursive: true });
        }
    }
    unlisted
}

/// The merge base's listing: the head's, with the changed files undone. A comparison gives neither
/// old ids nor modes, so those files are named `commit:path` and have the mode that they have at
/// the tip. With it come the renames that may or may not have kept their contents. `None` if the
/// comparison may be incomplete, or a file changes its type.
fn undo(files: &[wire::File], head: &Tree, tip: &Tree, merge_base: &str) -> Option<(Tree, Vec<Rename>)> {
    if files.len() >= COMPARED_FILES {
        return None;
    }
    let [at_tip, mut kept]: [HashMap<&str, &Entry>; 2] =
        [tip, head].map(|tree| tree.entries.iter().map(|entry| (entry.path.as_str(), entry)).collect());
    let (mut restored, mut doubtful) = (Vec::new(), Vec::new());
    for file in files {
        let new = kept.remove(file.filename.as_str()).cloned();
        let path = match (file.status.as_str(), &file.previous_filename) {
            ("added" | "copied", _) => continue,
            ("modified" | "removed", _) => &file.filename,
            ("renamed", Some(previous)) => previous,
            _ => return None,
        };
        let later = at_tip.get(path.as_str()).copied();
        let mut id = format!("{merge_base}:{path}");
        match new.clone().filter(|_| file.status == "renamed" && file.changes == 0) {
            Some(new) if later.is_some_and(|later| later.id == new.id) => id = new.id,
            Some(new) => doubtful.push((path.clone(), new)),
            None => {}
        }
        restored.push(Entry {
            path: path.clone(),
            mode: later.or(new.as_ref()).map_or(Mode::File, |entry| entry.mode),
            id,
        });
    }
    let kept = head.entries.iter().filter(|entry| kept.contains_key(entry.path.as_str())).cloned();
    Some((Tree { name: merge_base.to_owned(), entries: kept.chain(restored).collect() }, doubtful))
}
