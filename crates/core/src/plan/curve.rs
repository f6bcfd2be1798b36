//! What the points of one curve have in common.

use crate::expand::Row;
use crate::project::Project;

/// A row without its concurrency: equal for the points of one curve.
pub(crate) fn curve(project: &Project, row: &Row) -> String {
    let mut fields = Row {
        eval: None,
        ..row.clone()
    }
    .matrix(project);
    for name in ["conc", "conc-list", "exp-name"] {
        fields.remove(name);
    }
    serde_json::Value::from(fields).to_string()
}
