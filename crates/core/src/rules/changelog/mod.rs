//! The changelog's new entries, and what the change does to its old ones.

mod append_only_possible;
mod append_only_violated;
mod bad_pr_link;
mod behind_base;
mod change_omitted;
mod claim_mismatch;
mod copied_description;
mod differences;
mod entry_missing;
mod history_edited;
mod new_entry;
mod not_appended;
mod placeholder_description;
mod rewrite;
mod schema_violation;
mod unknown_key;
mod whitespace;

use itertools::Itertools;

use super::{Context, Effect, Rule, Severity};
use crate::options::UPSTREAM;
use crate::project::ChangelogEntry;
use crate::yaml::Node;

pub(super) const RULES: &[Rule] = &[
    entry_missing::RULE,
    bad_pr_link::RULE,
    not_appended::RULE,
    history_edited::RULE,
    whitespace::RULE,
    schema_violation::RULE,
    unknown_key::RULE,
    claim_mismatch::RULE,
    change_omitted::RULE,
    placeholder_description::RULE,
    copied_description::RULE,
    behind_base::RULE,
    append_only_violated::RULE,
    append_only_possible::RULE,
];

/// The weight of a fault that only the merge script refuses, at a revision that has the script.
fn at_merge(cx: &Context) -> (Severity, Effect) {
    let has = |path| cx.change.head.is_file(path);
    if has("utils/process_changelog.py") && !has("utils/validate_perf_changelog.py") {
        (Severity::Warning, Effect::Hygiene)
    } else {
        (Severity::Error, Effect::Merge)
    }
}

/// The weight of a fault in the file's form: it fails set-up if it garbles the added lines.
pub(super) fn of_form(cx: &Context) -> (Severity, Effect) {
    let garbled = cx
        .plan
        .additions
        .as_ref()
        .is_some_and(|additions| additions.is_garbled());
    if garbled {
        (Severity::Error, Effect::Setup)
    } else {
        at_merge(cx)
    }
}

/// This PR's address, or the placeholder that the merge script fills in.
fn own_link(cx: &Context) -> String {
    match cx.options.pr_number {
        Some(number) => format!("https://github.com/{UPSTREAM}/pull/{number}"),
        None => "XXX".to_owned(),
    }
}

/// Tells an entry from the other new ones, wherever it stands.
fn subject(entry: &ChangelogEntry) -> String {
    entry
        .keys()
        .iter()
        .filter_map(Node::text)
        .chain(entry.description())
        .join(" ")
}

#[cfg(test)]
mod fixture {
    pub const CHANGELOG: &str = "perf-changelog.yaml";
    pub const NVIDIA: &str = "configs/nvidia-master.yaml";
    pub const KEY: &str = "heron-fp8-h200-sglang";
}
