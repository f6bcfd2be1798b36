//! Which rows are shown, and in what order.

use std::cmp::Ordering;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use super::{Digest, Freshness, Row, Standing};

/// A row must pass every part that is set. One that has no review passes only `words`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Filter {
    /// Each must be in the number, title, author, labels, keys, signers or the worst finding's rule.
    pub words: String,
    /// Any of these.
    pub standings: Vec<Standing>,
    /// As [`Row::needs`] takes them.
    pub needs: Option<String>,
    /// A file other than the changelog conflicts.
    pub conflicting: bool,
    pub overlapping: bool,
}

/// A column to sort by. Each starts with what is newest, worst, largest or furthest on.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    Display,
    EnumString,
    IntoStaticStr,
    VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Order {
    #[default]
    Updated,
    Number,
    Author,
    Verdict,
    Freshness,
    Signers,
    Sweep,
    Signoff,
    Reuse,
    Jobs,
    GpuHours,
    Overlaps,
}

impl Filter {
    pub fn admits(&self, row: &Row) -> bool {
        let digest = row.digest.as_ref();
        let has_standing = digest.is_some_and(|digest| self.standings.contains(&digest.standing));
        let conflicts = digest.is_some_and(|digest| digest.freshness == Freshness::Conflicts);
        (self.standings.is_empty() || has_standing)
            && (!self.conflicting || conflicts)
            && (!self.overlapping || !row.overlaps.is_empty())
            && self.needs.as_ref().is_none_or(|names| row.needs(names))
            && self.has_words(row)
    }

    fn has_words(&self, row: &Row) -> bool {
        let labels = row.labels.join(" ");
        let mut text = format!("#{} {} @{} {labels} ", row.number, row.title, row.author);
        if let Some(digest) = &row.digest {
            let rule = digest.worst.iter().map(|worst| &worst.rule);
            let signers = digest.signers.iter().flatten();
            text += &digest.keys().chain(signers).chain(rule).join(" ");
        }
        let text = text.to_lowercase();
        let words = self.words.to_lowercase();
        words.split_whitespace().all(|word| text.contains(word))
    }
}

impl Order {
    /// In a column that needs a review, the rows without one come last either way.
    pub(super) fn sort(self, rows: &mut [Row], reversed: bool) {
        let is_listed = matches!(self, Self::Updated | Self::Number | Self::Author);
        let is_blank = |row: &Row| !is_listed && row.digest.is_none();
        rows.sort_by(|a, b| {
            let (first, second) = if reversed { (b, a) } else { (a, b) };
            is_blank(a)
                .cmp(&is_blank(b))
                .then_with(|| self.compare(first, second))
                .then(second.number.cmp(&first.number))
        });
    }

    fn compare(self, a: &Row, b: &Row) -> Ordering {
        let hours = |digest: &Digest| digest.gpu_hours.unwrap_or_default();
        match (self, &a.digest, &b.digest) {
            (Self::Updated, ..) => b.updated_at.cmp(&a.updated_at),
            (Self::Author, ..) => a.author.to_lowercase().cmp(&b.author.to_lowercase()),
            (Self::Sweep, ..) => a.stages.sweep.cmp(&b.stages.sweep),
            (Self::Signoff, ..) => a.stages.signoff.cmp(&b.stages.signoff),
            (Self::Reuse, ..) => a.stages.reuse.cmp(&b.stages.reuse),
            (Self::Overlaps, ..) => b.overlaps.len().cmp(&a.overlaps.len()),
            (Self::Verdict, Some(a), Some(b)) => {
                (a.standing, b.errors, b.warnings).cmp(&(b.standing, a.errors, a.warnings))
            }
            (Self::Freshness, Some(a), Some(b)) => a.freshness.cmp(&b.freshness),
            (Self::Signers, Some(a), Some(b)) => {
                (a.signers.is_empty(), &a.signers).cmp(&(b.signers.is_empty(), &b.signers))
            }
            (Self::Jobs, Some(a), Some(b)) => b.jobs.cmp(&a.jobs),
            (Self::GpuHours, Some(a), Some(b)) => hours(b).total_cmp(&hours(a)),
            _ => Ordering::Equal,
        }
    }
}
