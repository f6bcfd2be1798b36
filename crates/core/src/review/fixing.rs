//! Applies fixes to the head, in memory.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

use super::{Sides, assemble};
use crate::change::{Change, Snapshot};
use crate::rules::Edit;
use crate::{Error, Finding, Options, report};

/// One fix can bring the next within reach, as moving an entry does for its separator.
const ROUNDS: usize = 10;
/// Fixes written out in one review; each takes a pass over its file.
const FIXES: usize = 200;

/// Which fixes to apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fixes {
    Safe,
    /// Also those that a person should read or complete.
    All,
}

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

/// The sides after fixing, and the files that changed.
pub(super) fn fix(
    mut sides: Rc<Sides>,
    options: &Options,
    which: Fixes,
) -> Result<(Rc<Sides>, Vec<FixedFile>), Error> {
    let mut fixed: BTreeMap<String, FixedFile> = BTreeMap::new();
    for _ in 0..ROUNDS {
        let findings = assemble::report(&sides, options)?.findings;
        let fixes = findings
            .iter()
            .filter_map(|finding| finding.fix.as_ref())
            .filter(|fix| fix.safe || which == Fixes::All);
        let mut edits: Vec<Edit> = Vec::new();
        for fix in fixes {
            if !fix.edits.iter().any(|edit| edits.iter().any(|taken| collide(edit, taken))) {
                edits.extend(fix.edits.iter().cloned());
            }
        }
        let Change { base, head, tip, hunks_only, .. } = &sides.change;
        let files = edited(head, edits).unwrap_or_default();
        if files.is_empty() || *hunks_only || head.store.waiting() {
            break;
        }
        let mut tree = head.tree();
        for file in files {
            let mut hasher = DefaultHasher::new();
            file.after.hash(&mut hasher);
            let id = format!("fixed {} {:x}", file.path, hasher.finish());
            head.store.supply(&id, file.after.as_bytes());
            tree.entries
                .iter_mut()
                .filter(|entry| entry.path == file.path)
                .for_each(|entry| entry.id.clone_from(&id));
            fixed
                .entry(file.path.clone())
                .and_modify(|earlier| earlier.after.clone_from(&file.after))
                .or_insert(file);
        }
        let head = head.edited(tree);
        sides = Rc::new(Sides::new(Change::new(base.clone(), head, tip.clone())));
    }
    Ok((sides, fixed.into_values().collect()))
}

/// Writes out each fix's patch, and drops a fix that cannot be applied byte for byte.
pub(super) fn write_patches(head: &Snapshot, findings: &mut [Finding]) {
    for (index, finding) in findings.iter_mut().filter(|finding| finding.fix.is_some()).enumerate() {
        finding.fix = finding.fix.take().filter(|_| index < FIXES).and_then(|mut fix| {
            fix.patch = edited(head, fix.edits.clone())?.iter().map(FixedFile::patch).collect();
            (!fix.patch.is_empty()).then_some(fix)
        });
    }
}

fn collide(a: &Edit, b: &Edit) -> bool {
    a.path == b.path && a.range.start <= b.range.end && b.range.start <= a.range.end
}

/// `None` if the edits overlap, or a file's bytes are not all known as text.
fn edited(head: &Snapshot, mut edits: Vec<Edit>) -> Option<Vec<FixedFile>> {
    edits.sort_by_key(|edit| (edit.path.clone(), edit.range.start, edit.range.end));
    let mut files = Vec::new();
    for edits in edits.chunk_by(|a, b| a.path == b.path) {
        let entry = head.file(&edits[0].path).filter(|entry| !head.is_excerpt(&entry.path))?;
        let before = head.blob(entry).filter(|blob| blob.exact)?.text;
        let (mut after, mut done) = (String::with_capacity(before.len()), 0);
        for edit in edits {
            after += before.get(done..edit.range.start)?;
            after += &edit.text;
            done = edit.range.end;
        }
        after += before.get(done..)?;
        if *after != *before {
            files.push(FixedFile { path: entry.path.clone(), before: before.to_string(), after });
        }
    }
    Some(files)
}
