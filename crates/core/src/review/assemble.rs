//! One pass through the stages, from the sides to the report.

use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;

use itertools::Itertools;

use super::agenda::Agenda;
use super::{edits, test_merge};
use crate::compare::Coverage;
use crate::project::{Config, Project};
use crate::report::{self, Job, Report, Resolved, Subject};
use crate::resolve::Revision;
use crate::rules::{self, Context};
use crate::{Error, Finding, NotChecked, checklist, group, words};

/// Lines shown on each side of a finding's place.
const EXCERPT_MARGIN: u32 = 2;

/// `merge` is the context and the agenda of the test merge, if there is one.
pub(super) fn report(
    cx: &Context,
    agenda: &Agenda,
    merge: Option<(Context, &Agenda)>,
) -> Result<Report, Error> {
    let Context {
        options, change, ..
    } = *cx;
    let mut output = rules::run(cx, &agenda.rules);
    let test_merge = test_merge::summary(cx);
    let gives_jobs = test_merge.as_ref().is_some_and(|merge| merge.gives_jobs);
    // The change from which jobs start.
    let mut sweep = *cx;
    if let Some((in_merge, agenda)) = merge {
        rules::reconcile(cx, &mut output, rules::run(&in_merge, &agenda.rules));
        if gives_jobs {
            sweep = in_merge;
        }
    }
    let Context {
        comparison,
        plan,
        base,
        head,
        configs,
        ..
    } = sweep;
    let assessment = checklist::assess(cx, &mut output, &agenda.concerned);
    let silenced = rules::apply_settings(cx, &mut output)?;

    let mut not_checked = unread(&head.project, configs);
    not_checked.extend(other_masters(cx));
    not_checked.extend(
        change
            .doubts
            .iter()
            .map(|doubt| NotChecked::new(&doubt.what, &doubt.why)),
    );
    let mut reach = Vec::new();
    if !change.hunks_only {
        let fitting = change
            .files
            .iter()
            .filter(|file| !change.is_unfit(&file.path));
        reach.extend(fitting.map(|file| report::files::reach(comparison, file)));
    }
    not_checked.extend(report::files::unexamined(&reach));
    let mut resolutions = Vec::new();
    let swept = plan.jobs.iter().into_group_map_by(|row| &*row.config.key);
    for config in configs {
        let swept = swept.get(&*config.key).map_or(&[][..], Vec::as_slice);
        let coverage = sweep.coverage(&config.key);
        resolutions.extend(report::resolutions(
            head,
            Some(comparison),
            config,
            coverage,
            swept,
            &mut not_checked,
        ));
    }
    let mut keys = report::keys(plan, base, head);
    if gives_jobs {
        test_merge::relocate(change, &mut keys, &mut resolutions);
    }
    not_checked.extend(output.not_checked);
    edits::write_patches(&change.head, &mut output.findings);
    Ok(Report {
        schema_version: report::SCHEMA_VERSION,
        subject: Subject {
            repository: options.repository.clone(),
            pr_number: options.pr_number,
            date: options.date.clone(),
            base: change.base.name.clone(),
            head: change.head.name.clone(),
            tip: change.tip.name.clone(),
            hunks_only: change.hunks_only,
            placement: change.placement.clone(),
            merge: test_merge,
        },
        files: change.files.clone(),
        reach,
        excerpts: excerpts(&cx.head.project, &output.findings),
        findings: output.findings,
        silenced,
        jobs: plan.jobs.iter().map(|row| Job::new(head, row)).collect(),
        keys,
        resolutions,
        cookbooks: rules::cookbook_tables(cx),
        assessment,
        verified: rules::statements(cx, output.verified),
        not_checked: distinct(not_checked),
    })
}

pub(super) fn resolved(side: &Revision, keys: &[String]) -> Result<Resolved, Error> {
    let masters = side.project.masters();
    if let Some(unknown) = keys.iter().find(|key| masters.matching(key).is_empty()) {
        let hint = match (
            masters.unreadable.first(),
            words::nearest(unknown, masters.keys(), 4).first(),
        ) {
            (Some(path), _) => format!("; {path} does not load"),
            (None, Some((_, key))) => format!("; the nearest is `{key}`"),
            (None, None) => String::new(),
        };
        return Err(Error::BadRequest(format!(
            "no master config has the key `{unknown}`{hint}"
        )));
    }
    let named = |config: &&Rc<Config>| {
        keys.is_empty() || keys.iter().any(|key| words::wildcard(key, &config.key))
    };
    let configs: Vec<Rc<Config>> = masters.configs.iter().filter(named).cloned().collect();
    side.project
        .store()
        .follow_outside(configs.iter().map(|config| config.key.clone()));
    let mut not_checked = unread(&side.project, &configs);
    let mut resolutions = Vec::new();
    for config in &configs {
        resolutions.extend(report::resolutions(
            side,
            None,
            config,
            Coverage::Every,
            &[],
            &mut not_checked,
        ));
    }
    Ok(Resolved {
        schema_version: report::SCHEMA_VERSION,
        resolutions,
        not_checked: distinct(not_checked),
    })
}

/// The parts of a revision, and of these configs, that could not be read at all.
fn unread(project: &Project, configs: &[Rc<Config>]) -> Vec<NotChecked> {
    let masters = project.masters();
    let files = masters.unreadable.iter();
    let mut unread: Vec<_> = files
        .map(|path| {
            NotChecked::new(
                format!("the keys of `{path}`"),
                "the file could not be loaded whole",
            )
        })
        .collect();
    if project.layout.configs.is_none() {
        unread.push(NotChecked::new(
            "config keys, jobs and targets",
            "no master config was found",
        ));
    }
    for config in configs {
        let key = &config.key;
        let scenarios = config.unknown_scenarios.iter();
        unread.extend(scenarios.map(|name| {
            NotChecked::new(
                format!("the `{name}` jobs of `{key}`"),
                "sweepcheck cannot expand that scenario type",
            )
        }));
        if !config.complete {
            unread.push(NotChecked::new(
                format!("some jobs of `{key}`"),
                "a field that rows need is absent or has a form that sweepcheck cannot read",
            ));
        }
    }
    unread
}

fn other_masters(cx: &Context) -> Vec<NotChecked> {
    let examined = cx
        .head
        .project
        .other_masters()
        .into_iter()
        .filter(|path| cx.files.contains(path));
    examined
        .map(|path| {
            NotChecked::new(
                format!("the keys of `{path}`"),
                "it is not one of the master configs that sweepcheck knows upstream to load",
            )
        })
        .collect()
}

/// Each line once, whichever keys it was said of.
fn distinct(lines: Vec<NotChecked>) -> Vec<NotChecked> {
    lines
        .into_iter()
        .unique_by(|line| (line.what.clone(), line.why.clone(), line.rule.clone()))
        .collect()
}

fn excerpts(head: &Project, findings: &[Finding]) -> BTreeMap<String, BTreeMap<u32, String>> {
    let mut wanted = Vec::new();
    for finding in findings {
        let places =
            std::iter::once(&finding.place).chain(finding.related.iter().map(|trace| &trace.place));
        for place in places.filter(|place| place.revision.is_none() && !place.whole_file) {
            let near = place.line.saturating_sub(EXCERPT_MARGIN)..=place.line + EXCERPT_MARGIN;
            wanted.extend(near.map(|number| (&*place.path, number)));
        }
    }
    let mut excerpts: BTreeMap<String, BTreeMap<u32, String>> = BTreeMap::new();
    for (path, numbers) in group::by_key(wanted) {
        let numbers: HashSet<u32> = numbers.into_iter().collect();
        let Some(text) = head.snapshot.text(path) else {
            continue;
        };
        let lines = (1..)
            .zip(text.lines())
            .filter(|(number, _)| numbers.contains(number));
        let lines = lines.map(|(number, line)| (number, line.to_owned()));
        excerpts.entry(path.to_owned()).or_default().extend(lines);
    }
    excerpts
}
