//! Turns the edits of fixes into whole files, and into patches.

use std::ops::Range;

use itertools::Itertools;

use crate::change::{lines, markers};
use crate::rules::{Edit, RuleId};
use crate::store::Snapshot;
use crate::{Finding, report};

/// Fixes written out in one review; each takes a pass over its file.
const FIXES: usize = 200;

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FixedFile {
    pub path: String,
    pub before: String,
    pub after: String,
}

impl FixedFile {
    /// A unified diff, for `git apply`.
    pub fn patch(&self) -> String {
        report::unified(&self.path, &self.before, &self.after)
    }
}

/// Writes out each fix's patch, and drops a fix that cannot be applied byte for byte.
pub(super) fn write_patches(head: &Snapshot, findings: &mut [Finding]) {
    let mut written: Vec<(usize, Vec<Stretch>)> = Vec::new();
    for (index, finding) in findings.iter_mut().enumerate() {
        let Some(mut fix) = finding.fix.take() else {
            continue;
        };
        if written.len() == FIXES {
            continue;
        }
        let files = edited(head, fix.edits.clone()).unwrap_or_default();
        // Between markers stand two versions, and other rules read them as one.
        let in_conflict = files.iter().any(|file| markers::any(&file.before));
        if files.is_empty() || (in_conflict && !finding.is_of(RuleId::ConflictMarkers)) {
            continue;
        }
        fix.patch = files.iter().map(FixedFile::patch).collect();
        finding.fix = Some(fix);
        written.push((index, files.iter().flat_map(stretches).collect()));
    }
    for (index, own) in &written {
        let clashes = |(other, stretches): &&(usize, Vec<Stretch>)| {
            other != index
                && own
                    .iter()
                    .cartesian_product(stretches)
                    .any(|(a, b)| a.is_near(b))
        };
        let rules = written
            .iter()
            .filter(clashes)
            .map(|(other, _)| findings[*other].rule.clone());
        let rules = rules.unique().collect();
        if let Some(fix) = &mut findings[*index].fix {
            fix.excludes = rules;
        }
    }
}

/// Lines that a patch replaces.
struct Stretch {
    path: String,
    lines: Range<usize>,
}

impl Stretch {
    /// Whether either changes the other's context, which `git apply` must find as it was.
    fn is_near(&self, other: &Self) -> bool {
        self.path == other.path
            && self.lines.start < other.lines.end + lines::CONTEXT
            && other.lines.start < self.lines.end + lines::CONTEXT
    }
}

fn stretches(file: &FixedFile) -> impl Iterator<Item = Stretch> {
    let changes = lines::replacements(&file.before, &file.after);
    changes.into_iter().map(|change| Stretch {
        path: file.path.clone(),
        lines: change.old,
    })
}

/// `None` if the edits overlap, or a file's bytes are not all known as text.
pub(super) fn edited(head: &Snapshot, mut edits: Vec<Edit>) -> Option<Vec<FixedFile>> {
    edits.sort_by_key(|edit| (edit.path.clone(), edit.range.start, edit.range.end));
    let mut files = Vec::new();
    for edits in edits.chunk_by(|a, b| a.path == b.path) {
        let entry = head
            .file(&edits[0].path)
            .filter(|entry| !head.is_excerpt(&entry.path))?;
        let before = head.blob(entry).filter(|blob| blob.exact)?.text;
        let mut after = String::with_capacity(before.len());
        let mut done = 0;
        for edit in edits {
            after += before.get(done..edit.range.start)?;
            after += &edit.text;
            done = edit.range.end;
        }
        after += before.get(done..)?;
        if *after != *before {
            files.push(FixedFile {
                path: entry.path.clone(),
                before: before.to_string(),
                after,
            });
        }
    }
    Some(files)
}
