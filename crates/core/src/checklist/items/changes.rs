//! The items about the change as a whole.

use std::collections::BTreeSet;

use super::{Judge, Verdict, sentence};
use crate::checklist::{Evidence, State};
use crate::project::Standing;
use crate::rules::RuleId;
use crate::rules::policy::submitted_arms;
use crate::{Effect, FileStatus, Place, Severity, Status, words};

impl Judge<'_> {
    /// Whether any key is reached, or any file changes that a server might run.
    pub(super) fn changes_serving(&self) -> bool {
        let may_run =
            |path: &str| path.split('/').any(|folder| ["benchmarks", "runners", "waiver"].contains(&folder));
        !self.keys.is_empty() || self.cx.change.files.iter().any(|file| may_run(&file.path))
    }

    /// Only GitHub can say that the tip which was read is the default branch as it is now.
    pub(super) fn latest_template(&self) -> Verdict {
        let pull = self.cx.options.pull.as_ref();
        match pull.filter(|pull| {
            pull.is_open() && !pull.base_branch.is_empty() && pull.base_branch == pull.default_branch
        }) {
            Some(pull) => Verdict::new(
                State::Holds,
                format!("Copied from `{}` at {}.", pull.base_branch, self.cx.change.tip.name),
            ),
            None => Verdict::reviewer(format!(
                "Copied from {}, which may trail the default branch.",
                self.cx.change.tip.name
            )),
        }
    }

    pub(super) fn code_quality(&self) -> Verdict {
        let untidy = self.output.findings.iter().filter(|finding| finding.effect == Effect::Hygiene);
        Verdict::reviewer("It needs a person's judgement.")
            .with(untidy.map(|finding| self.cite_finding(finding)))
    }

    /// The verifier fails a master that disagrees with its recipe; other errors stop the merge
    /// without being its concern.
    pub(super) fn errors(&self) -> Option<Verdict> {
        let findings = self.output.findings.iter();
        let errors: Vec<_> = findings
            .filter(|finding| finding.severity == Severity::Error && finding.effect != Effect::Policy)
            .collect();
        let inconsistencies =
            [RuleId::TargetMissing, RuleId::ParallelismMismatch, RuleId::RecipeWorkloadMismatch];
        let inconsistent = errors.iter().find(|error| inconsistencies.iter().any(|rule| error.is_of(*rule)));
        let verdict = match inconsistent {
            Some(error) if self.cx.tip.states("num-worker") => {
                Verdict::new(State::Fails, sentence(&error.message))
            }
            _ => Verdict::reviewer(sentence(&errors.first()?.message)),
        };
        Some(verdict.with(errors.iter().map(|error| self.cite_finding(error))))
    }

    pub(super) fn models(&self) -> Verdict {
        let keys: Vec<_> = self.direct(|_| true).map(|key| &key.config).collect();
        if keys.is_empty() {
            return Verdict::inapplicable("The PR submits no config.");
        }
        let (Some(models), Some(day)) = (self.cx.tip.models(), &self.cx.options.date) else {
            return Verdict::reviewer("It needs the base branch's MODELS.md and the day of the review.");
        };
        let mut rows = Vec::new();
        let mut unclear = BTreeSet::new();
        for config in keys {
            for arm in submitted_arms(self.cx, config) {
                let ruling = models.ruling(config, arm, day);
                if ruling.standing != Standing::Active {
                    unclear.insert(format!("`{}` {}", config.model_prefix, arm.workload.label()));
                }
                rows.push(self.cx.cite_tip(&ruling.place, ruling.says));
            }
        }
        let verdict = self.failure(RuleId::ModelDeprecated, Severity::Error).unwrap_or_else(|| {
            let doubt = format!("MODELS.md does not plainly allow {} on {day}.", words::listed(&unclear));
            Verdict::new(
                State::Holds,
                format!("MODELS.md lists every submitted model and scenario as active on {day}."),
            )
            .doubted_if(!unclear.is_empty(), doubt)
        });
        verdict.with(rows)
    }

    /// It never holds: a patch can live in a set-up script or a recipe of another repository.
    pub(super) fn patches(&self) -> Verdict {
        const RULE: RuleId = RuleId::EnginePatchWithoutWaiver;
        if let Some(failure) = self.failure(RULE, Severity::Error) {
            return failure;
        }
        if !self.changes_serving() {
            return Verdict::inapplicable("The PR changes no script, recipe or image.");
        }
        let waivers = self.output.verified.iter().filter(|verified| verified.is_of(RULE));
        let waivers: Vec<_> =
            waivers.map(|waiver| self.cx.cite(&waiver.evidence.place, &waiver.evidence.message)).collect();
        let suspects: Vec<_> = self.findings(RULE).map(|finding| self.cite_finding(finding)).collect();
        let unread = self.unread_code();
        let summary = if let Some(first) = suspects.first() {
            sentence(&first.message)
        } else if !waivers.is_empty() {
            "The engine is patched under a waiver; check that the waiver covers exactly this patch.".into()
        } else if !unread.is_empty() {
            "Some of what runs could not be read here, and may patch the engine.".into()
        } else {
            "No patch was found in what these keys run, but a search cannot prove that there is none.".into()
        };
        Verdict::reviewer(summary).with(suspects).with(waivers).with(unread)
    }

    /// Set-up scripts, and targets that are elsewhere or were not followed to their end.
    fn unread_code(&self) -> Vec<Evidence> {
        let mut unread = Vec::new();
        for key in self.direct(|_| true) {
            for row in crate::expand::sample(&key.config) {
                for route in self.cx.head.routes(&row).iter().filter(|route| route.status != Status::Found) {
                    let target = route.target.as_deref().unwrap_or(&key.config.key);
                    unread.push(
                        self.cx
                            .cite(&row.place(), format!("`{target}` was not read ({})", route.status.name())),
                    );
                }
            }
            for run in &key.runs {
                let setup = self.cx.setup_scripts(run);
                unread.extend(setup.map(|script| {
                    self.cx.cite(
                        &script.place,
                        format!("the set-up script `{}` runs in the container first", script.value),
                    )
                }));
                let target = Place::file(run.route.target.as_deref().unwrap_or_default());
                unread.extend(run.effective.gaps.iter().map(|gap| self.cx.cite(&target, gap)));
            }
        }
        unread
    }

    /// Whether a changed script can reach the old points is a person's to say, so it holds only
    /// if nothing changes but the masters, the changelog and new files.
    pub(super) fn append_only(&self) -> Verdict {
        const RULE: RuleId = RuleId::AppendOnlyViolated;
        if !self.cx.plan.entries().iter().any(|entry| entry.is("append-only")) {
            return Verdict::inapplicable("No new changelog entry is `append-only`.");
        }
        let layout = &self.cx.head.project.layout;
        let planned: Vec<String> = layout.masters().into_iter().chain(layout.changelog.clone()).collect();
        let is_own = |path: &str| {
            path.ends_with(".yaml")
                && self
                    .cx
                    .plan
                    .reached
                    .iter()
                    .any(|reach| reach.touches.iter().any(|touch| *touch.path == *path && !touch.shared))
        };
        let others = self.cx.change.files.iter().filter(|file| {
            !(planned.contains(&file.path)
                || file.path.ends_with(".md")
                || file.status == FileStatus::Added && is_own(&file.path))
        });
        let others: Vec<&String> = others.map(|file| &file.path).collect();
        let doubt = format!("Check that {} cannot affect the old points.", words::quoted(&others));
        self.failure(RULE, Severity::Error).unwrap_or_else(|| {
            self.by_rule(
                RULE,
                &self.direct(|_| true).collect::<Vec<_>>(),
                "Points are only added, and no script changes.",
            )
            .doubted_if(!others.is_empty(), doubt)
        })
    }

    pub(super) fn pareto(&self) -> Verdict {
        let curves = self.direct(|_| true).map(|key| {
            let points =
                words::count(key.config.arms.iter().map(|arm| arm.concurrencies.len()).sum(), "point");
            self.cx.cite(&key.config.place, format!("`{}` has {points} configured", key.config.key))
        });
        let curves: Vec<_> = curves.collect();
        if curves.is_empty() {
            return Verdict::inapplicable("The PR affects no curve.");
        }
        Verdict::reviewer("Only measurements show how many points are on the frontier.").with(curves).blank(
            "counts",
            "Measured frontier points on each curve",
            None,
        )
    }
}
