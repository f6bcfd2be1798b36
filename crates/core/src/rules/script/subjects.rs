//! The scripts and the runs that script rules examine.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::Range;
use std::rc::Rc;

use sweepcheck_shell::{Ending, Event, EventKind, PathKind};

use crate::Place;
use crate::expand::{self, Row};
use crate::project::Config;
use crate::project::paths::{is_benchmark, is_script};
use crate::resolve::launcher::ScriptRun;
pub(super) use crate::rules::jobs::planned_evals as evals;
use crate::rules::{Context, Effect, Finding};

/// A script's run, for a row or with its inputs unknown.
pub(super) struct Followed {
    pub row: Option<Row>,
    /// Some row runs the script.
    pub reached: bool,
    pub run: Rc<ScriptRun>,
}

impl Followed {
    /// Ties a finding to the row's key.
    pub fn blame(&self, finding: Finding) -> Finding {
        match &self.row {
            Some(row) => finding.key(&row.config.key),
            None => finding,
        }
    }

    /// What a fault that stops the script does to the sweep.
    pub fn outcome(&self) -> &'static str {
        if self.row.is_some() {
            "so the job fails"
        } else {
            "so a job that ran it would fail"
        }
    }
}

/// The throughput rows of a key that are worth following.
pub(super) fn rows(cx: &Context, config: &Rc<Config>) -> Vec<Row> {
    if cx.is_direct(&config.key) {
        expand::rows(config)
    } else {
        expand::one_of_each_kind(config)
    }
}

/// A row's runs, one for each launcher that takes it to a script.
pub(super) fn runs_of(cx: &Context, row: &Row) -> Vec<Followed> {
    if !cx.project().layout.has_bash_launchers() {
        return Vec::new();
    }
    let routes = cx.side.routes(row);
    let runs = routes
        .iter()
        .filter_map(|route| cx.side.launchers.run(cx.project(), row, route));
    runs.map(|run| Followed {
        row: Some(row.clone()),
        reached: true,
        run,
    })
    .collect()
}

/// The runs of the rows in scope and of their evals, and then of the scripts in scope with their
/// inputs unknown, which also takes the branches that no row does.
pub(super) fn followed(cx: &Context) -> Vec<Followed> {
    let launchers = &cx.side.launchers;
    let project = cx.project();
    let rows = cx
        .configs
        .iter()
        .flat_map(|config| rows(cx, config).into_iter().chain(evals(cx, config)));
    let mut all: Vec<Followed> = rows.flat_map(|row| runs_of(cx, &row)).collect();
    let targets: HashSet<&String> = all.iter().map(|each| &each.run.path).collect();
    let loaded: HashSet<&String> = all.iter().flat_map(|each| each.run.loaded()).collect();
    let alone = cx
        .files
        .iter()
        .filter(|path| is_live(path) && is_benchmark(path) && !loaded.contains(path));
    let explored: Vec<_> = alone
        .filter_map(|path| {
            let reached = targets.contains(path);
            let run = if reached {
                launchers.explore(project, path)
            } else {
                launchers.rehearse(project, path)
            };
            Some(Followed {
                row: None,
                reached,
                run: run?,
            })
        })
        .collect();
    all.extend(explored);
    all
}

/// The runs of the scripts that the recipes in scope name as their benchmarks.
pub(super) fn clients(cx: &Context) -> Vec<Followed> {
    let mut all = Vec::new();
    for row in cx.configs.iter().flat_map(expand::sample) {
        for route in cx.side.routes(&row).iter() {
            if let Some(run) = cx.side.client_run(&row, route) {
                all.push(Followed {
                    row: Some(row.clone()),
                    reached: true,
                    run,
                });
            }
        }
    }
    all
}

/// A script that has not been put away.
pub(super) fn is_live(path: &str) -> bool {
    is_script(path) && !path.split('/').any(|part| part == "deprecated")
}

/// A script whose text is examined.
pub(super) struct Written {
    pub path: Rc<str>,
    /// The keys in scope that run it.
    pub keys: BTreeSet<Rc<str>>,
}

impl Written {
    pub fn blame(&self, finding: Finding) -> Finding {
        self.keys
            .iter()
            .fold(finding, |finding, key| finding.key(key))
    }

    /// What breaking it does.
    pub fn effect(&self) -> Effect {
        if is_benchmark(&self.path) || self.path.contains("runners/") {
            Effect::Job
        } else {
            Effect::Hygiene
        }
    }
}

/// The scripts among the files in scope, and the launchers and targets of the keys in scope.
pub(super) fn written(cx: &Context) -> Vec<Written> {
    let snapshot = cx.snapshot();
    let mut scripts: BTreeMap<&str, BTreeSet<Rc<str>>> = BTreeMap::new();
    let real = |path: &String| {
        snapshot
            .file(path)
            .map(|entry| entry.path.as_str())
            .filter(|path| is_live(path))
    };
    scripts.extend(
        cx.files
            .iter()
            .filter_map(real)
            .map(|path| (path, BTreeSet::new())),
    );
    let configs = cx
        .configs
        .iter()
        .filter(|config| cx.project().layout.has_bash_launchers() && cx.is_direct(&config.key));
    for row in configs.flat_map(expand::one_of_each_kind) {
        for route in cx.side.routes(&row).iter() {
            for path in route.launcher.iter().chain(&route.target).filter_map(real) {
                scripts
                    .entry(path)
                    .or_default()
                    .insert(row.config.key.clone());
            }
        }
    }
    scripts
        .into_iter()
        .map(|(path, keys)| Written {
            path: path.into(),
            keys,
        })
        .collect()
}

/// Whether all of the repository's code in a run was followed, so that what it lacks means something.
pub(super) fn is_complete(run: &ScriptRun) -> bool {
    let lost = |kind: &EventKind| matches!(kind, EventKind::Source { path, file, followed: false } if file.entry == PathKind::Absent || path.contains("benchmark"));
    matches!(run.transcript.ending, Ending::Finished(_))
        && run.unfollowed().next().is_none()
        && !run.transcript.events.iter().any(|event| lost(&event.kind))
}

/// The bytes of a line, counted from 1, without its newline.
pub(super) fn line_range(text: &str, line: u32) -> Range<usize> {
    let start: usize = text
        .split_inclusive('\n')
        .take(line.saturating_sub(1) as usize)
        .map(str::len)
        .sum();
    start
        ..text[start..]
            .find('\n')
            .map_or(text.len(), |length| start + length)
}

/// The text of the line at a place.
pub(super) fn line_at(cx: &Context, place: &Place) -> String {
    cx.snapshot()
        .text(&place.path)
        .map(|text| text[line_range(&text, place.line)].to_owned())
        .unwrap_or_default()
}

/// Gives each event that the launchers of the keys in scope keep, with the events before it.
pub(super) fn launcher_events(cx: &Context, mut each: impl FnMut(&Row, &Event, &[Event])) {
    if !cx.project().layout.has_bash_launchers() {
        return;
    }
    for row in cx.configs.iter().flat_map(expand::one_of_each_kind) {
        cx.side
            .launchers
            .launcher_events(cx.project(), &row, |events| {
                for (index, event) in events.iter().enumerate() {
                    each(&row, event, &events[..index]);
                }
            });
    }
}
