use crate::change::lines;
use crate::rules::{Context, Effect, Finding, Output, Rule, RuleId, RuleInfo, Scope};
use crate::words;

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::ChangelogBehindBase.into_str(),
        summary: "The base branch has changelog entries that this branch lacks",
        explanation: "Set-up compares the changelog with the base branch's tip, not with the merge base, so entries merged \
            since count as removed by this PR. A sweep that has already passed stays valid; the next one to start fails. \
            Merging the base branch cures it, and `--fix` resolves the conflict that follows.",
        example: "# main gained an entry after this branch left it, and both append to the file",
    },
    scope: Scope::Change,
    works_on_hunks: false,
    check,
};

fn check(cx: &Context, out: &mut Output) {
    let (Some(additions), Some(path)) = (&cx.plan.additions, &cx.tip.layout.changelog) else {
        return;
    };
    let Some(tip) = cx
        .tip
        .snapshot
        .text(path)
        .filter(|tip| *tip != additions.old.text)
    else {
        return;
    };
    let tip_lines: Vec<&str> = tip.lines().collect();
    let mut lacking = lines::replacements(&tip, &additions.new.text)
        .into_iter()
        .flat_map(|change| change.old);
    if lacking.any(|line| !tip_lines[line].trim().is_empty()) {
        let entries = |text: &str| text.matches("\n- config-keys:").count();
        let gained = match entries(&tip).saturating_sub(entries(&additions.old.text)) {
            0 => "changed".to_owned(),
            count => format!("gained {}", words::count(count, "entry")),
        };
        let message = format!(
            "the base branch's changelog has {gained} since this branch left it: run \
            `git pull --no-rebase origin main` (`upstream` in a fork), then `sweepcheck check --fix`"
        );
        out.report(Finding::warning(
            Effect::Setup,
            "behind",
            additions.first_change(),
            message,
        ));
    }
}

#[cfg(test)]
mod tests {
    use super::super::fixture::*;
    use crate::testing::{Repo, options, review_behind};

    #[test]
    fn only_a_branch_that_sweeps_is_held_up() {
        let base = Repo::launchers();
        let tip = base.entry("heron-fp8-mi355x-vllm");
        let findings = |head: Repo| {
            review_behind(&base, &head, &tip, options())
                .of("changelog-behind-base")
                .len()
        };
        assert_eq!(
            (
                findings(base.entry(KEY)),
                findings(base.write("notes.txt", ""))
            ),
            (1, 0)
        );
    }
}
