//! Lays a key's effective settings side by side: what the change altered, what differs from row
//! to row, and, once only, what all rows share.

use indexmap::{IndexMap, IndexSet};
use sweepcheck_core::{Resolution, Setting, SettingChange, Settings};

/// One row of the sweep and the target that it runs.
pub struct Column<'a> {
    pub resolution: &'a Resolution,
    pub settings: &'a Settings,
}

/// One argument or variable of one role, with its value in each column.
pub struct Line<'a> {
    pub role: &'a str,
    pub env: bool,
    pub name: &'a str,
    pub values: Vec<Option<&'a Setting>>,
}

pub struct Comparison<'a> {
    pub columns: Vec<Column<'a>>,
    /// Each distinct change, and the rows that have it.
    pub changes: Vec<(&'a SettingChange, Vec<&'a str>)>,
    pub differing: Vec<Line<'a>>,
    pub common: Vec<Line<'a>>,
}

impl<'a> Comparison<'a> {
    pub fn new(resolutions: impl Iterator<Item = &'a Resolution>) -> Self {
        let columns = columns(resolutions);
        let (common, differing) = lines(&columns).into_iter().partition(|line| {
            let mut values = line.values.iter().map(|setting| setting.map(|setting| &setting.value));
            let first = values.next();
            values.all(|value| Some(value) == first)
        });
        Self { changes: changes(&columns), columns, differing, common }
    }
}

/// Several launchers often take a row to the same settings; that is one column.
fn columns<'a>(resolutions: impl Iterator<Item = &'a Resolution>) -> Vec<Column<'a>> {
    let mut columns: Vec<Column> = Vec::new();
    for resolution in resolutions {
        for settings in &resolution.effective {
            if !columns.iter().any(|column| column.settings == settings) {
                columns.push(Column { resolution, settings });
            }
        }
    }
    columns
}

/// Grouped by role, arguments before variables, and otherwise in the order of the source.
fn lines<'a>(columns: &[Column<'a>]) -> Vec<Line<'a>> {
    let mut lines = IndexMap::new();
    let mut roles = IndexSet::new();
    for (index, column) in columns.iter().enumerate() {
        for role in &column.settings.effective.roles {
            roles.insert(role.name.as_str());
            let args = role.args.iter().map(|arg| (false, arg));
            for (env, setting) in args.chain(role.env.iter().map(|var| (true, var))) {
                let line = lines.entry((&role.name, env, &setting.name)).or_insert_with(|| Line {
                    role: &role.name,
                    env,
                    name: &setting.name,
                    values: vec![None; columns.len()],
                });
                line.values[index] = Some(setting);
            }
        }
    }
    lines.sort_by_key(|_, line| (roles.get_index_of(line.role), line.env));
    lines.into_values().collect()
}

fn changes<'a>(columns: &[Column<'a>]) -> Vec<(&'a SettingChange, Vec<&'a str>)> {
    let mut distinct = IndexMap::new();
    for column in columns {
        for change in &column.settings.changes {
            let identity = (&change.role, change.env, &change.name, &change.before, &change.after);
            let (_, rows) = distinct.entry(identity).or_insert((change, Vec::new()));
            rows.push(column.settings.row.as_str());
        }
    }
    distinct.into_values().collect()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn resolution(launcher: &str, row: &str, args: &[(&str, &str)]) -> Resolution {
        let setting = |(name, value): &(&str, &str)| {
            json!({
                "name": name, "value": value, "certain": true, "path": "a.sh", "line": 1,
            })
        };
        let args: Vec<Value> = args.iter().map(setting).collect();
        let roles = json!([{ "name": "server", "args": args, "env": [] }]);
        let change = json!({
            "role": "server", "env": false, "name": "dtype", "after": "fp8", "path": "a.sh", "line": 1,
        });
        serde_json::from_value(json!({
            "config_key": "key", "runner": "h200", "launcher": launcher, "clusters": [], "status": "found",
            "steps": [], "eval_only": false,
            "effective": [{ "row": row, "roles": roles, "changes": [change] }],
        }))
        .unwrap()
    }

    #[test]
    fn rows_show_as_what_they_share_and_how_they_differ() {
        let resolutions = [
            resolution("east", "tp4", &[("tp", "4"), ("dtype", "fp8")]),
            resolution("west", "tp4", &[("tp", "4"), ("dtype", "fp8")]),
            resolution("east", "tp8", &[("tp", "8"), ("dtype", "fp8"), ("ep", "8")]),
        ];
        let comparison = Comparison::new(resolutions.iter());
        let names = |lines: &[Line]| lines.iter().map(|line| line.name.to_owned()).collect::<Vec<_>>();
        assert_eq!(comparison.columns.len(), 2);
        assert_eq!(names(&comparison.common), ["dtype"]);
        assert_eq!(names(&comparison.differing), ["tp", "ep"]);
        assert_eq!(comparison.changes.len(), 1);
        assert_eq!(comparison.changes[0].1, ["tp4", "tp8"]);
    }
}
