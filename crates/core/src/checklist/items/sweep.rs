//! The items that rest on the sweep's jobs: which commit and run to cite, and what changed since.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::{Judge, Verdict};
use crate::change::{Change, Snapshot};
use crate::checklist::{Evidence, State};
use crate::project::Project;
use crate::{CheckRun, CommitChecks, Effect, FileStatus, Place, Pull, Severity, Tree, words};

const RUN_LINK: &str = "the workflow run";

/// The newest green sweep on a commit of the pull request.
pub(super) struct Sweep<'a> {
    commit: &'a str,
    pub id: &'a str,
    url: &'a str,
    benchmarks: usize,
    evals: usize,
}

impl<'a> Sweep<'a> {
    /// A commit can have several runs, of which only one is reused: the fullest is counted.
    pub fn of(pull: &'a Pull) -> Option<Self> {
        let checks = pull.activity.as_ref()?.checks.iter().find(|checks| checks.is_green())?;
        let tally = checks.tally();
        let runs: BTreeSet<_> = tally.benchmarks.iter().filter_map(|job| job.workflow_run()).collect();
        let sweep = |(id, url): (&'a str, &'a str)| {
            let count =
                |jobs: &[&CheckRun]| jobs.iter().filter(|job| job.workflow_run() == Some((id, url))).count();
            let benchmarks = count(&tally.benchmarks) + count(&tally.canaries);
            Self { commit: &checks.commit, id, url, benchmarks, evals: count(&tally.evals) }
        };
        runs.into_iter().map(sweep).max_by_key(|sweep| (sweep.benchmarks, sweep.evals))
    }

    fn cite(&self, passed: usize, planned: usize, kind: &str) -> Evidence {
        let (id, commit) = (self.id, short(self.commit));
        Evidence::page(
            format!("Run {id} on {commit} passed {}, of {planned} planned", words::count(passed, kind)),
            self.url,
        )
    }
}

fn short(commit: &str) -> &str {
    commit.get(..9).unwrap_or(commit)
}

impl Judge<'_> {
    /// Throughput jobs, and evals.
    fn planned(&self) -> (usize, usize) {
        let evals = self.cx.plan.jobs.iter().filter(|row| row.eval.is_some()).count();
        (self.cx.plan.jobs.len() - evals, evals)
    }

    /// The sweep, or else the item's verdict.
    fn sweep(&self) -> Result<(&Pull, Sweep<'_>), Verdict> {
        if self.cx.plan.additions.is_none() && self.direct(|_| true).next().is_none() {
            return Err(Verdict::inapplicable(
                "The PR changes no config and adds no changelog entry, so no sweep runs.",
            ));
        }
        let open = |summary: &str| Verdict::reviewer(summary).wanting(RUN_LINK);
        let Some((pull, activity)) =
            self.cx.options.pull.as_ref().and_then(|pull| Some((pull, pull.activity.as_ref()?)))
        else {
            return Err(open("The check runs have not been fetched from GitHub."));
        };
        if let Some(sweep) = Sweep::of(pull) {
            return Ok((pull, sweep));
        }
        let tallies: Vec<_> = activity.checks.iter().map(CommitChecks::tally).collect();
        let verdict = if tallies.iter().any(|tally| !tally.pending.is_empty()) {
            open("The sweep is still running.")
        } else if pull.from_fork {
            open("A fork's sweep is dispatched by hand, and its jobs are not on the PR's commits.")
        } else if activity.checks.len() < pull.commit_count {
            open(&format!(
                "No green sweep is on the {} that were examined, of {}.",
                words::count(tallies.len(), "commit"),
                pull.commit_count
            ))
        } else if self.planned().0 == 0 || activity.checks.iter().any(CommitChecks::is_green) {
            open("No run of benchmarks could be identified.")
        } else {
            Verdict::new(State::Fails, "No commit of the PR has a sweep whose jobs ran and all passed.")
        };
        let failed = activity.checks.iter().zip(&tallies).flat_map(|(checks, tally)| {
            tally.failed.iter().map(|job| {
                let message = format!("`{}` did not pass on {}", job.name, short(&checks.commit));
                Evidence::page(message, job.details_url.as_deref().unwrap_or_default())
            })
        });
        Err(verdict.with(failed))
    }

    pub(super) fn validation(&self) -> Verdict {
        let (pull, sweep) = match self.sweep() {
            Ok(found) => found,
            Err(verdict) => return verdict,
        };
        let (benchmarks, evals) = self.planned();
        let later = self.later_changes(pull, &sweep);
        let mut findings = self.output.findings.iter();
        let refusal =
            findings.find(|finding| finding.severity == Severity::Error && finding.effect == Effect::Setup);
        let when =
            if sweep.commit == pull.head { "on the head" } else { "and no later change reaches its configs" };
        Verdict::new(State::Holds, format!("Every planned job passed, {when}."))
            .unless(refusal.map(|finding| format!("The head would not pass set-up: {}.", finding.message)))
            .unless(
                (sweep.benchmarks < benchmarks || benchmarks == 0)
                    .then_some("The green run's jobs are not all those that the head plans."),
            )
            .unless((sweep.evals < evals).then_some("Not every planned eval ran in the green run."))
            .unless((!later.is_empty()).then_some("Changes made after the green run may reach its configs."))
            .unless(
                pull.label_against_reuse()
                    .map(|label| format!("With the label `{label}`, the run is not a full sweep.")),
            )
            .with([sweep.cite(sweep.benchmarks, benchmarks, "benchmark")])
            .with(later)
    }

    /// It never holds: the scores are in an artifact, and a green job does not prove them.
    pub(super) fn evals(&self) -> Verdict {
        let (pull, sweep) = match self.sweep() {
            Ok(found) => found,
            Err(verdict) => return verdict,
        };
        let is_oldest = pull.commits.first().is_some_and(|first| first == sweep.commit);
        let verdict = match (sweep.evals, self.planned().1) {
            (0, 0) => Verdict::reviewer("The sweep plans no eval, so nothing shows the accuracy."),
            (0, _) if is_oldest => Verdict::new(State::Fails, "The green sweep ran none of its evals."),
            (0, _) => {
                Verdict::reviewer("The newest green sweep ran none of its evals; an earlier one may have.")
            }
            _ => Verdict::reviewer(
                "The eval jobs passed; their scores are in the run's `eval_results_all` artifact.",
            ),
        };
        verdict.with([sweep.cite(sweep.evals, self.planned().1, "eval")])
    }

    /// What differs between the swept commit and the head, and cannot be ruled out.
    fn later_changes(&self, pull: &Pull, sweep: &Sweep) -> Vec<Evidence> {
        match pull.activity.as_ref().and_then(|activity| activity.swept.as_ref()) {
            _ if sweep.commit == pull.head => Vec::new(),
            Some(tree) if tree.name == sweep.commit => self.changes_since(tree),
            _ => vec![Evidence::text(format!("the files of {} were not fetched", short(sweep.commit)))],
        }
    }

    fn changes_since(&self, tree: &Tree) -> Vec<Evidence> {
        let (head, since) = (self.cx.head, short(&tree.name));
        let snapshot = Rc::new(Snapshot::new(tree.clone(), &head.project.snapshot.store));
        let files = Change::new(snapshot.clone(), head.project.snapshot.clone(), snapshot.clone()).files;
        let (then, layout) = (Project::new(snapshot).masters(), &head.project.layout);
        let changed: BTreeSet<&str> = files.iter().map(|file| file.path.as_str()).collect();
        let running = || {
            self.keys.iter().filter(|key| self.cx.plan.reach(&key.config.key).is_some_and(|reach| reach.runs))
        };

        let mut later = Vec::new();
        for config in running().map(|key| &key.config) {
            if then.get(&config.key).is_none_or(|old| old.node != config.node) {
                later
                    .push(self.cx.cite(&config.place, format!("`{}` has changed since {since}", config.key)));
            }
            for touch in head.touches(config, &changed) {
                let message = format!("`{}`, which these jobs use, has changed since {since}", touch.path);
                later.push(self.cx.cite(&Place::file(touch.path), message));
            }
        }
        // Following the keys rules out other keys' scripts and recipes, but only if each was
        // followed to its end. Python, workflows and runners are not followed at all.
        let followed = running().all(|key| key.complete);
        let is_ruled_out = |path: &str| {
            let is_target = ["benchmarks/", "runners/", "configs/deprecated/"]
                .iter()
                .any(|folder| path.starts_with(&layout.path(folder)));
            let is_elsewhere = !path.starts_with(&layout.root) && !path.starts_with(".github/");
            let is_workflow =
                path.starts_with(".github/") && !path.contains("sweep") && !path.contains("benchmark");
            (is_target && followed && [".sh", ".yaml"].iter().any(|end| path.ends_with(end)))
                || path.ends_with(".md")
                || is_elsewhere
                || is_workflow
                || layout.changelog.as_deref() == Some(path)
                || layout.masters().iter().any(|master| master == path)
        };
        let open = files.iter().filter(|file| !is_ruled_out(&file.path));
        later.extend(open.map(|file| {
            let message = format!("`{}` has changed since {since}, and was not ruled out", file.path);
            if file.status == FileStatus::Removed {
                Evidence::text(message)
            } else {
                self.cx.cite(&Place::file(&*file.path), message)
            }
        }));
        later
    }
}
