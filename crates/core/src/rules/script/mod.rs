//! What benchmark scripts do when they are followed.

mod chat_template_missing;
mod comment_wrong_reference;
mod dram_budget_hardcoded;
mod eval_only_ignored;
mod script_starts_nothing;
mod shell_broken_continuation;
mod shell_duplicate_setting;
mod shell_stray_argument;
mod shell_syntax_error;
mod shell_undefined_variable;
mod source_path_broken;
mod subjects;
mod variable_unread;

use super::Rule;

pub(super) const RULES: &[Rule] = &[
    shell_syntax_error::RULE,
    shell_broken_continuation::RULE,
    source_path_broken::RULE,
    shell_undefined_variable::RULE,
    variable_unread::RULE,
    shell_stray_argument::RULE,
    script_starts_nothing::RULE,
    shell_duplicate_setting::RULE,
    chat_template_missing::RULE,
    eval_only_ignored::RULE,
    dram_budget_hardcoded::RULE,
    comment_wrong_reference::RULE,
];

/// Files and keys of the launcher fixture.
#[cfg(test)]
mod fixture {
    pub const PLAIN: &str = "benchmarks/single_node/heron_fp8_h200.sh";
    pub const MTP: &str = "benchmarks/single_node/heron_fp8_h200_mtp.sh";
    pub const VLLM: &str = "benchmarks/single_node/heron_fp8_mi355x.sh";
    pub const AGENTIC: &str = "benchmarks/single_node/osprey_fp4_b300.sh";
    /// No row reaches a script of this name.
    pub const UNREACHED: &str = "benchmarks/single_node/heron_fp4_h200.sh";
    pub const LAUNCHER: &str = "runners/launch_h200-lab.sh";
    pub const PLAIN_KEY: &str = "heron-fp8-h200-sglang";
    pub const MTP_KEY: &str = "heron-fp8-h200-sglang-mtp";
    pub const AGENTIC_KEY: &str = "osprey-fp4-b300-sglang-agentic";
}
