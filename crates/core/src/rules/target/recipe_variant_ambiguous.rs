use super::stops;
use crate::resolve::recipe::{Obstacle, Reference};
use crate::rules::{Context, Output, Rule, RuleId, RuleInfo, Scope};

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::RecipeVariantAmbiguous.into_str(),
        summary: "A row matches no variant of its recipe, or several",
        explanation: "Every row must come to exactly one variant. A multi-node row names it with a \
            selector. For a single-node row, each candidate is tested: its `CONC` and `KV_OFFLOADING`, \
            engine, parallelism and drafting must agree with the row. The finding says what rules each \
            candidate out, nearest first.\n\n\
            The lists of a `zip_override_` block must all have one length, or length 1.",
        example: "zip_override_tp4:\n  benchmark:\n    env:\n      CONC: [\"4\", \"8\"]  # the master also \
            lists 16",
    },
    scope: Scope::Side,
    works_on_hunks: false,
    check,
};

fn check(cx: &Context, out: &mut Output) {
    stops::report(cx, out, Obstacle::Variants);
    let changed = |reference: Reference| cx.change.file(&reference.path).is_some();
    if cx
        .rows()
        .any(|row| Reference::both(cx.project(), &row).any(changed))
    {
        out.skip(
            "the changed recipes against srt-slurm's own schema, placement and memory limits",
            "that code is in another repository",
        );
    }
}

#[cfg(test)]
mod tests {
    use super::super::fixtures::today::*;
    use crate::Effect;

    const ID: &str = super::RULE.info.id;

    #[test]
    fn each_candidate_says_what_rules_it_out() {
        let report = edited(H200_KEY, MASTER, "conc-end: 32", "conc-end: 128");
        let finding = report.only(ID);
        assert_eq!(finding.effect, Effect::Setup);
        assert!(
            finding
                .message
                .contains("TP4 at concurrency 64 (likewise at 128)")
        );
        let reasons: Vec<&str> = finding
            .related
            .iter()
            .map(|trace| trace.message.as_str())
            .collect();
        assert_eq!(reasons.len(), 6);
        assert_eq!(reasons[0], "`zip_override_tp4[0]`: `CONC` is 4, not 64");
        assert!(reasons[4].starts_with(
            "`zip_override_dep8[0]`: `tensor-parallel-size` is 8, and the row has `tp: 4`"
        ));
    }

    #[test]
    fn two_variants_cannot_claim_one_point() {
        let report = edited(
            H200_KEY,
            H200,
            "zip_override_dep8:",
            "override_spare: {}\nzip_override_dep8:",
        );
        assert!(report.only(ID).message.contains("fits 2 variants"));
    }

    #[test]
    fn a_variant_must_draft_as_the_row_says() {
        let report = edited(
            B200_KEY,
            MASTER,
            "spec-decoding: mtp",
            "spec-decoding: none",
        );
        assert!(report.only(ID).related[0].message.contains("it drafts"));
    }

    #[test]
    fn zip_lists_must_agree_in_length() {
        let report = edited(H200_KEY, H200, "[4, 8, 16, 32]", "[4, 8, 16]");
        assert!(
            report
                .only(ID)
                .message
                .contains("differ in length: 3 and 4")
        );
    }

    #[test]
    fn an_eval_recipe_that_selects_several_fails_on_the_runner() {
        let report = edited(
            DISAGG_KEY,
            MASTER,
            "disagg.yaml:override_wide_eval",
            "disagg.yaml",
        );
        assert_eq!(report.only(ID).effect, Effect::Job);
    }

    #[test]
    fn new_fields_pass_and_the_schema_is_listed_as_not_checked() {
        let report = edited(
            H200_KEY,
            H200,
            "engine: sglang",
            "engine: sglang\n  warp: { factor: 9 }",
        );
        report.assert_quiet(ID);
        assert!(
            report
                .not_checked
                .iter()
                .any(|gap| gap.what.contains("srt-slurm's own schema"))
        );
    }

    #[test]
    fn rows_that_fail_in_different_ways_are_told_apart() {
        let report = edited(H200_KEY, H200, "\"4\", \"8\"", "\"4\", \"4\"");
        let messages: Vec<&str> = report
            .of(ID)
            .iter()
            .map(|finding| finding.message.as_str())
            .collect();
        assert_eq!(messages.len(), 2);
        assert!(
            messages.iter().all(|message| !message.contains("likewise")),
            "{messages:?}"
        );
    }
}
