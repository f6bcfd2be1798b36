//! The keys that a change reaches: edited, named by an entry, or downstream of an edited file.

use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;

use crate::compare::{Comparison, Impact};
use crate::expand::Row;
use crate::project::{ChangelogEntry, Config};
use crate::resolve::Touch;

pub(crate) struct Reach {
    pub config: Rc<Config>,
    /// The same key at the base.
    pub before: Option<Rc<Config>>,
    /// The key is new, or its value differs.
    pub edited: bool,
    /// A new entry names it.
    pub named: bool,
    /// The sweep has jobs of it.
    pub runs: bool,
    pub touches: Vec<Touch>,
    /// What each touched file does to it.
    pub impacts: BTreeMap<Rc<str>, Impact>,
}

impl Reach {
    /// Whether the change concerns this key itself, and not only a file that many keys share.
    pub fn is_direct(&self) -> bool {
        self.edited || self.named || self.touches.iter().any(|touch| !touch.is_shared())
    }

    /// The most that any changed file does to it.
    pub fn impact(&self) -> Impact {
        self.impacts.values().copied().max().unwrap_or(Impact::None)
    }
}

pub(super) fn reached(
    comparison: &Comparison,
    entries: &[ChangelogEntry],
    jobs: &[Row],
) -> Vec<Reach> {
    let masters = comparison.head.project.masters();
    let named: HashSet<Rc<str>> = entries
        .iter()
        .flat_map(|entry| entry.configs(&masters))
        .map(|config| config.key.clone())
        .collect();
    let running: HashSet<&str> = jobs.iter().map(|row| &*row.config.key).collect();
    let reach = |config: &Rc<Config>| {
        let change = comparison.key(config);
        Reach {
            config: config.clone(),
            before: change.before.clone(),
            edited: change.edited,
            named: named.contains(&config.key),
            runs: running.contains(&*config.key),
            touches: change.touches.clone(),
            impacts: change.impacts.clone(),
        }
    };
    masters
        .configs
        .iter()
        .map(reach)
        .filter(|reach| reach.is_direct() || reach.impact() != Impact::None)
        .collect()
}
