//! Which keys the change reaches, and which jobs its changelog entries start.

mod additions;
mod append_only;
mod curve;
mod evals;
mod impact;
mod jobs;

use std::collections::HashMap;
use std::rc::Rc;

pub(crate) use additions::{Additions, Block};
pub(crate) use curve::curve;
pub(crate) use impact::Reach;

use crate::compare::Comparison;
use crate::expand::Row;
use crate::project::ChangelogEntry;
use crate::store::Store;
use crate::{Error, Trace, limits};

pub(crate) struct Plan {
    /// `None` if the change leaves the changelog alone.
    pub additions: Option<Rc<Additions>>,
    /// Throughput jobs, then evals.
    pub jobs: Vec<Row>,
    /// The head's keys that the change reaches, in the masters' order.
    pub reached: Vec<Reach>,
    /// Why upstream would refuse the `append-only` entries.
    pub append_only_breaches: Vec<Trace>,
    by_key: HashMap<Rc<str>, usize>,
}

impl Plan {
    pub fn new(comparison: &Comparison) -> Self {
        let Comparison { base, head, .. } = comparison;
        let store = head.project.store();
        let additions = Additions::read(&base.project, &head.project).filter(|additions| {
            let names = additions
                .entries
                .iter()
                .map(|entry| entry.keys().len().max(1))
                .sum();
            within(
                store,
                names,
                limits::ENTRY_NAMES,
                "keys are named by the new entries",
            )
        });
        let entries = additions
            .as_ref()
            .map_or(&[][..], |additions| &additions.entries);
        let mut jobs = jobs::started(entries, base, head);
        let mut reached = impact::reached(comparison, entries, &jobs);
        let arms = reached
            .iter()
            .filter(|reach| reach.is_direct())
            .flat_map(|reach| &reach.config.arms);
        let points = arms.map(|arm| arm.concurrencies.len()).sum();
        if !within(
            store,
            points,
            limits::SWEEP_POINTS,
            "jobs belong to the keys under review",
        ) {
            jobs.clear();
            reached.clear();
        }
        let append_only_breaches = additions
            .iter()
            .flat_map(|additions| append_only::breaches(additions, &base.project, &head.project))
            .collect();
        let by_key = reached
            .iter()
            .enumerate()
            .map(|(index, reach)| (reach.config.key.clone(), index))
            .collect();
        Self {
            additions: additions.map(Rc::new),
            jobs,
            reached,
            append_only_breaches,
            by_key,
        }
    }

    pub fn reach(&self, key: &str) -> Option<&Reach> {
        self.by_key.get(key).map(|index| &self.reached[*index])
    }

    pub fn entries(&self) -> &[ChangelogEntry] {
        self.additions
            .as_ref()
            .map_or(&[], |additions| &additions.entries)
    }
}

/// Ends the review if the count is past its limit.
fn within(store: &Store, count: usize, limit: usize, what: &str) -> bool {
    if count > limit {
        store.refuse(Error::TooLarge(format!("more than {limit} {what}")));
    }
    count <= limit
}
