//! Who owns the changed paths, by the base branch's CODEOWNERS.

use std::collections::{BTreeMap, BTreeSet};

use super::{OwnerGroup, Ownership};
use crate::checklist::cite;
use crate::rules::Context;
use crate::words;

pub(super) fn assess(cx: &Context) -> Ownership {
    let Some(file) = cx.tip.owners() else {
        let summary = "The base branch has no CODEOWNERS, so no sign-off is needed.".to_owned();
        return Ownership {
            summary,
            ..Ownership::default()
        };
    };
    let mut groups: BTreeMap<u32, OwnerGroup> = BTreeMap::new();
    // Both names of a renamed file count.
    for path in cx
        .change
        .files
        .iter()
        .flat_map(|file| file.old_path.iter().chain([&file.path]))
    {
        let Some(line) = file.of(path).filter(|line| !line.owners.is_empty()) else {
            continue;
        };
        let group = groups.entry(line.place.line).or_insert_with(|| OwnerGroup {
            pattern: line.pattern.clone(),
            owners: line.owners.clone(),
            paths: Vec::new(),
            source: cite::tip(
                cx,
                &line.place,
                format!(
                    "`{}` belongs to {}",
                    line.pattern,
                    words::quoted(&line.owners)
                ),
            ),
        });
        group.paths.push(path.clone());
    }
    let defaults = file
        .lines
        .iter()
        .rfind(|line| line.pattern == "*")
        .map_or(&[][..], |line| &line.owners);
    let is_default = |owner: &String| {
        defaults
            .iter()
            .any(|default| default.eq_ignore_ascii_case(owner))
    };
    let named = groups
        .values()
        .filter(|group| !group.owners.iter().all(is_default));
    let owned: Vec<String> = named
        .map(|group| format!("`{}` ({})", group.pattern, words::quoted(&group.owners)))
        .collect();
    let summary = if owned.is_empty() {
        "No changed path has an owner besides the default ones, so none is asked to sign."
            .to_owned()
    } else {
        format!("An owner must sign for {}.", words::listed(&owned))
    };
    let everyone: BTreeSet<String> = file
        .lines
        .iter()
        .flat_map(|line| line.owners.clone())
        .collect();
    Ownership {
        needed: !owned.is_empty(),
        summary,
        groups: groups.into_values().collect(),
        everyone: everyone.into_iter().collect(),
    }
}
