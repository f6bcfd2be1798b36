use std::collections::BTreeSet;
use std::rc::Rc;

use itertools::Itertools;

use crate::expand;
use crate::project::{ChangelogEntry, Config, Image};
use crate::rules::policy::simulated_length;
use crate::rules::prose::{self, tokens};
use crate::rules::{Context, Effect, Finding, Output, Rule, RuleId, RuleInfo, Scope};
use crate::{Place, Setting, words};

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::ChangelogClaimMismatch.into_str(),
        summary: "A new entry states an image, a setting, concurrencies or a kind of sweep that the configs contradict",
        explanation: "The description is published with the results, and often dates from an earlier push. The rule reads \
            images, acceptance lengths, lists and ranges of concurrencies, a number beside the name of a setting, and \
            \"evals only\" in an entry that lacks `evals-only`.\n\n\
            Shortened tags pass, as do an image named for comparison, a concurrency that the base has, and an entry \
            that a later one of the same PR supersedes. A value passes if any job of the entry's keys has it.",
        example: "  description:\n    - \"Update the image from v0.5.9 to v0.5.10\"  # the key now has v0.5.11",
    },
    scope: Scope::Change,
    works_on_hunks: false,
    check,
};

/// What the text says, what is so instead, and where.
type Contradiction = (String, Vec<(Place, String)>);

fn check(cx: &Context, out: &mut Output) {
    let Some(additions) = &cx.plan.additions else {
        return;
    };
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
        let claims = EntryClaims {
            cx,
            configs: &named,
            all_words: tokens(&whole),
        };
        for (node, text) in entry
            .bullets()
            .iter()
            .filter_map(|node| Some((node, node.text()?)))
        {
            let words = tokens(text);
            let found = [
                claims.new_image(&words),
                claims.old_image(&words),
                claims.acceptance(&words),
                claims.synthetic_length(&words),
                claims.concurrencies(text),
                claims.setting(&words),
                claims.evals_only(entry, &words),
            ];
            for (claim, facts) in found.into_iter().flatten() {
                let message = format!("the entry says that {claim}, but {}", facts[0].1);
                let finding =
                    Finding::warning(Effect::Hygiene, &claim, additions.place(node), message)
                        .help("correct the description, or the config");
                out.report(facts.into_iter().fold(finding, |finding, (place, fact)| {
                    finding.related(place, fact)
                }));
            }
        }
    }
}

fn is_any(word: Option<&&str>, of: &[&str]) -> bool {
    word.is_some_and(|word| of.iter().any(|known| known.eq_ignore_ascii_case(word)))
}

/// Whether a word is the image's tag, whole or shortened, with or without the repository.
fn describes(word: &str, image: &str) -> bool {
    let tag = if word.contains(':') {
        Image::parse(word).tag
    } else {
        word
    };
    tag.trim_start_matches('v')
        .split(['-', '_', '*'])
        .flat_map(|part| part.split("..."))
        .all(|part| {
            // A commit may be cut anywhere, and a version only between its numbers.
            let whole = |(at, _): (usize, &str)| {
                !part.contains('.')
                    || !image[at + part.len()..].starts_with(|c: char| c.is_ascii_digit())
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
            || word.strip_prefix('v').is_some_and(|rest| {
                rest.starts_with(|c: char| c.is_ascii_digit()) && rest.contains('.')
            });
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
            let lead = is_any(
                before,
                &[
                    "to",
                    "->",
                    "→",
                    "image",
                    "container",
                    "on",
                    "using",
                    "use",
                    "with",
                    "pin",
                ],
            );
            let compared = words[index.saturating_sub(3)..*index]
                .iter()
                .any(|word| is_any(Some(word), &comparing))
                && !is_any(before, &["to", "->", "→"]);
            lead && !compared
                && !is_any(words.get(index + 1), &["to", "->", "→"])
                && self.is_image(words, *index)
        };
        let claimed = words[(0..words.len()).find(stated)?];
        let named = |config: &Rc<Config>| {
            (0..self.all_words.len()).any(|index| {
                self.is_image(&self.all_words, index)
                    && describes(self.all_words[index], &config.image)
            })
        };
        let fact = |config: &Rc<Config>| {
            (
                config.field_place("image"),
                format!("`{}` has `{}`", config.key, config.image),
            )
        };
        if self
            .configs
            .iter()
            .any(|config| describes(claimed, &config.image) || named(config))
        {
            return None;
        }
        Some((
            format!("the image is `{claimed}`"),
            self.configs.iter().map(fact).collect(),
        ))
    }

    fn old_image(&self, words: &[&str]) -> Option<Contradiction> {
        let stated = |index: &usize| {
            is_any(words.get(index + 1), &["to", "->", "→"]) && self.is_image(words, *index)
        };
        let claimed = words[(0..words.len()).find(stated)?];
        let old = self.cx.base.project.masters();
        let fact = |config: &Rc<Config>| {
            let before = &old
                .get(&config.key)
                .filter(|old| old.image != config.image)?
                .image;
            let named = self.all_words.iter().any(|word| {
                word.len() > 4
                    && word.contains(|c: char| c.is_ascii_digit())
                    && describes(word, before)
                    && !describes(word, &config.image)
            });
            if named || describes(claimed, before) {
                return None;
            }
            Some((
                config.field_place("image"),
                format!("`{}` had `{before}`", config.key),
            ))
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
            words
                .iter()
                .skip(index + 1)
                .take(2)
                .copied()
                .find(|word| value(word).is_some())
        };
        let claimed = (0..words.len()).find_map(stated)?;
        let actual = self.simulated();
        let said: Vec<i64> = self
            .all_words
            .iter()
            .filter_map(|word| value(word))
            .collect();
        let is_said =
            |(_, length): &(Place, i64)| said.contains(length) || said.contains(&(length - 100));
        if actual.is_empty() || actual.iter().any(is_said) {
            return None;
        }
        Some((
            format!("the acceptance length is {claimed}"),
            actual.iter().map(simulates).collect(),
        ))
    }

    /// The acceptance lengths that the keys' rows run with, in hundredths.
    fn simulated(&self) -> Vec<(Place, i64)> {
        let cx = Context {
            configs: self.configs,
            ..*self.cx
        };
        cx.followed_jobs()
            .iter()
            .filter_map(|run| simulated_length(&cx, run))
            .map(|(place, length)| (place, hundredths(length)))
            .sorted()
            .dedup()
            .collect()
    }

    /// "Synthetic acceptance length 3", which is no other number of the entry.
    fn synthetic_length(&self, words: &[&str]) -> Option<Contradiction> {
        let claimed = words.windows(4).find_map(|phrase| match phrase {
            ["synthetic", "acceptance", "length", number] => Some(*number),
            _ => None,
        })?;
        let said = hundredths(
            claimed
                .parse()
                .ok()
                .filter(|length| (1.0..10.0).contains(length))?,
        );
        let actual = self.simulated();
        if actual.is_empty()
            || actual
                .iter()
                .any(|(_, length)| [*length, length - 100].contains(&said))
        {
            return None;
        }
        Some((
            format!("the acceptance length is {claimed}"),
            actual.iter().map(simulates).collect(),
        ))
    }

    fn concurrencies(&self, text: &str) -> Option<Contradiction> {
        let old = self.cx.base.project.masters();
        let both_sides = self
            .configs
            .iter()
            .flat_map(|config| [Some(config), old.get(&config.key)])
            .flatten();
        let actual: BTreeSet<u32> = both_sides
            .flat_map(expand::rows)
            .flat_map(|row| row.conc)
            .collect();
        let lists = prose::concurrency_lists(text);
        // A lone number is as often a point that was tried and left out.
        let is_claim =
            |levels: &&Vec<u32>| levels.len() > 1 || (text.starts_with("Add") && lists.len() == 1);
        let levels = lists
            .iter()
            .filter(is_claim)
            .find(|levels| levels.iter().any(|level| !actual.contains(level)))?;
        let absent = levels.iter().filter(|level| !actual.contains(level));
        let fact = format!(
            "no row of the entry's keys has concurrency {}",
            words::listed(absent)
        );
        Some((
            format!("the concurrencies include {}", words::listed(levels)),
            vec![(self.configs[0].place.clone(), fact)],
        ))
    }

    /// A number after a setting's name, or one in thousands before two of its words: "32K state checkpoints".
    fn setting(&self, words: &[&str]) -> Option<Contradiction> {
        let mut claims: Vec<(String, &str, bool)> = prose::stated_values(words)
            .into_iter()
            .map(|(name, value)| (prose::folded(name), value, true))
            .collect();
        for phrase in words
            .windows(3)
            .filter(|phrase| phrase[0].ends_with('K') && prose::is_number(phrase[0]))
        {
            claims.push((
                prose::folded(&format!(
                    "{}-{}",
                    phrase[1],
                    phrase[2].trim_end_matches('s')
                )),
                phrase[0],
                false,
            ));
        }
        if claims.is_empty() {
            return None;
        }
        let jobs = Context {
            configs: self.configs,
            ..*self.cx
        }
        .followed_jobs();
        if jobs.iter().any(|job| !job.effective.shows_servers()) {
            return None;
        }
        let settings: Vec<&Setting> = jobs
            .iter()
            .flat_map(|job| &job.effective.roles)
            .flat_map(|role| role.settings())
            .collect();
        claims.into_iter().find_map(|(name, claimed, is_whole)| {
            let is_named = |setting: &&&Setting| {
                let own = prose::folded(&setting.name);
                own == name || (!is_whole && own.starts_with(&name))
            };
            let named: Vec<&Setting> = settings
                .iter()
                .filter(is_named)
                .copied()
                .unique_by(|setting| &setting.value)
                .collect();
            let values: Vec<f64> = named
                .iter()
                .map(|setting| setting.known()?.parse().ok())
                .collect::<Option<_>>()?;
            // The bullet may give the old value, or another key's, beside the right one.
            let is_said = |value: &f64| words.iter().any(|word| prose::denotes(word, *value));
            if values.iter().any(is_said) {
                return None;
            }
            let first = named.first()?;
            let fact = format!(
                "the jobs run with {}",
                words::listed(named.iter().map(|setting| &setting.value))
            );
            Some((
                format!("`{}` is {claimed}", first.name),
                vec![(first.place.clone(), fact)],
            ))
        })
    }

    fn evals_only(&self, entry: &ChangelogEntry, words: &[&str]) -> Option<Contradiction> {
        let says_so = |index: usize| {
            let is_phrase = is_any(words.get(index), &["evals-only"])
                || (is_any(words.get(index), &["evals"])
                    && is_any(words.get(index + 1), &["only"]));
            // "For evals only" limits a setting, and not the sweep.
            is_phrase && !is_any(words[..index].last(), &["for", "in", "to"])
        };
        if entry.is("evals-only") || entry.is("all-evals") || !(0..words.len()).any(says_so) {
            return None;
        }
        let is_benchmarked = |config: &&Rc<Config>| {
            self.cx
                .plan
                .jobs
                .iter()
                .any(|job| job.eval.is_none() && job.config.key == config.key)
        };
        let config = self.configs.iter().find(is_benchmarked)?;
        let fact = format!(
            "it lacks `evals-only: true`, so the benchmarks of `{}` run too",
            config.key
        );
        Some((
            "only evals run".to_owned(),
            vec![(config.place.clone(), fact)],
        ))
    }
}

fn simulates((place, length): &(Place, i64)) -> (Place, String) {
    (
        place.clone(),
        format!("the run simulates {}", *length as f64 / 100.0),
    )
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
        let head = base
            .edit(NVIDIA, "v0.5.9-cu130", "v0.5.11-cu130")
            .entry(KEY);
        for (text, expected) in [
            (
                "Update the image from v0.5.9-cu130 to v0.5.10-cu130",
                Some("the image is `v0.5.10-cu130`"),
            ),
            (
                "Update the image from v0.5.7 to v0.5.11",
                Some("the image was `v0.5.7`"),
            ),
            ("Image: lmsysorg/sglang:v0.5.1", Some("the image is")),
            ("Sweep concurrency [4, 8, 24]", Some("has concurrency 24")),
            ("Sweep concurrency 4, 8 and 24.", Some("has concurrency 24")),
            ("Sweep TP4 (conc 4-512)", Some("has concurrency 512")),
            (
                "Lower mem-fraction-static from 0.9 to 0.8",
                Some("is 0.8, but the jobs run with 0.85"),
            ),
            (
                "Allow 1K max running requests",
                Some("`max-running-requests` is 1K"),
            ),
            ("Rerun evals only", Some("lacks `evals-only: true`")),
            (
                "Sweep concurrency 4 through 256; concurrency 512 ran out of memory",
                None,
            ),
            ("Lower --mem-fraction-static 0.9 -> 0.85", None),
            ("Lengthen the context for evals only", None),
            ("Update the image from v0.5.9 to v0.5.11", None),
            ("Image: lmsysorg/sglang:v0.5.11-cu130.", None),
            ("Faster than on lmsysorg/sglang:v0.5.2", None),
            (
                "Install the router v0.3.2 and sweep concurrency [4, 8]",
                None,
            ),
        ] {
            let report = review(&base, &head.edit(CHANGELOG, "Retune the server", text));
            let messages: Vec<_> = report
                .of("changelog-claim-mismatch")
                .iter()
                .map(|finding| &finding.message)
                .collect();
            assert!(
                messages.len() == expected.iter().len()
                    && expected.is_none_or(|part| messages[0].contains(part)),
                "{text}: {messages:?}"
            );
        }
    }

    #[test]
    fn a_synthetic_length_must_be_the_one_that_is_simulated() {
        use crate::rules::launchers::{AGENTIC, AGENTIC_KEY};
        let base = Repo::launchers();
        let head = base.edit(
            AGENTIC,
            "--ep-size",
            "--speculative-algorithm EAGLE --ep-size",
        );
        let head = head
            .edit(
                AGENTIC,
                "python3 -m",
                "export SGLANG_SIMULATE_ACC_LEN=2.49\npython3 -m",
            )
            .entry(AGENTIC_KEY);
        let saying = |length: &str| {
            let text = format!("Use AL 2.49 (synthetic acceptance length {length})");
            review(&base, &head.edit(CHANGELOG, "Retune the server", &text))
        };
        assert!(
            saying("3")
                .only(super::RULE.info.id)
                .message
                .ends_with("the run simulates 2.49")
        );
        saying("2.49").assert_quiet(super::RULE.info.id);
    }
}
