//! The revisions of a workspace. Reviews that start from the same commit share all that is
//! derived from it.

use std::rc::Rc;

use crate::outside::engine::Engines;
use crate::project::Project;
use crate::resolve::Revision;
use crate::store::{Entry, Memo, Snapshot, Store, Tree};

#[derive(Default)]
pub(crate) struct Revisions {
    pub store: Rc<Store>,
    pub engines: Engines,
    /// By name, and by entries, since a name such as `work tree` can stand for other files later.
    shared: Memo<(String, Vec<Entry>), Rc<Revision>>,
}

impl Revisions {
    /// A revision that other reviews may use too, such as a base.
    pub fn shared(&self, tree: &Tree) -> Rc<Revision> {
        let key = (tree.name.clone(), tree.entries.clone());
        self.shared.get(&*self.store, key, || self.private(tree))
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
