//! From `infx/srt_slurm/single_node.py`: what makes a variant the one for a single-node row.

use crate::upstream::Engine;

/// Ends the benchmark command of agentic rows, and of no others.
pub(crate) const AGENTIC_CLIENT: &str = "srt_agentic.sh";

/// What a row asks of a server's argument.
#[derive(Clone, Copy)]
pub(crate) enum Wants {
    Tp,
    /// `tp`, once multiplied by `data-parallel-size`.
    TpOverDp,
    Ep,
    Pp,
    Dcp,
    /// `tp` with DP attention, and otherwise 1.
    AttentionRanks,
    /// On, or above 1, exactly with DP attention.
    DpAttention,
    /// On exactly when `ep` is above 1.
    ExpertsSplit,
}

/// An argument under the names that upstream reads, and whether it must be stated.
pub(crate) struct Constraint {
    pub names: &'static [&'static str],
    pub wants: Wants,
    pub required: bool,
}

pub(crate) const DATA_PARALLEL: &str = "data-parallel-size";

const fn stated(names: &'static [&'static str], wants: Wants) -> Constraint {
    Constraint {
        names,
        wants,
        required: true,
    }
}

const fn optional(names: &'static [&'static str], wants: Wants) -> Constraint {
    Constraint {
        names,
        wants,
        required: false,
    }
}

/// `parallelism_constraints` and `DCP_FLAGS`. `None` for an engine that they lack.
pub(crate) fn constraints(engine: Engine) -> Option<&'static [Constraint]> {
    const DCP: &[&str] = &["decode-context-parallel-size"];
    const SGLANG: &[Constraint] = &[
        stated(&["tensor-parallel-size"], Wants::Tp),
        optional(&[DATA_PARALLEL], Wants::AttentionRanks),
        optional(&["expert-parallel-size", "ep-size"], Wants::Ep),
        optional(&["enable-dp-attention"], Wants::DpAttention),
        optional(&["dcp-size", "decode-context-parallel-size"], Wants::Dcp),
    ];
    const VLLM: &[Constraint] = &[
        optional(&["tensor-parallel-size"], Wants::TpOverDp),
        optional(&[DATA_PARALLEL], Wants::DpAttention),
        optional(&["enable-expert-parallel"], Wants::ExpertsSplit),
        optional(DCP, Wants::Dcp),
    ];
    const TRTLLM: &[Constraint] = &[
        stated(&["tensor_parallel_size"], Wants::Tp),
        stated(&["moe_expert_parallel_size"], Wants::Ep),
        optional(&["pipeline_parallel_size"], Wants::Pp),
        optional(&["enable_attention_dp"], Wants::DpAttention),
    ];
    const ATOM: &[Constraint] = &[
        optional(&["enable-expert-parallel"], Wants::ExpertsSplit),
        optional(&["enable-dp-attention"], Wants::DpAttention),
        optional(DCP, Wants::Dcp),
    ];
    const TOKENSPEED: &[Constraint] = &[
        stated(&["attn-tp-size"], Wants::TpOverDp),
        stated(&[DATA_PARALLEL], Wants::DpAttention),
        stated(&["ep-size"], Wants::Ep),
        stated(&["pipeline-parallel-size"], Wants::Pp),
    ];
    match engine {
        Engine::Sglang => Some(SGLANG),
        Engine::Vllm => Some(VLLM),
        Engine::Trtllm => Some(TRTLLM),
        Engine::Atom => Some(ATOM),
        Engine::Tokenspeed => Some(TOKENSPEED),
        _ => None,
    }
}
