//! The listings of commits.

use sweepcheck_core::workspace::BaseKind;
use sweepcheck_core::{Entry, Input, Mode, Tree};

use crate::cache::keep_all;
use crate::names::escaped;
use crate::{Client, Error, Repository, Transport, object_id, wire};

const DEFAULT_BRANCH: &str = "HEAD";
const DIRECTORY_MODE: &str = "040000";
/// Requests for the parts of truncated trees.
const SUBTREES: usize = 2000;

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

    /// The merge base, the head and the tip.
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
        let mut base = self.recall_tree(merge_base).await;
        // With a token, a request is cheaper than reads of raw URLs.
        if base.is_none() && !self.server.has_token() {
            base = self
                .derive_merge_base(repository, comparison, &head, &tip)
                .await;
            self.keep_trees(base.as_slice()).await;
        }
        let [base] = match base {
            Some(base) => [base],
            None => self.trees(repository, [merge_base]).await?,
        };
        Ok(Input::Trees {
            base,
            head,
            tip: Some(tip),
        })
    }

    async fn recall_tree(&self, commit: &str) -> Option<Tree> {
        serde_json::from_slice(&self.slot(commit).read(&self.transport).await?).ok()
    }

    async fn keep_trees(&self, trees: &[Tree]) {
        let fixed = trees.iter().filter(|tree| object_id::is_id(&tree.name));
        let written: Vec<_> = fixed
            .filter_map(|tree| Some((&tree.name, serde_json::to_vec(tree).ok()?)))
            .collect();
        let entries = written
            .iter()
            .map(|(commit, json)| (self.slot(commit), json.as_slice()));
        keep_all(&self.transport, entries.collect()).await;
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
        let mut unknown = Vec::new();
        for (index, tree) in trees.iter_mut().enumerate() {
            match self.recall_tree(&tree.name).await {
                Some(known) => *tree = known,
                None => unknown.push(index),
            }
        }
        let mut visits: Vec<Visit> = unknown.iter().copied().map(root).collect();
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
        for index in unknown {
            self.keep_trees(&trees[index..=index]).await;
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
