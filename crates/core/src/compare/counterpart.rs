//! Which row of the base a row of the head has come from.

use std::rc::Rc;

use crate::expand::Row;
use crate::project::Arm;

/// The same point or else the most alike, unless the row is a new arm beside the old ones.
pub(super) fn of(old_rows: &[Row], row: &Row) -> Option<Row> {
    let topology = row.topology();
    let likeness = |old: &&Row| {
        (
            old.topology() == topology,
            old.conc == row.conc,
            is_same_point(old, row),
            old.arm.spec_decoding == row.arm.spec_decoding,
            old.arm.index == row.arm.index,
        )
    };
    let lives_on = |old: &Row| {
        let unchanged = |arm: &Rc<Arm>| arm.workload == old.arm.workload && arm.node == old.arm.node;
        !unchanged(&row.arm) && row.config.arms.iter().any(unchanged)
    };
    let arms = old_rows.chunk_by(|a, b| a.arm.index == b.arm.index);
    let candidates = arms.filter(|rows| rows[0].arm.workload == row.arm.workload && !lives_on(&rows[0]));
    let old = candidates.flatten().rev().max_by_key(likeness)?;
    Some(Row { eval: row.eval.clone(), ..old.clone() })
}

pub(super) fn is_same_point(old: &Row, row: &Row) -> bool {
    fn recipe(row: &Row) -> Option<&str> {
        row.arm.setting("CONFIG_FILE").map(|(name, _)| name)
    }
    old.conc == row.conc
        && old.arm.workload == row.arm.workload
        && recipe(old) == recipe(row)
        && old.topology() == row.topology()
}
