//! The changed files that a key depends on. Only a changed set-up script makes us read a key's
//! recipes, since nothing else says who runs it.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use sweepcheck_shell::path::base_name;

use super::golden;
use super::reference::{self, Reference};
use crate::expand::{self, Row};
use crate::project::{Config, Project};

use crate::project::paths::is_setup_script;
use crate::resolve::{Link, Touch};
use crate::upstream::{acceptance, recipes as upstream};

/// Under a Bash launcher, it is the launcher that leads to a key's own recipes.
pub(super) fn touches(
    project: &Project,
    config: &Rc<Config>,
    changed: &BTreeSet<&str>,
) -> Vec<Touch> {
    let rows: Vec<Row> = config
        .arms
        .iter()
        .filter_map(|arm| expand::rows_of(config, arm).next())
        .collect();
    let is_bound = rows.iter().any(|row| super::is_bound(project, &row.arm));
    let recipes = LazyCell::new(|| -> BTreeSet<String> {
        let references = rows.iter().flat_map(|row| Reference::both(project, row));
        references
            .map(|reference| {
                project
                    .snapshot
                    .real_path(&reference.path)
                    .unwrap_or(reference.path)
            })
            .collect()
    });
    let blocks: BTreeSet<String> = rows
        .iter()
        .flat_map(|row| reference::shared_blocks(project, row))
        .collect();
    let link = |path: &str| {
        let relative = path.strip_prefix(&project.layout.root)?;
        if is_bound && recipes.contains(path) {
            return Some(Link::Own);
        }
        if blocks.contains(path)
            || (rows.iter().any(simulates) && is_curve_of(project, relative, config))
        {
            return Some(Link::Settings);
        }
        let is_used = (is_bound
            && upstream::LAUNCHER_CODE
                .iter()
                .any(|code| relative.starts_with(code)))
            || (is_setup_script(path) && mention(project, &recipes, path))
            || (relative.ends_with(".sh") && mention(project, &blocks, relative));
        is_used.then_some(Link::Unfollowed)
    };
    changed
        .iter()
        .filter_map(|path| Some(Touch::new(path, link(path)?)))
        .collect()
}

fn simulates(row: &Row) -> bool {
    row.is_agentic() && row.arm.speculates()
}

/// Whether one of the files names `path`: a set-up script by its name, another by its whole path.
fn mention(project: &Project, files: &BTreeSet<String>, path: &str) -> bool {
    let name = if is_setup_script(path) {
        base_name(path)
    } else {
        path
    };
    let whole_name = |text: &str| {
        let starts_word =
            |at: usize| !text[..at].ends_with(|c: char| c.is_alphanumeric() || "-_.".contains(c));
        text.match_indices(name).any(|(at, _)| starts_word(at))
    };
    // Every file is asked for before any is judged, so that they are fetched in one batch.
    let texts: Vec<_> = files
        .iter()
        .filter_map(|file| project.snapshot.text(file))
        .collect();
    texts.iter().any(|text| whole_name(text))
}

fn is_curve_of(project: &Project, relative: &str, config: &Config) -> bool {
    let Some((dir, file)) = acceptance::CURVE_DIRS
        .iter()
        .find_map(|dir| Some((dir, relative.strip_prefix(dir)?)))
    else {
        return false;
    };
    let curve = match file.strip_suffix(".yaml") {
        Some(curve) if file != acceptance::IDENTITIES => curve,
        _ => return true,
    };
    match project.snapshot.yaml_root(
        &project
            .layout
            .path(&format!("{dir}{}", acceptance::IDENTITIES)),
    ) {
        Some(identities) => identities
            .at(&[curve, "select"])
            .is_some_and(|select| golden::serves(select, &config.model_prefix)),
        None => curve.starts_with(&config.model_prefix),
    }
}
