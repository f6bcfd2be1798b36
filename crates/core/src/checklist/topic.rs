//! Tells what an item is about. Items have no ids, arrive mid-list and get reworded, so only
//! their distinctive words identify them.

use super::template::Checkbox;
use crate::rules::fingerprint;
use crate::words;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Topic {
    Template,
    CodeQuality,
    Validation,
    Evals,
    ChatTemplate,
    DraftPrecision,
    Acceptance,
    Models,
    Architecture,
    AllReduce,
    DynamoMetrics,
    UpstreamImage,
    MainBranchImage,
    EngineOrder,
    Recipe,
    RecipeLink,
    Patches,
    AppendOnly,
    Reasons,
    Pareto,
}

pub(super) struct Known {
    pub topic: Topic,
    pub id: &'static str,
    pub title: &'static str,
    /// The item's text has one of these, in lower case.
    tokens: &'static [&'static str],
    /// A reason for leaving the box empty would use one of these words, or the title.
    pub mentions: &'static [&'static str],
}

const fn known(
    topic: Topic,
    id: &'static str,
    title: &'static str,
    tokens: &'static [&'static str],
    mentions: &'static [&'static str],
) -> Known {
    Known {
        topic,
        id,
        title,
        tokens,
        mentions,
    }
}

/// The first match wins, so an item that speaks of another's subject in passing comes before it.
#[rustfmt::skip]
const KNOWN: &[Known] = &[
    known(Topic::Template, "template", "Latest template", &["pr_review_checklist", "latest version"], &["checklist"]),
    known(Topic::Reasons, "reasons", "Reasons for unmet items", &["any of the above"], &[]),
    known(Topic::AppendOnly, "append-only", "Append-only", &["append-only"], &["append"]),
    known(Topic::Patches, "patches", "No engine patches", &["waiver", "not patch"], &["patch", "waiver"]),
    known(Topic::DraftPrecision, "draft-precision", "Draft precision", &["nextn_moe", "draft precision"], &["draft", "specul", "spec dec", "spec-dec"]),
    known(Topic::Acceptance, "acceptance", "Golden acceptance length", &["golden_al_distribution", "golden al", "synthetic acceptance"], &["golden", "acceptance", "agentic", "specul", "spec dec", "spec-dec"]),
    known(Topic::AllReduce, "all-reduce", "Integer all-reduce", &["quick_reduce", "integer all-reduce"], &["reduce"]),
    known(Topic::Architecture, "architecture", "Model architecture", &["hf-overrides", "architecture isn't changed"], &["architecture", "override", "flops"]),
    known(Topic::DynamoMetrics, "dynamo-metrics", "Dynamo metrics", &["dynamo trt-llm"], &["dynamo", "metrics"]),
    known(Topic::Pareto, "pareto", "Pareto points", &["pareto"], &["pareto", "frontier"]),
    known(Topic::MainBranchImage, "main-branch-image", "Main-branch image", &["main-branch"], &["branch", "provenance"]),
    known(Topic::UpstreamImage, "upstream-image", "Upstream image", &["hub.docker.com"], &["image", "docker"]),
    known(Topic::EngineOrder, "engine-order", "Open engine first", &["trt-llm, atom"], &["framework", "engine", "trt", "atom"]),
    known(Topic::Recipe, "recipe", "Upstream recipe", &["recipes.vllm.ai", "docs.sglang", "sglang cookbook]", "recipes are similar"], &["recipe", "cookbook", "disagg", "multi-node", "multinode"]),
    known(Topic::RecipeLink, "recipe-link", "Recipe link", &["vllm-project/recipes"], &["recipe", "cookbook", "disagg", "multi-node", "multinode"]),
    known(Topic::ChatTemplate, "chat-template", "Chat template", &["chat template"], &["chat", "specul", "spec dec", "spec-dec", "mtp"]),
    known(Topic::Models, "models", "No deprecated model", &["deprecated model"], &["deprecat", "models.md", "retired"]),
    known(Topic::Validation, "validation", "PR validation", &["pr validation"], &["validation", "sweep"]),
    known(Topic::Evals, "evals", "Evals", &["passes evals"], &["eval"]),
    known(Topic::CodeQuality, "code-quality", "Code quality", &["code quality"], &["quality"]),
];

pub(super) fn recognise(text: &str) -> Option<&'static Known> {
    let text = text.to_lowercase();
    KNOWN
        .iter()
        .find(|known| known.tokens.iter().any(|token| text.contains(token)))
}

/// The topic of each of a template's boxes. Where several have one topic's words, nothing says
/// which of them our evidence answers, so none of them is recognised.
pub(super) fn assign(boxes: &[Checkbox]) -> Vec<Option<&'static Known>> {
    let found: Vec<_> = boxes
        .iter()
        .map(|checkbox| recognise(checkbox.text))
        .collect();
    let is_alone = |known: &&Known| {
        found
            .iter()
            .flatten()
            .filter(|other| other.topic == known.topic)
            .count()
            == 1
    };
    found.iter().map(|known| known.filter(is_alone)).collect()
}

/// An id and a title for an item that is not recognised.
pub(super) fn name(text: &str) -> (String, String) {
    const TITLE_WORDS: usize = 8;
    let visible = words::without_addresses(&super::defuse(text)).replace(['[', '*', '`'], "");
    let opening: Vec<&str> = visible.split_whitespace().take(TITLE_WORDS).collect();
    (
        format!("item-{}", &fingerprint(&[text])[..6]),
        format!("{}…", opening.join(" ")),
    )
}

pub(super) fn by_id(id: &str) -> Option<&'static Known> {
    KNOWN.iter().find(|known| known.id == id)
}
