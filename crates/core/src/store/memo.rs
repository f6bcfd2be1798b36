//! The one way to remember a result.

use std::cell::RefCell;
use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::Pass;

/// Remembers values that are computed from files. One that missed something lasts only for the
/// present pass, and one that was denied something only for the present turn of its review.
pub(crate) struct Memo<K, V>(RefCell<FxHashMap<K, Remembered<V>>>);

struct Remembered<V> {
    value: V,
    lasts: Lasts,
}

#[derive(Clone, Copy)]
enum Lasts {
    Always,
    Turn(u64),
    Pass(u64),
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
            match known.lasts {
                Lasts::Always => return known.value.clone(),
                Lasts::Turn(turn) if turn == pass.turn() => {
                    pass.deny();
                    return known.value.clone();
                }
                Lasts::Pass(number) if number == pass.number() => {
                    pass.miss();
                    return known.value.clone();
                }
                Lasts::Turn(_) | Lasts::Pass(_) => {}
            }
        }
        let misses_before = pass.misses();
        let denials_before = pass.denials();
        let value = compute();
        let lasts = if pass.misses() != misses_before {
            Lasts::Pass(pass.number())
        } else if pass.denials() != denials_before {
            Lasts::Turn(pass.turn())
        } else {
            Lasts::Always
        };
        self.0.borrow_mut().insert(
            key,
            Remembered {
                value: value.clone(),
                lasts,
            },
        );
        value
    }
}
