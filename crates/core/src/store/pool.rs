//! Values that are still in use somewhere, for whoever would otherwise make the same again.

use std::cell::RefCell;
use std::hash::{BuildHasher, Hash};
use std::rc::{Rc, Weak};

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Snapshot;

/// Bounds the search where a key has very many rows.
const MOST_COMPARED: usize = 64;

/// It keeps none of its values alive. Only those of one `family` are compared, so that names what
/// equal values are expected to have in common, such as their key.
pub(crate) struct Pool<T> {
    families: RefCell<FxHashMap<u64, Vec<Weak<T>>>>,
    latest: RefCell<Weak<T>>,
}

impl<T: 'static> Pool<T> {
    /// The one for this version of a file, in whichever revision. `None` if the file cannot be had.
    pub fn of(snapshot: &Snapshot, path: &str) -> Option<Rc<Self>> {
        snapshot.parsed(path, |_, _| Self {
            families: RefCell::default(),
            latest: RefCell::default(),
        })
    }

    pub fn find(&self, family: &impl Hash, fits: impl Fn(&T) -> bool) -> Option<Rc<T>> {
        let families = self.families.borrow();
        let members = families.get(&FxBuildHasher.hash_one(family))?;
        let in_use = members.iter().rev().filter_map(Weak::upgrade);
        in_use.take(MOST_COMPARED).find(|value| fits(value))
    }

    /// The value that was added last, of any family.
    pub fn latest(&self) -> Option<Rc<T>> {
        self.latest.borrow().upgrade()
    }

    pub fn add(&self, family: &impl Hash, value: &Rc<T>) {
        let mut families = self.families.borrow_mut();
        let members = families.entry(FxBuildHasher.hash_one(family)).or_default();
        members.retain(|member| member.strong_count() > 0);
        members.push(Rc::downgrade(value));
        self.latest.replace(Rc::downgrade(value));
    }
}
