use std::collections::BTreeSet;

use crate::expand::Row;
use crate::project::Policy;
use crate::resolve::Route;
use crate::resolve::injection::{self, Edit};
use crate::resolve::recipe::{self, CurveQuery, NoGolden};
use crate::rules::{
    Context, Effect, Finding, FollowedJob, Output, Rule, RuleId, RuleInfo, Scope, Severity, jobs,
};
use crate::upstream::Engine;
use crate::upstream::acceptance as upstream;
use crate::{Golden, Place, Setting, Trace, group};

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::AcceptanceNotGolden.into_str(),
        summary: "Simulated acceptance is absent, is not the golden length, or is set where it must not be",
        explanation: "A speculative agentic run must simulate the acceptance length that the committed \
            curve gives for its model, method and draft length. Fixed-length runs and evals must verify \
            drafts for real.\n\n\
            Under a Bash launcher the submission pins the length: in the script, the recipe or the master's \
            `additional-settings`, which count only if the launcher runs the injector for that job. TensorRT-LLM's variable is the length minus 1, and vLLM's length counts \
            only with the `synthetic` sampler. The curve is chosen by the words of its file name; if none \
            is evidently the one, the run is listed as not checked.\n\n\
            The Python launcher looks the length up and injects it. There the rule reports a run for which \
            no curve or cell exists, since its job stops on the runner, and notes a pin, which is \
            overwritten; one in `additional-settings` is a warning. A change that alters the length looked up for a run gets a warning.",
        example: "export SGLANG_SIMULATE_ACC_LEN=3.97  # with --speculative-num-steps 3 the curve says 3.39",
    },
    scope: Scope::Side,
    works_on_hunks: false,
    check,
};

/// What one way of one row shows.
enum Case {
    Right(Trace),
    Wrong(Box<Finding>),
    Unknown(String),
    Irrelevant,
}

/// The length that a submission sets for itself.
enum Pin {
    Length(f64, Place),
    /// vLLM's length, without the sampler that uses it.
    Inert(Place),
    Unknown,
    Absent,
}

fn check(cx: &Context, out: &mut Output) {
    let mut judged = Vec::new();
    let is_relevant = |row: &Row| row.arm.speculates() || row.is_agentic();
    let evals = cx.configs.iter().flat_map(|config| jobs::evals(cx, config));
    for row in cx.rows().chain(evals).filter(is_relevant) {
        let key = &row.config.key;
        for route in cx.side.routes(&row).iter() {
            if row.eval.is_some() {
                judged.push((key.clone(), judge_eval(cx, &row, route)));
                continue;
            }
            judged.push((key.clone(), judge(cx, &row, route)));
            if let Some(finding) =
                overwritten(cx, &row, route).or_else(|| pinned_in_vain(cx, &row, route))
            {
                out.report(finding.key(key));
            }
        }
    }
    if !judged.is_empty()
        && !recipe::is_injected(cx.project())
        && !cx.tip.states(Policy::ACCEPTANCE)
    {
        super::skip_if_mentioned(cx, out, Policy::ACCEPTANCE);
    }
    for (key, cases) in group::by_key(judged) {
        let holds = cx.is_direct(&key)
            && cx
                .project()
                .masters()
                .get(&key)
                .is_some_and(|config| config.expands_whole())
            && cases
                .iter()
                .all(|case| matches!(case, Case::Right(_) | Case::Irrelevant));
        let mut said = BTreeSet::new();
        for case in cases {
            match case {
                Case::Right(line) if holds && said.insert(line.message.clone()) => {
                    out.verify(Some(&key), line.place, line.message)
                }
                Case::Wrong(finding) => out.report(finding.key(&key)),
                Case::Unknown(why) if cx.is_direct(&key) && said.insert(why.clone()) => {
                    out.skip_key(&key, format!("the acceptance length of `{key}`"), why)
                }
                _ => {}
            }
        }
    }
}

fn is_injected(cx: &Context, route: &Route) -> bool {
    route.is_recipe() && recipe::is_injected(cx.project())
}

/// Whether the submission itself must pin the length.
fn must_pin(cx: &Context, route: &Route) -> bool {
    !is_injected(cx, route) && cx.tip.states(Policy::ACCEPTANCE)
}

fn judge(cx: &Context, row: &Row, route: &Route) -> Case {
    let injected = is_injected(cx, route);
    let effective = cx.side.effective(row, route);
    if !injected && !must_pin(cx, route) {
        return Case::Irrelevant;
    }
    let Some(query) = effective
        .as_ref()
        .and_then(|effective| CurveQuery::of(row, effective))
    else {
        let plain = effective
            .as_ref()
            .is_some_and(|effective| effective.cannot_draft());
        let drafts = row
            .config
            .arms
            .iter()
            .any(|arm| arm.workload == row.arm.workload && arm.speculates());
        return if row.is_agentic() && drafts && !plain {
            Case::Unknown("how its server drafts could not be read".into())
        } else {
            Case::Irrelevant
        };
    };
    let target = route.target.as_deref().unwrap_or_default();
    if injected {
        return if row.is_agentic() {
            looked_up(cx, row, route, &query)
        } else {
            Case::Irrelevant
        };
    }
    let complete = effective
        .as_ref()
        .is_some_and(|effective| effective.shows_servers())
        && query.speculation.certain;
    let fault = |subject: &str, place, message: String, help: String| {
        Finding::error(
            Effect::Policy,
            format!("{target} {subject}"),
            place,
            message,
        )
        .help(help)
        .related(query.speculation.place.clone(), "it drafts here")
        .cause(format!("{} {subject}", row.config.key))
    };
    let golden = match query.golden(cx.tip) {
        Ok(golden) => Ok(Golden {
            place: cx.tip.snapshot.own(golden.place),
            ..golden
        }),
        Err(_) => query.golden(cx.project()),
    };
    match (pin(cx, row, route, &query), row.is_agentic()) {
        (Pin::Length(length, place), false) => {
            let message = format!(
                "a fixed-length run simulates an acceptance length of {length:.2}, and only agentic runs \
                 may"
            );
            let finding = Finding::warning(Effect::Policy, format!("{target} fixed"), place, message);
            Case::Wrong(Box::new(
                finding.help("remove it, or document the exception in the sign-off").cause(&*row.config.key),
            ))
        }
        (_, false) => Case::Irrelevant,
        _ if query.speculation.adaptive => {
            Case::Unknown("verification is adaptive, so no curve applies".into())
        }
        (Pin::Length(length, place), true) => compare(cx, &query, golden, length, place),
        (Pin::Inert(place), true) => Case::Wrong(Box::new(fault(
            "inert",
            place,
            "`synthetic_acceptance_length` has no effect unless `rejection_sample_method` is `synthetic`, \
             so the run uses real acceptance"
                .into(),
            "set `rejection_sample_method` to `synthetic`".into(),
        ))),
        (Pin::Absent, true) if complete => {
            let message = "this agentic run drafts without simulated acceptance, so its result cannot be compared with others";
            let mut finding = fault(
                "absent",
                query.speculation.place.clone(),
                message.into(),
                how_to_pin(&query, golden.as_ref().ok()),
            );
            if let Some((_, item)) = row.arm.setting(upstream::ASKED).filter(|(asked, _)| *asked == "true") {
                let why = "the row asks for it, and the launcher does not run the injector for this job";
                finding = finding.related(row.config.place_of(item), why);
            }
            Case::Wrong(Box::new(finding))
        }
        (Pin::Absent | Pin::Unknown, true) => {
            Case::Unknown("the length that it simulates depends on what could not be followed".into())
        }
    }
}

fn described(query: &CurveQuery, golden: &Golden) -> String {
    let Golden {
        curve,
        draft_length,
        value,
        ..
    } = golden;
    format!(
        "{} with `{}` at draft length {draft_length} simulates {value:.2}, from the golden curve `{curve}`",
        query.engine,
        query.method()
    )
}

/// The launcher injects the length, or stops.
fn looked_up(cx: &Context, row: &Row, route: &Route, query: &CurveQuery) -> Case {
    if Engine::injected_for(&row.config.framework).is_none() {
        return Case::Unknown(format!(
            "`{}` is a framework that is new to sweepcheck",
            row.config.framework
        ));
    }
    if !row.arm.speculates() {
        return Case::Unknown(
            "the launcher injects no length for a row without `spec-decoding`".into(),
        );
    }
    if !injection::uses_injecting_wrapper(cx.side, row, route) {
        return Case::Unknown(
            "its launcher submits the recipe without the module that injects the length".into(),
        );
    }
    match query.golden(cx.project()) {
        Ok(golden) => {
            let origin = match query.golden(&cx.base.project) {
                Ok(old) if old.value != golden.value => return altered(cx, &old, golden),
                _ if jobs::edits_launching_code(cx) => {
                    return Case::Unknown("the change edits the Python that injects it".into());
                }
                Ok(_) => "",
                Err(_) => ", where this change adds it",
            };
            let line = format!(
                "{}{origin}; the launcher injects it, and evals run without it",
                described(query, &golden)
            );
            Case::Right(Trace::new(golden.place, line))
        }
        Err(NoGolden::Unknown(why)) => Case::Unknown(why),
        Err(NoGolden::Absent(Trace { place, message }, help)) => {
            let finding = Finding::error(
                Effect::Job,
                &message,
                place,
                format!("{message}, so the job stops on the runner"),
            );
            Case::Wrong(Box::new(finding.help(help)))
        }
    }
}

/// Curves are measured again now and then, so this is for a person to judge.
fn altered(cx: &Context, old: &Golden, new: Golden) -> Case {
    let message = format!(
        "this change moves the golden length for draft length {} from {:.2} to {:.2}, so runs simulate a \
         length that the base has not committed",
        new.draft_length, old.value, new.value
    );
    let finding = Finding::warning(
        Effect::Policy,
        format!("{} {}", new.curve, new.draft_length),
        new.place,
        message,
    );
    let finding = finding.related(cx.change.base.own(old.place.clone()), "the committed value");
    Case::Wrong(Box::new(finding.help(
        "link the run that measured it, or restore the committed value",
    )))
}

fn compare(
    cx: &Context,
    query: &CurveQuery,
    golden: Result<Golden, NoGolden>,
    length: f64,
    place: Place,
) -> Case {
    let golden = match golden {
        Ok(golden) => golden,
        Err(NoGolden::Unknown(why) | NoGolden::Absent(Trace { message: why, .. }, _)) => {
            return Case::Unknown(why);
        }
    };
    // Curves are in hundredths, and sums of them are not exact.
    let is_pinned = |golden: &Golden| (golden.value - length).abs() < 0.005;
    if is_pinned(&golden) {
        let origin = if golden.place.revision.is_none() {
            ", which the base branch does not have"
        } else {
            ""
        };
        return Case::Right(Trace::new(
            place,
            format!("{}{origin}", described(query, &golden)),
        ));
    }
    let message = format!(
        "the run simulates an acceptance length of {length:.2}, and the golden one for draft length {} is \
         {:.2}",
        golden.draft_length, golden.value
    );
    let subject = format!("{} {length:.2} {:.2}", place.path, golden.value);
    let mut finding = Finding::error(Effect::Policy, subject, place, message)
        .help(how_to_pin(query, Some(&golden)))
        .related(
            golden.place.clone(),
            format!("the cell of `{}`", golden.curve),
        );
    if let Some(other) = query.neighbours(cx.tip).into_iter().find(is_pinned) {
        // Only file names tell these curves apart, so the choice between them is not certain.
        finding.severity = Severity::Warning;
        finding = finding.related(
            cx.tip.snapshot.own(other.place),
            "this curve has that value, but its name does not describe the run",
        );
    }
    Case::Wrong(Box::new(
        finding.cause(format!("{length:.2} {:.2}", golden.value)),
    ))
}

fn how_to_pin(query: &CurveQuery, golden: Option<&Golden>) -> String {
    let knob = upstream::knob(query.engine);
    let value = match golden {
        Some(golden) => format!("{:.2}", golden.value - knob.offset),
        None => "the golden length".into(),
    };
    let sampler = if query.engine == Engine::Vllm {
        ", with `rejection_sample_method` `synthetic`"
    } else {
        ""
    };
    format!(
        "set `{}` to {value}{sampler}, for throughput jobs only",
        knob.name
    )
}

/// The acceptance length that a run simulates, and where that is set, if it can be read.
pub(crate) fn simulated_length(cx: &Context, run: &FollowedJob) -> Option<(Place, f64)> {
    match pin(
        cx,
        &run.row,
        &run.route,
        &CurveQuery::of(&run.row, &run.effective)?,
    ) {
        Pin::Length(length, place) => Some((place, length)),
        _ => None,
    }
}

fn pin(cx: &Context, row: &Row, route: &Route, query: &CurveQuery) -> Pin {
    let read = |setting: &Setting, length: &dyn Fn(f64) -> f64| match setting
        .known()
        .and_then(|text| text.parse().ok())
    {
        Some(value) => Pin::Length(length(value), setting.place.clone()),
        None => Pin::Unknown,
    };
    if let Some(pin) = pinned_by_master(cx, row, route) {
        return pin;
    }
    let role = query.role;
    let knob = upstream::knob(query.engine);
    if injection::edit_of(cx.side, row, route, knob) != Edit::None {
        return Pin::Unknown;
    }
    let setting = role.knob(knob);
    let sampler = role.nested("speculative-config.rejection_sample_method");
    let synthetic = sampler
        .as_ref()
        .is_some_and(|sampler| sampler.value == "synthetic");
    match (
        setting,
        role.arg(&["spec-decode-acceptance-rate"]),
        query.speculation.length,
    ) {
        _ if sampler.as_ref().is_some_and(|sampler| !sampler.certain) => Pin::Unknown,
        (Some(setting), ..) if query.engine == Engine::Vllm && !synthetic => {
            Pin::Inert(setting.place)
        }
        (Some(setting), ..) => read(&setting, &|value| value + knob.offset),
        (None, Some(rate), Some(drafted)) => read(rate, &|rate| 1.0 + rate * f64::from(drafted)),
        (None, rate, _) if rate.is_some() || synthetic => Pin::Unknown,
        _ => Pin::Absent,
    }
}

/// A row can ask the launcher to write a length into its recipe, if that launcher runs the injector for it.
fn pinned_by_master(cx: &Context, row: &Row, route: &Route) -> Option<Pin> {
    let (asked, _) = row.arm.setting(upstream::ASKED)?;
    if !route.is_recipe() || !asked.eq_ignore_ascii_case("true") {
        return None;
    }
    let injector_changes = cx
        .change
        .file(&cx.project().layout.path(upstream::SCRIPT))
        .is_some();
    match injection::injection(cx.side, row, route) {
        Edit::None => None,
        Edit::Certain if injector_changes => Some(Pin::Unknown),
        Edit::Unclear => Some(Pin::Unknown),
        Edit::Certain => {
            let stated = row.arm.setting(upstream::ASKED_LENGTH);
            let length = stated.and_then(|(text, item)| {
                Some(Pin::Length(text.parse().ok()?, row.config.place_of(item)))
            });
            Some(length.unwrap_or(Pin::Unknown))
        }
    }
}

/// An eval must verify drafts for real.
fn judge_eval(cx: &Context, eval: &Row, route: &Route) -> Case {
    if !eval.is_agentic() || !must_pin(cx, route) {
        return Case::Irrelevant;
    }
    let unknown = || {
        if !eval.arm.speculates() {
            return Case::Irrelevant;
        }
        Case::Unknown(
            "whether its evals run without it depends on what could not be followed".into(),
        )
    };
    let Some(effective) = cx.side.effective(eval, route) else {
        return unknown();
    };
    let Some(query) = CurveQuery::of(eval, &effective) else {
        return if effective.cannot_draft() {
            Case::Irrelevant
        } else {
            unknown()
        };
    };
    if injection::edit_of(cx.side, eval, route, upstream::knob(query.engine)) == Edit::Certain {
        return Case::Irrelevant;
    }
    if !route.is_recipe() {
        let told = cx
            .side
            .launchers
            .run(cx.project(), eval, route)
            .and_then(|run| run.input("EVAL_ONLY"));
        if !told.is_some_and(|value| value.is("true")) {
            return unknown();
        }
    }
    match pin(cx, eval, route, &query) {
        Pin::Length(_, place) => {
            let message = "the eval job simulates acceptance too, so it scores tokens that were never verified";
            let help = if route.is_recipe() {
                "name a recipe without it in `EVAL_CONFIG_FILE`, or have the launcher remove it for evals"
            } else {
                "set it only when `EVAL_ONLY` is not `true`"
            };
            let finding = Finding::warning(
                Effect::Result,
                format!("{} eval", place.path),
                place,
                message,
            );
            let finding = if route.is_recipe() {
                finding.cause("recipe eval")
            } else {
                finding
            };
            Case::Wrong(Box::new(finding.help(help)))
        }
        Pin::Unknown => unknown(),
        Pin::Inert(_) | Pin::Absent => Case::Irrelevant,
    }
}

/// A pin in a recipe whose launcher strips or replaces it.
fn overwritten(cx: &Context, row: &Row, route: &Route) -> Option<Finding> {
    if !is_injected(cx, route) {
        return None;
    }
    let knob = upstream::knob(Engine::of_framework(&row.config.framework)?);
    let name = knob.name.rsplit('.').next()?;
    let mut place = None;
    cx.side
        .recipes
        .recipe(cx.project(), row, route)
        .ok()?
        .walk("", &mut |path, value| {
            if path.ends_with(name) || value.text().is_some_and(|text| text.contains(name)) {
                place.get_or_insert(value.place.clone());
            }
        });
    let message = format!("the recipe pins `{name}`, which the launcher strips or overwrites");
    place.map(|place: Place| {
        Finding::note(Effect::Hygiene, &*place.path.clone(), place, message).help("remove it")
    })
}

/// A pin in the master, where the launcher chooses the length itself.
fn pinned_in_vain(cx: &Context, row: &Row, route: &Route) -> Option<Finding> {
    if !is_injected(cx, route) || route.launcher.is_some() {
        return None;
    }
    let knob = upstream::knob(Engine::of_framework(&row.config.framework)?);
    let mut names = [upstream::ASKED_LENGTH, upstream::ASKED, knob.name].into_iter();
    let (name, (_, item)) = names.find_map(|name| Some((name, row.arm.setting(name)?)))?;
    let message = format!(
        "the row sets `{name}`, and the launcher takes the length from the golden curve whatever a row says"
    );
    let finding = Finding::warning(
        Effect::Hygiene,
        format!("{} {name}", row.config.key),
        row.config.place_of(item),
        message,
    );
    Some(finding.help("remove it from `additional-settings`"))
}

#[cfg(test)]
mod tests;
