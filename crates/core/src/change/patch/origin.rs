//! Finds the commit that a diff was made from, by the blobs that its `index` lines name.

use std::collections::HashMap;
use std::rc::Rc;

use itertools::Itertools;

use super::clues::{self, Clue};
use super::file_patch::FilePatch;
use crate::store::{Lack, Snapshot, Tree, Version, git_id};

/// Requests to GitHub's API that one search may cost. With the three that may list the base, that
/// is eight more than the review of a pull request takes.
const REQUESTS: usize = 9;
/// Versions of a file that are read from one page of its history, where that states no ids.
const VERSIONS_READ: usize = 24;
const VERSIONS_AT_ONCE: usize = 6;

pub(crate) enum Origin {
    Tip,
    Pull { number: u32, merge_base: Rc<Tree> },
    Earlier(Rc<Tree>),
}

pub(super) struct Search<'a> {
    tip: &'a Snapshot,
    clues: Vec<Clue<'a>>,
    requests: usize,
}

impl<'a> Search<'a> {
    pub fn new(patches: &'a [FilePatch], tip: &'a Snapshot) -> Self {
        Self {
            tip,
            clues: clues::read(patches),
            requests: REQUESTS,
        }
    }

    /// Tries these pull requests, the tip, and then its history.
    pub fn anywhere(&mut self, pulls: impl IntoIterator<Item = u32>) -> Option<Origin> {
        match self.among_pulls(pulls) {
            Ok(origin) => return Some(origin),
            Err(Lack::Pending) => return None,
            Err(_) => {}
        }
        let tip = self.tip;
        let Some(clue) = self.first_unmet(|path| Some(tip.entry(path)?.id.as_str())) else {
            return Some(Origin::Tip);
        };
        self.earlier(&tip.name, clue).ok().map(Origin::Earlier)
    }

    pub fn among_pulls(&mut self, pulls: impl IntoIterator<Item = u32>) -> Result<Origin, Lack> {
        for number in pulls.into_iter().unique() {
            match self.merge_base(number) {
                Ok(merge_base) => return Ok(Origin::Pull { number, merge_base }),
                Err(Lack::Pending) => return Err(Lack::Pending),
                Err(_) => {}
            }
        }
        Err(Lack::Absent)
    }

    fn spend(&mut self, requests: usize) -> Result<(), Lack> {
        self.requests = self.requests.checked_sub(requests).ok_or(Lack::Absent)?;
        Ok(())
    }

    /// The index of a clue that a revision does not meet.
    fn first_unmet<'t>(&self, id_at: impl Fn(&str) -> Option<&'t str>) -> Option<usize> {
        self.clues
            .iter()
            .position(|clue| !clue.fits(id_at(clue.path)))
    }

    fn first_unmet_in(&self, tree: &Tree) -> Option<usize> {
        let ids: HashMap<&str, &str> = tree
            .entries
            .iter()
            .map(|entry| (entry.path.as_str(), entry.id.as_str()))
            .collect();
        self.first_unmet(|path| ids.get(path).copied())
    }

    /// The pull request's merge base, if the diff can have been made from it.
    fn merge_base(&mut self, number: u32) -> Result<Rc<Tree>, Lack> {
        let tip = self.tip;
        self.spend(2)?;
        let commit = self.tip.store.merge_base(&tip.name, number)?;
        let tree = if commit == tip.name {
            Rc::new(Tree {
                name: commit,
                entries: tip.entries().to_vec(),
            })
        } else {
            self.spend(1)?;
            self.tip.store.listing(None, &commit)?
        };
        if self.first_unmet_in(&tree).is_some() {
            return Err(Lack::Absent);
        }
        Ok(tree)
    }

    /// The newest commit before `from` that meets every clue. `from` does not meet `clue`.
    fn earlier(&mut self, from: &str, mut clue: usize) -> Result<Rc<Tree>, Lack> {
        let mut from = from.to_owned();
        loop {
            self.spend(1)?;
            let versions = self.tip.store.history(&from, self.clues[clue].path)?;
            let Some(version) = self.matching(&versions, &self.clues[clue])? else {
                from.clone_from(&versions.last().ok_or(Lack::Absent)?.commit);
                continue;
            };
            self.spend(1)?;
            let tree = self.tip.store.listing(None, &version.commit)?;
            match self.first_unmet_in(&tree) {
                Some(unmet) => clue = unmet,
                None => return Ok(tree),
            }
            from.clone_from(&version.commit);
        }
    }

    /// The newest of these versions that meets the clue. `None` if an older one still may.
    fn matching<'v>(
        &self,
        versions: &'v [Version],
        clue: &Clue,
    ) -> Result<Option<&'v Version>, Lack> {
        if versions.iter().all(|version| version.id.is_some()) {
            let fits = |version: &&Version| {
                clue.fits(
                    version
                        .id
                        .as_deref()
                        .filter(|id| id.bytes().any(|digit| digit != b'0')),
                )
            };
            return Ok(versions.iter().find(fits));
        }
        let mut candidates = versions;
        if let Some(lines) = clue.lines {
            let first = self.first_no_longer(versions, clue.path, lines)?;
            if first == versions.len() {
                return Ok(None);
            }
            // An edit of an old entry can leave the file as long as it was, or shorter.
            candidates = &versions[first.saturating_sub(VERSIONS_AT_ONCE / 2)..];
        }
        for batch in candidates
            .chunks(VERSIONS_AT_ONCE)
            .take(VERSIONS_READ / VERSIONS_AT_ONCE)
        {
            let texts: Vec<_> = batch
                .iter()
                .map(|version| self.text(version, clue.path))
                .collect();
            for (version, text) in batch.iter().zip(texts) {
                let id = text?.map(|text| git_id(&text));
                if clue.fits(id.as_deref()) {
                    return Ok(Some(version));
                }
            }
        }
        if candidates.len() > VERSIONS_READ {
            Err(Lack::Absent)
        } else {
            Ok(None)
        }
    }

    /// The index of the newest version that has at most this many lines, found by bisection.
    fn first_no_longer(
        &self,
        versions: &[Version],
        path: &str,
        lines: usize,
    ) -> Result<usize, Lack> {
        let is_longer = |index: usize| -> Result<bool, Lack> {
            Ok(self
                .text(&versions[index], path)?
                .is_some_and(|text| text.lines().count() > lines))
        };
        let mut low = 0;
        let mut high = versions.len().saturating_sub(1);
        if versions.is_empty() || is_longer(high)? {
            return Ok(versions.len());
        }
        while low < high {
            let middle = low.midpoint(high);
            if is_longer(middle)? {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        Ok(low)
    }

    /// `None` if the commit has no such file.
    fn text(&self, version: &Version, path: &str) -> Result<Option<Rc<str>>, Lack> {
        match self.tip.store.file(None, &version.commit, path, None) {
            Ok(blob) => Ok(Some(blob.text)),
            Err(Lack::Absent) => Ok(None),
            Err(lack) => Err(lack),
        }
    }
}
