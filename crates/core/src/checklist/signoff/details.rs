//! What a sign-off's detail section says of an item. Reasons are recognised by their words, not understood.

use super::{UNCONFIRMED, matching};
use crate::checklist::template::{self, Checkbox};
use crate::checklist::{Item, links, topic};

/// A sentence that gives a reason has one of these words.
const REASONING: [&str; 16] = [
    "no",
    "not",
    "n/a",
    "na",
    "none",
    "nothing",
    "neither",
    "without",
    "only",
    "because",
    "since",
    "exception",
    "inapplicable",
    "irrelevant",
    "unchecked",
    "unticked",
];
/// Ways to speak of the empty boxes all at once.
const EMPTY_BOXES: [&str; 9] = [
    "unchecked",
    "unticked",
    "not checked",
    "not ticked",
    "left empty",
    "left blank",
    "empty box",
    "remaining item",
    "other item",
];

/// From the least that can be said to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Said {
    Nothing,
    /// The item's bullet is as it was drafted.
    Unconfirmed,
    /// A sentence speaks of all the empty boxes, or has the item's subject without plainly being a reason.
    Perhaps,
    Reason,
}

pub(super) struct Details {
    /// In lower case.
    pub lines: Vec<String>,
}

impl Details {
    pub fn new(text: &str, boxes: &[Checkbox]) -> Self {
        let heading = text.lines().position(template::is_detail_heading);
        let start = heading
            .or(boxes.last().map(|last| last.line + 1))
            .unwrap_or(0);
        Self {
            lines: text.lines().skip(start).map(str::to_lowercase).collect(),
        }
    }

    /// By the item's own bullet, as we draft it, or else by the reviewer's sentences.
    pub fn said_of(&self, item: &Item) -> Said {
        if let Some(bullet) = self.bullet(item) {
            return if bullet.contains(&UNCONFIRMED.to_lowercase()) {
                Said::Unconfirmed
            } else if without_links(bullet).contains(char::is_alphanumeric) {
                Said::Reason
            } else {
                Said::Nothing
            };
        }
        let subjects = subjects(item);
        let mut most = Said::Nothing;
        for line in self.own_lines().map(without_links) {
            for sentence in line.split(". ") {
                most = most.max(said_in(sentence, &subjects));
            }
        }
        most
    }

    /// Whether anything at all is about the item.
    pub fn mentions(&self, item: &Item) -> bool {
        let subjects = subjects(item);
        self.bullet(item).is_some() || self.own_lines().any(|line| has_any(line, &subjects))
    }

    /// What follows the item's title.
    fn bullet(&self, item: &Item) -> Option<&str> {
        let title = format!("**{}**", item.title.to_lowercase());
        self.lines
            .iter()
            .find_map(|line| Some(line.split_once(&title)?.1))
    }

    /// The lines that we did not draft for something else.
    fn own_lines(&self) -> impl Iterator<Item = &str> {
        let drafted = [
            "**: not applicable. ",
            "**: not confirmed.",
            "**owners** of ",
            "**scope**: ",
        ];
        let lines = self.lines.iter().map(String::as_str);
        lines.filter(move |line| !drafted.iter().any(|mark| line.contains(mark)))
    }
}

/// The words by which a reviewer would speak of the item.
fn subjects(item: &Item) -> Vec<String> {
    match topic::by_id(&item.id) {
        Some(known) => known
            .mentions
            .iter()
            .map(|word| (*word).to_owned())
            .chain([item.title.to_lowercase()])
            .collect(),
        None => matching::words(&item.text)
            .into_iter()
            .filter(|word| word.len() > 8)
            .collect(),
    }
}

fn has_any(text: &str, subjects: &[String]) -> bool {
    subjects.iter().any(|subject| text.contains(subject))
}

fn said_in(sentence: &str, subjects: &[String]) -> Said {
    if !has_any(sentence, subjects) {
        let is_blanket = EMPTY_BOXES.iter().any(|phrase| sentence.contains(phrase));
        return if is_blanket {
            Said::Perhaps
        } else {
            Said::Nothing
        };
    }
    let is_headed = sentence
        .split_once(": ")
        .is_some_and(|(heading, _)| has_any(heading, subjects));
    let mut words = sentence.split(|c: char| !c.is_alphanumeric() && !"/'".contains(c));
    if is_headed || words.any(|word| REASONING.contains(&word) || word.ends_with("n't")) {
        Said::Reason
    } else {
        Said::Perhaps
    }
}

/// Neither a link's address nor its label is a reason.
fn without_links(line: &str) -> String {
    let mut text = String::new();
    let mut rest = line;
    while let Some((before, after)) = rest.split_once("](") {
        text.push_str(
            before
                .rsplit_once('[')
                .map_or(before, |(outside, _)| outside),
        );
        rest = after.split_once(')').map_or("", |(_, outside)| outside);
    }
    text.push_str(rest);
    links::urls(line).fold(text, |text, url| text.replace(url, ""))
}
