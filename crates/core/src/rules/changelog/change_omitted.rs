use itertools::Itertools;

use super::differences;
use crate::plan::Reach;
use crate::project::{ChangelogEntry, Image};
use crate::rules::{Context, Effect, Finding, Output, Rule, RuleId, RuleInfo, Scope};
use crate::{Place, words};

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::ChangelogChangeOmitted.into_str(),
        summary: "A new entry does not mention a change of image, checkpoint, precision, cache type or speculative method",
        explanation: "The description is all that tells a reader why the published numbers moved, and upstream's sign-off \
            verifier compares it with the change. Either the new value or a word for its subject, such as \"image\" or \
            \"KV cache\", counts as a mention, in any new entry that names the key.",
        example: "  description:\n    - \"Add concurrency 96\"  # and the PR also updates the key's image",
    },
    scope: Scope::Change,
    works_on_hunks: false,
    check,
};

struct Topic {
    name: &'static str,
    /// The field of a config that holds it.
    field: Option<&'static str>,
    /// The ends of the names of the settings that hold it, with `-` for `_` and `.`.
    settings: &'static [&'static str],
    /// In lower case.
    mentions: &'static [&'static str],
}

const TOPICS: [Topic; 5] = [
    Topic {
        name: "image",
        field: Some("image"),
        settings: &[],
        mentions: &[
            "image",
            "container",
            "docker",
            "nightly",
            "version",
            "release",
            "镜像",
        ],
    },
    Topic {
        name: "checkpoint",
        field: Some("model"),
        settings: &[],
        mentions: &["checkpoint", "model", "weights"],
    },
    Topic {
        name: "precision",
        field: Some("precision"),
        settings: &["quantization"],
        mentions: &["precision", "quant"],
    },
    Topic {
        name: "KV cache type",
        field: None,
        settings: &["kv-cache-dtype", "kv-cache-config-dtype"],
        mentions: &[
            "kv cache", "kv-cache", "kv_cache", "dtype", "fp8 kv", "bf16 kv", "fp4 kv",
        ],
    },
    Topic {
        name: "speculative method",
        field: None,
        settings: &[
            "speculative-algorithm",
            "speculative-config-method",
            "speculative-config-decoding-type",
        ],
        mentions: &[
            "specul",
            "spec-decod",
            "spec decod",
            "draft",
            "mtp",
            "eagle",
        ],
    },
];

/// A value that changes, and where.
struct Difference {
    before: Option<String>,
    after: Option<String>,
    place: Place,
}

fn check(cx: &Context, out: &mut Output) {
    let Some(additions) = &cx.plan.additions else {
        return;
    };
    let masters = cx.head.project.masters();
    let named: Vec<_> = additions
        .entries
        .iter()
        .map(|entry| (entry, entry.configs(&masters)))
        .collect();
    for reach in cx
        .plan
        .reached
        .iter()
        .filter(|reach| reach.runs && reach.before.is_some())
    {
        let key = &reach.config.key;
        let naming = named
            .iter()
            .filter(|(_, configs)| configs.iter().any(|config| config.key == *key));
        let entries: Vec<&ChangelogEntry> = naming.map(|(entry, _)| *entry).collect();
        let Some(bullet) = entries.last().and_then(|entry| entry.bullets().first()) else {
            continue;
        };
        let text = entries
            .iter()
            .flat_map(|entry| entry.description())
            .join(" ")
            .to_lowercase();
        for (topic, difference) in changes(cx, reach) {
            if is_mentioned(&text, topic, &difference) {
                continue;
            }
            let [before, after] = [&difference.before, &difference.after].map(|value| {
                value.as_ref().map_or("the default".into(), |value| {
                    format!("`{}`", words::clipped(value))
                })
            });
            let message = format!(
                "the entry does not say that the {} changes from {before} to {after}",
                topic.name
            );
            let finding = Finding::note(
                Effect::Hygiene,
                topic.name,
                additions.place(bullet),
                message,
            );
            out.report(
                finding
                    .key(key)
                    .related(difference.place, "it changes here")
                    .help("add a bullet that says so"),
            );
        }
    }
}

/// The first difference in each topic.
fn changes(cx: &Context, reach: &Reach) -> Vec<(&'static Topic, Difference)> {
    let config = &reach.config;
    let Some(old) = &reach.before else {
        return Vec::new();
    };
    let fields = differences::fields(old, config);
    let settings = if reach.touches.is_empty() {
        Vec::new()
    } else {
        differences::settings(cx, config)
    };
    let mut found = Vec::new();
    for topic in &TOPICS {
        let field = fields.iter().find(|field| Some(field.name) == topic.field);
        let setting = settings.iter().map(|edit| &edit.changes[0]).find(|change| {
            let name = change.name.replace(['_', '.'], "-");
            let stated = |value: &Option<String>| value.clone().filter(|value| value != "auto");
            !change.env
                && topic.settings.iter().any(|end| name.ends_with(end))
                && stated(&change.before) != stated(&change.after)
        });
        if let Some(field) = field {
            let place = config.field_place(field.name);
            found.push((
                topic,
                Difference {
                    before: field.before.clone(),
                    after: field.after.clone(),
                    place,
                },
            ));
        } else if let Some(change) = setting {
            let place = change.place.clone();
            found.push((
                topic,
                Difference {
                    before: change.before.clone(),
                    after: change.after.clone(),
                    place,
                },
            ));
        }
    }
    found
}

fn is_mentioned(text: &str, topic: &Topic, difference: &Difference) -> bool {
    if topic.mentions.iter().any(|word| text.contains(word)) {
        return true;
    }
    let Some(value) = difference.after.as_ref().or(difference.before.as_ref()) else {
        return true;
    };
    let value = value.to_lowercase();
    if topic.field != Some("image") {
        return text.contains(value.rsplit('/').next().unwrap_or_default());
    }
    // A tag is often shortened to the part that is new, such as its version or the start of its commit.
    let old = difference
        .before
        .as_deref()
        .unwrap_or_default()
        .to_lowercase();
    let parts = Image::parse(&value)
        .tag
        .split(['-', '_'])
        .map(|part| part.trim_start_matches('v'));
    let mut new_parts = parts.filter(|part| part.len() >= 3 && !old.contains(part));
    new_parts.any(|part| text.contains(&part[..part.floor_char_boundary(6)]))
}

#[cfg(test)]
mod tests {
    use super::super::fixture::*;
    use crate::testing::{Repo, review};

    #[test]
    fn a_change_counts_as_mentioned_by_its_subject_or_its_value() {
        let base = Repo::launchers();
        let script = "benchmarks/single_node/heron_fp8_h200.sh";
        let image = base.edit(NVIDIA, "v0.5.9", "v0.5.10");
        let cache = base.edit(
            script,
            "--mem-fraction-static",
            "--kv-cache-dtype fp8_e5m2 --mem-fraction-static",
        );
        let model = base.edit(NVIDIA, "Heron-", "Heron-Next-");
        for (head, text, omitted) in [
            (&image, "Retune the server", Some("the image changes")),
            (&image, "Move to SGLang 0.5.10", None),
            (&image, "Use a newer container", None),
            (
                &cache,
                "Retune the server",
                Some("the KV cache type changes from the default to `fp8_e5m2`"),
            ),
            (&cache, "Use an FP8 KV cache", None),
            (&model, "Retune the server", Some("the checkpoint changes")),
            (&base, "Retune the server", None),
        ] {
            let report = review(
                &base,
                &head.entry(KEY).edit(CHANGELOG, "Retune the server", text),
            );
            match omitted {
                Some(part) => {
                    assert!(
                        report
                            .only("changelog-change-omitted")
                            .message
                            .contains(part),
                        "{text}"
                    )
                }
                None => report.assert_quiet("changelog-change-omitted"),
            }
        }
    }
}
