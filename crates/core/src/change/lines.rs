//! Line differences between two texts, placed where `git diff` places them.

use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};

/// The unchanged lines that a patch shows on each side of a change.
pub(crate) const CONTEXT: usize = 3;

/// Lines of the old text that give way to lines of the new one, counted from 0.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Replacement {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

/// Upstream parses the lines that git reports as added, so git's choice among equal
/// differences (its indent heuristic) decides whether a changelog is valid.
pub(crate) fn replacements(old: &str, new: &str) -> Vec<Replacement> {
    // Far enough before the first difference that no hunk can slide there, so the bulk of a
    // long file that was appended to is never hashed.
    const MARGIN: usize = 1000;
    let common = old
        .split_inclusive('\n')
        .zip(new.split_inclusive('\n'))
        .take_while(|(a, b)| a == b)
        .count();
    let skipped = common.saturating_sub(MARGIN);
    let offset: usize = old.split_inclusive('\n').take(skipped).map(str::len).sum();
    let input = InternedInput::new(&old[offset..], &new[offset..]);
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_lines(&input);
    let shift = |range: Range<u32>| range.start as usize + skipped..range.end as usize + skipped;
    diff.hunks()
        .map(|hunk| Replacement {
            old: shift(hunk.before),
            new: shift(hunk.after),
        })
        .collect()
}
