//! Finds the lines of a test merge, which nobody can open, in the revisions that they came from.

use std::rc::Rc;

use super::Merged;
use crate::Place;
use crate::change::lines::{self, Replacement};
use crate::store::Snapshot;

/// One of the two revisions that a test merge is made of.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Parent {
    Head,
    Tip,
}

impl Merged {
    /// Moves a place of the merge to the head or, if the head lacks its line, to the tip.
    pub fn relocate(&self, place: &mut Place) {
        if place.revision.is_some() {
            return;
        }
        if let Some(at_head) = self.find(place, Parent::Head) {
            *place = at_head;
        } else if let Some(at_tip) = self.find(place, Parent::Tip) {
            *place = self.tip.own(at_tip);
        }
    }

    fn find(&self, place: &Place, parent: Parent) -> Option<Place> {
        let side = match parent {
            Parent::Head => &self.head,
            Parent::Tip => &self.tip,
        };
        let path: Rc<str> = match self.former_paths.get(&*place.path) {
            Some(former) if !side.is_file(&place.path) => former.as_str().into(),
            _ => place.path.clone(),
        };
        let edits = self
            .edits
            .get(&*side.store, (parent, place.path.clone()), || {
                edits_between(&self.snapshot, &place.path, side, &path)
            })?;
        let line = place.line as usize - 1;
        let own = match edits.iter().rfind(|edit| edit.old.start <= line) {
            Some(edit) if line < edit.old.end => return None,
            Some(edit) => edit.new.end + line - edit.old.end,
            None => line,
        };
        Some(Place {
            path,
            line: own as u32 + 1,
            ..place.clone()
        })
    }
}

fn edits_between(
    from: &Snapshot,
    old: &str,
    to: &Snapshot,
    new: &str,
) -> Option<Rc<[Replacement]>> {
    if from.file(old)?.id == to.file(new)?.id {
        return Some(Rc::default());
    }
    Some(lines::replacements(&from.text(old)?, &to.text(new)?).into())
}
