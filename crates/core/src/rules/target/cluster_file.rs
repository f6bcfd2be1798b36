//! The `srtslurm.yaml` that a Bash launcher writes, which tells srt-slurm what a recipe's aliases stand for.

use crate::expand::Row;
use crate::resolve::Route;
use crate::rules::Context;

/// The names and values of one block, such as `containers`, if all its names are known.
pub(super) fn aliases(
    cx: &Context,
    row: &Row,
    route: &Route,
    block: &str,
) -> Option<Vec<(String, String)>> {
    let written = cx
        .side
        .launchers
        .written(cx.project(), row, route, "srtslurm.yaml")?;
    // Its values are paths on the cluster, which stand as shell text, so it is not read as YAML.
    let mut lines = written
        .lines()
        .filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with('#'));
    lines.find(|line| line.trim_end().strip_suffix(':') == Some(block))?;
    let unquoted = |text: &str| text.trim().trim_matches(['"', '\'']).to_owned();
    let alias = |line: &str| {
        let (name, value) = line
            .split_once(": ")
            .filter(|(name, _)| !name.contains('$'))?;
        Some((unquoted(name), unquoted(value)))
    };
    lines
        .take_while(|line| line.starts_with([' ', '$']))
        .map(alias)
        .collect()
}
