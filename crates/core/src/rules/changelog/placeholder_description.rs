use super::subject;
use crate::rules::{Context, Effect, Finding, Output, Rule, RuleId, RuleInfo, Scope};

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::ChangelogPlaceholderDescription.into_str(),
        summary: "Every bullet of a new entry is empty or a stock word",
        explanation: "The description is published beside the results, and cannot be edited once merged. A short note that \
            a sweep is run again is fine.",
        example: "  description:\n    - \"TODO\"",
    },
    scope: Scope::Change,
    works_on_hunks: true,
    check,
};

const STOCK: [&str; 20] = [
    "test",
    "testing",
    "tests",
    "todo",
    "tbd",
    "tba",
    "wip",
    "xxx",
    "placeholder",
    "description",
    "dummy",
    "temp",
    "tmp",
    "foo",
    "fixme",
    "na",
    "none",
    "update",
    "fix",
    "debug",
];

fn check(cx: &Context, out: &mut Output) {
    let Some(additions) = &cx.plan.additions else {
        return;
    };
    let stock = |bullet: &&str| {
        let bullet = bullet.to_lowercase();
        let mut words = bullet
            .split(|c: char| !c.is_alphabetic())
            .filter(|word| !word.is_empty());
        bullet.starts_with("todo") || words.all(|word| STOCK.contains(&word))
    };
    for entry in &additions.entries {
        let bullets = entry.description();
        if let Some(first) = entry.bullets().first()
            && bullets.len() == entry.bullets().len()
            && bullets.iter().all(stock)
        {
            let finding = Finding::warning(
                Effect::Hygiene,
                subject(entry),
                additions.place(first),
                "the description is a placeholder, and will be published as it is",
            );
            out.report(finding.help("say what changed for these keys"));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::fixture::*;
    use crate::testing::{Repo, review};

    #[test]
    fn only_stock_words_are_reported() {
        let base = Repo::launchers();
        for (text, findings) in [
            ("test", 1),
            ("", 1),
            ("TODO: say why", 1),
            ("Re-run", 0),
            ("Test FP8 KV", 0),
            ("更新镜像", 0),
        ] {
            let report = review(
                &base,
                &base.entry(KEY).edit(CHANGELOG, "Retune the server", text),
            );
            assert_eq!(
                report.of("changelog-placeholder-description").len(),
                findings,
                "{text}"
            );
        }
    }
}
