//! Applies fixes to the head, in memory.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::agenda::Agenda;
use super::edits::{FixedFile, edited};
use super::sides::Sides;
use crate::revisions::Revisions;
use crate::rules::Edit;
use crate::{Entry, Error, Finding, Options};

/// One fix can bring the next within reach, as moving an entry does for its separator.
const ROUNDS: usize = 10;

/// Which fixes to apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fixes {
    Safe,
    /// Also those that a person should read or complete.
    All,
}

/// The sides after fixing, and the files that changed.
pub(super) fn fix(
    mut sides: Rc<Sides>,
    options: &Options,
    revisions: &Revisions,
    which: Fixes,
) -> Result<(Rc<Sides>, Vec<FixedFile>), Error> {
    let mut fixed: BTreeMap<String, FixedFile> = BTreeMap::new();
    for _ in 0..ROUNDS {
        let findings = Agenda::new(&sides, options)
            .report(&sides, options, revisions)?
            .findings;
        let head = &sides.change.head;
        let files = edited(head, compatible_edits(&findings, which)).unwrap_or_default();
        if files.is_empty() || sides.change.hunks_only || head.store.waiting() {
            break;
        }
        let mut entries = BTreeMap::new();
        for file in files {
            let id = head.store.add(&file.after);
            entries.insert(
                file.path.clone(),
                head.entry(&file.path)
                    .map(|old| Entry { id, ..old.clone() }),
            );
            fixed
                .entry(file.path.clone())
                .and_modify(|earlier| earlier.after.clone_from(&file.after))
                .or_insert(file);
        }
        sides = Rc::new(sides.with_head(head.edited(&head.name, entries)));
    }
    Ok((sides, fixed.into_values().collect()))
}

/// The edits of each wanted fix that touches no earlier one.
fn compatible_edits(findings: &[Finding], which: Fixes) -> Vec<Edit> {
    let mut edits: Vec<Edit> = Vec::new();
    for fix in findings.iter().filter_map(|finding| finding.fix.as_ref()) {
        let is_wanted = fix.safe || which == Fixes::All;
        if is_wanted
            && !fix
                .edits
                .iter()
                .any(|edit| edits.iter().any(|taken| collide(edit, taken)))
        {
            edits.extend(fix.edits.iter().cloned());
        }
    }
    edits
}

fn collide(a: &Edit, b: &Edit) -> bool {
    a.path == b.path && a.range.start <= b.range.end && b.range.start <= a.range.end
}
