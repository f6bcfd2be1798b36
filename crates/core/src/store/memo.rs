//! The one way to remember a result.

use std::cell::RefCell;
use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::Pass;

/// Remembers values that are computed from files. One that missed something lasts only for the
/// present pass, so it reaches neither a later pass nor another review.
pub(crate) struct Memo<K, V>(RefCell<FxHashMap<K, Remembered<V>>>);

struct Remembered<V> {
    value: V,
    only_in_pass: Option<u64>,
}

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<K: Eq + Hash, V: Clone> Memo<K, V> {
    pub fn get(&self, pass: &impl AsRef<Pass>, key: K, compute: impl FnOnce() -> V) -> V {
        let pass = pass.as_ref();
        if let Some(known) = self.0.borrow().get(&key) {
            if known.only_in_pass.is_none() {
                return known.value.clone();
            }
            if known.only_in_pass == Some(pass.number()) {
                pass.miss();
                return known.value.clone();
            }
        }
        let misses_before = pass.misses();
        let value = compute();
        let only_in_pass = (pass.misses() != misses_before).then(|| pass.number());
        self.0.borrow_mut().insert(key, Remembered { value: value.clone(), only_in_pass });
        value
    }
}
