//! What a change does to one key, in the terms that a changelog entry uses.

use std::collections::BTreeSet;

use indexmap::IndexMap;

use crate::compare::SettingChange;
use crate::expand::{self, Row};
use crate::project::Config;
use crate::rules::Context;
use crate::yaml::Node;

/// A field of a config, other than its scenarios, that has another value than at the base.
pub(super) struct FieldEdit<'a> {
    pub name: &'a str,
    pub before: Option<String>,
    pub after: Option<String>,
}

/// A setting that has another value, for some of the jobs that the base has too.
pub(super) struct SettingEdit {
    /// One for each distinct role and pair of values.
    pub changes: Vec<SettingChange>,
    /// It changes for every such job.
    pub is_everywhere: bool,
}

/// The concurrencies of each curve, by its workload and topology.
pub(super) type Curves = IndexMap<String, BTreeSet<u32>>;

pub(super) fn fields<'a>(old: &'a Config, new: &'a Config) -> Vec<FieldEdit<'a>> {
    let names: BTreeSet<&str> = old
        .node
        .fields()
        .chain(new.node.fields())
        .map(|(name, _)| name)
        .collect();
    let shown = |node: &Node| {
        node.text()
            .map_or_else(|| node.to_json().to_string(), str::to_owned)
    };
    let mut edits = Vec::new();
    for name in names
        .into_iter()
        .filter(|name| !["scenarios", "seq-len-configs"].contains(name))
    {
        let before = old.node.get(name).map(shown);
        let after = new.node.get(name).map(shown);
        if before != after {
            edits.push(FieldEdit {
                name,
                before,
                after,
            });
        }
    }
    edits
}

pub(super) fn curves(rows: &[Row]) -> Curves {
    let mut curves = Curves::new();
    for row in rows {
        let name = format!("{} {}", row.arm.workload.label(), row.topology());
        curves.entry(name).or_default().extend(&row.conc);
    }
    curves
}

/// The points that `others` lacks.
pub(super) fn without(curves: &Curves, others: &Curves) -> Curves {
    let mut rest = curves.clone();
    rest.retain(|name, levels| {
        levels.retain(|level| {
            !others
                .get(name)
                .is_some_and(|others| others.contains(level))
        });
        !levels.is_empty()
    });
    rest
}

/// Only what is certain.
pub(super) fn settings(cx: &Context, config: &std::rc::Rc<Config>) -> Vec<SettingEdit> {
    let mut compared = 0;
    let mut by_name: IndexMap<String, (Vec<SettingChange>, BTreeSet<usize>)> = IndexMap::new();
    for row in expand::rows(config) {
        for route in cx.head.routes(&row).iter() {
            let Some(job) = cx.comparison.job(&row, route) else {
                continue;
            };
            compared += 1;
            for change in job.settings.iter().filter(|change| !change.uncertain) {
                let (changes, jobs) = by_name.entry(change.name.clone()).or_default();
                jobs.insert(compared);
                let is_same = |other: &SettingChange| {
                    other.role == change.role
                        && other.before == change.before
                        && other.after == change.after
                };
                if !changes.iter().any(is_same) {
                    changes.push(change.clone());
                }
            }
        }
    }
    let edit = |(changes, jobs): (_, BTreeSet<usize>)| SettingEdit {
        changes,
        is_everywhere: jobs.len() == compared,
    };
    by_name.into_values().map(edit).collect()
}
