//! The states that files alone decide.

use super::*;
use crate::checklist::trigger::TRIGGER;
use crate::rules::policy::testing::{self as recipes, set};
use crate::testing::{options, review_behind};

#[test]
fn an_image_bump_ticks_only_what_was_shown() {
    let assessment = assess(&Repo::launchers(), &bumped(&Repo::launchers()));
    assert_eq!(assessment.ids(State::Holds), ["models", "upstream-image"]);
    assert_eq!(
        assessment.ids(State::NotApplicable),
        ["chat-template", "acceptance", "engine-order", "append-only"]
    );
    assert_eq!(assessment.ids(State::Fails), [""; 0]);
    let row = &assessment.get("models").evidence[0];
    assert_eq!(
        (row.line, row.at_tip),
        (
            Some(Repo::launchers().line_of("MODELS.md", "`heron`")),
            true
        )
    );
}

#[test]
fn every_item_of_the_newer_template_is_recognised() {
    let assessment = assess(&Repo::recipes(), &Repo::recipes().entry(recipes::KEY));
    assert_eq!(assessment.checklist.len(), 20);
    assert!(
        assessment
            .checklist
            .iter()
            .all(|item| !item.id.starts_with("item-"))
    );
    assert!(assessment.get("recipe-link").nested && !assessment.get("recipe").nested);
    assert_eq!(assessment.get("draft-precision").blanks.len(), 4);
}

#[test]
fn speculative_keys_hold_on_their_rules_evidence() {
    let report = review(&Repo::recipes(), &Repo::recipes().entry(recipes::KEY));
    report
        .assessment
        .assert_item("acceptance", State::Holds, "golden");
    report
        .assessment
        .assert_item("draft-precision", State::Reviewer, "not in the repository");
    let base = Repo::launchers();
    assess(&base, &base.entry("heron-fp8-h200-sglang-mtp")).assert_item(
        "chat-template",
        State::Holds,
        "chat",
    );
}

#[test]
fn a_curve_that_is_not_the_tips_proves_nothing() {
    let curve =
        "inferencex-e2e/infx/golden_al_distribution/atlas-400b__mtp__native__default-default.yaml";
    let base = Repo::recipes();
    let head = base.entry(recipes::KEY);
    let tip = base.edit(curve, "2.87", "2.9");
    let report = review_behind(&base, &head, &tip, options());
    report
        .assessment
        .assert_item("acceptance", State::Reviewer, "base branch has committed");
}

#[test]
fn one_key_without_evidence_keeps_an_item_from_holding() {
    let base = Repo::launchers().edit("MODELS.md", "`osprey`", "`osprey2`");
    let head = bumped(&base).entry("osprey-fp4-b300-sglang-agentic");
    assess(&base, &head).assert_item("models", State::Reviewer, "`osprey` agentic");
}

#[test]
fn prose_that_narrows_a_scenario_goes_to_the_reviewer() {
    for active in [
        "Single-turn 8k1k (MTP only)",
        "Single-turn 8k1k, limited to fp4",
        "Agentic coding",
    ] {
        let base =
            Repo::launchers().edit("MODELS.md", "Single-turn 8k1k, Single-turn 1k1k", active);
        assess(&base, &bumped(&base)).assert_item(
            "models",
            State::Reviewer,
            "does not plainly allow",
        );
    }
}

#[test]
fn a_recipe_that_is_elsewhere_is_never_ticked_or_waved_through() {
    let base = Repo::launchers();
    let head = base.edit(
        "configs/nvidia-master.yaml",
        "recipes/sglang/heron-1p2d",
        "recipes/other/heron",
    );
    let assessment = assess(&base, &head.entry("heron-fp4-gb200-dynamo-sglang"));
    assessment.assert_item("patches", State::Reviewer, "could not be read");
    for id in ["chat-template", "upstream-image"] {
        assert_eq!(assessment.get(id).state, State::Reviewer, "{id}");
    }
}

#[test]
fn a_master_that_does_not_load_decides_nothing() {
    let assessment = assess(
        &Repo::launchers(),
        &Repo::launchers().append(AMD, "  [: {\n"),
    );
    assert_eq!(
        assessment.ids(State::Reviewer).len(),
        assessment.checklist.len()
    );
}

#[test]
fn a_launchers_other_keys_count_only_if_they_are_altered() {
    let base = Repo::launchers();
    let launcher = "runners/launch_h200-lab.sh";
    let edited = base.append(launcher, "echo done\n");
    let with_key = assess(&base, &edited.entry("heron-fp8-h200-sglang"));
    assert_eq!(with_key.get("chat-template").state, State::NotApplicable);
    assess(&base, &edited).assert_item("upstream-image", State::Reviewer, "shared file");
}

#[test]
fn changed_settings_come_first_for_the_recipe() {
    let head = set(&Repo::recipes(), "args", "page-size: 64").entry(recipes::KEY);
    let assessment = assess(&Repo::recipes(), &head);
    assert_eq!(
        assessment.get("recipe").evidence[0].message,
        "agg: `page-size = 64`"
    );
}

#[test]
fn append_only_holds_only_while_no_script_changes() {
    let base = Repo::launchers();
    let head = base
        .edit(AMD, "conc-start: 8", "conc-start: 4")
        .entry_with(KEY, "  append-only: true\n");
    assert_eq!(assess(&base, &head).get("append-only").state, State::Holds);
    assess(&base, &head.append(SCRIPT, "true\n")).assert_item(
        "append-only",
        State::Reviewer,
        SCRIPT,
    );
    let lossy = base
        .edit(AMD, "conc-start: 8", "conc-start: 16")
        .entry_with(KEY, "  append-only: true\n");
    assert_eq!(assess(&base, &lossy).get("append-only").state, State::Fails);
}

#[test]
fn the_template_and_the_owners_are_the_tips() {
    let base = Repo::launchers();
    let tip = base.edit(
        CHECKLIST,
        "- [ ] Read",
        "- [ ] Asked the model's trainer.\n- [ ] Read",
    );
    let head = bumped(&base)
        .write(CHECKLIST, "")
        .write(".github/CODEOWNERS", "* @author-a\n");
    let assessment = review_behind(&base, &head, &tip, options()).assessment;
    let unknown = &assessment.checklist[1];
    assert_eq!(
        (unknown.state, unknown.text.as_str()),
        (State::Reviewer, "Asked the model's trainer.")
    );
    assert_eq!(
        assessment.signoff.unwrap().ownership.may_sign("@Owner-A").0,
        State::Holds
    );
}

#[test]
fn two_items_with_one_topics_words_both_go_to_the_reviewer() {
    let base = Repo::launchers().edit(
        CHECKLIST,
        "- [ ] Read",
        "- [ ] Warned the users of any deprecated model.\n- [ ] Read",
    );
    assert_eq!(
        assess(&base, &bumped(&base)).ids(State::Holds),
        ["upstream-image"]
    );
}

#[test]
fn ownership_says_whether_and_by_whom() {
    let base = Repo::launchers();
    let owners = |head: &Repo| assess(&base, head).signoff.unwrap().ownership;
    let amd = owners(&bumped(&base));
    let script = owners(&base.append(SCRIPT, "true\n"));
    assert!(amd.needed && !script.needed);
    assert_eq!(
        [amd.may_sign("owner-b").0, amd.may_sign("owner-c").0],
        [State::Holds, State::Fails]
    );
    assert_eq!(
        [script.may_sign("owner-c").0, script.may_sign("stranger").0],
        [State::Holds, State::Reviewer]
    );
    assert!(owners(&base.rename(AMD, "configs/deprecated/amd.yaml")).needed);
}

#[test]
fn the_report_never_holds_the_templates_trigger() {
    let report = review(&Repo::launchers(), &bumped(&Repo::launchers()));
    let json = serde_json::to_string(&report).unwrap();
    assert!(!json.contains(TRIGGER));
    let read: Assessment = serde_json::from_str(&json).unwrap();
    assert!(
        read.draft(&Default::default())
            .unwrap()
            .starts_with(TRIGGER)
    );
}

#[test]
fn no_template_is_not_checked() {
    let base = Repo::launchers().without_policy();
    let report = review(&base, &bumped(&base));
    assert!(report.assessment.signoff.is_none());
    assert!(
        report
            .not_checked
            .iter()
            .any(|skipped| skipped.what == "the sign-off checklist")
    );
}
