//! The recipe that a row names, and the shared blocks that go under it. No recipe is read here.

use crate::Place;
use crate::expand::Row;
use crate::project::{Generation, Project, Workload};
use crate::upstream::recipes as upstream;

#[derive(Clone, Debug)]
pub(crate) struct Reference {
    /// From the repository's root.
    pub path: String,
    pub selector: Option<String>,
    /// Where the master names it.
    pub place: Place,
    /// It names a file of the srt-slurm checkout, over which this repository's recipes are laid.
    pub overlaid: bool,
}

impl Reference {
    /// The one that this job uses: an eval's own if it has one.
    pub fn of(project: &Project, row: &Row) -> Option<Self> {
        if row.eval.is_some()
            && let Some(own) = Self::named(project, row, "eval-srt-recipe", "EVAL_CONFIG_FILE")
        {
            return Some(own);
        }
        Self::named(project, row, "srt-recipe", "CONFIG_FILE")
    }

    /// Those of the row's benchmark and of its eval.
    pub fn both(project: &Project, row: &Row) -> impl Iterator<Item = Self> {
        let fields = [
            ("srt-recipe", "CONFIG_FILE"),
            ("eval-srt-recipe", "EVAL_CONFIG_FILE"),
        ];
        fields
            .into_iter()
            .filter_map(|(field, setting)| Self::named(project, row, field, setting))
    }

    fn named(project: &Project, row: &Row, field: &str, setting: &str) -> Option<Self> {
        let (text, place, overlaid) = match row.recipe_reference(field) {
            Some(text) => (text, row.field_place(field), false),
            None => {
                let (text, item) = row.arm.setting(setting)?;
                let text = text.strip_prefix("recipes/")?;
                (
                    format!("{}{text}", upstream::MULTI_NODE_RECIPES),
                    row.config.place_of(item),
                    true,
                )
            }
        };
        let (path, selector) = text.split_once(':').unwrap_or((&text, ""));
        let selector = if selector.is_empty() {
            None
        } else {
            Some(selector.to_owned())
        };
        Some(Self {
            path: project.layout.path(path),
            selector,
            place,
            overlaid,
        })
    }
}

/// The shared blocks under a row's fragment, lowest first.
pub(super) fn shared_blocks(project: &Project, row: &Row) -> Vec<String> {
    if project.layout.generation < Generation::Fragments {
        return Vec::new();
    }
    let lane = match (row.arm.workload, row.config.multinode) {
        (Workload::Video, _) => upstream::VIDEO_BLOCK,
        (Workload::Agentic, _) => upstream::AGENTIC_BLOCK,
        (_, true) => upstream::MULTI_NODE_BLOCK,
        (_, false) => upstream::SINGLE_NODE_BLOCK,
    };
    let telemetry = telemetry_block(project, row)
        .filter(|path| project.snapshot.is_file(&project.layout.path(path)));
    telemetry
        .into_iter()
        .chain([lane])
        .map(|path| project.layout.path(path))
        .collect()
}

fn telemetry_block(project: &Project, row: &Row) -> Option<&'static str> {
    if row.eval.is_some() || row.arm.workload == Workload::Video {
        return None;
    }
    if !row.config.multinode {
        return Some(upstream::NATIVE_TELEMETRY_BLOCK);
    }
    if !row.field("power")?.as_bool()? {
        return None;
    }
    let runners = project.runners()?;
    let clusters = runners.clusters(&row.config.runner);
    let exports = clusters
        .first()?
        .1
        .at(&["slurm", "srt-slurm", "power-exporter-port"])
        .is_some();
    Some(if exports {
        upstream::DCGM_TELEMETRY_BLOCK
    } else {
        upstream::NATIVE_TELEMETRY_BLOCK
    })
}
