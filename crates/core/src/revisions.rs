//! The revisions of a workspace. Reviews that start from the same commit share all that is
//! derived from it.

use std::cell::RefCell;
use std::rc::Rc;

use crate::outside::engine::Engines;
use crate::project::Project;
use crate::resolve::Revision;
use crate::store::{Snapshot, Store, Tree};

/// The tip, and the last few merge bases. A queue meets a new one with nearly every pull request.
const MOST_SHARED: usize = 4;

#[derive(Default)]
pub(crate) struct Revisions {
    pub store: Rc<Store>,
    pub engines: Engines,
    /// The latest last, each with its whole tree, since a name such as `work tree` can stand for
    /// other files later.
    shared: RefCell<Vec<(Tree, Rc<Revision>)>>,
}

impl Revisions {
    /// A revision that other reviews may use too, such as a base.
    pub fn shared(&self, tree: &Tree) -> Rc<Revision> {
        let mut shared = self.shared.borrow_mut();
        let (tree, revision) = match shared.iter().position(|(own, _)| own == tree) {
            Some(index) => shared.remove(index),
            None => {
                let project = Project::new(Snapshot::new(tree.clone(), &self.store).into());
                (tree.clone(), Rc::new(Revision::for_comparison(project)))
            }
        };
        shared.push((tree, revision.clone()));
        if shared.len() > MOST_SHARED {
            shared.remove(0);
        }
        revision
    }

    /// A revision that goes when its review does, such as a head.
    pub fn private(&self, tree: &Tree) -> Rc<Revision> {
        made(Snapshot::new(tree.clone(), &self.store))
    }
}

/// A revision that the review has made, by applying a diff or fixes, or by merging.
pub(crate) fn made(snapshot: impl Into<Rc<Snapshot>>) -> Rc<Revision> {
    Rc::new(Revision::new(Project::new(snapshot.into())))
}
