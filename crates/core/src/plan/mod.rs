//! Which keys the change reaches, and which jobs its changelog entries start.

mod additions;
mod append_only;
mod evals;
mod impact;
mod jobs;

use std::collections::HashMap;
use std::rc::Rc;

pub(crate) use additions::{Additions, Block};
pub(crate) use append_only::curve;
pub(crate) use impact::{Reach, relabelled};

use crate::change::Change;
use crate::expand::Row;
use crate::project::ChangelogEntry;
use crate::resolve::Revision;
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
    pub fn new(change: &Change, base: &Revision, head: &Revision, additions: Option<Rc<Additions>>) -> Self {
        let additions = additions.filter(|additions| {
            let names = additions.entries.iter().map(|entry| entry.keys().len().max(1)).sum();
            within(change, names, limits::ENTRY_NAMES, "keys are named by the new entries")
        });
        let entries = additions.as_ref().map_or(&[][..], |additions| &additions.entries);
        let mut jobs = jobs::started(entries, base, head);
        let mut reached = impact::reached(change, base, head, entries, &jobs);
        let arms = reached.iter().filter(|reach| reach.is_direct()).flat_map(|reach| &reach.config.arms);
        if !within(
            change,
            arms.map(|arm| arm.concurrencies.len()).sum(),
            limits::SWEEP_POINTS,
            "jobs belong to the keys under review",
        ) {
            (jobs, reached) = Default::default();
        }
        let append_only_breaches = additions
            .iter()
            .flat_map(|additions| append_only::breaches(additions, &base.project, &head.project))
            .collect();
        let by_key =
            reached.iter().enumerate().map(|(index, reach)| (reach.config.key.clone(), index)).collect();
        Self { additions, jobs, reached, append_only_breaches, by_key }
    }

    /// Whether a plan that was made again, with more files, came out just as it was.
    pub fn is_same(&self, other: &Self) -> bool {
        let Self { additions, jobs, reached, append_only_breaches, by_key: _ } = self;
        let job = |row: &Row| (Rc::as_ptr(&row.config), row.id());
        additions.as_ref().map(Rc::as_ptr) == other.additions.as_ref().map(Rc::as_ptr)
            && jobs.iter().map(job).eq(other.jobs.iter().map(job))
            && reached.len() == other.reached.len()
            && reached.iter().zip(&other.reached).all(|(own, other)| own.is_same(other))
            && *append_only_breaches == other.append_only_breaches
    }

    pub fn reach(&self, key: &str) -> Option<&Reach> {
        self.by_key.get(key).map(|index| &self.reached[*index])
    }

    pub fn entries(&self) -> &[ChangelogEntry] {
        self.additions.as_ref().map_or(&[], |additions| &additions.entries)
    }
}

/// Ends the review if the count is past its limit.
fn within(change: &Change, count: usize, limit: usize, what: &str) -> bool {
    if count > limit {
        change.head.store.refuse(Error::TooLarge(format!("more than {limit} {what}")));
    }
    count <= limit
}
