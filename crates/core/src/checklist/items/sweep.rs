//! The items that rest on the sweep's jobs: which commit and run to cite, and what changed since.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;

use super::{Judge, Verdict};
use crate::checklist::{Evidence, State, cite};
use crate::compare::Comparison;
use crate::project::paths::FileKind;
use crate::project::{ChangelogEntry, Layout, Project};
use crate::pull::Tally;
use crate::rules::policy::Submission;
use crate::words::short;
use crate::yaml::Node;
use crate::{CheckRun, CommitChecks, Effect, Place, Pull, Severity, Tree, words};

const RUN_LINK: &str = "the workflow run";

/// The newest green sweep on a commit of the pull request.
pub(crate) struct Sweep<'a> {
    pub commit: &'a str,
    pub id: &'a str,
    pub url: &'a str,
    pub benchmarks: usize,
    pub evals: usize,
}

impl<'a> Sweep<'a> {
    /// A commit can have several green runs, of which only one is reused: the fullest is counted.
    pub fn of(pull: &'a Pull) -> Option<Self> {
        let checks = pull
            .activity
            .as_ref()?
            .checks
            .iter()
            .find(|checks| checks.is_green())?;
        let sweep = |tally: Tally<'a>| {
            let (id, url) = tally.run?;
            let benchmarks = tally.benchmarks.len() + tally.canaries.len();
            Some(Self {
                commit: &checks.commit,
                id,
                url,
                benchmarks,
                evals: tally.evals.len(),
            })
        };
        let green = checks.tallies().into_iter().rev().filter(Tally::is_green);
        green
            .filter_map(sweep)
            .max_by_key(|sweep| (sweep.benchmarks, sweep.evals))
    }

    /// The runs that came after this one, each with its commit.
    fn later_runs(&self, pull: &'a Pull) -> Vec<(&'a str, Tally<'a>)> {
        runs(pull)
            .take_while(|(_, tally)| tally.run != Some((self.id, self.url)))
            .collect()
    }

    pub(super) fn cite(&self, passed: usize, planned: usize, kind: &str) -> Evidence {
        let id = self.id;
        let commit = short(self.commit);
        Evidence::page(
            format!(
                "Run {id} on {commit} passed {}, of {planned} planned",
                words::count(passed, kind)
            ),
            self.url,
        )
    }
}

/// Each workflow run that was fetched, with its commit, newest first.
fn runs(pull: &Pull) -> impl Iterator<Item = (&str, Tally<'_>)> {
    let commits = pull.activity.iter().flat_map(|activity| &activity.checks);
    commits.flat_map(|checks| {
        checks
            .tallies()
            .into_iter()
            .map(|tally| (checks.commit.as_str(), tally))
    })
}

/// The jobs that did not pass, those that failed before those that were only cancelled.
fn failed_jobs(runs: &[(&str, Tally)]) -> Vec<Evidence> {
    let jobs = runs
        .iter()
        .flat_map(|(commit, tally)| tally.failed.iter().map(move |job| (commit, job)));
    let cite = |(commit, job): (&&str, &&CheckRun)| {
        let ending = if is_cancelled(job) {
            "was cancelled"
        } else {
            "did not pass"
        };
        let message = format!("`{}` {ending} on {}", job.name, short(commit));
        Evidence::page(message, job.details_url.as_deref().unwrap_or_default())
    };
    jobs.sorted_by_key(|(_, job)| is_cancelled(job))
        .map(cite)
        .collect()
}

fn is_cancelled(job: &CheckRun) -> bool {
    job.conclusion.as_deref() == Some("cancelled")
}

/// Why there are no check runs or comments to judge.
pub(super) fn unfetched(judge: &Judge) -> &'static str {
    if judge.cx.options.pull.is_some() {
        "The CI results and comments have not been fetched from GitHub."
    } else {
        "CI results and comments are read only when the change is opened as a PR on GitHub."
    }
}

/// Throughput jobs, and evals.
pub(super) fn planned(judge: &Judge) -> (usize, usize) {
    let evals = judge
        .cx
        .plan
        .jobs
        .iter()
        .filter(|row| row.eval.is_some())
        .count();
    (judge.cx.plan.jobs.len() - evals, evals)
}

/// The sweep, or else the item's verdict.
pub(super) fn green_sweep<'a>(judge: &'a Judge) -> Result<(&'a Pull, Sweep<'a>), Verdict> {
    if judge.cx.plan.additions.is_none() && judge.direct(|_| true).next().is_none() {
        return Err(Verdict::inapplicable(
            "The PR submits no config and adds no changelog entry, so no sweep runs.",
        ));
    }
    let open = |summary: &str| Verdict::reviewer(summary).wanting(RUN_LINK);
    let Some((pull, activity)) = judge
        .cx
        .options
        .pull
        .as_ref()
        .and_then(|pull| Some((pull, pull.activity.as_ref()?)))
    else {
        return Err(open(unfetched(judge)));
    };
    if let Some(sweep) = Sweep::of(pull) {
        return Ok((pull, sweep));
    }
    let runs: Vec<_> = runs(pull).collect();
    let verdict = if runs.iter().any(|(_, tally)| !tally.pending.is_empty()) {
        open("The sweep is still running.")
    } else if pull.from_fork {
        open("A fork's sweep is dispatched by hand, and its jobs are not on the PR's commits.")
    } else if activity.checks.len() < pull.commit_count {
        open(&format!(
            "No green sweep is on the {} that were examined, of {}. With a token, all are.",
            words::count(activity.checks.len(), "commit"),
            pull.commit_count
        ))
    } else if planned(judge).0 == 0 || activity.checks.iter().any(CommitChecks::is_green) {
        open("No run of benchmarks could be identified.")
    } else {
        Verdict::new(
            State::Fails,
            "No commit of the PR has a sweep whose jobs ran and all passed.",
        )
    };
    Err(verdict.with(failed_jobs(&runs)))
}

pub(super) fn validation(judge: &Judge) -> Verdict {
    let (pull, sweep) = match green_sweep(judge) {
        Ok(found) => found,
        Err(verdict) => return verdict,
    };
    let (benchmarks, evals) = planned(judge);
    let later = later_changes(judge, pull, &sweep);
    let later_runs = sweep.later_runs(pull);
    let red = later_runs
        .iter()
        .find(|(_, tally)| !tally.failed.iter().all(|job| is_cancelled(job)));
    let mut findings = judge.findings.iter();
    let refusal = findings
        .find(|finding| finding.severity == Severity::Error && finding.effect == Effect::Setup);
    let when = if sweep.commit == pull.head {
        "on the head"
    } else {
        "and no later change reaches its configs"
    };
    Verdict::new(
        State::Holds,
        format!("As many benchmarks and evals passed as are planned, {when}."),
    )
    .doubted_if(
        pull.head != judge.cx.change.head.name,
        "The PR's head is not the commit that was reviewed.",
    )
    .unless(red.map(|(commit, _)| {
        format!(
            "The sweep passed on {}, but a later one failed on {}.",
            short(sweep.commit),
            short(commit)
        )
    }))
    .unless(refusal.map(|finding| format!("The head would not pass set-up: {}.", finding.message)))
    .unless(
        (sweep.benchmarks < benchmarks || benchmarks == 0)
            .then_some("The green run's jobs are not all those that the head plans."),
    )
    .unless((sweep.evals < evals).then_some("Not every planned eval ran in the green run."))
    .unless(
        (!later.is_empty()).then_some("Changes made after the green run may reach its configs."),
    )
    .unless(
        pull.label_against_reuse()
            .map(|label| format!("With the label `{label}`, the run is not a full sweep.")),
    )
    .with([sweep.cite(sweep.benchmarks, benchmarks, "benchmark")])
    .with(failed_jobs(&later_runs))
    .with(later)
}

/// What differs between the swept commit and the head, and cannot be ruled out.
pub(super) fn later_changes(judge: &Judge, pull: &Pull, sweep: &Sweep) -> Vec<Evidence> {
    match pull
        .activity
        .as_ref()
        .and_then(|activity| activity.swept.as_ref())
    {
        _ if sweep.commit == pull.head => Vec::new(),
        Some(tree) if tree.name == sweep.commit => changes_since(judge, tree),
        _ => vec![Evidence::text(format!(
            "the files of {} were not fetched",
            short(sweep.commit)
        ))],
    }
}

fn changes_since(judge: &Judge, tree: &Tree) -> Vec<Evidence> {
    let cx = judge.cx;
    let head = cx.head;
    let since = short(&tree.name);
    let comparison = Comparison::new(cx.revisions.shared(tree), cx.comparison.head.clone());
    let then = &comparison.base;
    let changed: BTreeSet<&str> = comparison
        .files
        .iter()
        .flat_map(|file| [file.base_path(), &file.path])
        .collect();
    let cite = |path: &str, clause: &str| {
        if head.project.snapshot.is_file(path) {
            cite::place(
                cx,
                &Place::file(path),
                format!("`{path}` has changed since {since}, and {clause}"),
            )
        } else {
            Evidence::text(format!("`{path}` has gone since {since}, and {clause}"))
        }
    };

    let runs = |key: &&Submission| {
        cx.plan
            .reach(&key.config.key)
            .is_some_and(|reach| reach.runs)
    };
    let mut later = Vec::new();
    let mut used = BTreeSet::new();
    let mut followed = true;
    for Submission {
        config, complete, ..
    } in judge.keys.iter().filter(runs)
    {
        followed &= complete;
        let change = comparison.key(config);
        if change.edited || change.before.is_none() {
            later.push(cite::place(
                cx,
                &config.place,
                format!("`{}` has changed since {since}", config.key),
            ));
        }
        used.extend(change.touches.iter().map(|touch| touch.path.clone()));
    }
    if let Some(additions) = judge
        .cx
        .plan
        .additions
        .as_ref()
        .filter(|additions| !ends_with(&then.project, &additions.entries))
    {
        later.push(cite(&additions.path, "its entries ask for other jobs"));
    }
    later.extend(used.iter().map(|path| cite(path, "these jobs use it")));
    let open = changed.iter().filter(|path| {
        !used.contains(**path) && !is_harmless(path, &head.project.layout, followed)
    });
    later.extend(open.map(|path| cite(path, "was not ruled out")));
    later
}

/// Whether a revision's changelog ends in entries that start the same jobs as these.
fn ends_with(project: &Project, entries: &[ChangelogEntry]) -> bool {
    fn request(entry: &Node) -> HashMap<&str, &Node> {
        entry
            .fields()
            .filter(|(name, _)| !["description", "pr-link"].contains(name))
            .collect()
    }
    let root = project
        .layout
        .changelog
        .as_ref()
        .and_then(|path| project.snapshot.yaml_root(path));
    let last = root.iter().flat_map(Node::items).rev().take(entries.len());
    last.map(request)
        .eq(entries.iter().rev().map(|entry| request(&entry.node)))
}

/// Whether a file that no running key was seen to use can be ruled out. Other keys' launchers,
/// scripts and recipes can, if every running key was `followed` to its end. Python, libraries and
/// the sweep's workflows are not followed in full, and so cannot.
fn is_harmless(path: &str, layout: &Layout, followed: bool) -> bool {
    let under = |folder: &str| path.starts_with(&layout.path(folder));
    let is_target = under("runners/launch_")
        || (under("benchmarks/single_node/") && path.ends_with(".sh"))
        || (under("benchmarks/") && FileKind::of(path) == FileKind::Recipe);
    let is_unrelated = match path.strip_prefix(".github/") {
        Some(name) => !["sweep", "benchmark", "configs/", "actions/"]
            .iter()
            .any(|part| name.contains(part)),
        None => {
            !under("")
                || under("configs/deprecated/")
                || under("experimental/")
                || path.ends_with(".md")
        }
    };
    // These are compared key by key, and entry by entry.
    let mut compared = layout
        .masters()
        .into_iter()
        .chain(layout.runners())
        .chain(layout.changelog.clone());
    (is_target && followed) || is_unrelated || compared.any(|own| own == path)
}
