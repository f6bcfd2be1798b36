//! The items about the upstream recipe: its link, and how the settings compare with it.

use itertools::Itertools;

use super::serving::{NO_OPEN_ENGINE, changed_settings, for_keys, is_open, server_settings};
use super::{Judge, Verdict};
use crate::checklist::{Evidence, Served, State, cite, links};
use crate::cookbook::CookbookTable;
use crate::rules::RuleId;
use crate::rules::policy::Submission;
use crate::upstream::Engine;

/// The settings that define a deployment, which a recipe must cover.
const MAJOR: [&str; 12] = [
    "parallel",
    "tp-size",
    "ep-size",
    "dp-size",
    "dp-attention",
    "quantization",
    "kv-cache-dtype",
    "backend",
    "speculative",
    "all2all",
    "fusion",
    "model-path",
];

/// The recipe item at first covered single-node serving only; its `text` says which it is.
fn for_recipes(
    judge: &Judge,
    text: &str,
    decide: impl FnOnce(&[&Submission]) -> Verdict,
) -> Verdict {
    if text.contains("single-node") && !text.contains("multi-node") {
        let applies =
            |key: &Submission| is_open(key) && !key.config.multinode && !key.config.disagg;
        for_keys(
            judge,
            applies,
            "The PR submits no single-node vLLM or SGLang config.",
            decide,
        )
    } else {
        for_keys(judge, is_open, NO_OPEN_ENGINE, decide)
    }
}

/// The key's comparisons with its engine's cookbook.
fn tables<'a>(judge: &'a Judge, key: &'a Submission) -> impl Iterator<Item = &'a CookbookTable> {
    judge
        .cookbooks
        .iter()
        .filter(|table| table.source.is_some() && *table.config_key == *key.config.key)
}

pub(super) fn served(judge: &Judge, keys: &[&Submission]) -> Vec<Served> {
    let mut served = Vec::new();
    for key in keys {
        let page = tables(judge, key).find_map(|table| table.page.clone());
        let seen = key.jobs().filter_map(|job| job.effective.known_engine());
        for engine in seen.chain(key.config.open_engine()) {
            if matches!(engine, Engine::Vllm | Engine::Sglang) {
                let model = key.config.model.clone();
                served.push(Served {
                    engine: engine.name().to_owned(),
                    model,
                    page: page.clone(),
                });
            }
        }
    }
    served.into_iter().unique().collect()
}

pub(super) fn recipe(judge: &Judge, text: &str, has_link_box: bool) -> Verdict {
    for_recipes(judge, text, |keys| {
        let differences: Vec<Evidence> = judge
            .findings(RuleId::CookbookDiffers)
            .filter(|finding| {
                keys.iter().any(|key| {
                    finding
                        .config_keys
                        .iter()
                        .any(|own| **own == *key.config.key)
                })
            })
            .map(|finding| judge.cite_finding(finding).for_draft())
            .collect();
        let summary = if !differences.is_empty() {
            "Major settings differ from the cookbook's: link what documents them, or say why they may."
        } else if keys.iter().all(|key| tables(judge, key).next().is_some()) {
            "No major setting was found to differ from the cookbook's; whether it covers them is yours to say."
        } else {
            "Compare these settings with the upstream recipe; the changed ones come first."
        };
        let major = server_settings(keys).filter(|(_, setting)| setting.is_about(&MAJOR));
        let verdict = Verdict::reviewer(summary)
            .objecting_if(!differences.is_empty())
            .with(differences)
            .with(changed_settings(judge, keys))
            .with(major.map(|(role, setting)| cite::setting(judge.cx, &role.name, setting)));
        if has_link_box {
            verdict
        } else {
            asking_for_link(judge, keys, verdict)
        }
    })
}

pub(super) fn recipe_link(judge: &Judge, text: &str) -> Verdict {
    for_recipes(judge, text, |keys| {
        let verdict =
            Verdict::reviewer("The detail section must link the merged or published recipe.");
        asking_for_link(judge, keys, verdict)
    })
}

/// The cookbook's pages and the description's links are offered, but only the reviewer can say
/// that one is the right one.
fn asking_for_link(judge: &Judge, keys: &[&Submission], mut verdict: Verdict) -> Verdict {
    let served = served(judge, keys);
    let mut offered: Vec<String> = served
        .iter()
        .filter_map(|served| served.page.clone())
        .collect();
    if let Some(pull) = &judge.cx.options.pull {
        for url in links::urls(&pull.body) {
            let Some((state, standing)) = links::judge(url, &pull.linked, &served) else {
                continue;
            };
            verdict.evidence.push(Evidence::page(
                format!("The description links {url}. {standing}"),
                url,
            ));
            if state == State::Holds {
                offered.push(url.to_owned());
            }
        }
    }
    Verdict {
        offered_links: offered.into_iter().unique().collect(),
        ..verdict.wanting(links::accepted())
    }
}
