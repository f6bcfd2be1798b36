use std::collections::HashMap;
use std::rc::Rc;

use sweepcheck_shell::path::base_name;

use super::shape::{Experts, Parallelism, Size};
use super::stops;
use super::{gpu_arithmetic, node_capacity, video};
use crate::expand::Row;
use crate::project::{Config, Generation, Worker, Workload, field};
use crate::resolve::RoleKind;
use crate::resolve::recipe::{self, Obstacle};
use crate::rules::{
    Context, Effect, Finding, FollowedJob, Output, Rule, RuleId, RuleInfo, Scope, Severity, jobs,
};
use crate::upstream::Engine;
use crate::{Place, Setting, Trace, expand};

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::ParallelismMismatch.into_str(),
        summary: "A row's `tp`, `ep`, `dp-attn`, workers or GPUs contradict its target",
        explanation: "The row labels the published point, and the script or recipe decides what runs. \
            Nothing upstream compares a multi-node row with its recipe's arguments, or any row with its \
            script, so a difference publishes a result under the wrong topology.\n\n\
            Labels that masters use in more than one way pass: vLLM's data parallelism as `tp: 1` or as the \
            product, SGLang's DP attention inside `tp`, and context-parallel prefill.\n\n\
            Where the master owns GPU counts, workers must also take the recipe's roles and fit the \
            cluster's nodes, and a server must not need more GPUs than its worker has. A recipe's `nodes` and \
            a row's `num-nodes` must have room for the workers. A complete recipe must give each worker the GPUs \
            that its parallelism takes, `ep` cannot exceed those, and an aggregated recipe has no decode worker. \
            Evals are held to the same. A video server's parallelism must come to the row's `gpus`.\n\n\
            Nodes that no worker needs, and an all-to-all backend under `ep: 1`, are notes.",
        example: "decode: { tp: 8, ep: 1 }  # the recipe's decode role has enable-expert-parallel: true",
    },
    scope: Scope::Side,
    works_on_hunks: false,
    check,
};

/// A field of a worker block against what the target does.
struct FieldCheck {
    field: &'static str,
    stated: String,
    agrees: bool,
    /// What the target has, as a phrase.
    found: String,
    /// The settings that it rests on.
    settings: Vec<Trace>,
    /// The server needs more GPUs than it is given: certainly, or by our reading of its replicas.
    starved: Option<Severity>,
}

fn check(cx: &Context, out: &mut Output) {
    stops::report(cx, out, Obstacle::Placement);
    // For each key, whether all its runs were compared and agree.
    let mut agreed: HashMap<_, bool> = HashMap::new();
    let mut notes = Vec::new();
    for run in &cx.followed_jobs() {
        if run.row.arm.workload == Workload::Video {
            if let Some(finding) = video::wrong_gpus(run) {
                out.report(finding);
            }
            continue;
        }
        let (findings, compared) = disagreements(cx, run);
        if findings.is_empty() {
            notes.extend(gpu_arithmetic::notes(run));
        }
        *agreed.entry(run.row.config.key.clone()).or_insert(true) &=
            compared && findings.is_empty();
        for finding in findings {
            out.report(finding);
        }
    }
    for config in cx.direct_configs_not_in(&out.findings) {
        if let Some(&compared) = agreed.get(&config.key) {
            conclude(cx, config, compared, out);
        }
    }
    for note in notes {
        out.report(note);
    }
}

/// Compares the evals of a key whose benchmarks show no fault, and says what was shown of it.
fn conclude(cx: &Context, config: &Rc<Config>, mut compared: bool, out: &mut Output) {
    let key = &config.key;
    let mut faults = Vec::new();
    for eval in jobs::followed_evals(cx, config) {
        let Some(eval) = eval else {
            compared = false;
            continue;
        };
        let (findings, whole) = disagreements(cx, &eval);
        compared &= whole;
        faults.extend(findings);
    }
    let is_read = |row: &Row| {
        row.arm.workload != Workload::Video
            && cx
                .side
                .routes(row)
                .iter()
                .all(|route| cx.side.effective(row, route).is_some())
    };
    if !faults.is_empty() {
        for finding in faults {
            out.report(finding);
        }
    } else if !compared {
        out.skip_key(
            key,
            format!("part of the parallelism of `{key}`"),
            "the server's arguments do not show it",
        );
    } else if config.expands_whole() && expand::rows(config).iter().all(is_read) {
        let text =
            format!("`tp`, `ep` and `dp-attn` of `{key}` agree with what its servers are given");
        out.verify(Some(key), config.place.clone(), text);
    }
}

/// Where a job's servers contradict its row, and whether `tp`, `ep` and `dp-attn` were compared for each.
fn disagreements(cx: &Context, run: &FollowedJob) -> (Vec<Finding>, bool) {
    let workers = recipe::workers(&run.row);
    let mut compared = run.effective.servers().count() == workers.len();
    let mut findings: Vec<Finding> = node_capacity::shortfall(cx, run).into_iter().collect();
    for (role, worker) in workers {
        let checks = compare(cx, run, role, worker);
        compared &= ["tp", "ep", "dp-attn"]
            .iter()
            .all(|name| checks.iter().any(|made| made.field == *name));
        // A server that cannot start publishes nothing, under any label.
        let starts = checks.iter().all(|made| made.starved.is_none());
        let failed = checks
            .into_iter()
            .filter(|made| !made.agrees && (starts || made.starved.is_some()));
        findings.extend(failed.map(|check| finding(cx, run, role, worker, check)));
    }
    if findings.is_empty() {
        findings = gpu_arithmetic::faults(run);
    }
    (findings, compared)
}

fn finding(
    cx: &Context,
    run: &FollowedJob,
    role: RoleKind,
    worker: &Worker,
    comparison: FieldCheck,
) -> Finding {
    let FieldCheck {
        field: name,
        stated,
        found,
        mut settings,
        starved,
        ..
    } = comparison;
    let config = &run.row.config;
    let target = run.route.target.as_deref().unwrap_or_default();
    let whose = if role == RoleKind::Agg {
        "the row".to_owned()
    } else {
        format!("the row's {role} block")
    };
    let is_eval = run.row.eval.is_some();
    let (severity, effect, outcome) = match starved {
        Some(_) if is_eval => (
            Severity::Warning,
            Effect::Job,
            "the eval's server has too few GPUs to start",
        ),
        Some(severity) => (
            severity,
            Effect::Job,
            "the server has too few GPUs to start",
        ),
        None if is_eval => (
            Severity::Warning,
            Effect::Result,
            "the eval scores another topology",
        ),
        None => (
            Severity::Warning,
            Effect::Result,
            "the result is published under another topology",
        ),
    };
    let message = format!(
        "{whose} has `{name}: {stated}`, and `{}` {found}, so {outcome}",
        base_name(target)
    );
    let at = config.place_of(field(&worker.node, name).unwrap_or(&worker.node));
    let is_edited = |setting: &Trace| {
        cx.change
            .added_lines(&setting.place.path)
            .contains(&setting.place.line)
    };
    if settings.iter().any(is_edited) {
        settings.retain(is_edited);
    }
    if settings.is_empty() {
        settings.push(Trace::new(Place::file(target), format!("it {found}")));
    }
    let subject = format!("{target} {role} {name} {stated} {found}");
    Finding {
        related: settings,
        ..Finding::new(severity, effect, subject, at, message)
    }
    .help(if run.route.is_recipe() {
        "make the row and the recipe agree"
    } else {
        "make the script follow the row's variables, or correct the row"
    })
    .key(&config.key)
    .cause(if config.multinode {
        &*config.key
    } else {
        target
    })
}

fn compare(cx: &Context, run: &FollowedJob, role: RoleKind, worker: &Worker) -> Vec<FieldCheck> {
    let effective = &*run.effective;
    let of_recipe = |names: [String; 2]| {
        effective
            .role(RoleKind::Recipe)?
            .arg(&[&names[0], &names[1]])
    };
    let Some((engine, _, shape)) = Parallelism::of_role(run, role) else {
        return Vec::new();
    };
    // Masters gained these fields late; before, `tp` stood for all of a server's GPUs.
    let has = |name: &str| {
        field(&worker.node, name).is_some()
            || cx.project().layout.generation == Generation::Fragments
    };
    let value = |size: Option<Size>| size.map_or(1, |size| size.value);
    let dp = value(shape.dp);
    let pp = value(shape.pp);
    // SGLang's attention ranks are inside its tensor parallelism.
    let inside = engine == Engine::Sglang && shape.dp_attention.is_some_and(|on| on.value == 1);
    let mut made = Vec::new();
    let mut test = |field,
                    stated: &dyn ToString,
                    size: Option<Size>,
                    agrees: &dyn Fn(u32) -> bool| {
        made.extend(
            size.map(|size| FieldCheck::new(field, stated.to_string(), agrees(size.value), size)),
        );
    };
    let resource = |names: [String; 2]| {
        let setting = of_recipe(names)?;
        Some(Size {
            value: setting.value.parse().ok()?,
            setting: Some(setting),
        })
    };
    let gpus = resource([
        format!("resources.gpus_per_{role}"),
        format!("roles.{role}.gpus"),
    ]);
    let spans = |tp: u32| {
        let all = if has("pp") { dp } else { dp.saturating_mul(pp) };
        [tp, tp.saturating_mul(dp), tp.saturating_mul(all)]
    };
    let tp = if engine == Engine::Atom {
        shape.tp.or(gpus)
    } else {
        shape.tp
    };
    // Masters label context-parallel prefill in more than one way, so there a difference shows nothing.
    let shows = |agrees: bool| agrees || !shape.context_parallel;
    let tp_agrees = |tp: u32| spans(tp).contains(&worker.tp);
    test(
        "tp",
        &worker.tp,
        tp.filter(|tp| shows(tp_agrees(tp.value))),
        &tp_agrees,
    );
    let alone = value(tp).saturating_mul(dp) == 1;
    match shape.experts {
        Experts::Size(size) => test("ep", &worker.ep, size, &|ep| ep == worker.ep),
        Experts::Implied => test(
            "ep",
            &worker.ep,
            tp.filter(|tp| tp.value == worker.ep),
            &|_| true,
        ),
        Experts::Switch(switch) => test("ep", &worker.ep, switch, &|on| {
            alone || (on == 1) == (worker.ep > 1)
        }),
    }
    let attention_agrees = |on: u32| alone || (on == 1) == worker.dp_attn;
    let attention = shape
        .dp_attention
        .filter(|on| shows(attention_agrees(on.value)));
    test("dp-attn", &worker.dp_attn, attention, &attention_agrees);
    if has("pp") {
        test("pp", &worker.pp, shape.pp, &|pp| pp == worker.pp);
    }
    if has("dcp-size") {
        test("dcp-size", &worker.dcp, shape.dcp, &|dcp| dcp == worker.dcp);
    }
    // Data-parallel replicas that `tp` leaves out may be counted as workers.
    let replicas = if value(tp) == worker.tp && !inside {
        dp
    } else {
        1
    };
    let workers = resource([
        format!("resources.{role}_workers"),
        format!("roles.{role}.workers"),
    ]);
    test("num-worker", &worker.count, workers, &|workers| {
        workers == worker.count || workers.saturating_mul(replicas) == worker.count
    });
    if !shape.context_parallel
        && let (Some(stated), Some(tp)) = (worker.gpus, shape.tp)
    {
        let needed = tp
            .value
            .saturating_mul(if inside { 1 } else { dp })
            .saturating_mul(pp);
        let severity = if tp.value > stated {
            Severity::Error
        } else {
            Severity::Warning
        };
        let mut comparison =
            FieldCheck::new("gpus-per-worker", stated.to_string(), needed == stated, tp);
        if needed > stated {
            comparison.starved = Some(severity);
        }
        if needed != tp.value {
            comparison.found +=
                &format!(", which with its data and pipeline parallelism takes {needed} GPUs");
        }
        made.push(comparison);
    }
    for check in made
        .iter_mut()
        .filter(|check| ["tp", "gpus-per-worker"].contains(&check.field))
    {
        let factors = [shape.dp, shape.pp]
            .into_iter()
            .flatten()
            .filter_map(|size| size.setting);
        check.settings.extend(factors.map(cited));
    }
    made
}

impl FieldCheck {
    fn new(field: &'static str, stated: String, agrees: bool, size: Size) -> Self {
        let found = size
            .setting
            .map_or_else(|| "passes no argument for it".to_owned(), sets);
        Self {
            field,
            stated,
            agrees,
            found,
            starved: None,
            settings: size.setting.map(cited).into_iter().collect(),
        }
    }
}

fn sets(setting: &Setting) -> String {
    if setting.value == "true" {
        return format!("sets `{}`", setting.name);
    }
    format!("sets `{}` to {}", setting.name, setting.value)
}

fn cited(setting: &Setting) -> Trace {
    Trace::new(setting.place.clone(), format!("it {}", sets(setting)))
}

#[cfg(test)]
mod tests {
    use super::super::fixtures::{launchers, today};
    use super::*;
    use crate::testing::{Repo, review};

    const ID: &str = RULE.info.id;

    #[test]
    fn a_script_that_ignores_ep_mislabels_its_rows() {
        let report = launchers::edited(
            launchers::H200_KEY,
            launchers::H200,
            "--ep-size \"$EP_SIZE\"",
            "--ep-size 1",
        );
        assert!(report.only(ID).message.contains("`ep: 8`"));
    }

    #[test]
    fn worker_counts_are_compared_with_a_complete_recipe() {
        let report = launchers::edited(
            launchers::DISAGG_KEY,
            launchers::DISAGG,
            "decode_workers: 2",
            "decode_workers: 3",
        );
        assert!(
            report
                .only(ID)
                .message
                .contains("decode block has `num-worker: 2`")
        );
    }

    #[test]
    fn a_multi_node_row_is_compared_with_its_roles_arguments() {
        let report = today::edited(
            today::DISAGG_KEY,
            today::MASTER,
            "ep: 16, dp-attn: true",
            "ep: 8, dp-attn: false",
        );
        let finding = report.only(ID);
        assert_eq!(finding.effect, Effect::Result);
        assert!(
            finding
                .message
                .contains("sets `expert-parallel-size` to 16")
        );
        assert!(
            finding
                .related
                .iter()
                .any(|trace| trace.message.contains("`dp-attn: false`"))
        );
    }

    #[test]
    fn vllm_data_parallelism_has_two_right_labels() {
        let base = Repo::recipes();
        let replicated = base.edit(
            today::AGG,
            "tensor-parallel-size: 8",
            "data-parallel-size: 8",
        );
        for label in ["tp: 8, ep: 1, dp-attn: true", "tp: 1, ep: 1, dp-attn: true"] {
            let report = review(
                &base,
                &replicated.edit(today::MASTER, "tp: 8, ep: 1, dp-attn: false", label),
            );
            report.assert_quiet(ID);
            assert!(
                report
                    .verified
                    .iter()
                    .any(|line| line.contains("agree with what its servers are given"))
            );
        }
    }

    #[test]
    fn gpus_per_worker_must_be_what_the_server_uses() {
        let report = today::edited(
            today::H200_KEY,
            today::MASTER,
            "gpus-per-worker: 4",
            "gpus-per-worker: 8",
        );
        assert!(report.only(ID).message.contains("`gpus-per-worker: 8`"));
    }

    #[test]
    fn the_planner_refuses_workers_that_do_not_fit() {
        for (key, path, from, to, problem) in [
            (
                today::DISAGG_KEY,
                today::MASTER,
                "gpus-per-worker: 16",
                "gpus-per-worker: 6",
                "6 GPUs does not fit",
            ),
            (
                today::B200_KEY,
                today::MASTER,
                "- gpus-per-worker: 4",
                "- gpus-per-worker: 16",
                "16 GPUs does not fit",
            ),
            (
                today::AGG_KEY,
                today::AGG,
                "gpus_per_node: 4",
                "gpus_per_node: 8",
                "`gpus_per_node: 8`",
            ),
            (
                today::AGG_KEY,
                today::AGG,
                "  agg:",
                "  decode:",
                "need the roles `agg`",
            ),
        ] {
            let report = today::edited(key, path, from, to);
            assert_eq!(report.only(ID).effect, Effect::Setup);
            assert!(report.only(ID).message.contains(problem), "{problem}");
        }
    }

    #[test]
    fn a_server_with_too_few_gpus_fails_its_job() {
        let report = today::edited(
            today::H200_KEY,
            today::MASTER,
            "gpus-per-worker: 8",
            "gpus-per-worker: 4",
        );
        assert_eq!(
            (report.only(ID).severity, report.only(ID).effect),
            (Severity::Error, Effect::Job)
        );
    }

    #[test]
    fn the_nodes_must_have_room_for_the_workers() {
        for (key, path, from, to, problem) in [
            (
                today::AGG_KEY,
                today::AGG,
                "nodes: 2",
                "nodes: 1",
                "1 node of 4 GPUs, and the row's workers need 8",
            ),
            (
                today::DISAGG_KEY,
                today::DISAGG,
                "[1, 3]",
                "[1, 2]",
                "3 nodes of 4 GPUs",
            ),
            (
                today::AGG_KEY,
                today::MASTER,
                "  worker: {",
                "  num-nodes: 1\n        worker: {",
                "`num-nodes`",
            ),
        ] {
            let report = today::edited(key, path, from, to);
            assert!(report.only(ID).message.contains(problem), "{problem}");
            assert!(
                !report
                    .verified
                    .iter()
                    .any(|line| line.contains("agree with what its servers are given"))
            );
        }
    }

    #[test]
    fn replicas_that_take_the_gpus_are_named() {
        let report = today::edited(
            today::AGG_KEY,
            today::AGG,
            "max-num-seqs: 32",
            "data-parallel-size: 2",
        );
        assert!(report.only(ID).message.contains("takes 16 GPUs"));
    }

    #[test]
    fn a_framework_that_is_named_for_its_router_runs_that_routers_engine() {
        let base = Repo::launchers().edit(
            launchers::MASTER,
            "framework: dynamo-sglang",
            "framework: sgl-router",
        );
        let head = base
            .edit(launchers::DISAGG, "decode_workers: 2", "decode_workers: 1")
            .entry(launchers::DISAGG_KEY);
        let report = review(&base, &head);
        assert!(report.only(ID).message.contains("`num-worker: 2`"));
        assert!(
            !report
                .not_checked
                .iter()
                .any(|gap| gap.why.contains("new to sweepcheck"))
        );
    }
}
