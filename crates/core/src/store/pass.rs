//! One attempt at an answer, and what it lacked.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use super::Need;

#[derive(Default)]
pub(crate) struct Pass {
    number: Cell<u64>,
    /// How often something could not be had. What was computed meanwhile must not be kept.
    misses: Cell<u64>,
    /// A run of passes by one review, in which what it is denied stays denied.
    turn: Cell<u64>,
    /// How often an answer held for that review alone.
    denials: Cell<u64>,
    /// One file can be in several revisions, so these are kept by what would answer them.
    needs: RefCell<BTreeMap<Key, Need>>,
}

/// What a need is about.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Key {
    Contents(String),
    Other(Need),
}

impl Key {
    pub fn of(need: &Need) -> Self {
        match need {
            Need::File { id: Some(id), .. } => Self::Contents(id.clone()),
            _ => Self::Other(need.clone()),
        }
    }
}

impl Pass {
    pub(super) fn number(&self) -> u64 {
        self.number.get()
    }

    pub(super) fn misses(&self) -> u64 {
        self.misses.get()
    }

    pub(super) fn miss(&self) {
        self.misses.set(self.misses.get() + 1);
    }

    pub(super) fn turn(&self) -> u64 {
        self.turn.get()
    }

    pub(super) fn next_turn(&self) {
        self.turn.set(self.turn.get() + 1);
    }

    pub(super) fn denials(&self) -> u64 {
        self.denials.get()
    }

    pub(super) fn deny(&self) {
        self.denials.set(self.denials.get() + 1);
    }

    pub(super) fn ask(&self, need: Need) {
        self.miss();
        self.needs
            .borrow_mut()
            .entry(Key::of(&need))
            .or_insert(need);
    }

    pub(super) fn asked_paths(&self) -> Vec<String> {
        let own_path = |need: &Need| match need {
            Need::File {
                repository: None,
                path,
                ..
            } => Some(path.clone()),
            _ => None,
        };
        self.needs.borrow().values().filter_map(own_path).collect()
    }

    pub(super) fn has_needs(&self) -> bool {
        !self.needs.borrow().is_empty()
    }

    /// Gives the needs, and makes way for the next pass.
    pub(super) fn end(&self) -> Vec<Need> {
        self.number.set(self.number.get() + 1);
        self.needs.take().into_values().collect()
    }
}
