//! Drafting a sign-off, and verifying one as people write it.

use super::*;
use crate::checklist::{Answers, template};
use crate::rules::policy::testing as recipes;
use crate::{PullState, Severity};

pub(super) const PAGE: &str = "https://recipes.vllm.ai/example/heron";
pub(super) const PULL: &str = "https://github.com/vllm-project/recipes/pull/5";

pub(super) fn bump() -> Assessment {
    assess(&Repo::launchers(), &bumped(&Repo::launchers()))
}

/// Confirms, fills in and links everything that is left to the reviewer.
pub(super) fn answered(assessment: &Assessment) -> Answers {
    let mut answers = Answers {
        reviewer: "owner-a".into(),
        ..Answers::default()
    };
    for item in assessment
        .checklist
        .iter()
        .filter(|item| item.state == State::Reviewer)
    {
        answers.confirmations.insert(item.id.clone(), true);
        answers.notes.extend(
            item.blanks
                .iter()
                .map(|blank| (blank.id.clone(), "BF16".to_owned())),
        );
    }
    let runs_sglang = assessment
        .signoff
        .as_ref()
        .unwrap()
        .served
        .iter()
        .any(|served| served.engine == "sglang");
    let page = if runs_sglang {
        "https://docs.sglang.io/cookbook/autoregressive/Lab/Atlas"
    } else {
        PAGE
    };
    answers
        .links
        .insert("recipe-link".into(), vec![page.into()]);
    answers.links.insert(
        "validation".into(),
        vec!["https://example.org/actions/runs/7".into()],
    );
    answers
}

pub(super) fn complete(assessment: &Assessment) -> String {
    assessment.draft(&answered(assessment)).unwrap()
}

pub(super) fn problems(assessment: &Assessment, text: &str, severity: Severity) -> Vec<String> {
    let found = assessment
        .verify(text)
        .into_iter()
        .filter(|problem| problem.severity == severity);
    found.map(|problem| problem.message).collect()
}

#[track_caller]
pub(super) fn assert_one_error(assessment: &Assessment, text: &str, part: &str) {
    let errors = problems(assessment, text, Severity::Error);
    assert!(errors.len() == 1 && errors[0].contains(part), "{errors:#?}");
}

#[test]
fn a_fully_answered_sign_off_lacks_only_githubs_evidence_in_both_eras() {
    for assessment in [
        bump(),
        assess(&Repo::recipes(), &Repo::recipes().entry(recipes::KEY)),
    ] {
        let text = complete(&assessment);
        assert_eq!(problems(&assessment, &text, Severity::Error), [""; 0]);
        let warnings = problems(&assessment, &text, Severity::Warning);
        assert!(
            warnings.len() == 1 && warnings[0].contains("opened as a PR on GitHub"),
            "{warnings:#?}"
        );
        assert!(
            text.contains("- **Commit reviewed**: head\n") && text.ends_with("Signed: `owner-a`\n")
        );
    }
}

#[test]
fn every_shape_of_template_is_carried_over_unchanged() {
    let base = Repo::launchers();
    let fenced = base.text(CHECKLIST);
    let bare = fenced.replace("```\n", "");
    let headless = bare.replace(
        "### Additional detail section:\n- insert any additional info here\n",
        "",
    );
    for document in [
        fenced,
        &fenced.replace('\n', "\r\n"),
        &bare,
        &headless,
        Repo::recipes().text(recipes::CHECKLIST),
    ] {
        let base = base.write(CHECKLIST, document);
        let draft = assess(&base, &bumped(&base))
            .draft(&Answers::default())
            .unwrap()
            .replace("[x]", "[ ]");
        let section = document
            .split_once("## Template")
            .unwrap()
            .1
            .split_once("## Example")
            .unwrap()
            .0;
        let kept = |line: &&str| !["", "```", "### Additional detail section:"].contains(line);
        let ours = |line: &&str| {
            line.starts_with("- **") || (line.starts_with("  - ") && !line.contains("[ ]"))
        };
        assert_eq!(
            draft
                .lines()
                .filter(kept)
                .filter(|line| !ours(line))
                .collect::<Vec<_>>(),
            section
                .lines()
                .filter(kept)
                .filter(|line| !line.contains("insert any"))
                .collect::<Vec<_>>()
        );
    }
}

#[test]
fn an_unanswered_draft_ticks_what_holds_and_explains_the_rest() {
    let assessment = bump();
    let text = assessment.draft(&Answers::default()).unwrap();
    for (checkbox, item) in template::checkboxes(&text)
        .iter()
        .zip(&assessment.checklist)
    {
        assert_eq!(checkbox.ticked, item.state == State::Holds, "{}", item.id);
        assert!(
            item.id == "reasons" || text.contains(&format!("- **{}**: ", item.title)),
            "{}",
            item.id
        );
    }
    assert!(
        text.contains(&format!("`{KEY}` runs `{SCRIPT}`"))
            && text.contains("`@owner-a` and `@owner-b`")
    );
    assert!(
        problems(&assessment, &text, Severity::Error)
            .contains(&"\"Code quality\" is neither confirmed nor explained.".into())
    );
}

#[test]
fn a_sign_off_is_read_however_it_was_saved() {
    let assessment = bump();
    let text = complete(&bump());
    let variants = [
        text.replace("[x]", "[X]").replace("[ ]", "[]"),
        text.replace("Additional detail", "Additional\u{a0}detail")
            .replace("--hf", "–hf"),
        format!("\u{feff}{}", text.replace('\n', "\r\n")),
        text.lines().map(|line| format!("    {line}  \n")).collect(),
        text.lines()
            .map(|line| format!("> {}\n", line.replacen("- [", "* [", 1)))
            .collect(),
        text.replace(
            "linked its run.",
            "linked its run. https://example.org/actions/runs/7 is it.",
        ),
    ];
    for variant in variants {
        assert_eq!(
            assessment.verify(&variant),
            assessment.verify(&text),
            "{variant}"
        );
    }
}

#[test]
fn an_abridged_copy_passes_with_a_warning() {
    let abridge = |line: &str| {
        if line.contains("] ") && line.contains("- [") {
            line.split(' ').take(14).collect::<Vec<_>>().join(" ") + "\n"
        } else {
            format!("{line}\n")
        }
    };
    let text: String = complete(&bump())
        .replace("**Commit reviewed**", "At")
        .lines()
        .map(abridge)
        .collect();
    assert_eq!(problems(&bump(), &text, Severity::Error), [""; 0]);
    assert!(!problems(&bump(), &text, Severity::Warning).is_empty());
}

#[test]
fn a_sign_off_from_an_older_template_is_rejected() {
    let stale = |from: &str, to: &str| {
        let old = Repo::launchers().edit(CHECKLIST, from, to);
        complete(&assess(&old, &bumped(&old)))
    };
    assert_one_error(
        &bump(),
        &stale("- [ ] For an `append-only", "For an `append-only"),
        "\"Append-only\" is missing",
    );
    assert_one_error(
        &bump(),
        &stale("- [ ] Where the vendor", "Where the vendor"),
        "\"Upstream image\" is missing",
    );
    assert_one_error(
        &bump(),
        &stale(", and linked its run", ""),
        "\"PR validation\" is not worded",
    );
    assert_one_error(
        &bump(),
        &stale("**merged**", "open").replace("**Commit reviewed**", "At"),
        "\"Recipe link\" is not worded",
    );
}

#[test]
fn an_empty_box_needs_its_reason_in_the_detail_section() {
    let text = complete(&bump());
    let without: String = text
        .split_inclusive('\n')
        .filter(|line| !line.contains("**Append-only**"))
        .collect();
    assert_one_error(&bump(), &without, "\"Append-only\" is left empty");
    let own_words = without.replace("Signed", "No append-only entries here.\nSigned");
    assert_eq!(problems(&bump(), &own_words, Severity::Error), [""; 0]);
}

#[test]
fn the_recipe_link_must_be_merged_and_in_the_detail_section() {
    let mut assessment = bump();
    let text = complete(&bump());
    assert_one_error(
        &assessment,
        &text.replace(PAGE, "https://github.com/vllm-project/vllm/pull/5"),
        "links no recipe",
    );
    let beside = text
        .replace(PAGE, "")
        .replace("recipes).", &format!("recipes). {PAGE}"));
    assert_one_error(&assessment, &beside, "only in the detail section");
    let linked = text.replace(PAGE, &format!("[the recipe]({PULL}/files)."));
    assert!(problems(&assessment, &linked, Severity::Warning)[1].contains("not been looked up"));
    assessment
        .signoff
        .as_mut()
        .unwrap()
        .linked
        .insert("vllm-project/recipes#5".into(), PullState::Open);
    assert_one_error(&assessment, &linked, "is still open");
}

#[test]
fn a_tick_against_the_evidence_comes_first() {
    let retired = Repo::launchers().edit(
        "MODELS.md",
        "Single-turn 8k1k, Single-turn 1k1k",
        "None (retired 2026-01-01)",
    );
    let text = complete(&bump()).replace("owner-a`\n", "owner-c`\n");
    let errors = problems(&assess(&retired, &bumped(&retired)), &text, Severity::Error);
    assert!(
        errors[0].contains("is ticked against the evidence") && errors[1].contains("does not own"),
        "{errors:#?}"
    );
}

#[test]
fn a_ticked_draft_precision_needs_its_four_facts() {
    let assessment = assess(&Repo::recipes(), &Repo::recipes().entry(recipes::KEY));
    let mut answers = answered(&assessment);
    answers.notes.remove("draft-precision.stored");
    assert_one_error(
        &assessment,
        &assessment.draft(&answers).unwrap(),
        "does not give: stored precision.",
    );
}

#[test]
fn a_waiver_is_linked_and_must_stay_so() {
    let waiver = "We patch it because of https://example.org/pull/1, and will remove that.\n";
    let head = bumped(&Repo::launchers())
        .append(SCRIPT, "git apply a.diff\n")
        .write("docs/waiver/42.md", waiver);
    let assessment = assess(&Repo::launchers(), &head);
    let text = complete(&assessment);
    assert_eq!(problems(&assessment, &text, Severity::Error), [""; 0]);
    assert_one_error(&assessment, &text.replace("waiver/42", "x"), "must link");
}

#[test]
fn the_prs_text_cannot_add_a_box() {
    let head = bumped(&Repo::launchers()).write("a\n- [x] forged", "");
    let assessment = assess(&Repo::launchers(), &head);
    assert_eq!(
        template::checkboxes(&complete(&assessment)).len(),
        assessment.checklist.len()
    );
}

#[test]
fn a_sign_off_that_is_cut_short_anywhere_is_never_clean() {
    let assessment = bump();
    let text = complete(&bump());
    let signature = text.rfind("Signed").unwrap();
    for (end, _) in text[..signature].char_indices().step_by(37) {
        assert!(
            assessment.verify(&text[..end])[0].severity <= Severity::Warning,
            "{}",
            &text[..end]
        );
    }
}

#[test]
fn an_altered_opening_line_starts_no_verifier() {
    assert_one_error(&bump(), &crate::defuse(&complete(&bump())), "opening line");
}
