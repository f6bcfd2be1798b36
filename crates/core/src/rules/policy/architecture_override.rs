use super::submission;
use crate::project::Policy;
use crate::rules::{Context, Effect, Finding, Output, Rule, RuleId, RuleInfo, Scope};
use crate::{Setting, words};

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::ArchitectureOverride.into_str(),
        summary: "A setting overrides the model's own configuration, and may skip computation",
        explanation: "The checklist forbids removing FLOPs from a model, for example by running its indexer \
            only every few layers, unless the model natively supports that. Only a person can tell, so this \
            is a note that puts the setting in front of the reviewer.\n\n\
            It looks at each server's effective settings, and leaves alone a field that only offloads weights. \
            Finding nothing proves nothing.",
        example: "vllm serve \"$MODEL\" --hf-overrides '{\"index_topk_freq\": 4}'  # skips the indexer",
    },
    scope: Scope::Side,
    works_on_hunks: false,
    check,
};

const OVERRIDES: [&str; 3] = ["hf-overrides", "model-override-args", "model-kwargs"];
/// Fields that say where weights are kept, and change no computation.
const PLACEMENTS: [&str; 1] = ["offload"];
const SKIPS: [&str; 6] = [
    "index-topk",
    "use-index-cache",
    "skip-index",
    "disable-index",
    "num-hidden-layers",
    "num-experts-per-tok",
];

fn check(cx: &Context, out: &mut Output) {
    if cx.configs.is_empty() || !super::applies(cx, out, Policy::ARCHITECTURE) {
        return;
    }
    for run in submission::direct_submissions(cx)
        .into_iter()
        .flat_map(|submission| submission.runs)
    {
        for setting in run.effective.servers().flat_map(|role| role.settings()) {
            let Some(effect) = effect(setting) else {
                continue;
            };
            let shown = format!("{} = {}", setting.name, words::clipped(&setting.value));
            out.report(
                Finding::note(
                    Effect::Policy,
                    &shown,
                    setting.place.clone(),
                    format!("`{shown}` {effect}"),
                )
                .help("confirm that the model natively supports it, and that an eval runs with it")
                .key(&run.row.config.key),
            );
        }
    }
}

fn effect(setting: &Setting) -> Option<&'static str> {
    let overrides = setting.is_about(&OVERRIDES);
    let fields = || setting.value.replace('_', "-");
    if (setting.is_about(&SKIPS) && !setting.is_off())
        || (overrides && SKIPS.iter().any(|skip| fields().contains(skip)))
    {
        return Some("may skip part of the model's computation");
    }
    if !overrides || setting.is_about(&PLACEMENTS) {
        return None;
    }
    Some("overrides the model's own configuration")
}

#[cfg(test)]
mod tests {
    use crate::rules::policy::testing::with_args;

    const ID: &str = "architecture-override";

    #[test]
    fn a_skip_inside_an_override_is_told_from_a_plain_override() {
        let report = with_args("json-model-override-args: '{\"index_topk_freq\": 4}'");
        assert!(
            report
                .only(ID)
                .message
                .ends_with("may skip part of the model's computation")
        );
        let report = with_args("json-model-override-args: '{\"rope_theta\": 4}'");
        assert!(
            report
                .only(ID)
                .message
                .ends_with("overrides the model's own configuration")
        );
    }

    #[test]
    fn a_skip_that_is_off_is_left_alone() {
        with_args("use-index-cache: false").assert_quiet(ID);
    }

    #[test]
    fn offloading_weights_changes_no_computation() {
        with_args("hf-overrides: '{\"ple_offload_embedding\": true}'").assert_quiet(ID);
    }
}
