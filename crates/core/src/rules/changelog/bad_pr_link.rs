use super::{own_link, subject};
use crate::change::changelog;
use crate::options::UPSTREAM;
use crate::plan::Additions;
use crate::rules::{Context, Edit, Effect, Finding, Fix, Output, Rule, RuleId, RuleInfo, Scope};
use crate::{Place, words};

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::ChangelogBadPrLink.into_str(),
        summary: "A new entry's link is neither an accepted placeholder nor this PR's address",
        explanation: "CI takes any string as `pr-link`, and the merge script then stops unless it is this PR's address, `XXX`, \
            or the address ending in `/pull/XXX`. A fork's own address passes. If the PR's number is unknown, only the \
            form is checked.\n\n\
            `--fix` leaves a link alone if the entry may be another PR's, as after a merge of a newer base than the one \
            reviewed, or if two entries have fused.",
        example: "  pr-link: TBD  # write XXX, which the merge script fills in",
    },
    scope: Scope::Change,
    works_on_hunks: true,
    check,
};

const TITLE: &str = "link to this PR";

fn check(cx: &Context, out: &mut Output) {
    let Some(additions) = &cx.plan.additions else {
        return;
    };
    let mut accepted = Vec::new();
    for entry in &additions.entries {
        let Some((node, link)) = entry.link().and_then(|node| Some((node, node.as_str()?))) else {
            continue;
        };
        let place = additions.place(node);
        let address = link
            .strip_prefix("https://github.com/")
            .and_then(|rest| rest.split_once("/pull/"));
        let address = address.filter(|(_, number)| {
            *number == "XXX"
                || number
                    .parse::<u32>()
                    .is_ok_and(|parsed| parsed.to_string() == *number)
        });
        let own = cx.options.repository.as_deref();
        let message = match (address, cx.options.pr_number) {
            (None, _) if link == "XXX" => None,
            (None, _) => Some(format!(
                "`{}` is neither a PR's address nor a placeholder that the merge script knows",
                words::clipped(link)
            )),
            (Some((_, number)), Some(pr)) if number != "XXX" && number != pr.to_string() => Some(
                format!("the new entry links to PR {number}, and this is PR {pr}"),
            ),
            (Some((repository, _)), _) if repository != UPSTREAM && Some(repository) != own => {
                if own.is_none() && !repository.eq_ignore_ascii_case(UPSTREAM) {
                    out.skip(
                        format!("the link to `{repository}`"),
                        "the repository that this PR is proposed to is unknown",
                    );
                    continue;
                }
                Some(format!(
                    "the new entry links to `{repository}`, which is not this repository"
                ))
            }
            (Some((_, number)), None) if number != "XXX" => {
                out.skip(
                    format!("that this is PR {number}, as the new entry's link says"),
                    "the PR's number is unknown",
                );
                continue;
            }
            _ => None,
        };
        let Some(message) = message else {
            accepted.push(place);
            continue;
        };
        let right = match address.filter(|(repository, _)| Some(*repository) == own) {
            Some((repository, _)) => own_link(cx).replace(UPSTREAM, repository),
            None => own_link(cx),
        };
        let edit = additions
            .span(node)
            .and_then(|span| Edit::scalar(&additions.path, &additions.new.text, span, &right));
        let fix = match edit {
            _ if is_fused(additions, &place) => None,
            Some(edit) if is_slip(cx, additions, link) => Some(Fix::safe(TITLE, vec![edit])),
            Some(edit) => Some(Fix::offered(TITLE, vec![edit])),
            None => None,
        };
        let help = if right == "XXX" {
            "write `XXX`, or this PR's address".to_owned()
        } else {
            format!("write `{right}`, or `XXX`")
        };
        out.report(
            Finding::error(Effect::Merge, subject(entry), place, message)
                .cause(link)
                .help(help)
                .fix(fix),
        );
    }
    if let Some(first) = accepted.first()
        && accepted.len() == additions.entries.len()
        && !additions.is_garbled()
    {
        out.verify(
            None,
            first.clone(),
            "each new entry's link is one that the merge script accepts",
        );
    }
}

/// Whether the entry at this place has the links of two.
fn is_fused(additions: &Additions, place: &Place) -> bool {
    let lines = additions.new.block(place.line as usize - 1);
    lines
        .filter(|line| changelog::is_link(additions.new.line(*line)))
        .count()
        > 1
}

/// Whether the link is surely a slip in this PR's entry: neither words to keep, nor the true link
/// of an entry that came from another PR.
fn is_slip(cx: &Context, additions: &Additions, link: &str) -> bool {
    if link.contains(char::is_whitespace) {
        return false;
    }
    if !link.contains(|c: char| c.is_ascii_digit()) {
        return true;
    }
    let has_link = |text: &str| text.lines().any(|line| line.trim_end().ends_with(link));
    let tip = cx
        .tip
        .layout
        .changelog
        .as_deref()
        .and_then(|path| cx.tip.snapshot.text(path));
    let is_merged_since = !has_link(&additions.old.text) && tip.is_some_and(|text| has_link(&text));
    additions.entries.len() == 1 && !is_merged_since
}

#[cfg(test)]
mod tests {
    use super::super::fixture::*;
    use crate::testing::{LINK, Repo, fixed, options, review, review_with};
    use crate::{Effect, Fixes, Options};

    const RULE: &str = "changelog-bad-pr-link";

    fn linked(link: &str) -> Repo {
        Repo::launchers().entry(KEY).edit(CHANGELOG, LINK, link)
    }

    #[test]
    fn wrong_links_stop_the_merge_and_are_fixed() {
        let base = Repo::launchers();
        for link in [
            "TBD",
            "XXXX",
            &LINK.replace("42", "41"),
            &format!("{LINK}/files"),
            &LINK.to_lowercase(),
        ] {
            assert_eq!(
                review(&base, &linked(link)).only(RULE).effect,
                Effect::Merge,
                "{link}"
            );
            assert_eq!(
                fixed(&base, &linked(link), Fixes::Safe).text(CHANGELOG),
                linked(LINK).text(CHANGELOG)
            );
        }
    }

    #[test]
    fn a_link_that_may_be_another_prs_is_left_alone() {
        let base = Repo::launchers();
        let other = LINK.replace("42", "41");
        let fused = format!("{LINK}\n    - \"The other entry's bullet\"\n  pr-link: {other}");
        let continued = format!("{LINK}\n    - \"A bullet in the wrong place\"");
        for head in [
            linked(&other).entry("heron-fp8-mi355x-vllm"),
            linked(&fused),
            linked(&continued),
        ] {
            review(&base, &head).only(RULE);
            assert_eq!(
                fixed(&base, &head, Fixes::Safe).text(CHANGELOG),
                head.text(CHANGELOG)
            );
        }
    }

    #[test]
    fn placeholders_and_a_forks_own_address_pass() {
        let fork = Options {
            repository: Some("fork-owner/InferenceX".into()),
            ..options()
        };
        for link in [
            "XXX",
            &LINK.replace("42", "XXX"),
            LINK,
            &LINK.replace("SemiAnalysisAI", "fork-owner"),
        ] {
            review_with(&Repo::launchers(), &linked(link), fork.clone()).assert_quiet(RULE);
        }
    }

    #[test]
    fn without_a_number_only_the_form_is_checked() {
        let report = review_with(&Repo::launchers(), &linked(LINK), Options::default());
        report.assert_quiet(RULE);
        assert!(
            report
                .not_checked
                .iter()
                .any(|item| item.what.contains("PR 42"))
        );
    }
}
