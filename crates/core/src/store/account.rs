//! What belongs to one review alone: what it has spent, what it was denied, and its refusal.

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::ptr;
use std::rc::Rc;

use sweepcheck_shell::Cost;

use super::Snapshot;
use super::need::Origin;
use super::pass::Key;
use crate::{Error, limits};

#[derive(Default)]
pub(crate) struct Account {
    bytes: Cell<usize>,
    yaml_nodes: Cell<usize>,
    /// What following scripts has taken, by snapshot, as a base and a head may have one name.
    followed: RefCell<HashMap<*const Snapshot, Cost>>,
    /// Another review may ask for the same thing again.
    pub(super) denials: RefCell<HashMap<Key, Denial>>,
    /// Why each of these could not be asked. The review does not try it again.
    pub(super) outages: RefCell<HashMap<Origin, String>>,
    /// The keys for which other repositories are read.
    pub(super) keys_followed_outside: RefCell<HashSet<Rc<str>>>,
    /// While the review puts off all that is outside its repository: whether it has put anything off.
    pub(super) put_off: Cell<Option<bool>>,
    pub(super) refusal: RefCell<Option<Error>>,
}

#[derive(Clone)]
pub(super) enum Denial {
    Absent,
    Unavailable(String),
    /// With the limit that the file is past, as a predicate.
    TooLarge(String),
}

impl Account {
    /// Counts a file, unless it is past a limit.
    pub(super) fn spend_bytes(&self, bytes: &[u8]) -> Result<(), Denial> {
        self.bytes.set(self.bytes.get().saturating_add(bytes.len()));
        let lines = || bytes.iter().filter(|byte| **byte == b'\n').count();
        let excess = if bytes.len() > limits::FILE_BYTES {
            format!("is over {} MiB", limits::FILE_BYTES >> 20)
        } else if self.bytes.get() > limits::TOTAL_BYTES {
            format!(
                "takes the files to read past {} MiB in all",
                limits::TOTAL_BYTES >> 20
            )
        } else if bytes.len() > limits::LINES && lines() > limits::LINES {
            format!("has more than {} lines", limits::LINES)
        } else {
            return Ok(());
        };
        Err(Denial::TooLarge(excess))
    }

    pub fn followed(&self, revision: &Snapshot) -> Cost {
        self.followed
            .borrow()
            .get(&ptr::from_ref(revision))
            .copied()
            .unwrap_or_default()
    }

    pub fn set_followed(&self, revision: &Snapshot, cost: Cost) {
        self.followed
            .borrow_mut()
            .insert(ptr::from_ref(revision), cost);
    }

    /// Takes back the bytes of a run that is not kept.
    pub fn release_followed(&self, revision: &Snapshot, bytes: usize) {
        if let Some(cost) = self.followed.borrow_mut().get_mut(&ptr::from_ref(revision)) {
            cost.bytes = cost.bytes.saturating_sub(bytes);
        }
    }

    pub fn spend_yaml(&self, nodes: usize) -> Result<(), Error> {
        self.yaml_nodes.set(self.yaml_nodes.get() + nodes);
        let limit = limits::TOTAL_YAML_NODES;
        if self.yaml_nodes.get() > limit {
            return Err(Error::TooLarge(format!(
                "the YAML to read has more than {limit} values in all"
            )));
        }
        Ok(())
    }
}
