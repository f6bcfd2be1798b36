//! The differences between two sets of effective settings.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::expand::Row;
use crate::project::Config;
use crate::store::Snapshot;
use crate::yaml::Node;
use crate::{Effective, Place, Role, Setting};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct SettingChange {
    /// A role of the effective settings, or `row` for a field of the search-space entry.
    pub role: String,
    /// An environment variable, not an argument.
    pub env: bool,
    pub name: String,
    pub before: Option<String>,
    pub after: Option<String>,
    /// One of the two values depends on the runner, or is absent from settings that were not read whole.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    #[cfg_attr(test, ts(as = "Option<bool>", optional))]
    pub uncertain: bool,
    /// Where it is set; if it was removed, at the base.
    #[serde(flatten)]
    pub place: Place,
}

/// The role under which a search-space entry's own fields are compared.
const ROW: &str = "row";

/// `base` holds the files that `old` was read from.
pub(super) fn changes(old: &Effective, new: &Effective, base: &Snapshot) -> Vec<SettingChange> {
    let mut changes = Vec::new();
    for role in new
        .roles
        .iter()
        .chain(&old.roles)
        .map(|role| &role.name)
        .unique()
    {
        // A role that a gap hides on one side would show every setting of the other as changed.
        let hides = |side: &Effective| {
            !side.gaps.is_empty() && side.roles.iter().all(|own| own.name != *role)
        };
        if hides(old) || hides(new) {
            continue;
        }
        for env in [false, true] {
            for mut change in differences(
                role,
                settings(old, role, env),
                settings(new, role, env),
                base,
            ) {
                change.env = env;
                change.uncertain |= change.before.is_none() && may_hide(old, role);
                change.uncertain |= change.after.is_none() && may_hide(new, role);
                changes.push(change);
            }
        }
    }
    changes
}

/// The changes to the fields of a job's search-space entry, other than its concurrencies.
pub(super) fn field_changes(old: &Row, new: &Row, base: &Snapshot) -> Vec<SettingChange> {
    differences(ROW, &fields(old), &fields(new), base)
}

fn differences(
    role: &str,
    old: &[Setting],
    new: &[Setting],
    base: &Snapshot,
) -> Vec<SettingChange> {
    let mut changes = Vec::new();
    for first in new.iter().chain(old).unique_by(|setting| &setting.name) {
        let before = old.iter().rfind(|setting| setting.name == first.name);
        let after = new.iter().rfind(|setting| setting.name == first.name);
        if before.map(|old| &old.value) == after.map(|new| &new.value) {
            continue;
        }
        changes.push(SettingChange {
            role: role.to_owned(),
            env: false,
            name: first.name.clone(),
            before: before.map(|old| old.value.clone()),
            after: after.map(|new| new.value.clone()),
            uncertain: before.iter().chain(&after).any(|setting| !setting.certain),
            place: match after {
                Some(new) => new.place.clone(),
                None => base.own(first.place.clone()),
            },
        });
    }
    changes
}

/// A search-space entry's fields under dotted names, and each of its `additional-settings` under its own.
fn fields(row: &Row) -> Vec<Setting> {
    let mut settings = Vec::new();
    for (name, value) in row
        .arm
        .node
        .fields()
        .filter(|(name, _)| !name.starts_with("conc-"))
    {
        flatten(&row.config, name, value, &mut settings);
    }
    settings
}

fn flatten(config: &Config, name: &str, node: &Node, settings: &mut Vec<Setting>) {
    if node.is_map() {
        for (inner, value) in node.fields() {
            flatten(config, &format!("{name}.{inner}"), value, settings);
        }
    } else if name.ends_with("additional-settings") {
        for item in node.items() {
            let text = item.text().unwrap_or_default();
            let (variable, value) = text.split_once('=').unwrap_or((text, ""));
            settings.push(Setting::new(variable, value, config.place_of(item)));
        }
    } else {
        let value = node
            .text()
            .map_or_else(|| node.to_json().to_string(), str::to_owned);
        settings.push(Setting::new(name, value, config.place_of(node)));
    }
}

fn settings<'a>(effective: &'a Effective, role: &str, env: bool) -> &'a [Setting] {
    match effective.roles.iter().find(|own| own.name == role) {
        Some(Role { env: variables, .. }) if env => variables,
        Some(Role { args, .. }) => args,
        None => &[],
    }
}

/// Whether some of a role's settings could not be read.
fn may_hide(effective: &Effective, role: &str) -> bool {
    role.parse().is_ok_and(|kind| effective.has_gap_in(kind))
}
