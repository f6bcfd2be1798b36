//! Names of the fixtures' keys and files, for the tests of these rules.

use crate::Report;
use crate::testing::{Repo, review};

/// In `tests/fixtures/recipes`.
pub(crate) mod today {
    pub const MASTER: &str = "inferencex-e2e/configs/nvidia-master.yaml";
    pub const RUNNERS: &str = "inferencex-e2e/configs/runners.yaml";
    pub const H200_KEY: &str = "atlas-fp8-h200-sglang";
    pub const H200: &str =
        "inferencex-e2e/benchmarks/single_node/srt-slurm-recipes/atlas/sglang/h200-fp8/8k1k.yaml";
    pub const B200_KEY: &str = "atlas-fp4-b200-vllm-agentic-mtp";
    pub const DISAGG_KEY: &str = "atlas-fp4-gb200-dynamo-sglang";
    pub const DISAGG: &str = "inferencex-e2e/benchmarks/multi_node/srt-slurm-recipes/atlas/sglang/gb200-fp4/8k1k/disagg.yaml";
    pub const AGG_KEY: &str = "atlas-fp4-gb200-vllm-agentic-mtp-agg";
    pub const AGG: &str = "inferencex-e2e/benchmarks/multi_node/srt-slurm-recipes/atlas/vllm/gb200-fp4/agentx/agg-tp8.yaml";
    pub const SETUP: &str =
        "inferencex-e2e/benchmarks/multi_node/srt-slurm-recipes/configs/vllm-router.sh";

    /// Reviews one edit, with an entry that runs the key.
    pub fn edited(key: &str, path: &str, from: &str, to: &str) -> super::Report {
        super::edited(&super::Repo::recipes(), key, path, from, to)
    }
}

/// In `tests/fixtures/launchers`.
pub(crate) mod launchers {
    pub const MASTER: &str = "configs/nvidia-master.yaml";
    pub const H200_KEY: &str = "heron-fp8-h200-sglang";
    pub const H200: &str = "benchmarks/single_node/heron_fp8_h200.sh";
    pub const H200_LAUNCHER: &str = "runners/launch_h200-lab.sh";
    pub const MTP_KEY: &str = "heron-fp8-h200-sglang-mtp";
    pub const MTP: &str = "benchmarks/single_node/heron_fp8_h200_mtp.sh";
    pub const AGENTIC_KEY: &str = "osprey-fp4-b300-sglang-agentic";
    pub const AGENTIC: &str = "benchmarks/single_node/osprey_fp4_b300.sh";
    pub const DISAGG_KEY: &str = "heron-fp4-gb200-dynamo-sglang";
    pub const DISAGG: &str = "benchmarks/multi_node/srt-slurm-recipes/sglang/heron-1p2d.yaml";
    pub const DISAGG_LAUNCHER: &str = "runners/launch_gb200-rack.sh";

    /// Reviews one edit, with an entry that runs the key.
    pub fn edited(key: &str, path: &str, from: &str, to: &str) -> super::Report {
        super::edited(&super::Repo::launchers(), key, path, from, to)
    }
}

fn edited(base: &Repo, key: &str, path: &str, from: &str, to: &str) -> Report {
    review(base, &base.edit(path, from, to).entry(key))
}

#[test]
fn the_fixtures_are_sound() {
    for repo in [Repo::recipes(), Repo::launchers()] {
        let options = crate::Options {
            all: true,
            ..crate::testing::options()
        };
        let report = crate::testing::review_with(&repo, &repo, options);
        for rule in super::RULES {
            report.assert_quiet(rule.info.id);
        }
    }
}
