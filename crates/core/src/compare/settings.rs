//! The differences between two sets of effective settings.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::store::Snapshot;
use crate::{Effective, Place, Role, Setting};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct SettingChange {
    pub role: String,
    /// An environment variable, not an argument.
    pub env: bool,
    pub name: String,
    pub before: Option<String>,
    pub after: Option<String>,
    /// Where it is set; if it was removed, at the base.
    #[serde(flatten)]
    pub place: Place,
}

/// `base` holds the files that `old` was read from.
pub(super) fn changes(old: &Effective, new: &Effective, base: &Snapshot) -> Vec<SettingChange> {
    let mut changes = Vec::new();
    for role in new.roles.iter().chain(&old.roles).map(|role| &role.name).unique() {
        for env in [false, true] {
            let was = settings(old, role, env);
            let is = settings(new, role, env);
            for first in is.iter().chain(was).unique_by(|setting| &setting.name) {
                let name = &first.name;
                let before = was.iter().rfind(|setting| setting.name == *name).map(|old| &old.value);
                let after = is.iter().rfind(|setting| setting.name == *name);
                if before == after.map(|new| &new.value) {
                    continue;
                }
                let place = match after {
                    Some(new) => new.place.clone(),
                    None => base.own(first.place.clone()),
                };
                changes.push(SettingChange {
                    role: role.clone(),
                    env,
                    name: name.clone(),
                    before: before.cloned(),
                    after: after.map(|new| new.value.clone()),
                    place,
                });
            }
        }
    }
    changes
}

fn settings<'a>(effective: &'a Effective, role: &str, env: bool) -> &'a [Setting] {
    match effective.roles.iter().find(|own| own.name == role) {
        Some(Role { env: variables, .. }) if env => variables,
        Some(Role { args, .. }) => args,
        None => &[],
    }
}
