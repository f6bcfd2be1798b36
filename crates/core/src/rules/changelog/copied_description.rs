use super::{own_link, subject};
use crate::Place;
use crate::plan::Additions;
use crate::project::ChangelogEntry;
use crate::rules::{Context, Edit, Effect, Finding, Fix, Output, Rule, RuleId, RuleInfo, Scope};
use crate::yaml::{self, Node};

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::ChangelogCopiedDescription.into_str(),
        summary: "A new entry repeats an earlier entry's description for the same key",
        explanation: "The changelog then says that one change was made twice. To run a key again, say so: the fix writes a \
            retrigger entry with this PR's link. It replaces the author's words, so only `--patch` writes it.",
        example: "  description:\n    - \"Add Heron FP8 on MI355X with vLLM\"  # word for word what PR 23 said",
    },
    scope: Scope::Change,
    works_on_hunks: false,
    check,
};

const RETRIGGER: &str = "Retrigger the sweep with no config change";
/// Earlier entries to compare with, for each new one.
const CANDIDATES: usize = 200;

fn check(cx: &Context, out: &mut Output) {
    let Some(additions) = &cx.plan.additions else {
        return;
    };
    for entry in additions.entries.iter().take(CANDIDATES) {
        let text = entry.description().join(" ").to_lowercase();
        if ["retrigger", "re-trigger", "rerun", "re-run"]
            .iter()
            .any(|word| text.starts_with(word))
        {
            continue;
        }
        let (Some(first), Some((earlier, link))) =
            (entry.bullets().first(), original(additions, entry))
        else {
            continue;
        };
        let finding = Finding::warning(
            Effect::Hygiene,
            subject(entry),
            additions.place(first),
            "this description repeats an earlier entry's for the same key, word for word",
        );
        let finding = finding.related(
            earlier,
            format!("the earlier entry, which links to `{link}`"),
        );
        out.report(
            finding
                .help("say what this PR changes, or that it only runs the sweep again")
                .fix(retrigger(cx, additions, entry)),
        );
    }
}

/// Only entries that hold a piece of the text are parsed, as the file may be a megabyte long.
fn original(additions: &Additions, entry: &ChangelogEntry) -> Option<(Place, String)> {
    let file = &additions.new;
    let description = entry.description();
    let piece = description
        .iter()
        .flat_map(|bullet| bullet.split(['"', '\'', '\\', '\n']))
        .max_by_key(|piece| piece.len())?;
    let piece = &piece[..piece.floor_char_boundary(40)];
    let before = &file.text[..file.offset(additions.place(&entry.node).line as usize - 1)];
    before
        .match_indices(piece)
        .take(CANDIDATES)
        .find_map(|(offset, _)| {
            let lines = file.block(file.line_at(offset));
            let old = ChangelogEntry {
                node: yaml::parse(file.slice(lines.clone()))
                    .ok()?
                    .root
                    .items()
                    .first()?
                    .clone(),
            };
            let shared = old.keys().iter().any(|key| entry.keys().contains(key))
                && old
                    .scenarios()
                    .iter()
                    .any(|scenario| entry.scenarios().contains(scenario));
            let place = additions.at(lines.start + old.bullets().first()?.span.line as usize - 1);
            if !shared || old.description() != description {
                return None;
            }
            Some((
                place,
                old.link()
                    .and_then(Node::text)
                    .unwrap_or("nothing")
                    .to_owned(),
            ))
        })
}

fn retrigger(cx: &Context, additions: &Additions, entry: &ChangelogEntry) -> Option<Fix> {
    let first = additions.span(entry.bullets().first()?)?;
    let last = additions.span(entry.bullets().last()?)?;
    let end = first.start as usize
        + additions
            .new
            .text
            .get(first.start as usize..last.end as usize)?
            .trim_end()
            .len();
    let mut edits = vec![Edit::new(
        &additions.path,
        first.start as usize..end,
        format!("\"{RETRIGGER}\""),
    )];
    if let Some(link) = entry.link()
        && let Some(pr) = cx.options.pr_number
        && !link.text().unwrap_or_default().ends_with(&format!("/{pr}"))
        && let Some(span) = additions.span(link)
    {
        edits.extend(Edit::scalar(
            &additions.path,
            &additions.new.text,
            span,
            &own_link(cx),
        ));
    }
    Some(Fix::offered("make it a retrigger entry", edits))
}

#[cfg(test)]
mod tests {
    use super::super::fixture::*;
    use crate::testing::{Repo, review};

    const RULE: &str = "changelog-copied-description";

    fn copied(base: &Repo, key: &str) -> Repo {
        base.entry(key).edit(
            CHANGELOG,
            "Retune the server",
            "Add Heron FP8 on MI355X with vLLM",
        )
    }

    #[test]
    fn the_same_words_for_another_key_are_no_copy() {
        let base = Repo::launchers();
        review(&base, &copied(&base, KEY)).assert_quiet(RULE);
    }

    #[test]
    fn a_retrigger_is_only_offered_and_says_which_patch_it_excludes() {
        let base = Repo::launchers();
        let head = copied(&base, "heron-fp8-mi355x-vllm");
        let fix = review(&base, &head).only(RULE).fix.clone().unwrap();
        assert_eq!((fix.safe, fix.excludes.len()), (false, 0));

        let report = review(&base, &head.edit(CHANGELOG, "pull/42", "pull/23"));
        let excludes = |rule| report.only(rule).fix.clone().unwrap().excludes;
        assert_eq!(
            [excludes(RULE), excludes("changelog-bad-pr-link")],
            [["changelog-bad-pr-link"], [RULE]]
        );
    }
}
