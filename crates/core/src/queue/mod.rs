//! The open pull requests as one table, and the keys that they share.
//!
//! Make a [`Row`] of each pull request that the list gives, and a [`Queue`] of those. As each review
//! ends, [`Queue::record`] its [`Digest`], which may be remembered under [`memory_key`]. Comments and
//! CI results change with no push, so they are not part of it: give them to
//! [`Queue::record_activity`] whenever they are fetched.

mod digest;
mod overlap;
mod row;
mod stages;
#[cfg(test)]
mod tests;
mod view;

use serde::{Deserialize, Serialize};

pub use digest::{Digest, Freshness, Standing, Worst, memory_key};
pub use overlap::Overlap;
pub use row::Row;
pub use stages::{ReuseState, SignoffState, Stages, SweepState};
pub use view::{Filter, Order};

use crate::Pull;

const SCHEMA_VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Queue {
    pub schema_version: u32,
    pulls: Vec<Row>,
}

impl Queue {
    pub fn new(rows: impl IntoIterator<Item = Row>) -> Self {
        let mut queue = Self {
            schema_version: SCHEMA_VERSION,
            pulls: rows.into_iter().collect(),
        };
        for index in 0..queue.pulls.len() {
            overlap::link(&mut queue.pulls, index);
        }
        queue
    }

    /// In the order in which they were given.
    pub fn rows(&self) -> &[Row] {
        &self.pulls
    }

    pub fn row(&self, number: u32) -> Option<&Row> {
        self.pulls.iter().find(|row| row.number == number)
    }

    /// Sets a row's review, or why it has none, and brings every row's overlaps up to date. A
    /// number that is not in the queue is ignored.
    pub fn record(&mut self, number: u32, outcome: Result<Digest, String>) {
        if let Some(index) = self.pulls.iter().position(|row| row.number == number) {
            self.pulls[index].record(outcome);
            overlap::link(&mut self.pulls, index);
        }
    }

    /// Sets the stages of a row that has been reviewed, from the pull request's `activity`.
    pub fn record_activity(&mut self, pull: &Pull) {
        if let Some(row) = self.pulls.iter_mut().find(|row| row.number == pull.number) {
            row.record_activity(pull);
        }
    }

    /// The other rows that share a key with this review, which need not be in the queue.
    pub fn overlaps(&self, number: Option<u32>, digest: &Digest) -> Vec<Overlap> {
        let others = self.pulls.iter().filter(|row| Some(row.number) != number);
        overlap::with(digest, others)
    }

    /// The rows to show. Their overlaps still name those that are left out.
    pub fn view(&self, filter: &Filter, order: Order, reversed: bool) -> Self {
        let kept = self.pulls.iter().filter(|row| filter.admits(row));
        let mut pulls: Vec<Row> = kept.cloned().collect();
        order.sort(&mut pulls, reversed);
        Self {
            schema_version: self.schema_version,
            pulls,
        }
    }
}
