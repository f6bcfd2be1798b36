use super::stops;
use crate::resolve::recipe::Obstacle;
use crate::rules::{Context, Output, Rule, RuleId, RuleInfo, Scope};

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::RecipeOwnedKey.into_str(),
        summary: "A recipe fragment states something that the master or the workflow owns",
        explanation: "The launcher writes the model, image, precision, concurrencies, component versions \
            and the client's workload variables into each recipe. A fragment that states one is refused, \
            even if the value is right and even in a block that no row selects.\n\n\
            A single-node override may state `CONC`, and a single-node recipe `KV_OFFLOADING`, to claim its \
            point.",
        example: "model:\n  container: vllm/vllm-openai:v0.27.0  # the master's `image` goes here",
    },
    scope: Scope::Side,
    works_on_hunks: false,
    check,
};

fn check(cx: &Context, out: &mut Output) {
    stops::report(cx, out, Obstacle::OwnedKey);
}

#[cfg(test)]
mod tests {
    use super::super::fixtures::today::*;
    use crate::Effect;
    use crate::testing::{Repo, review};

    const ID: &str = super::RULE.info.id;

    #[test]
    fn every_owned_key_of_a_file_is_one_finding() {
        let stated = "model: { precision: fp8 }\n  benchmark: { env: { ISL: 8192, CONC: 4 } }\n  engine: sglang";
        let report = edited(H200_KEY, H200, "engine: sglang", stated);
        let finding = report.only(ID);
        assert_eq!(finding.effect, Effect::Setup);
        assert!(
            finding
                .message
                .contains("`benchmark.env.CONC`, `benchmark.env.ISL` and `model.precision`")
        );
        report.assert_quiet("recipe-variant-ambiguous");
    }

    #[test]
    fn a_block_that_no_row_selects_counts() {
        let unused = "override_spare:\n  environment: { ROUTER_VERSION: \"1\" }\noverride_wide:";
        assert_eq!(
            edited(DISAGG_KEY, DISAGG, "override_wide:", unused)
                .only(ID)
                .effect,
            Effect::Setup
        );
    }

    #[test]
    fn an_evals_only_sweep_finds_out_on_the_runner() {
        let base = Repo::recipes();
        let head = base
            .append(AGG, "model: { path: x }\n")
            .entry_with(AGG_KEY, "  evals-only: true\n");
        assert_eq!(review(&base, &head).only(ID).effect, Effect::Job);
    }

    #[test]
    fn a_key_that_this_revisions_binder_lacks_is_allowed() {
        let base = Repo::recipes().write(
            "inferencex-e2e/infx/srt_slurm/workload.py",
            "KEYS = (\"container\",)\n",
        );
        review(&base, &base.append(AGG, "model: { precision: fp4 }\n")).assert_quiet(ID);
        review(&base, &base.append(AGG, "model: { container: x }\n")).only(ID);
    }
}
