//! The jobs that changelog entries start.

use std::collections::HashSet;
use std::rc::Rc;

use super::{append_only, evals};
use crate::expand::{self, Row};
use crate::group;
use crate::project::{ChangelogEntry, Config, Scenario, Topology, field};
use crate::resolve::Revision;
use crate::yaml::Node;

/// Each key and scenario goes to the first entry that asks for it.
type Claims = HashSet<(Rc<str>, Scenario)>;

pub(super) fn started(entries: &[ChangelogEntry], base: &Revision, head: &Revision) -> Vec<Row> {
    let masters = head.project.masters();
    let mut entries: Vec<&ChangelogEntry> = entries
        .iter()
        .filter(|entry| !entry.is("retired"))
        .collect();
    entries.sort_by_key(|entry| !entry.is("all-evals"));
    let mut throughput = Vec::new();
    let mut evaluated = Vec::new();
    let mut benchmarked_keys = Claims::new();
    let mut evaluated_keys = Claims::new();
    for entry in entries {
        let configs = entry.configs(&masters);
        if !entry.is("evals-only") && !entry.is("all-evals") {
            let rows = claim(entry, &configs, &mut benchmarked_keys).concat();
            throughput.extend(if entry.is("append-only") {
                append_only::new_points(rows, &base.project, &head.project)
            } else {
                rows
            });
        }
        if entry.is("append-only") || entry.is("no-evals") {
            continue;
        }
        let least_ep = field(&entry.node, "eval-min-prefill-ep")
            .and_then(Node::as_u32)
            .unwrap_or(0);
        let wide_enough = |row: &Row| !matches!(&row.arm.topology, Topology::Multi { prefill, .. } if prefill.ep < least_ep);
        for rows in claim(entry, &configs, &mut evaluated_keys) {
            evaluated.extend(
                evals::select(head, &rows, entry.is("all-evals"))
                    .into_iter()
                    .filter(wide_enough),
            );
        }
    }
    throughput.extend(evals::without_collisions(&head.project, evaluated));
    throughput
}

/// The rows still unclaimed, in the groups that upstream expands together.
fn claim(entry: &ChangelogEntry, configs: &[Rc<Config>], claims: &mut Claims) -> Vec<Vec<Row>> {
    let mut claimed = Vec::new();
    for config in configs {
        let mut scenarios = entry.scenarios();
        scenarios.retain(|scenario| claims.insert((config.key.clone(), *scenario)));
        let mut rows = expand::rows(config);
        rows.retain(|row| scenarios.contains(&row.arm.workload.scenario()));
        claimed.push((scenarios, rows));
    }
    group::by_key(claimed)
        .into_values()
        .map(|rows| rows.into_iter().flatten().collect())
        .collect()
}
