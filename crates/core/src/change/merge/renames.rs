//! Where a file has gone, so that the other side's edit can follow it.

use itertools::Itertools;
use sweepcheck_shell::path::base_name;

use crate::change::similarity::{Pieces, RENAMED};
use crate::store::{Entry, Snapshot};

/// New files whose contents are read for each file that is gone: those with the nearest paths.
const CANDIDATES: usize = 6;

/// The new file of `side` that git would take for this one of the base, renamed.
pub(super) fn successor<'a>(base: &Snapshot, old: &Entry, side: &'a Snapshot) -> Option<&'a Entry> {
    let added: Vec<&Entry> = side
        .entries()
        .iter()
        .filter(|entry| base.entry(&entry.path).is_none())
        .collect();
    let farness = |entry: &&Entry| {
        let has_other_name = base_name(&entry.path) != base_name(&old.path);
        (
            entry.id != old.id,
            has_other_name,
            strsim::levenshtein(&entry.path, &old.path),
        )
    };
    let extension = |entry: &Entry| {
        base_name(&entry.path)
            .rsplit_once('.')
            .map(|(_, last)| last.to_owned())
    };
    let alike = added
        .into_iter()
        .filter(|entry| entry.id == old.id || extension(entry) == extension(old));
    let candidates: Vec<&Entry> = alike
        .sorted_by_cached_key(farness)
        .take(CANDIDATES)
        .collect();
    if candidates.first()?.id == old.id {
        return Some(candidates[0]);
    }
    let before = base.blob(old).map(|blob| blob.text).unwrap_or_default();
    let before = Pieces::of(&before);
    let mut best = None;
    let mut most = RENAMED;
    for candidate in candidates.into_iter().rev() {
        let Some(after) = side.blob(candidate) else {
            continue;
        };
        let share = before.similarity(&Pieces::of(&after.text));
        if share >= most {
            most = share;
            best = Some(candidate);
        }
    }
    best
}
