use std::collections::BTreeSet;
use std::rc::Rc;

use itertools::Itertools;

use crate::expand;
use crate::project::{Config, Image};
use crate::rules::policy::simulated_length;
use crate::rules::{Context, Effect, Finding, Output, Rule, RuleId, RuleInfo, Scope};
use crate::{Place, words};

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::ChangelogClaimMismatch.into_str(),
        summary: "A new entry states an image, acceptance length or concurrency list that the configs contradict",
        explanation: "The description is published with the results, and often dates from an earlier push. Shortened tags \
            pass, as do an image named for comparison and an entry that a later one of the same PR supersedes.",
        example: "  description:\n    - \"Update the image from v0.5.9 to v0.5.10\"  # the key now has v0.5.11",
    },
    scope: Scope::Change,
    works_on_hunks: false,
    check,
};

/// What the text says, what is so instead, and where.
type Contradiction = (String, Vec<(Place, String)>);

fn check(cx: &Context, out: &mut Output) {
    let Some(additions) = &cx.plan.additions else { return };
    let masters = cx.head.project.masters();
    let mut later: BTreeSet<Rc<str>> = BTreeSet::new();
    for entry in additions.entries.iter().rev() {
        let named: Vec<Rc<Config>> = entry
            .keys()
            .iter()
            .filter_map(|node| node.text())
            .flat_map(|name| masters.matching(name))
            .cloned()
            .collect();
        let superseded = named.iter().any(|config| later.contains(&config.key));
        later.extend(named.iter().map(|config| config.key.clone()));
        if superseded || named.is_empty() {
            continue;
        }
        let whole = entry.description().join(" ");
        let claims = EntryClaims { cx, configs: &named, all_words: tokens(&whole) };
        for (node, text) in entry.bullets().iter().filter_map(|node| Some((node, node.text()?))) {
            let words = tokens(text);
            let found = [
                claims.new_image(&words),
                claims.old_image(&words),
                claims.acceptance(&words),
                claims.concurrencies(text),
            ];
            for (claim, facts) in found.into_iter().flatten() {
                let message = format!("the entry says that {claim}, but {}", facts[0].1);
                let finding = Finding::warning(Effect::Hygiene, &claim, additions.place(node), message)
                    .help("correct the description, or the config");
                out.report(
                    facts.into_iter().fold(finding, |finding, (place, fact)| finding.related(place, fact)),
                );
            }
        }
    }
}

fn tokens(text: &str) -> Vec<&str> {
    let words = text.split(|c: char| c.is_whitespace() || ",;()`\"'=".contains(c));
    words.map(|word| word.trim_end_matches(['.', ':', '…'])).filter(|word| !word.is_empty()).collect()
}

fn is_any(word: Option<&&str>, of: &[&str]) -> bool {
    word.is_some_and(|word| of.iter().any(|known| known.eq_ignore_ascii_case(word)))
}

/// Whether a word is the image's tag, whole or shortened, with or without the repository.
fn describes(word: &str, image: &str) -> bool {
    let tag = if word.contains(':') { Image::parse(word).tag } else { word };
    tag.trim_start_matches('v').split(['-', '_', '*']).flat_map(|part| part.split("...")).all(|part| {
        // A commit may be cut anywhere, and a version only between its numbers.
        let whole = |(at, _): (usize, &str)| {
            !part.contains('.') || !image[at + part.len()..].starts_with(|c: char| c.is_ascii_digit())
        };
        image.match_indices(part).any(whole)
    })
}

struct EntryClaims<'a> {
    cx: &'a Context<'a>,
    configs: &'a [Rc<Config>],
    all_words: Vec<&'a str>,
}

impl EntryClaims<'_> {
    /// A reference to the image of one of the keys, or a bare tag after the word "image".
    fn is_image(&self, words: &[&str], index: usize) -> bool {
        let word = words[index];
        let image = Image::parse(word);
        if word.contains('/') {
            return !image.tag.is_empty()
                && self
                    .configs
                    .iter()
                    .any(|config| Image::parse(&config.image).repository == image.repository);
        }
        let versioned = word.starts_with("nightly-")
            || word
                .strip_prefix('v')
                .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()) && rest.contains('.'));
        versioned
            && words[index.saturating_sub(5)..index]
                .iter()
                .any(|word| is_any(Some(word), &["image", "images", "container"]))
    }

    fn new_image(&self, words: &[&str]) -> Option<Contradiction> {
        let comparing = [
            "from",
            "vs",
            "than",
            "was",
            "of",
            "as",
            "over",
            "replace",
            "replacing",
            "previous",
            "previously",
            "old",
            "unlike",
        ];
        let stated = |index: &usize| {
            let before = index.checked_sub(1).and_then(|index| words.get(index));
            let lead =
                is_any(before, &["to", "->", "→", "image", "container", "on", "using", "use", "with", "pin"]);
            let compared =
                words[index.saturating_sub(3)..*index].iter().any(|word| is_any(Some(word), &comparing))
                    && !is_any(before, &["to", "->", "→"]);
            lead && !compared
                && !is_any(words.get(index + 1), &["to", "->", "→"])
                && self.is_image(words, *index)
        };
        let claimed = words[(0..words.len()).find(stated)?];
        let named = |config: &Rc<Config>| {
            (0..self.all_words.len()).any(|index| {
                self.is_image(&self.all_words, index) && describes(self.all_words[index], &config.image)
            })
        };
        let fact = |config: &Rc<Config>| {
            (config.field_place("image"), format!("`{}` has `{}`", config.key, config.image))
        };
        if self.configs.iter().any(|config| describes(claimed, &config.image) || named(config)) {
            return None;
        }
        Some((format!("the image is `{claimed}`"), self.configs.iter().map(fact).collect()))
    }

    fn old_image(&self, words: &[&str]) -> Option<Contradiction> {
        let stated =
            |index: &usize| is_any(words.get(index + 1), &["to", "->", "→"]) && self.is_image(words, *index);
        let claimed = words[(0..words.len()).find(stated)?];
        let old = self.cx.base.project.masters();
        let fact = |config: &Rc<Config>| {
            let before = &old.get(&config.key).filter(|old| old.image != config.image)?.image;
            let named = self.all_words.iter().any(|word| {
                word.len() > 4
                    && word.contains(|c: char| c.is_ascii_digit())
                    && describes(word, before)
                    && !describes(word, &config.image)
            });
            if named || describes(claimed, before) {
                return None;
            }
            Some((config.field_place("image"), format!("`{}` had `{before}`", config.key)))
        };
        let facts: Vec<_> = self.configs.iter().filter_map(fact).collect();
        if facts.is_empty() {
            return None;
        }
        Some((format!("the image was `{claimed}`"), facts))
    }

    fn acceptance(&self, words: &[&str]) -> Option<Contradiction> {
        let value = |word: &str| {
            word.parse::<f64>()
                .ok()
                .filter(|value| word.contains('.') && (1.0..10.0).contains(value))
                .map(hundredths)
        };
        let stated = |index: usize| {
            let names_it = words[index] == "AL"
                || (is_any(words.get(index), &["length"])
                    && is_any(words.get(index.checked_sub(1)?), &["acceptance"]))
                || words[index].eq_ignore_ascii_case("acceptance-length");
            if !names_it {
                return None;
            }
            words.iter().skip(index + 1).take(2).copied().find(|word| value(word).is_some())
        };
        let claimed = (0..words.len()).find_map(stated)?;
        let actual = self.simulated();
        let said: Vec<i64> = self.all_words.iter().filter_map(|word| value(word)).collect();
        let fact = |(place, length): &(Place, i64)| {
            (place.clone(), format!("the run simulates {}", *length as f64 / 100.0))
        };
        let is_said = |(_, length): &(Place, i64)| said.contains(length) || said.contains(&(length - 100));
        if actual.is_empty() || actual.iter().any(is_said) {
            return None;
        }
        Some((format!("the acceptance length is {claimed}"), actual.iter().map(fact).collect()))
    }

    /// The acceptance lengths that the keys' rows run with, in hundredths.
    fn simulated(&self) -> Vec<(Place, i64)> {
        let cx = Context { configs: self.configs, ..*self.cx };
        cx.followed_jobs()
            .iter()
            .filter_map(|run| simulated_length(&cx, run))
            .map(|(place, length)| (place, hundredths(length)))
            .sorted()
            .dedup()
            .collect()
    }

    /// A bracketed list straight after "concurrency" or `conc-list`, of which the last is meant.
    fn concurrencies(&self, text: &str) -> Option<Contradiction> {
        let lower = text.to_lowercase();
        if ["drop", "remov", "previous", "was ", "instead", "skip", "exclud", "disabl"]
            .iter()
            .any(|word| lower.contains(word))
        {
            return None;
        }
        let (lead, rest) = lower.rsplit_once('[')?;
        let lead = lead.trim_end_matches([' ', ':', '=']).trim_end_matches(" to").trim_end_matches(" list");
        let levels: Vec<u32> = rest
            .split_once(']')?
            .0
            .split(',')
            .map(|level| level.trim().parse().ok())
            .collect::<Option<_>>()?;
        let actual: BTreeSet<u32> =
            self.configs.iter().flat_map(expand::rows).flat_map(|row| row.conc).collect();
        let absent: Vec<&u32> = levels.iter().filter(|level| !actual.contains(level)).collect();
        let about =
            ["conc", "conc-list", "concurrency", "concurrencies"].iter().any(|word| lead.ends_with(word));
        let fact = format!("no row of the entry's keys has concurrency {}", words::listed(&absent));
        if !about || absent.is_empty() {
            return None;
        }
        Some((
            format!("the concurrencies include {}", words::listed(&levels)),
            vec![(self.configs[0].place.clone(), fact)],
        ))
    }
}

fn hundredths(value: f64) -> i64 {
    (value * 100.0).round() as i64
}

#[cfg(test)]
mod tests {
    use super::super::fixture::*;
    use crate::testing::{Repo, review};

    #[test]
    fn only_contradicted_claims_are_reported() {
        let base = Repo::launchers();
        let head = base.edit(NVIDIA, "v0.5.9-cu130", "v0.5.11-cu130").entry(KEY);
        for (text, expected) in [
            ("Update the image from v0.5.9-cu130 to v0.5.10-cu130", Some("the image is `v0.5.10-cu130`")),
            ("Update the image from v0.5.7 to v0.5.11", Some("the image was `v0.5.7`")),
            ("Image: lmsysorg/sglang:v0.5.1", Some("the image is")),
            ("Sweep concurrency [4, 8, 24]", Some("has concurrency 24")),
            ("Update the image from v0.5.9 to v0.5.11", None),
            ("Image: lmsysorg/sglang:v0.5.11-cu130.", None),
            ("Faster than on lmsysorg/sglang:v0.5.2", None),
            ("Install the router v0.3.2 and sweep concurrency [4, 8]", None),
        ] {
            let report = review(&base, &head.edit(CHANGELOG, "Retune the server", text));
            let messages: Vec<_> =
                report.of("changelog-claim-mismatch").iter().map(|finding| &finding.message).collect();
            assert!(
                messages.len() == expected.iter().len()
                    && expected.is_none_or(|part| messages[0].contains(part)),
                "{text}: {messages:?}"
            );
        }
    }
}
