use super::{own_link, rewrite, subject};
use crate::plan::Additions;
use crate::project::{ChangelogEntry, Scenario, field};
use crate::rules::schema::report_violations;
use crate::rules::{Context, Edit, Effect, Finding, Fix, Output, Rule, RuleId, RuleInfo, Scope};
use crate::upstream::schema as upstream;
use crate::yaml::{self, Node};

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::ChangelogSchemaViolation.into_str(),
        summary: "A new entry breaks the schema, or the changelog changes and gains no entry",
        explanation: "Set-up loads the added lines as a list of entries and validates each. The schema is read from the \
            revision's own `validation.py`. Where that cannot be read, a field that sweepcheck does not know is a note, \
            unless it is a slip for a known one.",
        example: "- config-keys: [heron-fp8-h200-sglang]\n  description: Update the image  # must be a list\n  pr-link: XXX",
    },
    scope: Scope::Change,
    works_on_hunks: true,
    check,
};

fn check(cx: &Context, out: &mut Output) {
    let Some(additions) = &cx.plan.additions else {
        return;
    };
    let refuse = |subject: &str, place, message: String| {
        Finding::error(Effect::Setup, subject, place, message)
    };
    let explained =
        || additions.removed_lines().next().is_some() || !rewrite::insertions(additions).is_empty();
    if !additions.is_garbled()
        && additions.entries.is_empty()
        && additions.removed_lines().next().is_none()
    {
        let finding = refuse(
            "no entry",
            additions.first_change(),
            "the changelog changes and gains no entry".into(),
        );
        out.report(finding.help("add an entry, or leave the file as the base has it"));
    }
    if additions.is_garbled() && !explained() && is_sound_in_place(additions) {
        let finding = refuse(
            "garbled",
            additions.first_change(),
            "the added lines are not a list of entries when read on their own, as set-up reads them".into(),
        );
        out.report(finding.help("each entry is a mapping that begins `- config-keys:`"));
    }
    let schema = cx.head.project.schema();
    let in_use = |word: &str| {
        additions.old.text.contains(&format!(" {word}:"))
            || additions.old.text.contains(&format!("- {word}\n"))
    };
    for entry in &additions.entries {
        let violations = schema.validate(upstream::ENTRY, &entry.node, &in_use);
        report_violations(
            out,
            &subject(entry),
            violations,
            |node| additions.place(node),
            |violation, finding| {
                if violation.name == "pr-link" && entry.link().is_none() {
                    finding.fix(add_link(cx, additions, entry))
                } else {
                    finding
                }
            },
        );
        for (node, message) in conflicts(cx, entry) {
            out.report(refuse(&message.clone(), additions.place(node), message));
        }
    }
}

/// Whether no other rule has a reason to give for the garbling.
fn is_sound_in_place(additions: &Additions) -> bool {
    let appended = additions
        .new_blocks()
        .last()
        .is_none_or(|block| block.end == additions.new.count());
    appended
        && additions
            .blocks
            .iter()
            .all(|block| yaml::parse(additions.new.slice(block.lines.clone())).is_ok())
}

fn add_link(cx: &Context, additions: &Additions, entry: &ChangelogEntry) -> Option<Fix> {
    if entry.node.entry("pr-link").is_some() {
        return None;
    }
    let block = additions
        .new
        .block(additions.place(&entry.node).line as usize - 1);
    let end = additions.new.offset(block.start) + additions.new.slice(block).trim_end().len();
    let edit = Edit::new(
        &additions.path,
        end..end,
        format!("\n  pr-link: {}", own_link(cx)),
    );
    Some(Fix::safe("add the link", vec![edit]))
}

fn conflicts<'a>(cx: &Context, entry: &'a ChangelogEntry) -> Vec<(&'a Node, String)> {
    let set =
        |name: &&str| field(&entry.node, name).is_some_and(|value| value.as_bool() != Some(false));
    let mut conflicts = Vec::new();
    if let (Some(a), Some(b)) = (
        upstream::WITHOUT_EVALS.into_iter().find(set),
        upstream::EVAL_SELECTION.into_iter().find(set),
    ) {
        conflicts.push((
            &entry.node,
            format!("`{a}` runs no evals, so it cannot be combined with `{b}`"),
        ));
    }
    let mut optional = upstream::WITHOUT_EVALS
        .into_iter()
        .chain(upstream::EVAL_SELECTION)
        .chain(["scenario-type"]);
    if entry.is("retired") {
        if let Some(other) = optional.find(set) {
            conflicts.push((
                &entry.node,
                format!("a `retired` entry starts no job, so it cannot have `{other}`"),
            ));
        }
        return conflicts;
    }
    let masters = cx.head.project.masters();
    let scenarios = entry.scenarios();
    for node in entry.keys() {
        let Some(config) = node.text().and_then(|key| masters.get(key)) else {
            continue;
        };
        let has = |wanted: &[Scenario]| {
            config
                .arms
                .iter()
                .any(|arm| wanted.contains(&arm.workload.scenario()))
        };
        if has(&[Scenario::Video]) && !has(&scenarios) {
            conflicts.push((
                node,
                format!(
                    "`{}` is a video config, and the entry's `scenario-type` lacks `{}`",
                    config.key,
                    Scenario::Video.name()
                ),
            ));
        }
    }
    conflicts
}

#[cfg(test)]
mod tests {
    use super::super::fixture::*;
    use crate::testing::{LINK, Repo, fixed, review};
    use crate::{Effect, Fixes, Severity};

    const RULE: &str = "changelog-schema-violation";

    #[test]
    fn broken_entries_fail_set_up() {
        let base = Repo::launchers();
        for (head, message) in [
            (
                base.entry(KEY)
                    .edit(CHANGELOG, "\n    - \"Retune the server\"", " Retune"),
                "`description` must be a list",
            ),
            (
                base.entry(KEY)
                    .edit(CHANGELOG, "\"Retune the server\"", "Image: new"),
                "an item of `description` must be a string",
            ),
            (
                base.entry_with(KEY, "  eval-only: true\n"),
                "`eval-only` is not a field",
            ),
            (
                base.entry_with(KEY, "  no-evals: true\n  evals-only: true\n"),
                "cannot be combined",
            ),
            (base.append(CHANGELOG, "\n"), "gains no entry"),
            (base.append(CHANGELOG, "\n# A remark\n"), "gains no entry"),
            (
                base.append(CHANGELOG, "\n- just words\n"),
                "not a list of entries",
            ),
        ] {
            let report = review(&base, &head);
            let finding = report.only(RULE);
            assert!(
                finding.message.contains(message) && finding.effect == Effect::Setup,
                "{finding:?}"
            );
        }
    }

    #[test]
    fn a_missing_link_is_added() {
        let base = Repo::launchers();
        let head = base
            .entry(KEY)
            .edit(CHANGELOG, &format!("  pr-link: {LINK}\n"), "");
        assert_eq!(
            fixed(&base, &head, Fixes::Safe).text(CHANGELOG),
            base.entry(KEY).text(CHANGELOG)
        );
    }

    #[test]
    fn a_new_field_is_a_note() {
        let base = Repo::launchers();
        let report = review(&base, &base.entry_with(KEY, "  warm-up-minutes: 3\n"));
        assert_eq!(report.only(RULE).severity, Severity::Note);
        assert!(
            report
                .not_checked
                .iter()
                .any(|item| item.what.contains("warm-up-minutes"))
        );
    }
}
