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
    const BLOCK: usize = 64;
    let blocks = old
        .as_bytes()
        .chunks_exact(BLOCK)
        .zip(new.as_bytes().chunks_exact(BLOCK));
    let common = &old.as_bytes()[..blocks.take_while(|(a, b)| a == b).count() * BLOCK];
    let last_skipped = memchr::memrchr_iter(b'\n', common).nth(MARGIN);
    let offset = last_skipped.map_or(0, |newline| newline + 1);
    let skipped = memchr::memchr_iter(b'\n', &common[..offset]).count();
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
