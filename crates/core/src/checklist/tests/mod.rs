//! The checklist, through the whole review.

mod evidence;
mod falsified;
mod outcomes;
mod recipe;
mod scores;
mod signoff;
mod states;

use super::{Assessment, Item, State};
use crate::testing::{Repo, review};

const AMD: &str = "configs/amd-master.yaml";
const CHECKLIST: &str = "docs/PR_REVIEW_CHECKLIST.md";
const KEY: &str = "heron-fp8-mi355x-vllm";
const SCRIPT: &str = "benchmarks/single_node/heron_fp8_mi355x.sh";

/// An image bump of one single-node vLLM key.
fn bumped(base: &Repo) -> Repo {
    base.edit(AMD, "v0.19.0", "v0.20.0").entry(KEY)
}

fn assess(base: &Repo, head: &Repo) -> Assessment {
    review(base, head).assessment
}

impl Assessment {
    #[track_caller]
    fn get(&self, id: &str) -> &Item {
        let checks = &self.signoff.as_ref().unwrap().checks;
        self.checklist
            .iter()
            .chain(checks)
            .find(|item| item.id == id)
            .unwrap()
    }

    #[track_caller]
    fn assert_item(&self, id: &str, state: State, summary: &str) {
        let item = self.get(id);
        assert!(
            item.state == state && item.summary.contains(summary),
            "{item:#?}"
        );
    }

    fn ids(&self, state: State) -> Vec<&str> {
        self.checklist
            .iter()
            .filter(|item| item.state == state)
            .map(|item| item.id.as_str())
            .collect()
    }
}
