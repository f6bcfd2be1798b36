use std::rc::Rc;

use super::image_not_upstream::is_established;
use super::submission;
use crate::project::{Config, Policy, Project};
use crate::rules::{Context, Effect, Finding, Output, Rule, RuleId, RuleInfo, Scope, Severity};

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::EngineOrder.into_str(),
        summary: "A vendor's engine is added before vLLM or SGLang for that model and GPU",
        explanation: "The checklist wants an open engine's submission to land first. vLLM and SGLang count \
            behind Dynamo or a router too, and every runner label of one GPU counts as that GPU.\n\n\
            The sign-off can document an exception, so this is a warning; on hardware that the verifier's \
            prompt does not list as established, when the same PR adds the open engine, \
            or when a point release of the model has one, it is a note.",
        example: "heron-fp4-b300-trt:  # no vllm or sglang key has heron on a B300\n  model-prefix: heron\n  runner: b300\n  framework: trt",
    },
    scope: Scope::Change,
    works_on_hunks: false,
    check,
};

fn check(cx: &Context, out: &mut Output) {
    for config in
        submission::submitted(cx).filter(|config| config.open_engine().is_none() && config.complete)
    {
        if !super::applies(cx, out, Policy::ENGINE_ORDER) {
            return;
        }
        let prefix = &config.model_prefix;
        let sku = config.sku();
        let here = counterpart(&cx.head.project, config, family);
        if let Some(earlier) = counterpart(cx.tip, config, whole) {
            let text = format!("`{}` already runs `{prefix}` on {sku}", earlier.key);
            out.verify(
                Some(&config.key),
                cx.tip.snapshot.own(earlier.place.clone()),
                text,
            );
            continue;
        }
        // It did come first, although the base branch has since removed it.
        if counterpart(&cx.base.project, config, whole).is_some() {
            continue;
        }
        let masters = cx.base.project.masters();
        let is_like = |old: &Rc<Config>| old.model_prefix == *prefix && old.sku() == sku;
        if masters.configs.iter().any(is_like) && masters.get(&config.key).is_some()
            || !masters.unreadable.is_empty()
        {
            continue;
        }
        let severity = if here.is_none() && is_established(cx, config) {
            Severity::Warning
        } else {
            Severity::Note
        };
        let message = format!(
            "`{}` is added for `{prefix}` on {sku}, where the base branch has no vLLM or SGLang key",
            config.framework
        );
        let finding = Finding::new(
            severity,
            Effect::Policy,
            format!("{prefix} {sku}"),
            config.field_place("framework"),
            message,
        )
        .help("land the open engine's submission first, or document the exception in the sign-off")
        .key(&config.key);
        out.report(match here {
            Some(open) => finding.related(open.place.clone(), format!("`{}` may count", open.key)),
            None => finding,
        });
    }
}

fn whole(prefix: &str) -> &str {
    prefix
}

/// Point releases are sometimes filed under their family's prefix, and sometimes under their own.
fn family(prefix: &str) -> &str {
    prefix.split('.').next().unwrap_or_default()
}

/// A key with an open engine, for the same GPU and for a prefix that names the same `model`.
fn counterpart(project: &Project, config: &Config, model: fn(&str) -> &str) -> Option<Rc<Config>> {
    let fits = |other: &&Rc<Config>| {
        other.open_engine().is_some()
            && !other.arms.is_empty()
            && model(&other.model_prefix) == model(&config.model_prefix)
            && other.sku() == config.sku()
    };
    project.masters().configs.iter().find(fits).cloned()
}

#[cfg(test)]
mod tests {
    use crate::Severity;
    use crate::testing::{Repo, review};

    const ID: &str = "engine-order";

    fn adding(keys: &[(&str, &str)]) -> crate::Report {
        adding_to(Repo::launchers(), keys)
    }

    fn adding_to(base: Repo, keys: &[(&str, &str)]) -> crate::Report {
        let head = keys.iter().fold(base.clone(), |head, (framework, runner)| {
            let key = format!(
                "\nheron-new-{framework}:\n  image: a/b:v1\n  model: a/b\n  model-prefix: heron\n  runner: {runner}\n  \
                 precision: fp8\n  framework: {framework}\n  multinode: false\n  scenarios:\n    fixed-seq-len:\n    \
                 - {{ isl: 8192, osl: 1024, search-space: [{{ tp: 8, conc-list: [4] }}] }}\n"
            );
            head.append("configs/nvidia-master.yaml", &key)
        });
        review(&base, &head)
    }

    #[test]
    fn a_gpu_is_matched_whole() {
        // The fixture has heron on GB200 only.
        assert_eq!(
            adding(&[("trt", "b200")]).only(ID).severity,
            Severity::Warning
        );
    }

    #[test]
    fn an_open_engine_behind_dynamo_counts_under_any_label() {
        let report = adding(&[("dynamo-trt", "cluster:gb200-rack")]);
        report.assert_quiet(ID);
        assert!(
            report
                .verified
                .iter()
                .any(|line| line.starts_with("`heron-fp4-gb200-dynamo-sglang` already"))
        );
    }

    #[test]
    fn a_point_release_with_an_open_engine_makes_it_a_note() {
        let base = Repo::launchers().edit(
            "configs/nvidia-master.yaml",
            "heron\n  runner: gb200",
            "heron.1\n  runner: gb200",
        );
        assert_eq!(
            adding_to(base, &[("trt", "gb200")]).only(ID).severity,
            Severity::Note
        );
    }

    #[test]
    fn both_in_one_pr_is_a_note() {
        assert_eq!(
            adding(&[("trt", "b200"), ("vllm", "b200")])
                .only(ID)
                .severity,
            Severity::Note
        );
    }
}
