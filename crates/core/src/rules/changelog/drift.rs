//! Whether a change alters what a point that the base also has is run with.

use crate::Setting;
use crate::expand::{self, Row};
use crate::plan::Reach;
use crate::resolve::Revision;
use crate::rules::Context;

/// The first of the key's old rows, among those wanted, whose effective settings differ now, and
/// a setting that does: as it is now or, if it is gone, as it was.
pub(super) fn altered_setting(
    cx: &Context,
    reach: &Reach,
    wanted: impl Fn(&Row) -> bool,
) -> Option<(Row, Setting)> {
    let old_rows = expand::rows(reach.before.as_ref()?);
    expand::rows(&reach.config).into_iter().filter(wanted).find_map(|row| {
        let old = old_rows.iter().find(|old| {
            old.conc == row.conc
                && old.arm.workload == row.arm.workload
                && old.topology() == row.topology()
                && old.arm.setting("CONFIG_FILE").map(|named| named.0)
                    == row.arm.setting("CONFIG_FILE").map(|named| named.0)
        })?;
        let (before, after) = (settings(cx.base, old), settings(cx.head, &row));
        let only_in = |these: &[(String, Setting)], those: &[(String, Setting)]| {
            let same = |a: &(String, Setting), b: &(String, Setting)| {
                a.0 == b.0 && a.1.name == b.1.name && a.1.value == b.1.value
            };
            these
                .iter()
                .find(|this| !those.iter().any(|that| same(this, that)))
                .map(|(_, setting)| setting.clone())
        };
        let setting = only_in(&after, &before).or_else(|| only_in(&before, &after))?;
        Some((row, setting))
    })
}

/// Each setting with its role.
fn settings(side: &Revision, row: &Row) -> Vec<(String, Setting)> {
    let effective: Vec<_> = side.routes(row).iter().filter_map(|route| side.effective(row, route)).collect();
    let roles = effective.iter().flat_map(|effective| &effective.roles);
    roles
        .flat_map(|role| {
            role.args.iter().chain(&role.env).map(|setting| (role.name.clone(), setting.clone()))
        })
        .collect()
}
