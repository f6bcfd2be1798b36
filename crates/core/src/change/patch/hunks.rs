//! Applies one file's hunks to its text.

use super::file_patch::{FilePatch, Hunk, Sign};
use crate::{Error, words};

/// Why a file's patch has no result.
pub(super) enum Failure {
    /// The diff itself is damaged.
    Damaged(Error),
    /// The base has other contents, as this clause says.
    Unfit(String),
}

/// `steps` are the line comparisons left for finding hunks that are not where they say.
pub(super) fn apply(before: &str, patch: &FilePatch, steps: &mut usize) -> Result<String, Failure> {
    let lines: Vec<&str> = before.split_inclusive('\n').collect();
    let mut after = String::with_capacity(before.len());
    let mut done = 0;
    for hunk in &patch.hunks {
        let Some(at) = locate(&lines, hunk, done, steps) else {
            return Err(Failure::Unfit(mismatch(&lines, hunk)));
        };
        after.extend(lines[done..at].iter().copied());
        done = at;
        for (sign, text) in &hunk.lines {
            match sign {
                Sign::Context => after += lines[done],
                Sign::Added => after += text,
                Sign::Removed => {}
            }
            done += usize::from(*sign != Sign::Added);
        }
        let dropped = lines.get(done..done.saturating_add(hunk.short));
        if !dropped.is_some_and(|dropped| dropped.iter().all(|line| line.trim().is_empty())) {
            return Err(Failure::Damaged(hunk.cut_short()));
        }
    }
    after.extend(lines[done..].iter().copied());
    Ok(after)
}

/// Blanks at the end of a line often don't survive pasting, so they need not match.
fn same(a: &str, b: &str) -> bool {
    a.trim_end() == b.trim_end()
}

/// The nearest place at or after `from` where the hunk's old lines stand. As for `git apply`, a
/// hunk with context before it and none after belongs at the end of the file.
fn locate(lines: &[&str], hunk: &Hunk, from: usize, steps: &mut usize) -> Option<usize> {
    let old = hunk.without(Sign::Added);
    let last = lines.len().checked_sub(old.len())?;
    let context = |line: Option<&(Sign, String)>| line.is_some_and(|line| line.0 == Sign::Context);
    let at_end = context(hunk.lines.first()) && !context(hunk.lines.last()) && hunk.short == 0;
    let start = if at_end {
        last
    } else if old.is_empty() {
        hunk.start
    } else {
        hunk.start.min(last)
    };
    let reach = if at_end || old.is_empty() {
        0
    } else {
        lines.len()
    };
    let candidates = (0..=reach)
        .flat_map(|distance| [start.checked_add(distance), start.checked_sub(distance)])
        .flatten();
    for at in candidates.filter(|at| (from..=last).contains(at)) {
        let matched = old
            .iter()
            .zip(&lines[at..])
            .take_while(|(a, b)| same(a, b))
            .count();
        if matched == old.len() {
            return Some(at);
        }
        *steps = steps.checked_sub(matched + 1)?;
    }
    None
}

fn mismatch(lines: &[&str], hunk: &Hunk) -> String {
    let rest = lines.get(hunk.start..).unwrap_or_default();
    let differing = |expected: &[&str]| {
        (0..expected.len()).find(|index| {
            !rest
                .get(*index)
                .is_some_and(|line| same(line, expected[*index]))
        })
    };
    let adds = hunk.lines.iter().any(|(sign, _)| *sign == Sign::Added);
    if adds && differing(&hunk.without(Sign::Removed)).is_none() {
        return "the file seems to have this change already".to_owned();
    }
    let old = hunk.without(Sign::Added);
    let Some(index) = differing(&old) else {
        return "the file has grown since the diff was made".to_owned();
    };
    let found = match rest.get(index) {
        Some(line) => format!("`{}`", words::clipped(line)),
        None => "past its end".to_owned(),
    };
    format!(
        "the file's line {} is {found} and not `{}`",
        hunk.start + index + 1,
        words::clipped(old[index])
    )
}
