use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;

use super::subjects;
use crate::expand::{self, Row};
use crate::resolve::Route;
use crate::rules::{Context, Effect, Finding, Output, Rule, RuleId, RuleInfo, Scope, Severity};
use crate::words::is_in_name;
use crate::{FileStatus, Place};

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::VariableUnread.into_str(),
        summary: "The change removes the last use of a variable that a job still sets",
        explanation: "The value then has no effect, and the job silently runs with a default. The rule takes \
            each variable that a changed script no longer expands, and looks at the launcher, scripts, recipe \
            and `additional-settings` of the jobs that run that script. It is a warning when the script now \
            reads a similar name, as after a rename, and otherwise a note.\n\n\
            Any other mention in those files counts as a use. An exported variable may be read by an engine \
            or a tool, so it is reported only after a rename.",
        example: "export WARMUP_REQUESTS=10  # the library now reads $LANE_WARMUP_REQUESTS",
    },
    scope: Scope::Change,
    works_on_hunks: false,
    check,
};

/// A variable that a changed script expanded at the base, and no longer does.
struct Dropped<'a> {
    script: &'a str,
    name: String,
    /// A similar name that the script expands only now.
    successor: Option<String>,
}

fn check(cx: &Context, out: &mut Output) {
    let dropped = dropped(cx);
    if dropped.is_empty() {
        return;
    }
    for row in cx.configs.iter().flat_map(expand::sample) {
        for route in cx.side.routes(&row).iter() {
            let files = files_of(cx, &row, route);
            for variable in dropped
                .iter()
                .filter(|variable| files.contains(variable.script))
            {
                if let Some(finding) = unread(cx, &row, &files, variable) {
                    out.report(finding.key(&row.config.key));
                }
            }
        }
    }
}

fn dropped<'a>(cx: &Context<'a>) -> Vec<Dropped<'a>> {
    let mut dropped = Vec::new();
    let edited = cx
        .change
        .files
        .iter()
        .filter(|file| file.status == FileStatus::Modified);
    for script in edited
        .map(|file| file.path.as_str())
        .filter(|path| subjects::is_live(path))
    {
        let (Some(old), Some(new)) = (cx.change.base.text(script), cx.change.head.text(script))
        else {
            continue;
        };
        let before = expanded(&old);
        let after = expanded(&new);
        for name in before.difference(&after) {
            let successor = after
                .difference(&before)
                .find(|other| is_similar(name, other));
            dropped.push(Dropped {
                script,
                name: (*name).to_owned(),
                successor: successor.map(|name| (*name).to_owned()),
            });
        }
    }
    dropped
}

/// Each line that is not a comment, with its number.
fn code(text: &str) -> impl Iterator<Item = (u32, &str)> {
    (1..)
        .zip(text.lines())
        .filter(|(_, line)| !line.trim_start().starts_with('#'))
}

/// The upper-case names that follow a `$`.
fn expanded(text: &str) -> BTreeSet<&str> {
    let expansions = code(text).flat_map(|(_, line)| line.split('$').skip(1));
    let names = expansions.filter_map(|rest| {
        rest.trim_start_matches('{')
            .split(|c| !is_in_name(c))
            .next()
    });
    names
        .filter(|name| name.starts_with(|c: char| c.is_ascii_uppercase()))
        .collect()
}

/// Whether two names have most of their words in common.
fn is_similar(a: &str, b: &str) -> bool {
    let shared = a
        .split('_')
        .filter(|word| b.split('_').contains(word))
        .count();
    2 * shared > a.split('_').count().max(b.split('_').count()) || strsim::osa_distance(a, b) <= 2
}

/// The repository's files that a job runs.
fn files_of(cx: &Context, row: &Row, route: &Route) -> BTreeSet<String> {
    let mut files: BTreeSet<String> = route
        .launcher
        .iter()
        .chain(&route.target)
        .cloned()
        .collect();
    let script = cx.side.launchers.run(cx.project(), row, route);
    for run in script.into_iter().chain(cx.side.client_run(row, route)) {
        files.insert(run.path.clone());
        files.extend(run.loaded().cloned());
    }
    files
}

/// What a file does with each name that starts with a capital.
struct Mentions(HashMap<String, Mention>);

#[derive(Default)]
struct Mention {
    is_used: bool,
    is_exported: bool,
    set_at: Vec<u32>,
}

impl Mentions {
    fn read(text: &str) -> Self {
        let mut mentions: HashMap<String, Mention> = HashMap::new();
        for (number, line) in code(text) {
            for (start, _) in line.match_indices(|c: char| c.is_ascii_uppercase()) {
                let (before, rest) = line.split_at(start);
                if before.ends_with(is_in_name) {
                    continue;
                }
                let after = rest.trim_start_matches(is_in_name);
                let name = &rest[..rest.len() - after.len()];
                let mention = mentions.entry(name.to_owned()).or_default();
                let is_set = after.starts_with(['=', ':']) || after.starts_with("+=");
                mention.is_used |= before.ends_with(['$', '{']) || !is_set;
                // Anything but an assignment on a line of its own hands the variable on.
                mention.is_exported |=
                    !before.trim().is_empty() || after.starts_with(':') || line.ends_with('\\');
                mention.set_at.push(number);
            }
        }
        Self(mentions)
    }
}

fn unread(
    cx: &Context,
    row: &Row,
    files: &BTreeSet<String>,
    variable: &Dropped,
) -> Option<Finding> {
    let Dropped {
        script,
        name,
        successor,
    } = variable;
    let mut setters: Vec<Place> = row
        .arm
        .setting(name)
        .map(|(_, item)| row.config.place_of(item))
        .into_iter()
        .collect();
    let mut is_exported = !setters.is_empty();
    for path in files {
        let mentions = cx.snapshot().parsed(path, |_, text| Mentions::read(text))?;
        let Some(mention) = mentions.0.get(name) else {
            continue;
        };
        if mention.is_used {
            return None;
        }
        is_exported |= mention.is_exported;
        let lines = mention.set_at.iter();
        setters.extend(lines.map(|line| Place::line(path.as_str(), *line)));
    }
    let (severity, outcome, help) = match successor {
        Some(new) => (
            Severity::Warning,
            format!("now reads `{new}` instead"),
            format!("set `{new}`"),
        ),
        None if is_exported => return None,
        None => (
            Severity::Note,
            "no longer reads it".to_owned(),
            "remove it, or use it again".to_owned(),
        ),
    };
    let message =
        format!("`{name}` is set here, and `{script}` {outcome}, so the value has no effect");
    let finding = Finding::new(
        severity,
        Effect::Hygiene,
        name,
        setters.into_iter().next()?,
        message,
    );
    Some(
        finding
            .related(Place::file(*script), "this read it before the change")
            .help(help)
            .cause(*script),
    )
}

#[cfg(test)]
mod tests {
    use super::super::fixture::*;
    use crate::Severity;
    use crate::testing::{Repo, review};

    const ID: &str = super::RULE.info.id;
    const LIBRARY: &str = "benchmarks/benchmark_lib.sh";

    #[test]
    fn a_rename_in_the_library_must_reach_the_scripts() {
        let base = Repo::launchers()
            .append(LIBRARY, "warm() { echo \"${WARM_UP_COUNT:-1}\"; }\n")
            .edit(
                PLAIN,
                "python3 -m",
                "export WARM_UP_COUNT=4\nwarm\npython3 -m",
            );
        let head = base
            .edit(LIBRARY, "WARM_UP_COUNT", "WARM_UP_REQUESTS")
            .entry(PLAIN_KEY);
        let report = review(&base, &head);
        let finding = report.only(ID);
        assert_eq!(
            (finding.severity, finding.place.line),
            (Severity::Warning, head.line_of(PLAIN, "WARM_UP_COUNT"))
        );
        review(
            &base,
            &head.edit(PLAIN, "WARM_UP_COUNT", "WARM_UP_REQUESTS"),
        )
        .assert_quiet(ID);
    }

    #[test]
    fn an_exported_variable_may_have_a_reader_outside_the_repository() {
        let dropping_use_of = |assignment: &str| {
            let head =
                Repo::launchers().edit(PLAIN, "python3 -m", &format!("{assignment}\npython3 -m"));
            review(&head.edit(PLAIN, "0.85", "$SHARE"), &head.entry(PLAIN_KEY))
        };
        assert_eq!(
            dropping_use_of("SHARE=0.7").only(ID).severity,
            Severity::Note
        );
        dropping_use_of("export SHARE=0.7").assert_quiet(ID);
    }
}
