use std::collections::{BTreeSet, HashMap, HashSet};

use itertools::Itertools;

use super::{new_entry, unknown_key};
use crate::compare::Impact;
use crate::expand::{self, Row};
use crate::plan::{self, Reach};
use crate::project::{Config, Project, Scenario};
use crate::rules::{Context, Effect, Finding, Output, Rule, RuleId, RuleInfo, Scope};
use crate::{Place, group, words};

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::ChangelogEntryMissing.into_str(),
        summary: "A key, its script or its recipe changes, and no new entry names it",
        explanation: "Only a changelog entry starts a sweep, and upstream does not check that the entries cover the change. \
            Without one the change merges untested, and the published numbers stay those of the old settings.\n\n\
            Comments, moves and removed keys need no entry. Edits of files that many keys share, such as a launcher, \
            get one note. It lists the keys whose commands, environment or executed lines differ, and apart from those, the \
            keys that could not be followed far enough to tell.",
        example: "-  image: lmsysorg/sglang:v0.5.9-cu130\n+  image: lmsysorg/sglang:v0.5.10-cu130  # and perf-changelog.yaml is untouched",
    },
    scope: Scope::Change,
    works_on_hunks: false,
    check,
};

fn check(cx: &Context, out: &mut Output) {
    let masters = cx.head.project.masters();
    let guesses = unknown_key::guesses(cx);
    let mut covered: HashMap<String, BTreeSet<Scenario>> = HashMap::new();
    for entry in cx.plan.entries() {
        for name in entry.keys().iter().filter_map(|node| node.text()) {
            let mut keys: Vec<String> = masters
                .matching(name)
                .iter()
                .map(|config| config.key.to_string())
                .collect();
            // A slip in a name is another rule's finding, and the only one.
            if keys.is_empty() {
                keys = guesses.get(name).cloned().unwrap_or_default();
            }
            for key in keys {
                covered.entry(key).or_default().extend(entry.scenarios());
            }
        }
    }
    if cx
        .plan
        .additions
        .as_ref()
        .is_some_and(|additions| additions.new_blocks().count() > additions.entries.len())
    {
        return out.skip(
            "that the new entries cover the changed keys",
            "an entry cannot be read",
        );
    }
    let swept: HashSet<&str> = cx
        .plan
        .reached
        .iter()
        .filter(|reach| reach.runs)
        .flat_map(|reach| &reach.touches)
        .map(|touch| &*touch.path)
        .collect();

    let mut missing: Vec<(&Reach, Place, String)> = Vec::new();
    let mut downstream: Vec<&Reach> = Vec::new();
    for reach in &cx.plan.reached {
        let key = &*reach.config.key;
        let open = |row: &Row| {
            !covered
                .get(key)
                .is_some_and(|scenarios| scenarios.contains(&row.arm.workload.scenario()))
        };
        let uncovered = expand::sample(&reach.config).iter().any(&open);
        let touches = || {
            reach
                .touches
                .iter()
                .filter(|touch| uncovered && cx.comparison.is_material(&touch.path))
        };
        // An edit made for other rows of the same file counts only if it alters these too.
        let open_rows = || expand::rows(&reach.config).into_iter().filter(open);
        let concerns = |path: &str| {
            !swept.contains(path) || cx.comparison.first_altered(open_rows()).is_some()
        };
        let own = touches().find(|touch| !touch.is_shared() && concerns(&touch.path));
        if reach.edited && points_differ(cx, reach, open) {
            let what = if reach.before.is_some() {
                "changes"
            } else {
                "is new"
            };
            let scope = if covered.contains_key(key) {
                " in a scenario that its entry leaves out"
            } else {
                ""
            };
            missing.push((
                reach,
                reach.config.place.clone(),
                format!("`{key}` {what}{scope}"),
            ));
        } else if let Some(touch) = own {
            missing.push((
                reach,
                first_change(cx, &touch.path),
                format!("`{key}` runs this changed file"),
            ));
        } else if !reach.runs && uncovered && shared_impact(reach) != Impact::None {
            downstream.push(reach);
        }
    }
    report_missing(cx, &missing, out);
    report_downstream(cx, &downstream, out);
}

/// The shared files that do something to a key.
fn shared_edits(reach: &Reach) -> impl Iterator<Item = (&str, Impact)> {
    let shared = reach.touches.iter().filter(|touch| touch.is_shared());
    shared
        .map(|touch| (&*touch.path, reach.impacts[&touch.path]))
        .filter(|(_, impact)| *impact != Impact::None)
}

fn shared_impact(reach: &Reach) -> Impact {
    shared_edits(reach)
        .map(|(_, impact)| impact)
        .max()
        .unwrap_or(Impact::None)
}

/// One note for all the keys that only shared files reach.
fn report_downstream(cx: &Context, keys: &[&Reach], out: &mut Output) {
    let by_file = group::by_key(keys.iter().flat_map(|reach| shared_edits(reach)));
    let Some((widest, _)) = by_file
        .iter()
        .rev()
        .max_by_key(|(_, impacts)| impacts.len())
    else {
        return;
    };
    let with = |impact: Impact| -> Vec<&str> {
        keys.iter()
            .filter(|reach| shared_impact(reach) == impact)
            .map(|reach| &*reach.config.key)
            .collect()
    };
    let altered = with(Impact::Alters);
    let unknown = with(Impact::Unknown);
    let mut sentences = Vec::new();
    if !altered.is_empty() {
        let count = words::count(altered.len(), "key");
        sentences.push(format!(
            "this change alters the jobs of {count} that no new entry names: {}",
            words::quoted(&altered)
        ));
    }
    if !unknown.is_empty() {
        let start = if altered.is_empty() {
            format!(
                "this change may alter {} that no new entry names",
                words::count(unknown.len(), "key")
            )
        } else {
            format!("it may alter {} more", unknown.len())
        };
        sentences.push(format!(
            "{start}, whose jobs could not be followed far enough to tell: {}",
            words::quoted(&unknown)
        ));
    }
    let subject = by_file.keys().join(" ");
    let mut finding = Finding::note(
        Effect::Result,
        subject,
        first_change(cx, widest),
        sentences.join("; "),
    )
    .help("name those whose results it can alter");
    for (path, impacts) in &by_file {
        finding = finding.related(
            first_change(cx, path),
            format!("this reaches {}", words::count(impacts.len(), "key")),
        );
    }
    finding.config_keys = keys
        .iter()
        .map(|reach| reach.config.key.to_string())
        .collect();
    out.report(finding);
}

fn report_missing(cx: &Context, missing: &[(&Reach, Place, String)], out: &mut Output) {
    let Some((_, place, why)) = missing.first() else {
        return;
    };
    let keys: Vec<&str> = missing
        .iter()
        .map(|(reach, ..)| &*reach.config.key)
        .collect();
    let message = match keys[..] {
        [_] => format!("{why}, and no new changelog entry covers that, so no sweep tests it"),
        _ => format!(
            "no new changelog entry covers {} that this PR changes, so no sweep tests them: {}",
            words::count(keys.len(), "key"),
            words::quoted(&keys)
        ),
    };
    let mut finding = Finding::warning(Effect::Result, keys.join(" "), place.clone(), message)
        .help("`sweepcheck entry` appends an entry that says what changed");
    for (reach, place, why) in missing {
        finding = finding.key(&reach.config.key).related(place.clone(), why);
    }
    if let Some(path) = cx.head.project.layout.changelog.as_deref()
        && let Some(text) = cx.change.head.text(path)
    {
        let reaches: Vec<&Reach> = missing.iter().map(|(reach, ..)| *reach).collect();
        finding = finding
            .related(
                Place::line(path, text.lines().count() as u32),
                "the entry belongs after this line",
            )
            .fix(new_entry::fix(cx, &reaches));
    }
    out.report(finding);
}

fn first_change(cx: &Context, path: &str) -> Place {
    if cx.change.head.entry(path).is_none() {
        return cx.change.base.own(Place::file(path));
    }
    let added = cx.change.added_lines(path);
    let text = cx.change.head.text(path).unwrap_or_default();
    let is_code = |line: &str| !line.trim().is_empty() && !line.trim_start().starts_with('#');
    let code = (1..)
        .zip(text.lines())
        .find(|(number, line)| is_code(line) && added.binary_search(number).is_ok());
    Place::line(
        path,
        code.map(|(number, _)| number)
            .or(added.first().copied())
            .unwrap_or(1),
    )
}

/// Compares expanded points, so that rewriting, reordering or renaming a key is no change.
fn points_differ(cx: &Context, reach: &Reach, open: impl Fn(&Row) -> bool) -> bool {
    let moves: Vec<(&str, &str)> = cx.change.renames().collect();
    let points = |project: &Project, config: &std::rc::Rc<Config>| -> HashSet<(String, Vec<u32>)> {
        expand::rows(config)
            .into_iter()
            .filter(&open)
            .map(|row| (plan::curve(project, &row), row.conc))
            .collect()
    };
    let after = points(&cx.head.project, &reach.config);
    let old = cx.base.project.masters();
    let new = cx.head.project.masters();
    let Some(before) = &reach.before else {
        return !after.is_empty()
            && !old
                .configs
                .iter()
                .any(|config| new.get(&config.key).is_none() && config.node == reach.config.node);
    };
    let mut before = points(&cx.base.project, before);
    if before != after && !moves.is_empty() {
        before = before
            .into_iter()
            .map(|(curve, conc)| (follow_moves(curve, &moves), conc))
            .collect();
    }
    reach.config.complete && before != after
}

/// A row names its recipe by the end of a path, so that end changes when the recipe moves.
fn follow_moves(curve: String, moves: &[(&str, &str)]) -> String {
    let tail = |path: &'_ str| path.split_once("recipes/").map(|(_, tail)| tail.to_owned());
    moves
        .iter()
        .filter_map(|(from, to)| Some((tail(from)?, tail(to)?)))
        .fold(curve, |curve, (from, to)| curve.replace(&from, &to))
}

#[cfg(test)]
mod tests {
    use super::super::fixture::*;
    use crate::testing::{Repo, fixed, review};
    use crate::{Fixes, Severity};

    const RULE: &str = "changelog-entry-missing";
    const SCRIPT: &str = "benchmarks/single_node/heron_fp8_h200.sh";

    #[test]
    fn changed_keys_are_one_finding_whose_fix_is_only_offered() {
        let base = Repo::launchers();
        let head =
            base.edit(NVIDIA, "conc-end: 16", "conc-end: 32")
                .edit(NVIDIA, "[1, 4, 16]", "[1, 4]");
        assert_eq!(
            review(&base, &head).only(RULE).config_keys,
            [KEY, "osprey-fp4-b300-sglang-agentic"]
        );
        assert_eq!(
            fixed(&base, &head, Fixes::Safe).text(CHANGELOG),
            base.text(CHANGELOG)
        );
        let report = review(&base, &fixed(&base, &head, Fixes::All));
        assert_eq!(report.findings, []);
    }

    #[test]
    fn a_script_counts_for_its_key_and_a_launcher_is_a_note() {
        let base = Repo::launchers();
        assert_eq!(
            review(&base, &base.edit(SCRIPT, "0.85", "0.9"))
                .only(RULE)
                .config_keys,
            [KEY]
        );
        let head = base.edit("runners/launch_h200-lab.sh", "8888", "8000");
        assert_eq!(review(&base, &head).only(RULE).severity, Severity::Note);
    }

    #[test]
    fn an_entry_covers_only_its_scenarios() {
        let base = Repo::launchers();
        let head = base
            .edit(NVIDIA, "conc-end: 16", "conc-end: 32")
            .entry_with(KEY, "  scenario-type: [agentic-coding]\n");
        assert!(
            review(&base, &head)
                .only(RULE)
                .message
                .contains("leaves out")
        );
        let head = base
            .edit(SCRIPT, "0.85", "0.9")
            .entry_with(KEY, "  scenario-type: [agentic-coding]\n");
        assert_eq!(review(&base, &head).only(RULE).config_keys, [KEY]);
    }

    #[test]
    fn what_changes_no_job_needs_no_entry() {
        let base = Repo::launchers();
        for head in [
            base.append(SCRIPT, "# A remark\n"),
            base.edit(
                NVIDIA,
                "conc-start: 4, conc-end: 16",
                "conc-list: [4, 8, 16]",
            ),
            base.edit(
                NVIDIA,
                "heron-fp8-h200-sglang:",
                "heron-fp8-h200-sglang-stp:",
            ),
            base.write("configs/amd-master.yaml", "{}\n"),
            base.edit(NVIDIA, "conc-end: 16", "conc-end: 32")
                .entry("heron-*"),
        ] {
            review(&base, &head).assert_quiet(RULE);
        }
    }
}
