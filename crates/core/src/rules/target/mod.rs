//! The way from a row to its target, and whether the two agree.

mod argument_invalid_json;
mod cluster_file;
mod concurrency_over_cap;
#[cfg(test)]
pub(super) mod fixtures;
mod gpu_arithmetic;
mod kv_offload_mismatch;
mod launcher_rejects_config;
mod node_capacity;
mod parallelism_mismatch;
mod recipe_image_mismatch;
mod recipe_metadata_mismatch;
mod recipe_owned_key;
mod recipe_variant_ambiguous;
mod recipe_workload_mismatch;
mod restated;
mod setup_script;
mod shape;
mod sibling_setting_differs;
mod speculation_mismatch;
mod stops;
mod target_missing;
mod video;
mod weights_mismatch;

use super::Rule;

pub(super) const RULES: &[Rule] = &[
    target_missing::RULE,
    launcher_rejects_config::RULE,
    speculation_mismatch::RULE,
    parallelism_mismatch::RULE,
    recipe_image_mismatch::RULE,
    recipe_workload_mismatch::RULE,
    recipe_metadata_mismatch::RULE,
    weights_mismatch::RULE,
    concurrency_over_cap::RULE,
    sibling_setting_differs::RULE,
    kv_offload_mismatch::RULE,
    argument_invalid_json::RULE,
    recipe_owned_key::RULE,
    recipe_variant_ambiguous::RULE,
];
