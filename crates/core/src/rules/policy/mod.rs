//! What the repository's checklist and verifier forbid. Each rule applies only where the base
//! branch's tip states its policy.

mod acceptance_not_golden;
mod architecture_override;
mod draft_precision;
mod engine_order;
mod engine_patch_without_waiver;
mod image_not_upstream;
mod integer_all_reduce;
mod model_deprecated;
mod patching;
mod stream_interval;
mod submission;
#[cfg(test)]
pub(crate) mod testing;

pub(crate) use acceptance_not_golden::simulated_length;
pub(crate) use model_deprecated::submitted_arms;
pub(crate) use stream_interval::ceiling as stream_ceiling;
pub(crate) use submission::{Submission, setup_scripts, submissions, submitted};

use super::Rule;

pub(super) const RULES: &[Rule] = &[
    acceptance_not_golden::RULE,
    engine_patch_without_waiver::RULE,
    model_deprecated::RULE,
    image_not_upstream::RULE,
    engine_order::RULE,
    architecture_override::RULE,
    draft_precision::RULE,
    integer_all_reduce::RULE,
    stream_interval::RULE,
];
