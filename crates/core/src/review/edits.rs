//! Turns the edits of fixes into whole files, and into patches.

use crate::rules::Edit;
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
    for (index, finding) in findings.iter_mut().filter(|finding| finding.fix.is_some()).enumerate() {
        if let Some(fix) = &mut finding.fix
            && index < FIXES
        {
            fix.patch = edited(head, fix.edits.clone()).iter().flatten().map(FixedFile::patch).collect();
        }
        finding.fix.take_if(|fix| fix.patch.is_empty());
    }
}

/// `None` if the edits overlap, or a file's bytes are not all known as text.
pub(super) fn edited(head: &Snapshot, mut edits: Vec<Edit>) -> Option<Vec<FixedFile>> {
    edits.sort_by_key(|edit| (edit.path.clone(), edit.range.start, edit.range.end));
    let mut files = Vec::new();
    for edits in edits.chunk_by(|a, b| a.path == b.path) {
        let entry = head.file(&edits[0].path).filter(|entry| !head.is_excerpt(&entry.path))?;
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
            files.push(FixedFile { path: entry.path.clone(), before: before.to_string(), after });
        }
    }
    Some(files)
}
