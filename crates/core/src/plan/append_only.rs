//! `append-only` entries run only the points that the base lacks, and may alter no other.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use super::additions::Additions;
use super::curve::curve;
use crate::expand::{self, Row};
use crate::project::{Config, Project, Scenario, Workload};
use crate::yaml::Node;
use crate::{Trace, words};

fn points<'a>(
    project: &Project,
    rows: impl IntoIterator<Item = &'a Row>,
) -> HashSet<(String, u32)> {
    let of_row = |row: &'a Row| {
        let curve = curve(project, row);
        row.conc.iter().map(move |level| (curve.clone(), *level))
    };
    rows.into_iter().flat_map(of_row).collect()
}

/// The rows, cut to the concurrencies that the same keys lack at the base.
pub(super) fn new_points(mut rows: Vec<Row>, base: &Project, head: &Project) -> Vec<Row> {
    let masters = base.masters();
    let keys: HashSet<&str> = rows.iter().map(|row| &*row.config.key).collect();
    let old: Vec<Row> = keys
        .into_iter()
        .filter_map(|key| masters.get(key))
        .flat_map(expand::rows)
        .collect();
    let mut seen = points(base, &old);
    rows.retain_mut(|row| {
        let curve = curve(head, row);
        row.conc
            .retain(|level| seen.insert((curve.clone(), *level)));
        !row.conc.is_empty()
    });
    rows
}

pub(super) fn breaches(additions: &Additions, base: &Project, head: &Project) -> Vec<Trace> {
    let (appending, regular): (Vec<_>, Vec<_>) = additions
        .entries
        .iter()
        .partition(|entry| entry.is("append-only"));
    if appending.is_empty() {
        return Vec::new();
    }
    if let Some(entry) = regular.first() {
        return vec![Trace::new(
            additions.place(&entry.node),
            "this entry is not `append-only`, and the two kinds cannot share a sweep",
        )];
    }
    let old = base.masters();
    let new = head.masters();
    if !old.unreadable.is_empty() || !new.unreadable.is_empty() {
        return Vec::new();
    }
    let mut breaches = Vec::new();
    let mut selected: HashMap<Rc<str>, BTreeSet<Scenario>> = HashMap::new();
    for entry in appending {
        let configs = entry.configs(&new);
        let scenarios = entry.scenarios();
        let rows = |configs: Vec<&Rc<Config>>| -> Vec<Row> {
            configs
                .into_iter()
                .flat_map(expand::rows)
                .filter(|row| scenarios.contains(&row.arm.workload.scenario()))
                .collect()
        };
        let before = rows(
            configs
                .iter()
                .filter_map(|config| old.get(&config.key))
                .collect(),
        );
        let after = rows(configs.iter().collect());
        let added = new_points(after.clone(), base, head);
        let lost = lost_points(base, head, &before, &after);
        if lost.is_empty() && added.is_empty() && !configs.is_empty() {
            breaches.push(Trace::new(
                additions.place(&entry.node),
                "the keys of this entry gain no point",
            ));
        }
        let strays = added.iter().filter(|row| {
            old.get(&row.config.key).is_some() && lost.is_empty() && !joins_a_curve(row, &before)
        });
        breaches.extend(strays.map(|row| {
            Trace::new(
                row.place(),
                format!(
                    "{} joins no published curve that has this image",
                    row.label()
                ),
            )
        }));
        breaches.extend(lost);
        for config in configs {
            selected
                .entry(config.key.clone())
                .or_default()
                .extend(&scenarios);
        }
    }
    breaches.extend(new.configs.iter().filter_map(|config| {
        out_of_scope(
            config,
            old.get(&config.key).map(Rc::as_ref),
            selected.get(&config.key),
        )
    }));
    let removed = old
        .configs
        .iter()
        .filter(|config| new.get(&config.key).is_none());
    breaches.extend(removed.map(|config| {
        Trace::new(
            additions.first_change(),
            format!("the change removes `{}`", config.key),
        )
    }));
    breaches
}

fn lost_points(base: &Project, head: &Project, before: &[Row], after: &[Row]) -> Vec<Trace> {
    let kept = points(head, after);
    let mut lost: BTreeMap<&str, (&Row, usize)> = BTreeMap::new();
    for row in before {
        let gone = points(base, [row]).difference(&kept).count();
        if gone > 0 {
            lost.entry(&row.config.key).or_insert((row, 0)).1 += gone;
        }
    }
    let masters = head.masters();
    let breach = |(key, (first, count)): (&str, (&Row, usize))| {
        let config = masters.get(key)?;
        let edited = config.node.fields().find(|(name, value)| {
            *name != "scenarios" && first.config.node.get(name) != Some(value)
        });
        let points = words::count(count, "existing point");
        Some(match edited {
            Some((name, value)) => Trace::new(
                config.place_of(value),
                format!("the new `{name}` of `{key}` alters {points}"),
            ),
            None => Trace::new(
                config.place.clone(),
                format!(
                    "`{key}` loses or alters {points}, such as {}",
                    first.label()
                ),
            ),
        })
    };
    lost.into_iter().filter_map(breach).collect()
}

/// Whether the dashboard already shows a curve that the row would extend, all of it on one image.
fn joins_a_curve(row: &Row, before: &[Row]) -> bool {
    fn series(row: &Row) -> ([&str; 5], bool, Workload, bool, &str, Vec<Option<&str>>) {
        let config = &row.config;
        let names = [
            &config.model,
            &config.model_prefix,
            &config.precision,
            &config.framework,
            &config.runner,
        ]
        .map(String::as_str);
        let drafting = if row.is_agentic() {
            ""
        } else {
            &row.arm.spec_decoding
        };
        let hardware = row
            .arm
            .workers()
            .into_iter()
            .filter_map(|worker| worker.node.get("hardware"))
            .map(Node::text);
        (
            names,
            config.disagg,
            row.arm.workload,
            row.arm.kv_offloading() != "none",
            drafting,
            hardware.collect(),
        )
    }
    let mut images = before
        .iter()
        .filter(|old| series(old) == series(row))
        .map(|old| &old.config.image)
        .peekable();
    images.peek().is_some() && images.all(|image| *image == row.config.image)
}

fn out_of_scope(
    config: &Config,
    old: Option<&Config>,
    selected: Option<&BTreeSet<Scenario>>,
) -> Option<Trace> {
    let key = &config.key;
    let breach = |message: String| Some(Trace::new(config.place.clone(), message));
    let (old, selected) = match (old, selected) {
        (None, _) => return breach(format!("`{key}` is new, so there is no curve to append to")),
        (Some(old), _) if old.node == config.node => return None,
        (Some(_), None) => return breach(format!("`{key}` changes, and no entry names it")),
        (Some(old), Some(selected)) => (old, selected),
    };
    Scenario::ALL.into_iter().find_map(|scenario| {
        let [before, after] =
            [old, config].map(|config| config.node.at(&["scenarios", scenario.name()]));
        let allowed = before == after
            || (before.is_some() && after.is_some() && selected.contains(&scenario));
        if allowed {
            None
        } else {
            breach(format!(
                "`{key}` adds, drops or edits the scenario `{}` outside the entry's scope",
                scenario.name()
            ))
        }
    })
}
