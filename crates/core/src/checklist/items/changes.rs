//! The items about the change as a whole.

use std::collections::BTreeSet;

use super::{Judge, Verdict, sentence};
use crate::checklist::{Evidence, State, cite};
use crate::project::{Policy, Standing};
use crate::rules::policy::submitted_arms;
use crate::rules::{Finding, RuleId, policy, srt_slurm_scripts};
use crate::{Effect, FileStatus, Place, Severity, Status, words};

/// Whether any key is reached, or any file changes that is not known to be only read by people.
pub(super) fn changes_serving(judge: &Judge) -> bool {
    let changelog = judge.cx.head.project.layout.changelog.as_deref();
    let is_prose = |path: &str| {
        Some(path) == changelog
            || path.ends_with("CODEOWNERS")
            || (path.ends_with(".md") && !path.contains("/waiver/"))
    };
    let mut paths = judge
        .cx
        .change
        .files
        .iter()
        .flat_map(|file| [file.base_path(), &file.path]);
    !judge.keys.is_empty() || !paths.all(is_prose)
}

/// Only GitHub can say that the tip which was read is the default branch as it is now.
pub(super) fn latest_template(judge: &Judge) -> Verdict {
    let pull = judge.cx.options.pull.as_ref();
    match pull.filter(|pull| {
        pull.is_open() && !pull.base_branch.is_empty() && pull.base_branch == pull.default_branch
    }) {
        Some(pull) => Verdict::new(
            State::Holds,
            format!(
                "Copied from `{}` at {}.",
                pull.base_branch, judge.cx.change.tip.name
            ),
        ),
        None => Verdict::reviewer(format!(
            "Copied from {}, which may trail the default branch.",
            judge.cx.change.tip.name
        )),
    }
}

pub(super) fn code_quality(judge: &Judge) -> Verdict {
    let untidy = judge.findings.iter().filter(|finding| {
        finding.effect == Effect::Hygiene && !finding.is_of(RuleId::CookbookDiffers)
    });
    Verdict::reviewer("It needs a person's judgement.")
        .with(untidy.map(|finding| judge.cite_finding(finding)))
}

/// The verifier fails a master that disagrees with its recipe; other errors stop the merge
/// without being its concern.
pub(super) fn errors(judge: &Judge) -> Option<Verdict> {
    let findings = judge.findings.iter();
    let errors: Vec<_> = findings
        .filter(|finding| finding.severity == Severity::Error && finding.effect != Effect::Policy)
        .collect();
    let inconsistencies = [
        RuleId::TargetMissing,
        RuleId::ParallelismMismatch,
        RuleId::RecipeWorkloadMismatch,
    ];
    let inconsistent = errors
        .iter()
        .find(|error| inconsistencies.iter().any(|rule| error.is_of(*rule)));
    let verdict = match inconsistent {
        Some(error) if judge.cx.tip.states(Policy::RECIPE_AGREES) => {
            Verdict::new(State::Fails, sentence(&error.message))
        }
        _ => Verdict::reviewer(sentence(&errors.first()?.message)),
    };
    Some(verdict.with(errors.iter().map(|error| judge.cite_finding(error))))
}

pub(super) fn models(judge: &Judge) -> Verdict {
    let keys: Vec<_> = judge.direct(|_| true).map(|key| &key.config).collect();
    if keys.is_empty() {
        return Verdict::inapplicable("The PR submits no config.");
    }
    let (Some(models), Some(day)) = (judge.cx.tip.models(), &judge.cx.options.date) else {
        return Verdict::reviewer(
            "It needs the base branch's MODELS.md and the day of the review.",
        );
    };
    let mut rows = Vec::new();
    let mut unclear = BTreeSet::new();
    for config in keys {
        for arm in submitted_arms(judge.cx, config) {
            let ruling = models.ruling(config, arm, day);
            if ruling.standing != Standing::Active {
                unclear.insert(format!(
                    "`{}` {}",
                    config.model_prefix,
                    arm.workload.label()
                ));
            }
            rows.push(cite::tip(judge.cx, &ruling.place, ruling.says));
        }
    }
    let verdict = judge
        .failure(RuleId::ModelDeprecated, Severity::Error)
        .unwrap_or_else(|| {
            let doubt = format!(
                "MODELS.md does not plainly allow {} on {day}.",
                words::listed(&unclear)
            );
            Verdict::new(
                State::Holds,
                format!("MODELS.md lists every submitted model and scenario as active on {day}."),
            )
            .doubted_if(!unclear.is_empty(), doubt)
            .objecting(Severity::Warning)
        });
    verdict.with(rows)
}

/// It never holds: a patch can live in a set-up script or a recipe of another repository.
pub(super) fn patches(judge: &Judge) -> Verdict {
    const RULE: RuleId = RuleId::EnginePatchWithoutWaiver;
    if let Some(patch) = judge
        .findings(RULE)
        .find(|finding| finding.severity == Severity::Error)
    {
        let evidence = judge
            .findings(RULE)
            .map(|finding| judge.cite_finding(finding));
        return Verdict::new(State::Fails, located(patch)).with(evidence);
    }
    if !changes_serving(judge) {
        return Verdict::inapplicable("The PR changes no script, recipe or image.");
    }
    let waivers = judge.output.leads.iter().filter(|lead| lead.is_of(RULE));
    let waivers = waivers.filter(|lead| {
        lead.key
            .as_deref()
            .is_some_and(|key| judge.cx.plan.reach(key).is_some())
    });
    let waivers: Vec<_> = waivers
        .map(|waiver| cite::place(judge.cx, &waiver.evidence.place, &waiver.evidence.message))
        .collect();
    let suspect = judge.findings(RULE).next();
    let unread = unread_code(judge);
    let summary = if let Some(suspect) = suspect {
        located(suspect)
    } else if !waivers.is_empty() {
        "The engine is patched under a waiver; check that the waiver covers exactly this patch."
            .into()
    } else if !unread.is_empty() {
        "Some of what runs could not be read here, and may patch the engine.".into()
    } else {
        "No patch was found in what these keys run, but a search cannot prove that there is none."
            .into()
    };
    Verdict::reviewer(summary)
        .objecting_if(suspect.is_some())
        .with(
            judge
                .findings(RULE)
                .map(|finding| judge.cite_finding(finding)),
        )
        .with(waivers)
        .with(unread)
}

fn located(finding: &Finding) -> String {
    format!(
        "At `{}:{}`, {}.",
        finding.place.path, finding.place.line, finding.message
    )
}

/// Set-up scripts, and targets that are elsewhere or were not followed to their end.
fn unread_code(judge: &Judge) -> Vec<Evidence> {
    let mut unread = Vec::new();
    for key in judge.direct(|_| true) {
        for row in crate::expand::sample(&key.config) {
            for route in judge
                .cx
                .head
                .routes(&row)
                .iter()
                .filter(|route| route.status != Status::Found)
            {
                let target = route.target.as_deref().unwrap_or(&key.config.key);
                unread.push(cite::place(
                    judge.cx,
                    &row.place(),
                    format!("`{target}` was not read ({})", route.status.name()),
                ));
            }
        }
        for (_, script) in srt_slurm_scripts(judge.cx, &key.runs) {
            let url = cite::place(judge.cx, &script.place, "")
                .url
                .unwrap_or_default();
            unread.push(Evidence::page(
                format!("srt-slurm has the set-up script `{}`", script.place.path),
                &url,
            ));
        }
        for run in &key.runs {
            let setup = policy::setup_scripts(judge.cx, run);
            unread.extend(setup.map(|script| {
                cite::place(
                    judge.cx,
                    &script.place,
                    format!(
                        "the set-up script `{}` runs in the container first",
                        script.value
                    ),
                )
            }));
            let target = Place::file(run.route.target.as_deref().unwrap_or_default());
            unread.extend(
                run.effective
                    .gaps
                    .iter()
                    .map(|gap| cite::place(judge.cx, &target, gap)),
            );
        }
    }
    unread
}

/// Whether a changed script can reach the old points is a person's to say, so it holds only
/// if nothing changes but the masters, the changelog and new files.
pub(super) fn append_only(judge: &Judge) -> Verdict {
    const RULE: RuleId = RuleId::AppendOnlyViolated;
    if !judge
        .cx
        .plan
        .entries()
        .iter()
        .any(|entry| entry.is("append-only"))
    {
        return Verdict::inapplicable("No new changelog entry is `append-only`.");
    }
    let layout = &judge.cx.head.project.layout;
    let planned: Vec<String> = layout
        .masters()
        .into_iter()
        .chain(layout.changelog.clone())
        .collect();
    let is_own = |path: &str| {
        path.ends_with(".yaml")
            && judge.cx.plan.reached.iter().any(|reach| {
                reach
                    .touches
                    .iter()
                    .any(|touch| *touch.path == *path && !touch.is_shared())
            })
    };
    let others = judge.cx.change.files.iter().filter(|file| {
        !(planned.contains(&file.path)
            || (file.path.ends_with(".md") && file.base_path().ends_with(".md"))
            || file.status == FileStatus::Added && is_own(&file.path))
    });
    let others: Vec<&String> = others.map(|file| &file.path).collect();
    let doubt = format!(
        "Check that {} cannot affect the old points.",
        words::quoted(&others)
    );
    judge.failure(RULE, Severity::Error).unwrap_or_else(|| {
        judge
            .by_rule(
                RULE,
                &judge.direct(|_| true).collect::<Vec<_>>(),
                "Points are only added, and no script changes.",
            )
            .doubted_if(!others.is_empty(), doubt)
    })
}

pub(super) fn pareto(judge: &Judge) -> Verdict {
    let curves = judge.direct(|_| true).map(|key| {
        let points = words::count(
            key.config
                .arms
                .iter()
                .map(|arm| arm.concurrencies.len())
                .sum(),
            "point",
        );
        cite::place(
            judge.cx,
            &key.config.place,
            format!("`{}` has {points} configured", key.config.key),
        )
    });
    let curves: Vec<_> = curves.collect();
    if curves.is_empty() && changes_serving(judge) {
        return Verdict::reviewer("It applies only if the change to a shared file alters a curve.");
    }
    if curves.is_empty() {
        return Verdict::inapplicable("The PR affects no curve.");
    }
    Verdict::reviewer("Only measurements show how many points are on the frontier.")
        .with(curves)
        .blank("counts", "Measured frontier points on each curve", None)
}
