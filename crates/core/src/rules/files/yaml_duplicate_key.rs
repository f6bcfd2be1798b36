use super::yaml_files;
use crate::project::Generation;
use crate::rules::changelog::of_form;
use crate::rules::{Context, Effect, Finding, Output, Rule, RuleId, RuleInfo, Scope, Severity};

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::YamlDuplicateKey.into_str(),
        summary: "A mapping states a key twice",
        explanation: "Today's planner refuses a repeated key. Earlier revisions let the last one win without a word, so the \
            first is silently lost. In the changelog it usually means that two entries have fused, because a merge \
            dropped a `- config-keys:` line. Keys that a `<<` merge brings in may be stated again.",
        example: "  conc-list: [4, 8]\n  conc-list: [16]  # only this one counts",
    },
    scope: Scope::Side,
    works_on_hunks: true,
    check,
};

fn check(cx: &Context, out: &mut Output) {
    let layout = &cx.project().layout;
    let refused = layout.generation >= Generation::PythonLauncher;
    for piece in yaml_files::pieces(cx) {
        let Ok(document) = &*piece.loaded else {
            continue;
        };
        let changelog = layout.changelog.as_deref() == Some(&*piece.path);
        for (first, second) in &document.duplicates {
            let key = second.text().unwrap_or_default();
            let in_added = cx.plan.additions.as_ref().is_some_and(|additions| {
                additions
                    .as_added
                    .as_ref()
                    .is_ok_and(|added| !added.duplicates.is_empty())
            });
            let (severity, effect) = match yaml_files::weight(cx, &piece.path) {
                _ if changelog && refused && in_added => (Severity::Error, Effect::Setup),
                _ if changelog => of_form(cx),
                (severity, Effect::Setup) if refused => (severity, Effect::Setup),
                (_, Effect::Hygiene) => (Severity::Note, Effect::Hygiene),
                _ => (Severity::Warning, Effect::Hygiene),
            };
            let outcome = if effect == Effect::Hygiene {
                "so the first is lost"
            } else {
                "which upstream refuses"
            };
            let finding = Finding::new(
                severity,
                effect,
                format!("{} {key}", piece.path),
                piece.place(second.place(&piece.path)),
                format!("`{key}` is stated a second time, {outcome}"),
            );
            let finding =
                finding.related(piece.place(first.place(&piece.path)), "first stated here");
            out.report(if changelog {
                finding.cause(&*piece.path).help(
                    "if two entries have fused, restore the second one's `- config-keys:` lines",
                )
            } else {
                finding.cause(key).help("keep one of the two")
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::{Repo, review};
    use crate::{Effect, Severity};

    const RULE: &str = "yaml-duplicate-key";

    #[test]
    fn the_effect_is_that_of_the_revision() {
        let twice = |base: Repo, path| {
            review(
                &base,
                &base.edit(path, "  precision:", "  multinode: false\n  precision:"),
            )
            .only(RULE)
            .clone()
        };
        assert_eq!(
            twice(Repo::launchers(), "configs/amd-master.yaml").severity,
            Severity::Warning
        );
        assert_eq!(
            twice(Repo::recipes(), "inferencex-e2e/configs/amd-master.yaml").effect,
            Effect::Setup
        );
    }

    #[test]
    fn an_old_duplicate_is_not_the_changes_fault() {
        let base = Repo::launchers().edit(
            "configs/amd-master.yaml",
            "  runner:",
            "  multinode: false\n  runner:",
        );
        review(
            &base,
            &base.edit("configs/amd-master.yaml", "heron", "# Moved down\nheron"),
        )
        .assert_quiet(RULE);
    }
}
