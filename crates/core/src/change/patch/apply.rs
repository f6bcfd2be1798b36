//! Applies file patches to a base.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::{FilePatch, Hunk, Sign, stored};
use crate::change::{Change, Snapshot};
use crate::{Entry, Error, Mode, Tree, words};

/// Line comparisons to spend on finding the hunks that are not where they say.
const SEARCH_STEPS: usize = 50_000_000;

pub(super) fn over(base: Rc<Snapshot>, patches: &[FilePatch]) -> Result<Change, Error> {
    let edited = patches
        .iter()
        .filter(|patch| !patch.hunks.is_empty())
        .filter_map(|patch| base.entry(patch.old.as_ref()?));
    edited.filter(|entry| entry.mode != Mode::Submodule).for_each(|entry| drop(base.blob(entry)));
    // `None` marks a file as removed.
    let mut files: BTreeMap<String, Option<Entry>> = BTreeMap::new();
    let (mut steps, mut doubts) = (SEARCH_STEPS, Vec::new());
    for commit in patches.chunk_by(|a, b| a.commit == b.commit).filter(|_| !base.store.waiting()) {
        // Within a commit, renames and copies start from the files as they were before it.
        let current = |files: &BTreeMap<String, Option<Entry>>, path: &str| {
            files.get(path).map_or_else(|| base.entry(path).cloned(), Clone::clone)
        };
        let moved =
            |patch: &FilePatch| patch.old.clone().filter(|_| patch.new.is_some() && patch.old != patch.new);
        let sources: Vec<_> =
            commit.iter().map(|patch| moved(patch).map(|path| current(&files, &path))).collect();
        files.extend(commit.iter().filter(|patch| !patch.copy).filter_map(moved).map(|path| (path, None)));
        for (patch, source) in commit.iter().zip(sources) {
            let old = source.unwrap_or_else(|| current(&files, patch.old.as_ref()?));
            let taken = patch.old != patch.new
                && patch.new.as_ref().is_some_and(|path| current(&files, path).is_some());
            let new = patched(&base, patch, old.as_ref(), taken, &mut steps)?;
            doubts.extend(doubt(patch, old.as_ref(), new.as_ref()));
            files.extend(patch.new.clone().or_else(|| patch.old.clone()).map(|path| (path, new)));
        }
    }
    let mut entries: Vec<Entry> =
        base.entries().iter().filter(|entry| !files.contains_key(&entry.path)).cloned().collect();
    entries.extend(files.into_values().flatten());
    let head = base.edited(Tree { name: "the diff".into(), entries });
    Ok(Change { doubts, ..Change::new(base.clone(), head, base) })
}

fn patched(
    base: &Snapshot,
    patch: &FilePatch,
    old: Option<&Entry>,
    taken: bool,
    steps: &mut usize,
) -> Result<Option<Entry>, Error> {
    let refuse = |why: String| Error::DiffDoesNotApply(format!("line {}: {why}", patch.line));
    if let (Some(path), None) = (&patch.old, old) {
        return Err(refuse(format!("{} has no file `{path}`", base.name)));
    }
    if taken {
        return Err(refuse(format!(
            "it adds `{}`, which {} already has",
            patch.new.as_deref().unwrap_or_default(),
            base.name
        )));
    }
    let mode = patch.mode.or(old.map(|entry| entry.mode)).unwrap_or(Mode::File);
    let id = match old {
        _ if patch.binary || mode == Mode::Submodule => {
            stored(&base.store, &format!("\0{:?}{}", patch.index, patch.line))
        }
        Some(old) if patch.hunks.is_empty() => old.id.clone(),
        _ => {
            let before = old.and_then(|entry| base.blob(entry)).map(|blob| blob.text).unwrap_or_default();
            let after = apply(&before, patch, &base.name, steps)?;
            if patch.new.is_none() && !after.is_empty() {
                return Err(refuse(format!(
                    "it removes `{}`, which has more lines in {}",
                    patch.old.as_deref().unwrap_or_default(),
                    base.name
                )));
            }
            old.filter(|_| *after == *before)
                .map_or_else(|| stored(&base.store, &after), |old| old.id.clone())
        }
    };
    Ok(patch.new.clone().map(|path| Entry { path, mode, id }))
}

/// Git's `index` line names the result, which shows up a diff that lost whole hunks.
fn doubt(patch: &FilePatch, old: Option<&Entry>, new: Option<&Entry>) -> Option<(String, String)> {
    let ((before, after), new) = (patch.index.as_ref()?, new?);
    let comparable = !patch.binary
        && new.mode != Mode::Submodule
        && old.is_some_and(|old| old.id.len() == new.id.len() && old.id.starts_with(before));
    (comparable && !new.id.starts_with(after)).then(|| {
        let why = format!("the result is not the file that line {} of the diff announces, so the diff was cut short or altered", patch.line + 1);
        (format!("that the diff holds the whole change to `{}`", new.path), why)
    })
}

fn apply(before: &str, patch: &FilePatch, base: &str, steps: &mut usize) -> Result<String, Error> {
    let lines: Vec<&str> = before.split_inclusive('\n').collect();
    let (mut after, mut done) = (String::with_capacity(before.len()), 0);
    for hunk in &patch.hunks {
        let Some(at) = locate(&lines, hunk, done, steps) else {
            return Err(mismatch(&lines, hunk, patch, base));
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
        let blank = lines
            .get(done..)
            .and_then(|rest| rest.get(..hunk.short))
            .is_some_and(|rest| rest.iter().all(|line| line.trim().is_empty()));
        if !blank {
            return Err(hunk.cut_short());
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
    let (start, reach) = match (at_end, old.is_empty()) {
        (true, _) => (last, 0),
        (_, true) => (hunk.start, 0),
        _ => (hunk.start.min(last), lines.len()),
    };
    let candidates =
        (0..=reach).flat_map(|distance| [start.checked_add(distance), start.checked_sub(distance)]).flatten();
    for at in candidates.filter(|at| (from..=last).contains(at)) {
        let matched = old.iter().zip(&lines[at..]).take_while(|(a, b)| same(a, b)).count();
        if matched == old.len() {
            return Some(at);
        }
        *steps = steps.checked_sub(matched + 1)?;
    }
    None
}

fn mismatch(lines: &[&str], hunk: &Hunk, patch: &FilePatch, base: &str) -> Error {
    let path = patch.old.as_deref().or(patch.new.as_deref()).unwrap_or_default();
    let rest = lines.get(hunk.start..).unwrap_or_default();
    let differing = |expected: &[&str]| {
        (0..expected.len()).find(|index| !rest.get(*index).is_some_and(|line| same(line, expected[*index])))
    };
    let old = hunk.without(Sign::Added);
    let why = match differing(&old) {
        _ if differing(&hunk.without(Sign::Removed)).is_none()
            && hunk.lines.iter().any(|line| line.0 == Sign::Added) =>
        {
            "which seems to have this change already".to_owned()
        }
        None => "which has grown since the diff was made".to_owned(),
        Some(index) => {
            let found = rest
                .get(index)
                .map_or_else(|| "past its end".to_owned(), |line| format!("`{}`", words::clipped(line)));
            format!(
                "whose line {} is {found} and not `{}`",
                hunk.start + index + 1,
                words::clipped(old[index])
            )
        }
    };
    Error::DiffDoesNotApply(format!(
        "line {}: this hunk does not fit `{path}` in {base}, {why}; use the base that the diff was made from",
        hunk.line
    ))
}
