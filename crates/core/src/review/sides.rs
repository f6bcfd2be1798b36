//! From an input to the revisions that a review compares.

use std::rc::Rc;

use super::input::{BaseKind, Input};
use super::test_merge;
use crate::change::patch::{Applied, Diff, Origin};
use crate::change::{Change, Doubt, FoundBy, Placement};
use crate::compare::Comparison;
use crate::resolve::Revision;
use crate::revisions::{Revisions, made};
use crate::store::Snapshot;
use crate::{ChangedFile, Error, FileStatus, Tree, words};

pub(super) struct Sides {
    pub change: Change,
    pub comparison: Rc<Comparison>,
    pub tip: Rc<Revision>,
    /// From the tip to the test merge, if there is one.
    pub merge: Option<Box<Sides>>,
}

impl Sides {
    /// `pull` is the number that the user gave.
    pub fn open(input: &Input, pull: Option<u32>, revisions: &Revisions) -> Result<Self, Error> {
        let sides = match input {
            Input::Trees { base, head, tip } => {
                let base = revisions.shared(base);
                let tip = tip
                    .as_ref()
                    .map_or_else(|| base.clone(), |tip| revisions.shared(tip));
                Self::new(base, revisions.private(head), tip)
            }
            Input::Diff { diff, base: None } => return Self::of_hunks(diff, revisions),
            Input::Diff {
                diff,
                base: Some(base),
            } => Self::of_diff(diff, base, BaseKind::Commit, pull, revisions)?,
            Input::Pasted {
                diff,
                base,
                base_kind,
            } => Self::of_diff(diff, base, *base_kind, pull, revisions)?,
        };
        let is_inferencex = |side: &Revision| {
            let layout = &side.project.layout;
            layout.configs.is_some() || layout.changelog.is_some()
        };
        if !is_inferencex(&sides.comparison.base) && !is_inferencex(&sides.comparison.head) {
            let base = &sides.change.base.name;
            return Err(Error::NotInferenceX(format!(
                "{base} has no perf-changelog.yaml and no master config"
            )));
        }
        Ok(sides)
    }

    /// The same change with another head, such as the head with fixes applied.
    pub fn with_head(&self, head: Snapshot) -> Self {
        let sides = Self::new(self.comparison.base.clone(), made(head), self.tip.clone());
        sides.placed(self.change.placement.clone(), self.change.doubts.clone())
    }

    fn new(base: Rc<Revision>, head: Rc<Revision>, tip: Rc<Revision>) -> Self {
        let comparison = Rc::new(Comparison::new(base, head));
        let merged = test_merge::make(&comparison, &tip.project);
        let merge = merged.as_ref().map(|merged| {
            let from_tip =
                Comparison::carried_over(tip.clone(), made(merged.snapshot.clone()), &comparison);
            Box::new(Self::compared(from_tip.into(), tip.clone()))
        });
        let mut sides = Self::compared(comparison, tip);
        sides.change.merged = merged;
        sides.merge = merge;
        sides
    }

    fn compared(comparison: Rc<Comparison>, tip: Rc<Revision>) -> Self {
        let change = Change {
            base: comparison.base.project.snapshot.clone(),
            head: comparison.head.project.snapshot.clone(),
            tip: tip.project.snapshot.clone(),
            files: comparison.files.clone(),
            hunks_only: false,
            doubts: Vec::new(),
            placement: None,
            merged: None,
        };
        Self {
            change,
            comparison,
            tip,
            merge: None,
        }
    }

    fn placed(mut self, placement: Option<Placement>, doubts: Vec<Doubt>) -> Self {
        // A file that did not fit is still one that the change edits, and that has owners.
        for path in placement.iter().flat_map(|placement| &placement.unfit) {
            if let Err(at) = self
                .change
                .files
                .binary_search_by(|file| file.path.cmp(path))
            {
                let file = ChangedFile {
                    path: path.clone(),
                    status: FileStatus::Modified,
                    old_path: None,
                };
                self.change.files.insert(at, file);
            }
        }
        self.change.placement = placement;
        self.change.doubts = doubts;
        self
    }

    fn of_hunks(diff: &str, revisions: &Revisions) -> Result<Self, Error> {
        let (base, head) = Diff::read(diff, None)?.excerpts(&revisions.store)?;
        let base = made(base);
        let mut sides = Self::new(base.clone(), made(head), base);
        sides.change.hunks_only = true;
        Ok(sides)
    }

    fn of_diff(
        diff: &str,
        base: &Tree,
        kind: BaseKind,
        pull: Option<u32>,
        revisions: &Revisions,
    ) -> Result<Self, Error> {
        let tip = if kind == BaseKind::FolderWithoutLinks {
            let mut snapshot = Snapshot::new(base.clone(), &revisions.store);
            snapshot.hides_links = true;
            made(snapshot)
        } else {
            revisions.shared(base)
        };
        let diff = Diff::read(diff, Some(&tip.project.snapshot))?;
        let has_history = matches!(kind, BaseKind::Tip | BaseKind::Commit);
        let origin = if has_history {
            origin(&diff, &tip, pull)?
        } else {
            None
        };
        let (base, found_by, pull) = match origin {
            // Nothing is asked of the tip while the search goes on.
            _ if revisions.store.waiting() => return Ok(Self::new(tip.clone(), tip.clone(), tip)),
            Some(Origin::Tip) => (tip.clone(), FoundBy::Base, None),
            Some(Origin::Pull { number, merge_base }) => {
                (revisions.shared(&merge_base), FoundBy::Pull, Some(number))
            }
            Some(Origin::Earlier(tree)) => (revisions.shared(&tree), FoundBy::History, None),
            None => (tip.clone(), FoundBy::Nothing, None),
        };
        let Applied {
            head,
            unfit,
            mut doubts,
            ..
        } = diff.apply(&base.project.snapshot)?;
        doubts.extend(base_doubts(kind, words::short(&tip.project.snapshot.name)));
        Ok(Self::new(base, made(head), tip).placed(
            Some(Placement {
                found_by,
                pull,
                unfit,
            }),
            doubts,
        ))
    }
}

/// A diff without `index` lines gives no way to tell commits apart, so the tip serves if it fits.
fn origin(diff: &Diff, tip: &Revision, pull: Option<u32>) -> Result<Option<Origin>, Error> {
    let tip = &tip.project.snapshot;
    if !diff.names_blobs() && diff.apply(tip)?.is_exact {
        return Ok(None);
    }
    Ok(diff.origin(tip, pull))
}

/// What a base of this kind cannot show.
fn base_doubts(kind: BaseKind, name: &str) -> Vec<Doubt> {
    let mut doubts = Vec::new();
    if kind != BaseKind::Tip {
        doubts.push(Doubt {
            what: "whether the change is behind the default branch".into(),
            why: format!("its base, {name}, is not known to be that branch as it is now"),
        });
    }
    if kind == BaseKind::FolderWithoutLinks {
        doubts.push(Doubt {
            what: "launchers, scripts and recipes that are symbolic links".into(),
            why: "a browser leaves them out of a folder; use a base on GitHub, or the binary"
                .into(),
        });
    }
    doubts
}
