//! The listings of commits.

use std::collections::HashMap;

use itertools::Itertools;
use sweepcheck_core::workspace::BaseKind;
use sweepcheck_core::{Entry, Input, Mode, Tree};

use crate::contents::FileAt;
use crate::names::escaped;
use crate::{Client, Error, Repository, Transport, wire};

/// A comparison lists this many files at most, and does not say when there are more.
const COMPARED_FILES: usize = 300;
const DEFAULT_BRANCH: &str = "HEAD";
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
    /// The base of a pasted diff, as its reader names it; the default branch if they name none.
    /// That costs two requests, and any other three.
    pub async fn base(
        &self,
        repository: &Repository,
        typed: &str,
    ) -> Result<(Tree, BaseKind), Error> {
        let revision = revision_name(typed)?;
        let commit = self.commit(repository, revision).await?;
        let is_tip =
            revision == DEFAULT_BRANCH || commit == self.commit(repository, DEFAULT_BRANCH).await?;
        let [tree] = self.trees(repository, [&commit]).await?;
        Ok((
            tree,
            if is_tip {
                BaseKind::Tip
            } else {
                BaseKind::Commit
            },
        ))
    }

    /// The commit that a branch or tag is at, in one request.
    pub async fn commit(&self, repository: &Repository, revision: &str) -> Result<String, Error> {
        let what = format!("`{revision}` of {repository}");
        let call = self.api(&what, repository, &format!("commits/{}", escaped(revision)));
        let response = self
            .one(call.accepting("application/vnd.github.sha"))
            .await?;
        let commit = String::from_utf8_lossy(response.body.trim_ascii());
        if commit.is_empty() || !commit.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Err(Error::BadAnswer {
                what,
                cause: "it is not a commit's id".to_owned(),
            });
        }
        Ok(commit.into_owned())
    }

    /// The merge base, the head and the tip, from two listings wherever that is safe.
    pub(crate) async fn sides(
        &self,
        repository: &Repository,
        comparison: &wire::Comparison,
        head: &str,
    ) -> Result<Input, Error> {
        let merge_base = &comparison.merge_base_commit.sha;
        let tip = &comparison.base_commit.sha;
        let [head, tip] = self.trees(repository, [head, tip]).await?;
        if *merge_base == tip.name {
            return Ok(Input::Trees {
                base: tip,
                head,
                tip: None,
            });
        }
        let base = match comparison
            .files
            .as_ref()
            .and_then(|files| undo(files, &head, &tip, merge_base))
        {
            Some((base, doubtful)) => self.settle(repository, base, &head, doubtful).await?,
            None => self
                .trees(repository, [merge_base])
                .await
                .map(|[base]| base)?,
        };
        Ok(Input::Trees {
            base,
            head,
            tip: Some(tip),
        })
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
        let mut files = Vec::new();
        for (old, new) in &renames {
            let old_id = base
                .entries
                .iter()
                .find(|entry| entry.path == *old)
                .map(|entry| entry.id.as_str());
            let at = |revision, path, id| FileAt {
                repository: repository.clone(),
                revision,
                path,
                id,
                is_outside: false,
            };
            files.push(at(&base.name, old, old_id));
            files.push(at(&head.name, &new.path, Some(&new.id)));
        }
        let contents: Vec<Vec<u8>> = self.contents(&files).await.into_iter().try_collect()?;
        for ((old, new), pair) in renames.into_iter().zip(contents.chunks(2)) {
            if pair[0] == pair[1]
                && let Some(entry) = base.entries.iter_mut().find(|entry| entry.path == old)
            {
                entry.id = new.id;
            }
        }
        Ok(base)
    }

    /// Another repository's listing, in one request.
    pub(crate) async fn outside_tree(
        &self,
        repository: &Repository,
        revision: &str,
    ) -> Result<Tree, Error> {
        let what = format!("the listing of {repository}");
        let call = self.api(
            &what,
            repository,
            &format!("git/trees/{}?recursive=1", escaped(revision)),
        );
        let listing: wire::Listing = self.json(call.in_haste()).await?;
        if listing.truncated {
            return Err(Error::BadAnswer {
                what,
                cause: "it is truncated".into(),
            });
        }
        let mut tree = Tree {
            name: revision.to_owned(),
            entries: Vec::new(),
        };
        let root = Visit {
            tree: 0,
            directory: String::new(),
            id: revision.to_owned(),
            recursive: true,
        };
        enter(&mut tree, &root, listing.tree);
        Ok(tree)
    }

    /// Lists commits side by side. A truncated listing is dropped, and its directories asked for
    /// one by one.
    pub(crate) async fn trees<const N: usize>(
        &self,
        repository: &Repository,
        commits: [&str; N],
    ) -> Result<[Tree; N], Error> {
        let mut trees = commits.map(|commit| Tree {
            name: commit.to_owned(),
            entries: Vec::new(),
        });
        let root = |tree| Visit {
            tree,
            directory: String::new(),
            id: commits[tree].to_owned(),
            recursive: true,
        };
        let what = |visit: &Visit| format!("the files of commit {}", commits[visit.tree]);
        let mut visits: Vec<Visit> = (0..N).map(root).collect();
        let mut asked = 0;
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
                self.api(
                    what(visit),
                    repository,
                    &format!("git/trees/{}{query}", escaped(&visit.id)),
                )
            };
            let responses = self.batch(visits.iter().map(call).collect()).await;
            for (visit, response) in std::mem::take(&mut visits).into_iter().zip(responses) {
                let listing: wire::Listing = self.parse(&what(&visit), &response?)?;
                match (listing.truncated, visit.recursive) {
                    (true, true) => visits.push(Visit {
                        recursive: false,
                        ..visit
                    }),
                    (true, false) => {
                        let cause = format!("the listing of `/{}` is truncated", visit.directory);
                        return Err(Error::BadAnswer {
                            what: what(&visit),
                            cause,
                        });
                    }
                    (false, _) => {
                        visits.extend(enter(&mut trees[visit.tree], &visit, listing.tree))
                    }
                }
            }
        }
        Ok(trees)
    }
}

/// The branch, tag or commit in what a person types: also `origin/main`, or the address of its page.
fn revision_name(typed: &str) -> Result<&str, Error> {
    let mut name = typed.trim();
    if name.contains("://") || name.starts_with("github.com/") {
        let address = name
            .split(['?', '#'])
            .next()
            .unwrap_or_default()
            .trim_end_matches('/');
        let markers = ["/commit/", "/commits/", "/tree/", "/releases/tag/"];
        let found = markers.iter().find_map(|marker| address.split_once(marker));
        name = found.map(|(_, name)| name).ok_or_else(|| {
            Error::BadInput(format!(
                "{typed:?} is not the address of a commit, a branch or a tag"
            ))
        })?;
    }
    let name = ["origin/", "upstream/"]
        .iter()
        .find_map(|remote| name.strip_prefix(remote))
        .unwrap_or(name);
    if name.split('/').any(|part| part.starts_with('.')) {
        return Err(Error::BadInput(format!(
            "{typed:?} is not a branch, tag or commit"
        )));
    }
    Ok(if name.is_empty() {
        DEFAULT_BRANCH
    } else {
        name
    })
}

/// Adds a listing's files to the tree, and gives the directories that it left unlisted.
fn enter(tree: &mut Tree, visit: &Visit, nodes: Vec<wire::Node>) -> Vec<Visit> {
    let mut unlisted = Vec::new();
    for node in nodes {
        let path = format!("{}{}", visit.directory, node.path);
        if let Some(mode) = Mode::from_git(&node.mode) {
            tree.entries.push(Entry {
                path,
                mode,
                id: node.sha,
            });
        } else if node.mode == DIRECTORY_MODE && !visit.recursive {
            unlisted.push(Visit {
                tree: visit.tree,
                directory: path + "/",
                id: node.sha,
                recursive: true,
            });
        }
    }
    unlisted
}

/// The merge base's listing: the head's, with the changed files undone. A comparison gives neither
/// old ids nor modes, so those files are named `commit:path` and have the mode that they have at
/// the tip. With it come the renames that may or may not have kept their contents. `None` if the
/// comparison may be incomplete, or a file changes its type.
fn undo(
    files: &[wire::File],
    head: &Tree,
    tip: &Tree,
    merge_base: &str,
) -> Option<(Tree, Vec<Rename>)> {
    if files.len() >= COMPARED_FILES {
        return None;
    }
    let at_tip = by_path(tip);
    let mut kept = by_path(head);
    let mut restored = Vec::new();
    let mut doubtful = Vec::new();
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
        if let Some(new) = &new
            && file.status == "renamed"
            && file.changes == 0
        {
            if later.is_some_and(|later| later.id == new.id) {
                id.clone_from(&new.id);
            } else {
                doubtful.push((path.clone(), new.clone()));
            }
        }
        restored.push(Entry {
            path: path.clone(),
            mode: later
                .or(new.as_ref())
                .map_or(Mode::File, |entry| entry.mode),
            id,
        });
    }
    let kept = head
        .entries
        .iter()
        .filter(|entry| kept.contains_key(entry.path.as_str()))
        .cloned();
    Some((
        Tree {
            name: merge_base.to_owned(),
            entries: kept.chain(restored).collect(),
        },
        doubtful,
    ))
}

fn by_path(tree: &Tree) -> HashMap<&str, &Entry> {
    tree.entries
        .iter()
        .map(|entry| (entry.path.as_str(), entry))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::revision_name;

    #[test]
    fn a_base_is_named_as_people_copy_it() {
        for (typed, name) in [
            ("", "HEAD"),
            (" origin/main ", "main"),
            ("upstream/release/1", "release/1"),
            ("https://github.com/o/r/commit/abc123#diff-1", "abc123"),
            ("https://github.com/o/r/pull/7/commits/abc123/", "abc123"),
            ("github.com/o/r/tree/team/topic", "team/topic"),
        ] {
            assert_eq!(revision_name(typed), Ok(name));
        }
        assert!(revision_name("https://github.com/o/r/pull/7").is_err());
        assert!(revision_name("../../other").is_err());
    }
}
