//! The items about what serves the model: its engine, image and settings.

use std::collections::HashMap;
use std::rc::Rc;

use super::{Judge, Verdict, changes};
use crate::checklist::{Evidence, State, cite};
use crate::project::Policy;
use crate::rules::RuleId;
use crate::rules::policy::Submission;
use crate::upstream::Engine;
use crate::{Role, Setting, Severity};

pub(super) const NO_OPEN_ENGINE: &str = "The PR submits no vLLM or SGLang config.";

/// For each job whose engine is evident, whether that is vLLM or SGLang. It need not be the key's `framework`.
fn engines_are_open(key: &Submission) -> impl Iterator<Item = bool> {
    let engines = key.jobs().filter_map(|job| job.effective.known_engine());
    engines.map(|engine| matches!(engine, Engine::Vllm | Engine::Sglang))
}

pub(super) fn is_open(key: &Submission) -> bool {
    key.config.open_engine().is_some() || engines_are_open(key).any(|open| open)
}

fn is_vendors(key: &Submission) -> bool {
    key.config.open_engine().is_none() || engines_are_open(key).any(|open| !open)
}

/// Each setting of each server.
pub(super) fn server_settings<'a>(
    keys: &[&'a Submission],
) -> impl Iterator<Item = (&'a Role, &'a Setting)> {
    let roles = keys
        .iter()
        .flat_map(|key| key.servers())
        .map(|(_, role)| role);
    roles.flat_map(|role| role.settings().map(move |setting| (role, setting)))
}

/// `decide` gets the keys to which the item applies. If there are none it does not apply, unless
/// a shared file that the PR changes reaches such a key.
pub(super) fn for_keys(
    judge: &Judge,
    applies: impl Fn(&Submission) -> bool,
    otherwise: &str,
    decide: impl FnOnce(&[&Submission]) -> Verdict,
) -> Verdict {
    let keys: Vec<&Submission> = judge.direct(&applies).collect();
    let mut downstream = judge
        .keys
        .iter()
        .filter(|key| applies(key))
        .map(|key| &key.config.key);
    if !keys.is_empty() {
        return decide(&keys);
    }
    match downstream.next() {
        None => Verdict::inapplicable(otherwise),
        Some(key) => Verdict::reviewer(format!(
            "It applies only if the change to a shared file alters keys such as `{key}`."
        )),
    }
}

pub(super) fn upstream_image(judge: &Judge) -> Verdict {
    const RULE: RuleId = RuleId::ImageNotUpstream;
    judge.failure(RULE, Severity::Warning).unwrap_or_else(|| {
        for_keys(judge, is_open, NO_OPEN_ENGINE, |keys| {
            judge.by_rule(
                RULE,
                keys,
                "Every vLLM and SGLang image is named as upstream's.",
            )
        })
    })
}

pub(super) fn engine_order(judge: &Judge) -> Verdict {
    const RULE: RuleId = RuleId::EngineOrder;
    let keys: Vec<_> = judge.direct(is_vendors).collect();
    judge.failure(RULE, Severity::Warning).unwrap_or_else(|| {
        if keys.is_empty() {
            Verdict::inapplicable("The PR submits no engine other than vLLM and SGLang.")
        } else {
            judge.by_rule(
                RULE,
                &keys,
                "An open engine came first for each model and GPU.",
            )
        }
    })
}

pub(super) fn main_branch_image(judge: &Judge) -> Verdict {
    for_keys(
        judge,
        |_| true,
        "The PR submits no config.",
        |keys| {
            let image = |key: &&Submission| {
                cite::place(
                    judge.cx,
                    &key.config.field_place("image"),
                    format!("`{}`", key.config.image),
                )
            };
            Verdict::reviewer("A tag does not show which branch an image was built from.")
                .with(keys.iter().map(image))
                .blank("provenance", "The image's build provenance", None)
        },
    )
}

pub(super) fn architecture(judge: &Judge) -> Verdict {
    if !changes::changes_serving(judge) {
        return Verdict::inapplicable("The PR changes no server's settings.");
    }
    let leads: Vec<_> = judge
        .findings(RuleId::ArchitectureOverride)
        .map(|finding| judge.cite_finding(finding))
        .collect();
    let summary = if leads.is_empty() {
        "No known override was found, but only a person can tell that no setting skips computation."
    } else {
        "A setting overrides the model; whether the model natively supports it is for a person to say."
    };
    Verdict::reviewer(summary)
        .objecting_if(!leads.is_empty())
        .with(leads)
        .with(changed_settings(
            judge,
            &judge.direct(|_| true).collect::<Vec<_>>(),
        ))
}

pub(super) fn all_reduce(judge: &Judge) -> Verdict {
    const RULE: RuleId = RuleId::IntegerAllReduce;
    judge.failure(RULE, Severity::Error).unwrap_or_else(|| {
        for_keys(
            judge,
            |_| true,
            "The PR submits no config.",
            |keys| {
                judge
                    .by_rule(RULE, keys, "Every worker turns integer all-reduce off.")
                    .because(
                        "Older models are exempt, and an unset control has the image's default.",
                    )
            },
        )
    })
}

pub(super) fn stream_interval(judge: &Judge) -> Option<Verdict> {
    const RULE: RuleId = RuleId::StreamInterval;
    let keys: Vec<_> = judge.direct(|key| key.config.is_agentic()).collect();
    judge.failure(RULE, Severity::Error).or_else(|| {
        if keys.is_empty() {
            return None;
        }
        if !judge.cx.tip.mentions(Policy::STREAM_INTERVAL) {
            return None;
        }
        let Some(ceiling) = judge.cx.tip.stream_ceiling() else {
            return Some(Verdict::reviewer(
                "sweepcheck could not read one ceiling from the checklist.",
            ));
        };
        Some(
            judge
                .by_rule(
                    RULE,
                    &keys,
                    &format!("Every role streams at most {ceiling} tokens at a time."),
                )
                .because("An unset interval is the engine's default."),
        )
    })
}

pub(super) fn dynamo_metrics(judge: &Judge) -> Verdict {
    let applies = |key: &Submission| {
        ["dynamo", "trt"]
            .iter()
            .all(|part| key.config.framework.contains(part))
    };
    for_keys(
        judge,
        applies,
        "The PR submits no Dynamo TRT-LLM config.",
        |keys| {
            let roles = keys
                .iter()
                .flat_map(|key| &key.runs)
                .flat_map(|run| &run.effective.roles);
            let all = roles.flat_map(|role| role.args.iter().map(move |arg| (role, arg)));
            let is_version =
                |arg: &Setting| arg.name.starts_with("dynamo.") && arg.name != "dynamo.install";
            let shown: Vec<_> = all
                .filter(|(_, arg)| {
                    is_version(arg) || arg.is_about(&["publish-", "iter-perf-stats"])
                })
                .collect();
            let version = shown.iter().find(|(_, arg)| {
                is_version(arg) && arg.is_about(&["version", "wheel", "hash", "rev"])
            });
            let is_off = |(_, arg): &(&Role, &Setting)| {
                arg.is_about(&["iter-perf-stats"]) && arg.certain && arg.is_off()
            };
            let verdict = if shown.iter().any(is_off) {
                Verdict::new(
                    State::Fails,
                    "`enable_iter_perf_stats` is off, so no iteration metrics are collected.",
                )
            } else {
                Verdict::reviewer(
                    "Which switch publishes metrics depends on the Dynamo build that is installed.",
                )
            };
            verdict
                .with(
                    shown
                        .iter()
                        .map(|(role, arg)| cite::setting(judge.cx, &role.name, arg)),
                )
                .blank(
                    "version",
                    "Installed Dynamo version",
                    version.map(|(_, arg)| format!("`{}`", arg.value)),
                )
                .blank("evidence", "The settings that publish metrics", None)
        },
    )
}

/// The servers' settings that stand on lines which the PR adds to files that were there before.
pub(super) fn changed_settings(judge: &Judge, keys: &[&Submission]) -> Vec<Evidence> {
    let change = judge.cx.change;
    let mut added: HashMap<Rc<str>, Vec<u32>> = HashMap::new();
    let is_changed = |(_, setting): &(&Role, &Setting)| {
        let path = &setting.place.path;
        change
            .file(path)
            .is_some_and(|file| change.base.is_file(file.base_path()))
            && added
                .entry(path.clone())
                .or_insert_with(|| change.added_lines(path))
                .contains(&setting.place.line)
    };
    server_settings(keys)
        .filter(is_changed)
        .map(|(role, setting)| cite::setting(judge.cx, &role.name, setting))
        .collect()
}
