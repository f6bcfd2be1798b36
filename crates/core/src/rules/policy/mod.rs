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
pub(crate) use engine_patch_without_waiver::patches_engine;
pub(crate) use model_deprecated::submitted_arms;
pub(crate) use submission::{Submission, setup_scripts, submissions, submitted};

use super::{Context, Output, Rule};
use crate::project::Policy;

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

/// Whether the base branch states the policy. One that it may have reworded is not checked.
fn applies(cx: &Context, out: &mut Output, policy: Policy) -> bool {
    let is_stated = cx.tip.states(policy);
    if !is_stated {
        skip_if_mentioned(cx, out, policy);
    }
    is_stated
}

fn skip_if_mentioned(cx: &Context, out: &mut Output, policy: Policy) {
    if cx.tip.mentions(policy) {
        let why = "the base branch's checklist or verifier speaks of it in words that sweepcheck does not understand";
        out.skip(format!("the policy on {}", policy.subject), why);
    }
}

#[cfg(test)]
mod tests {
    use super::testing::{CHECKLIST, KEY};
    use crate::testing::{Repo, review};

    #[test]
    fn a_policy_in_other_words_is_not_checked() {
        for (from, to, subject) in [
            ("deprecated model", "retired model", "deprecated models"),
            ("--hf-overrides", "an override", "overriding the model"),
            (
                "draft precision",
                "draft's number format",
                "draft precision",
            ),
            (
                ": `ROCM_QUICK_REDUCE_QUANTIZATION=NONE`",
                "",
                "integer all-reduce",
            ),
            ("`docs/waiver/<PR_NUMBER>.md`", "a waiver", "engine patches"),
            (
                "https://hub.docker.com/u/vllm or https://hub.docker.com/u/lmsysorg",
                "Docker Hub",
                "upstream images",
            ),
            ("TRT-LLM, ATOM", "ATOM, TRT-LLM", "the order of engines"),
        ] {
            let is_skipped = |base: &Repo| {
                let report = review(base, &base.entry(KEY).entry("atlas-fp4-mi355x-atom"));
                report
                    .not_checked
                    .iter()
                    .any(|line| line.what == format!("the policy on {subject}"))
            };
            assert!(
                is_skipped(&Repo::recipes().edit(CHECKLIST, from, to)),
                "{subject}"
            );
            assert!(!is_skipped(&Repo::recipes()), "{subject}");
        }
    }
}
