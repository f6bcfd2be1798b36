use crate::project::Policy;
use crate::rules::{Context, Effect, Finding, Output, Rule, RuleId, RuleInfo, Scope, Severity};
use crate::upstream::acceptance::cache_dtype;
use crate::{Role, Setting, words};

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::DraftPrecision.into_str(),
        summary: "A setting lowers, or may lower, the draft model's precision below what ships",
        explanation: "A draft must run as its checkpoint and the image's defaults have it. Enabling \
            `SGLANG_NVFP4_CKPT_FP8_NEXTN_MOE` is forbidden outright, and is an error. A quantization aimed at \
            the draft is a warning, as it may restate the default. A draft's dtype, or an online \
            quantization whose exclusions may miss the draft, is a note. A KV-cache type that is the \
            target's too is allowed.\n\n\
            The stored precision is in the checkpoint, so no search here can show that the item holds.",
        example: "env:\n  SGLANG_NVFP4_CKPT_FP8_NEXTN_MOE: \"1\"  # quantizes the draft's experts",
    },
    scope: Scope::Side,
    works_on_hunks: false,
    check,
};

const FORBIDDEN: &str = "SGLANG_NVFP4_CKPT_FP8_NEXTN_MOE";

fn check(cx: &Context, out: &mut Output) {
    if cx.configs.is_empty() || !super::applies(cx, out, Policy::DRAFT_PRECISION) {
        return;
    }
    let forbids = cx.tip.states(Policy::DRAFT_SWITCH);
    for run in cx.followed_jobs().iter().filter(|run| run.speculates()) {
        for setting in run.effective.servers().flat_map(|role| {
            role.settings()
                .filter(|setting| !is_targets_cache_type(role, setting))
        }) {
            let Some((severity, effect)) = judge(setting, forbids) else {
                continue;
            };
            let shown = format!("{} = {}", setting.name, words::clipped(&setting.value));
            out.report(
                Finding::new(
                    severity,
                    Effect::Policy,
                    &shown,
                    setting.place.clone(),
                    format!("`{shown}` {effect}"),
                )
                .help("serve the draft as it ships; passing evals or a waiver does not excuse this")
                .key(&run.row.config.key),
            );
        }
    }
}

/// Upstream allows one KV-cache type for the target and the draft alike.
fn is_targets_cache_type(role: &Role, setting: &Setting) -> bool {
    let target = role
        .arg(&["kv-cache-dtype", "kv_cache_config.dtype"])
        .and_then(Setting::known);
    setting.is_about(&["kv-cache-dtype"])
        && target.is_some_and(|target| cache_dtype(target) == cache_dtype(&setting.value))
}

fn judge(setting: &Setting, forbids: bool) -> Option<(Severity, &'static str)> {
    if setting.is_off() || setting.value == "unquant" {
        return None;
    }
    let of_draft = setting.is_about(&["speculative", "draft", "nextn"]);
    let has = |field: &str| {
        of_draft && (setting.is_about(&[field]) || setting.value.contains(&format!("{field}\"")))
    };
    if setting.name == FORBIDDEN && forbids && setting.certain {
        Some((
            Severity::Error,
            "is forbidden: it quantizes the draft's experts",
        ))
    } else if setting.name == FORBIDDEN || has("quantization") || has("ptpc") {
        Some((
            Severity::Warning,
            "quantizes the draft, unless it already ships so",
        ))
    } else if has("dtype") {
        Some((Severity::Note, "must not be below the draft's default"))
    } else {
        let online = setting.is_about(&["online-quant-config"]) && !setting.is_about(&["exclude"]);
        online.then_some((
            Severity::Note,
            "quantizes the draft too, unless `exclude_layer` covers all of it",
        ))
    }
}

#[cfg(test)]
mod tests {
    use crate::Severity;
    use crate::rules::policy::testing::{with_args, with_env};
    use crate::rules::today;
    use crate::testing::{Repo, review};

    const ID: &str = "draft-precision";

    #[test]
    fn the_named_switch_is_an_error_only_when_on() {
        assert_eq!(
            with_env("SGLANG_NVFP4_CKPT_FP8_NEXTN_MOE: '1'")
                .only(ID)
                .severity,
            Severity::Error
        );
        with_env("SGLANG_NVFP4_CKPT_FP8_NEXTN_MOE: '0'").assert_quiet(ID);
    }

    #[test]
    fn a_quantization_of_the_draft_is_a_warning() {
        for args in [
            "speculative-draft-model-quantization: fp8",
            "speculative-config: '{\"quantization\": \"fp8\"}'",
        ] {
            assert_eq!(
                with_args(args).only(ID).severity,
                Severity::Warning,
                "{args}"
            );
        }
        with_args("speculative-draft-model-quantization: unquant").assert_quiet(ID);
        with_args("quantization: fp8").assert_quiet(ID);
    }

    #[test]
    fn the_draft_may_have_the_targets_cache_type() {
        let with = |target: &str| {
            let base = Repo::recipes();
            let head = base.edit(
                today::AGG,
                "kv-cache-dtype: fp8",
                &format!("kv-cache-dtype: {target}"),
            );
            review(
                &base,
                &head.edit(
                    today::AGG,
                    "method: mtp",
                    "method: mtp\n        kv_cache_dtype: fp8_e4m3",
                ),
            )
        };
        with("fp8").assert_quiet(ID);
        assert_eq!(with("auto").only(ID).severity, Severity::Note);
    }
}
