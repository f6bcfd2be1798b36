use std::collections::HashMap;

use itertools::Itertools;

use crate::rules::{Context, Edit, Effect, Finding, Fix, Output, Rule, RuleId, RuleInfo, Scope};
use crate::words;

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::ChangelogUnknownKey.into_str(),
        summary: "A new entry names a key or pattern that matches no config",
        explanation: "Set-up stops at a name that matches no key of the master configs. `*` is the only wildcard, and must \
            match the whole key. A `retired` entry is the reverse: its keys must be at the base and gone from the head. \
            The first ten such names get their nearest key. It is a guess, so only `--patch` writes it.",
        example: "- config-keys:\n    - heron-fp8-h200-sglnag  # the key ends in -sglang",
    },
    scope: Scope::Change,
    works_on_hunks: false,
    check,
};

fn check(cx: &Context, out: &mut Output) {
    let Some(additions) = &cx.plan.additions else {
        return;
    };
    let old = cx.base.project.masters();
    let new = cx.head.project.masters();
    if !new.unreadable.is_empty() || cx.head.project.layout.configs.is_none() {
        return;
    }
    let guesses = guesses(cx);
    for entry in &additions.entries {
        for (node, name) in entry
            .keys()
            .iter()
            .filter_map(|node| Some((node, node.as_str()?)))
        {
            let refuse = |message: String| {
                Finding::error(Effect::Setup, name, additions.place(node), message)
            };
            let was = !old.matching(name).is_empty();
            let is = !new.matching(name).is_empty();
            if entry.is("retired") {
                if is || (!was && old.unreadable.is_empty()) {
                    out.report(refuse(format!(
                        "`{name}` cannot be retired: {}",
                        if is {
                            "it is still in the master configs"
                        } else {
                            "the base has no such key"
                        }
                    )));
                }
            } else if !is && !in_another_master(cx, name, out) {
                let near = guesses.get(name).map_or(&[][..], Vec::as_slice);
                let finding = refuse(if was {
                    format!("the entry names `{name}`, which this PR removes")
                } else {
                    format!("no master config has a key that matches `{name}`")
                });
                let Some(best) = near.first() else {
                    out.report(
                        finding
                            .help("name a key of the master configs, or remove it from the entry"),
                    );
                    continue;
                };
                let edit = additions.span(node).and_then(|span| {
                    Edit::scalar(&additions.path, &additions.new.text, span, best)
                });
                let fix = edit.map(|edit| Fix::offered(format!("name `{best}`"), vec![edit]));
                out.report(
                    finding
                        .help(format!("the nearest: {}", words::quoted(near)))
                        .fix(fix),
                );
            }
        }
    }
}

/// For the first few unknown names in the new entries, the keys that each may be meant for, likeliest first.
pub(super) fn guesses<'a>(cx: &Context<'a>) -> HashMap<&'a str, Vec<String>> {
    /// Each is compared with every key.
    const MOST_NAMES: usize = 10;
    let masters = cx.head.project.masters();
    let nodes = cx.plan.entries().iter().flat_map(|entry| entry.keys());
    nodes
        .filter_map(|node| node.text())
        .filter(|name| masters.matching(name).is_empty())
        .unique()
        .take(MOST_NAMES)
        .map(|name| (name, nearest_keys(cx, name)))
        .collect()
}

fn nearest_keys(cx: &Context, name: &str) -> Vec<String> {
    const MOST: usize = 3;
    let akin = |key: &str| {
        key.starts_with(name) || name.starts_with(key) || !words::nearest(name, [key], 6).is_empty()
    };
    let unnamed = cx
        .plan
        .reached
        .iter()
        .filter(|reach| reach.is_direct() && !reach.named)
        .map(|reach| &*reach.config.key);
    let masters = cx.head.project.masters();
    let mut near = words::nearest(name, unnamed.filter(|key| akin(key)), name.len());
    if near.is_empty() {
        near = words::nearest(name, masters.keys(), 4);
    }
    let least = near.first().map_or(0, |(distance, _)| *distance);
    near.into_iter()
        .filter(|(distance, _)| *distance == least)
        .take(MOST)
        .map(|(_, key)| key.to_owned())
        .collect()
}

/// Whether a master file that we don't know of has the key: upstream may have added the file.
fn in_another_master(cx: &Context, name: &str, out: &mut Output) -> bool {
    let project = &cx.head.project;
    let holds = |path: &&String| {
        project
            .snapshot
            .yaml_root(path)
            .is_some_and(|root| root.fields().any(|(key, _)| words::wildcard(name, key)))
    };
    let others = project.other_masters();
    let Some(path) = others.iter().find(holds) else {
        return false;
    };
    out.skip(
        format!("the jobs of `{name}`"),
        format!("it is a key of `{path}`, which sweepcheck does not read"),
    );
    true
}

#[cfg(test)]
mod tests {
    use super::super::fixture::*;
    use crate::testing::{Repo, fixed, review};
    use crate::{Effect, Fixes};

    const RULE: &str = "changelog-unknown-key";

    #[test]
    fn a_slip_is_one_finding_and_its_fix_is_a_guess() {
        let base = Repo::launchers();
        let edited = base.edit(NVIDIA, "conc-end: 16", "conc-end: 8");
        let head = edited.entry("heron-fp8-h200-sglnag");
        let report = review(&base, &head);
        assert_eq!(
            (report.only(RULE).effect, report.findings.len()),
            (Effect::Setup, 1)
        );
        assert_eq!(
            fixed(&base, &head, Fixes::Safe).text(CHANGELOG),
            head.text(CHANGELOG)
        );
        assert_eq!(
            fixed(&base, &head, Fixes::All).text(CHANGELOG),
            edited.entry(KEY).text(CHANGELOG)
        );
    }

    #[test]
    fn patterns_must_match_something() {
        let base = Repo::launchers();
        review(&base, &base.entry("heron-*-sglang")).assert_quiet(RULE);
        assert!(
            review(&base, &base.entry("eagle-*"))
                .only(RULE)
                .fix
                .is_none()
        );
    }

    #[test]
    fn a_retired_key_must_be_gone() {
        let base = Repo::launchers();
        let head = base.entry_with("heron-fp8-mi355x-vllm", "  retired: true\n");
        assert!(review(&base, &head).only(RULE).message.contains("still in"));
        let report = review(&base, &head.write("configs/amd-master.yaml", "{}\n"));
        assert_eq!((report.of(RULE).len(), report.jobs.len()), (0, 0));
    }

    #[test]
    fn a_key_of_a_new_master_file_is_not_checked() {
        let base = Repo::recipes();
        let report = review(
            &base,
            &base
                .write(
                    "inferencex-e2e/configs/other-master.yaml",
                    "novel-key: {}\n",
                )
                .entry("novel-key"),
        );
        report.assert_quiet(RULE);
        assert!(
            report
                .not_checked
                .iter()
                .any(|item| item.what.contains("novel-key"))
        );
    }
}
