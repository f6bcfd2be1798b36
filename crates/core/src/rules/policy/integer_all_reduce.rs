use super::{Submission, submission};
use crate::project::Policy;
use crate::rules::{Context, Effect, Finding, Output, Rule, RuleId, RuleInfo, Scope, Severity};
use crate::upstream::Engine;
use crate::upstream::launch::BEFORE_ALL_REDUCE_POLICY;
use crate::{Place, Role};

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::IntegerAllReduce.into_str(),
        summary: "A new model quantizes its all-reduce, or SGLang on ROCm does not turn that off",
        explanation: "Models added after the policy must not set a `QUICK_REDUCE_QUANTIZATION` variable to \
            anything but `0` or `NONE`. SGLang's ROCm images default to `INT8`, so there every worker must \
            set `ROCM_QUICK_REDUCE_QUANTIZATION=NONE`.\n\n\
            It is an error for a model that the base branch's MODELS.md does not list yet. One that was \
            added by 2026-10-23 is older than the policy, and exempt. For a later one it is a note, as the policy \
            exempts those of a baseline commit that the review does not read.",
        example: "env:\n  ROCM_QUICK_REDUCE_QUANTIZATION: INT4  # must be NONE",
    },
    scope: Scope::Side,
    works_on_hunks: false,
    check,
};

const CONTROL: &str = "QUICK_REDUCE_QUANTIZATION";
const ROCM_CONTROL: &str = "ROCM_QUICK_REDUCE_QUANTIZATION";

fn check(cx: &Context, out: &mut Output) {
    if cx.configs.is_empty() || !super::applies(cx, out, Policy::ALL_REDUCE) {
        return;
    }
    for submission in submission::direct_submissions(cx) {
        let config = &submission.config;
        let servers = || submission.jobs().flat_map(|job| job.effective.servers());
        let faults: Vec<_> = servers()
            .filter_map(|role| fault(&submission, role))
            .collect();
        let set_off = |role: &Role| {
            role.var(ROCM_CONTROL)
                .filter(|var| var.known() == Some("NONE"))
                .cloned()
        };
        let switches: Option<Vec<_>> = servers().map(set_off).collect();
        if let Some([first, ..]) = switches.as_deref()
            && faults.is_empty()
            && submission.shows_every_server()
            && is_sglang_rocm(&submission)
        {
            out.verify(
                Some(&config.key),
                first.place.clone(),
                format!(
                    "every worker of `{}` sets `{ROCM_CONTROL}=NONE`",
                    config.key
                ),
            );
        }
        for (place, what, certain) in faults {
            let prefix = &config.model_prefix;
            let models = cx.tip.models();
            let (severity, age) = match models.as_ref().map(|models| models.row(prefix)) {
                Some(None) => (
                    if certain {
                        Severity::Error
                    } else {
                        Severity::Warning
                    },
                    "as it is a new model".to_owned(),
                ),
                Some(Some(row)) if is_exempt(&row.added) => continue,
                Some(Some(row)) => (
                    Severity::Note,
                    format!(
                        "only if the policy is older than the model, added {}",
                        row.added
                    ),
                ),
                None => (
                    Severity::Note,
                    "only if the policy is older than the model".to_owned(),
                ),
            };
            let message = format!("{what}, which is forbidden for `{prefix}` {age}");
            out.report(
                Finding::new(
                    severity,
                    Effect::Policy,
                    format!("{prefix} {what}"),
                    place,
                    message,
                )
                .help("set it to `NONE` for every role")
                .key(&config.key),
            );
        }
    }
}

/// Whether a model that was added on this day is known to be older than the policy.
fn is_exempt(added: &str) -> bool {
    added
        .get(..BEFORE_ALL_REDUCE_POLICY.len())
        .is_some_and(|day| day.starts_with("20") && day <= BEFORE_ALL_REDUCE_POLICY)
}

/// Only then does an unset variable mean anything: it must be read whole.
fn is_sglang_rocm(submission: &Submission) -> bool {
    let config = &submission.config;
    submission.complete
        && config.open_engine() == Some(Engine::Sglang)
        && config.sku().starts_with("mi")
}

/// Where and how the role allows integer all-reduce, and whether that is certain.
fn fault(submission: &Submission, role: &Role) -> Option<(Place, String, bool)> {
    if let Some(var) = role
        .env
        .iter()
        .find(|var| var.name.ends_with(CONTROL) && !var.is_off())
    {
        return Some((
            var.place.clone(),
            format!("`{}={}` quantizes the all-reduce", var.name, var.value),
            var.certain,
        ));
    }
    let var = role.var(ROCM_CONTROL);
    if !is_sglang_rocm(submission) || var.is_some_and(|var| var.value == "NONE") {
        return None;
    }
    let place = var
        .or(role.env.first())
        .or(role.args.first())
        .map(|setting| setting.place.clone());
    let what =
        format!("`{ROCM_CONTROL}` is not `NONE`, so the image's integer all-reduce stays on");
    Some((
        place.unwrap_or_else(|| submission.config.place.clone()),
        what,
        true,
    ))
}

#[cfg(test)]
mod tests {
    use crate::Severity;
    use crate::rules::policy::testing::{KEY, MODELS, RECIPE, set, with_env};
    use crate::testing::{Repo, review};

    const ID: &str = "integer-all-reduce";

    #[test]
    fn a_new_model_must_turn_it_off_on_sglang_rocm() {
        let base = Repo::recipes().edit(MODELS, "`atlas`", "`other`");
        let with = |env: &str| review(&base, &set(&base, "env", env).entry(KEY));
        for env in [
            "A: b",
            "ROCM_QUICK_REDUCE_QUANTIZATION: '0'",
            "AITER_QUICK_REDUCE_QUANTIZATION: INT4",
        ] {
            let report = with(env);
            assert_eq!(
                (report.only(ID).severity, &*report.only(ID).place.path),
                (Severity::Error, RECIPE),
                "{env}"
            );
        }
        with("ROCM_QUICK_REDUCE_QUANTIZATION: NONE").assert_quiet(ID);
    }

    #[test]
    fn an_old_model_is_exempt_and_a_later_one_may_be() {
        const QUANTIZED: &str = "ROCM_QUICK_REDUCE_QUANTIZATION: INT4";
        with_env(QUANTIZED).assert_quiet(ID);
        let base = Repo::recipes().edit(MODELS, "2026-06-20", "2026-11-04");
        assert_eq!(
            review(&base, &set(&base, "env", QUANTIZED).entry(KEY))
                .only(ID)
                .severity,
            Severity::Note
        );
    }
}
