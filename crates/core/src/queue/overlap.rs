//! The keys that two pull requests both sweep or edit.

use serde::{Deserialize, Serialize};

use super::{Digest, Row};
use crate::words;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Overlap {
    /// The other pull request.
    pub number: u32,
    pub keys: Vec<String>,
}

impl Overlap {
    /// Keys stand in backticks.
    pub fn sentence(&self) -> String {
        let keys = words::quoted(&self.keys);
        format!("#{} also sweeps or edits {keys}.", self.number)
    }
}

/// By number.
pub(super) fn with<'a>(digest: &Digest, others: impl Iterator<Item = &'a Row>) -> Vec<Overlap> {
    let overlap = |row: &Row| {
        let other = row.digest.as_ref()?;
        let is_shared =
            |key: &&String| other.swept_keys.contains(*key) || other.edited_keys.contains(*key);
        let keys: Vec<String> = digest.keys().filter(is_shared).cloned().collect();
        let number = row.number;
        (!keys.is_empty()).then_some(Overlap { number, keys })
    };
    let mut overlaps: Vec<Overlap> = others.filter_map(overlap).collect();
    overlaps.sort_by_key(|overlap| overlap.number);
    overlaps
}

/// Works out one row's overlaps again, in it and in the others.
pub(super) fn link(rows: &mut [Row], index: usize) {
    let number = rows[index].number;
    let others = rows.iter().filter(|row| row.number != number);
    let digest = rows[index].digest.as_ref();
    let overlaps = digest
        .map(|digest| with(digest, others))
        .unwrap_or_default();
    for row in rows.iter_mut() {
        row.overlaps.retain(|overlap| overlap.number != number);
        if let Some(found) = overlaps.iter().find(|found| found.number == row.number) {
            let keys = found.keys.clone();
            let position = row.overlaps.partition_point(|own| own.number < number);
            row.overlaps.insert(position, Overlap { number, keys });
        }
    }
    rows[index].overlaps = overlaps;
}
