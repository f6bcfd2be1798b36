//! What holds, in a few lines.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::finding::Verified;
use super::{Context, RuleId};
use crate::{expand, group, words};

/// A rule's lines are folded into one when it has more than this many.
const UNFOLDED: usize = 2;

/// What each of these rules says of a key, without its particulars.
const FOLDED: [(RuleId, &str); 10] = [
    (
        RuleId::AppendOnlyViolated,
        "the master keeps every old point",
    ),
    (
        RuleId::ChatTemplateMissing,
        "the client applies the chat template",
    ),
    (
        RuleId::EngineFlagUnknown,
        "the benchmark servers are given no option that their engine refuses by name",
    ),
    (
        RuleId::EngineOrder,
        "the base branch has a vLLM or SGLang key for the same model and GPU",
    ),
    (RuleId::ImageNotUpstream, "the image is named as upstream's"),
    (
        RuleId::ParallelismMismatch,
        "`tp`, `ep` and `dp-attn` agree with what the servers are given",
    ),
    (
        RuleId::RunnerLabelUnknown,
        "`runners.yaml` lists runners for the label",
    ),
    (
        RuleId::StreamInterval,
        "every agentic benchmark sets a stream interval within the ceiling",
    ),
    (
        RuleId::IntegerAllReduce,
        "every worker turns integer all-reduce off",
    ),
    (
        RuleId::TargetMissing,
        "every job reaches a script or recipe that is there",
    ),
];

pub(crate) fn statements(cx: &Context, verified: Vec<Verified>) -> Vec<String> {
    let mut lines = Vec::from_iter(whole_curves(cx));
    // What holds of a key that only shares a changed file would bury what holds of the change.
    let shown = verified
        .into_iter()
        .filter(|line| line.key.as_ref().is_none_or(|key| cx.is_direct(key)));
    for (rule, said) in group::by_key(shown.map(|line| (line.rule, line))) {
        let messages: Vec<&String> = said
            .iter()
            .map(|line| &line.evidence.message)
            .unique()
            .collect();
        match FOLDED.iter().find(|(id, _)| id.into_str() == rule) {
            Some((_, summary)) if messages.len() > UNFOLDED => {
                let keys = said.iter().filter_map(|line| line.key.as_deref()).collect();
                lines.push(format!("for {}, {summary}", named(cx, keys)));
            }
            _ => lines.extend(messages.into_iter().cloned()),
        }
    }
    lines
}

fn named(cx: &Context, keys: BTreeSet<&str>) -> String {
    let reviewed = cx
        .configs
        .iter()
        .filter(|config| cx.is_direct(&config.key))
        .count();
    if keys.len() == reviewed && reviewed > UNFOLDED {
        return format!("all {reviewed} keys");
    }
    words::quoted(keys)
}

/// Names the keys that were there before, and all of whose points the sweep has.
fn whole_curves(cx: &Context) -> Option<String> {
    let jobs = cx
        .plan
        .jobs
        .iter()
        .filter(|row| row.eval.is_none())
        .counts_by(|row| &*row.config.key);
    let mut keys = BTreeSet::new();
    for reach in cx
        .plan
        .reached
        .iter()
        .filter(|reach| reach.before.is_some() && reach.config.expands_whole())
    {
        let key = &*reach.config.key;
        if jobs
            .get(key)
            .is_some_and(|count| *count == expand::rows(&reach.config).len())
        {
            keys.insert(key);
        }
    }
    if keys.is_empty() {
        return None;
    }
    Some(format!(
        "the new entries ask for the whole curve of {}",
        named(cx, keys)
    ))
}

#[cfg(test)]
mod tests;
