//! The test merge as a change of its own, from the tip, and what a report takes from it.

use std::rc::Rc;

use crate::change::merge::{Merged, MergedChangelog, TestMerge};
use crate::change::{Change, changelog};
use crate::compare::Comparison;
use crate::plan::Additions;
use crate::project::Project;
use crate::rules::Context;
use crate::{Key, Resolution};

/// `None` if the tip has not moved, or has this change already.
pub(super) fn make(comparison: &Comparison, tip: &Project) -> Option<Merged> {
    let base = &comparison.base.project;
    let head = &comparison.head.project;
    if comparison.files.is_empty() || base.snapshot.entries() == tip.snapshot.entries() {
        return None;
    }
    let mut merged_changelog = None;
    if let Some(additions) = Additions::read(base, head)
        && let Some(tip_path) = &tip.layout.changelog
        && let Some(at_tip) = tip.snapshot.text(tip_path)
    {
        let gained = changelog::without(
            &changelog::entries(&at_tip),
            &changelog::entries(&additions.old.text),
        );
        let added: Vec<_> = additions
            .new_blocks()
            .flat_map(|lines| changelog::entries(additions.new.slice(lines)))
            .collect();
        let is_merged =
            |own: &changelog::EntryText| gained.iter().any(|entry| entry.resembles(own));
        if !added.is_empty() && added.iter().all(is_merged) {
            return None;
        }
        let own = changelog::without(&added, &gained);
        merged_changelog = Some(MergedChangelog {
            head_path: additions.path.to_string(),
            tip_path: tip_path.clone(),
            text: changelog::appended(&at_tip, own.iter().map(|entry| entry.text)),
        });
    }
    let merged = Merged::new(
        &base.snapshot,
        &head.snapshot,
        &tip.snapshot,
        merged_changelog,
    );
    if merged.conflicts.is_empty() && merged.snapshot.entries() == tip.snapshot.entries() {
        return None;
    }
    Some(merged)
}

/// `cx` is the head's.
pub(super) fn summary(cx: &Context) -> Option<TestMerge> {
    let merged = cx.change.merged.as_ref()?;
    let masters = cx.head.project.layout.masters();
    Some(TestMerge {
        conflicts: merged
            .conflicts
            .iter()
            .map(|conflict| conflict.place.path.to_string())
            .collect(),
        gives_jobs: !masters.iter().any(|path| merged.is_in_conflict(path)),
    })
}

/// Moves every place in what was read from the merge to a revision that can be opened.
pub(super) fn relocate(change: &Change, keys: &mut [Key], resolutions: &mut [Resolution]) {
    let Some(merged) = &change.merged else { return };
    let mut places: Vec<_> = keys.iter_mut().map(|key| &mut key.place).collect();
    for resolution in resolutions {
        places.extend(
            resolution
                .steps
                .iter_mut()
                .chain(&mut resolution.problem)
                .map(|trace| &mut trace.place),
        );
        places.extend(resolution.golden.iter_mut().map(|golden| &mut golden.place));
        for settings in &mut resolution.effective {
            places.extend(settings.golden.iter_mut().map(|golden| &mut golden.place));
            let of_sibling = settings
                .sibling
                .iter_mut()
                .flat_map(|sibling| &mut sibling.differences);
            places.extend(
                settings
                    .changes
                    .iter_mut()
                    .chain(of_sibling)
                    .map(|change| &mut change.place),
            );
            for role in &mut Rc::make_mut(&mut settings.effective).roles {
                places.extend(
                    role.args
                        .iter_mut()
                        .chain(&mut role.env)
                        .map(|setting| &mut setting.place),
                );
            }
        }
    }
    for place in places {
        merged.relocate(place);
    }
}
