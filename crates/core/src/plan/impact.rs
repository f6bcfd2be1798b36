//! The keys that a change reaches: edited, named by an entry, or downstream of an edited file.

use std::collections::HashSet;
use std::rc::Rc;

use crate::compare::Comparison;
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
}

impl Reach {
    /// Whether the change concerns this key itself, and not only a file that many keys share.
    pub fn is_direct(&self) -> bool {
        self.edited || self.named || self.touches.iter().any(|touch| !touch.shared)
    }
}

pub(super) fn reached(comparison: &Comparison, entries: &[ChangelogEntry], jobs: &[Row]) -> Vec<Reach> {
    let masters = comparison.head.project.masters();
    let named: HashSet<Rc<str>> =
        entries.iter().flat_map(|entry| entry.configs(&masters)).map(|config| config.key.clone()).collect();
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
        }
    };
    masters.configs.iter().map(reach).filter(|reach| reach.is_direct() || !reach.touches.is_empty()).collect()
}
