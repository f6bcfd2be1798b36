//! Changes to one speculative agentic key of the recipe fixture: SGLang on ROCm.

use crate::Report;
use crate::testing::{Repo, review};

pub(crate) const KEY: &str = "atlas-fp8-mi355x-sglang-agentic-mtp";
pub(crate) const RECIPE: &str = "inferencex-e2e/benchmarks/single_node/srt-slurm-recipes/atlas/sglang/mi355x-fp8-mtp/agentic.yaml";
pub(crate) const CHECKLIST: &str = "inferencex-e2e/docs/PR_REVIEW_CHECKLIST.md";
pub(crate) const MODELS: &str = "inferencex-e2e/docs/MODELS.md";

/// Adds a line to the recipe's first `args` or `env` block.
pub(crate) fn set(repo: &Repo, block: &str, line: &str) -> Repo {
    let opening = repo
        .text(RECIPE)
        .lines()
        .find(|line| line.trim() == format!("{block}:"))
        .unwrap();
    let indent = " ".repeat(opening.len() - opening.trim_start().len() + 2);
    repo.edit(RECIPE, opening, &format!("{opening}\n{indent}{line}"))
}

pub(crate) fn with_args(line: &str) -> Report {
    review(
        &Repo::recipes(),
        &set(&Repo::recipes(), "args", line).entry(KEY),
    )
}

pub(crate) fn with_env(line: &str) -> Report {
    review(
        &Repo::recipes(),
        &set(&Repo::recipes(), "env", line).entry(KEY),
    )
}

impl Repo {
    /// The launcher fixture with no checklist and no verifier.
    pub(crate) fn without_policy(&self) -> Self {
        self.remove("docs/PR_REVIEW_CHECKLIST.md")
            .remove(".github/codeowner-signoff-verify-prompt.md")
    }
}
