//! Files and master configs on their own.

mod conflict_markers;
mod file_unreferenced;
mod image_tag_mutable;
mod image_tag_unusual;
mod master_constraints;
mod master_schema_violation;
mod merge_conflict;
mod rows_duplicated;
mod runner_label_unknown;
mod runners_constraints;
mod variant_unused;
mod yaml_duplicate_key;
mod yaml_files;
mod yaml_syntax_error;

use std::rc::Rc;

use super::{Context, Rule};
use crate::project::Config;

pub(super) const RULES: &[Rule] = &[
    yaml_syntax_error::RULE,
    conflict_markers::RULE,
    merge_conflict::RULE,
    yaml_duplicate_key::RULE,
    master_schema_violation::RULE,
    runner_label_unknown::RULE,
    image_tag_mutable::RULE,
    image_tag_unusual::RULE,
    file_unreferenced::RULE,
    variant_unused::RULE,
    rows_duplicated::RULE,
];

/// The keys whose image the change sets.
fn new_images<'a>(cx: &Context<'a>) -> impl Iterator<Item = &'a Rc<Config>> {
    let changed = cx.plan.reached.iter().filter(|reach| {
        reach.edited
            && reach
                .before
                .as_ref()
                .is_none_or(|old| old.image != reach.config.image)
    });
    changed
        .map(|reach| &reach.config)
        .filter(|config| !config.image.is_empty())
}
