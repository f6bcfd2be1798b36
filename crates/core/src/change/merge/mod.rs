//! The test merge: the head merged into the base branch's tip, which is what upstream's set-up
//! and jobs check out.

mod locate;
mod renames;
mod text;

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use locate::Parent;
use serde::{Deserialize, Serialize};

use super::lines::Replacement;
use super::{ChangedFile, changed_files};
use crate::Place;
use crate::store::{Entry, Memo, Mode, Snapshot};

type Edits = Rc<[Replacement]>;

const NAME: &str = "test merge";

/// How the change merges into a base branch that has moved on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct TestMerge {
    /// The files that git could not merge, the changelog included.
    pub conflicts: Vec<String>,
    /// The jobs, keys and resolutions are the merge's. They are the head's if a master config conflicts.
    pub gives_jobs: bool,
}

pub(crate) struct Conflict {
    /// At the head; at the tip if the head has removed the file.
    pub place: Place,
    pub kind: ConflictKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ConflictKind {
    BothEdit,
    RemovedAtTip,
    RemovedAtHead,
    /// Both append to it, which [`Merged`] settles as an author would.
    Changelog,
}

/// The changelog of the test merge, which is made entry by entry.
pub(crate) struct MergedChangelog {
    pub head_path: String,
    pub tip_path: String,
    pub text: String,
}

/// Where the two sides conflict, it follows the head.
pub(crate) struct Merged {
    pub snapshot: Rc<Snapshot>,
    pub conflicts: Vec<Conflict>,
    head: Rc<Snapshot>,
    tip: Rc<Snapshot>,
    /// For a file that one side renames, its path on the other.
    former_paths: HashMap<String, String>,
    /// From a file of the merge to the same file of a parent.
    edits: Memo<(Parent, Rc<str>), Option<Edits>>,
}

impl Merged {
    pub fn new(
        base: &Snapshot,
        head: &Rc<Snapshot>,
        tip: &Rc<Snapshot>,
        changelog: Option<MergedChangelog>,
    ) -> Self {
        let mut merger = Merger {
            base,
            head,
            tip,
            files: BTreeMap::new(),
            conflicts: Vec::new(),
            former_paths: HashMap::new(),
        };
        // Removals come last, since a renamed file replaces what its new path was given.
        let changed = changed_files(base, head);
        for entry in changed.iter().filter_map(|file| head.entry(&file.path)) {
            merger.add_or_edit(entry);
        }
        for path in changed
            .iter()
            .map(ChangedFile::base_path)
            .filter(|path| head.entry(path).is_none())
        {
            merger.remove(path);
        }
        if let Some(changelog) = changelog {
            merger.settle(changelog);
        }
        let Merger {
            files,
            conflicts,
            former_paths,
            ..
        } = merger;
        let snapshot = Rc::new(tip.edited(NAME, files).also_made_from(head));
        Self {
            snapshot,
            conflicts,
            head: head.clone(),
            tip: tip.clone(),
            former_paths,
            edits: Memo::default(),
        }
    }

    /// The conflicts that a person must settle.
    pub fn open_conflicts(&self) -> impl Iterator<Item = &Conflict> {
        self.conflicts
            .iter()
            .filter(|conflict| conflict.kind != ConflictKind::Changelog)
    }

    pub fn is_in_conflict(&self, path: &str) -> bool {
        self.open_conflicts()
            .any(|conflict| *conflict.place.path == *path)
    }
}

/// Carries the head's changes over to the tip, file by file.
struct Merger<'a> {
    base: &'a Snapshot,
    head: &'a Snapshot,
    tip: &'a Snapshot,
    /// Where the merge differs from the tip.
    files: BTreeMap<String, Option<Entry>>,
    conflicts: Vec<Conflict>,
    former_paths: HashMap<String, String>,
}

impl Merger<'_> {
    fn add_or_edit(&mut self, own: &Entry) {
        let old = self.base.entry(&own.path);
        match (old, self.tip.entry(&own.path)) {
            (_, Some(theirs)) => self.combine(old, own, theirs, &own.path),
            (None, None) => self.put(own.clone()),
            (Some(old), None) => match renames::successor(self.base, old, self.tip) {
                Some(moved) => {
                    self.former_paths
                        .insert(moved.path.clone(), own.path.clone());
                    self.combine(Some(old), own, moved, &moved.path);
                }
                None => {
                    self.conflict(Place::file(own.path.as_str()), ConflictKind::RemovedAtTip);
                    self.put(own.clone());
                }
            },
        }
    }

    fn remove(&mut self, path: &str) {
        let (Some(old), Some(theirs)) = (self.base.entry(path), self.tip.entry(path)) else {
            return;
        };
        self.files.insert(path.to_owned(), None);
        if theirs.mode == old.mode && self.tip_leaves_alone(old, theirs) {
            return;
        }
        match renames::successor(self.base, old, self.head) {
            Some(moved) => {
                self.former_paths
                    .insert(moved.path.clone(), path.to_owned());
                self.combine(Some(old), moved, theirs, &moved.path);
            }
            None => self.conflict(self.tip.own(Place::file(path)), ConflictKind::RemovedAtHead),
        }
    }

    /// Ids that differ prove nothing: GitHub gives none for the merge base's changed files.
    fn tip_leaves_alone(&self, old: &Entry, theirs: &Entry) -> bool {
        if old.id == theirs.id || [old.mode, theirs.mode].contains(&Mode::Submodule) {
            return old.id == theirs.id;
        }
        let before = self.base.blob(old);
        let after = self.tip.blob(theirs);
        before
            .zip(after)
            .is_some_and(|(before, after)| before.exact && before.text == after.text)
    }

    fn combine(&mut self, old: Option<&Entry>, own: &Entry, theirs: &Entry, path: &str) {
        let mode = if old.is_some_and(|old| old.mode == own.mode) {
            theirs.mode
        } else {
            own.mode
        };
        let id = if old.is_some_and(|old| old.id == own.id) {
            theirs.id.clone()
        } else if theirs.id == own.id || old.is_some_and(|old| self.tip_leaves_alone(old, theirs)) {
            own.id.clone()
        } else {
            self.merge_contents(old, own, theirs)
        };
        self.put(Entry {
            path: path.to_owned(),
            mode,
            id,
        });
    }

    /// Gives the id of the result.
    fn merge_contents(&mut self, old: Option<&Entry>, own: &Entry, theirs: &Entry) -> String {
        let text = |side: &Snapshot, entry: &Entry| {
            if !matches!(entry.mode, Mode::File | Mode::Executable) {
                return None;
            }
            side.blob(entry)
                .filter(|blob| blob.exact && !blob.text.contains('\0'))
                .map(|blob| blob.text)
        };
        let at_base = old.map_or(Some("".into()), |old| text(self.base, old));
        let [Some(at_base), Some(at_head), Some(at_tip)] =
            [at_base, text(self.head, own), text(self.tip, theirs)]
        else {
            self.conflict(Place::file(own.path.as_str()), ConflictKind::BothEdit);
            return own.id.clone();
        };
        let merged = text::merge(&at_base, &at_head, &at_tip);
        if let Some(line) = merged.conflict {
            self.conflict(Place::line(own.path.as_str(), line), ConflictKind::BothEdit);
        }
        self.head.store.add(&merged.text)
    }

    fn settle(&mut self, changelog: MergedChangelog) {
        let MergedChangelog {
            head_path,
            tip_path,
            text,
        } = changelog;
        for conflict in self
            .conflicts
            .iter_mut()
            .filter(|conflict| *conflict.place.path == *head_path)
        {
            conflict.kind = ConflictKind::Changelog;
        }
        let head_has_moved_it = self.base.entry(&head_path).is_none();
        let path = if head_has_moved_it {
            head_path
        } else {
            tip_path
        };
        self.put(Entry {
            path,
            mode: Mode::File,
            id: self.head.store.add(&text),
        });
    }

    fn put(&mut self, entry: Entry) {
        self.files.insert(entry.path.clone(), Some(entry));
    }

    fn conflict(&mut self, place: Place, kind: ConflictKind) {
        self.conflicts.push(Conflict { place, kind });
    }
}
