//! Pairs the boxes of a sign-off, as a person has left them, with the template's items.

use std::collections::BTreeSet;

use crate::checklist::template::Checkbox;
use crate::checklist::{Item, topic};

/// More boxes than this are not a checklist, and comparing them all would be slow.
const BOXES: usize = 500;
/// The part of a box's words that an item must have, unless their topic is the same.
const LEAST_SHARE: f64 = 0.6;

/// How a box's text stands to its item's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wording {
    /// The item's words are all there, perhaps with more after them.
    Verbatim,
    /// Words were dropped, and none added.
    Shortened,
    Reworded,
}

/// The words, in lower case. Links' addresses are dropped, as they are from a rendered copy.
pub(super) fn words(text: &str) -> Vec<String> {
    let visible = crate::words::without_addresses(text);
    let words = visible.split(|c: char| !c.is_alphanumeric());
    words
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect()
}

pub(super) fn wording(item: &Item, checkbox: &Checkbox) -> Wording {
    let ours = words(&item.text);
    let theirs = words(checkbox.text);
    let mut rest = ours.iter();
    if theirs.starts_with(&ours) {
        Wording::Verbatim
    } else if theirs.iter().all(|word| rest.any(|other| other == word)) {
        Wording::Shortened
    } else {
        Wording::Reworded
    }
}

/// For each item, its box. The closest pairs are made first, so that of two items which open
/// with the same words each gets its own.
pub(super) fn pair<'a, 'b>(
    items: &[Item],
    boxes: &'a [Checkbox<'b>],
) -> Vec<Option<&'a Checkbox<'b>>> {
    let set = |text: &str| words(text).into_iter().collect::<BTreeSet<_>>();
    let vocabularies: Vec<_> = items.iter().map(|item| set(&item.text)).collect();
    let mut candidates = Vec::new();
    for (position, checkbox) in boxes.iter().enumerate().take(BOXES) {
        let theirs = set(checkbox.text);
        let known = topic::recognise(checkbox.text);
        for (index, (item, ours)) in items.iter().zip(&vocabularies).enumerate() {
            let common = ours.intersection(&theirs).count() as f64;
            let share = common / theirs.len().max(1) as f64;
            let coverage = common / ours.len().max(1) as f64;
            let same_topic = known.is_some_and(|known| known.id == item.id);
            let mentioned = topic::by_id(&item.id).is_some_and(|known| {
                known
                    .mentions
                    .iter()
                    .any(|mention| theirs.iter().any(|word| word.starts_with(mention)))
            });
            let least = if mentioned {
                LEAST_SHARE / 2.0
            } else {
                LEAST_SHARE
            };
            if same_topic || coverage == 1.0 || (share >= least && common >= 2.0) {
                let bonus = if same_topic { 0.5 } else { 0.0 };
                candidates.push((share + coverage + bonus, index, position));
            }
        }
    }
    candidates.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut paired = vec![None; items.len()];
    let mut taken = vec![false; boxes.len()];
    for (_, index, position) in candidates {
        if paired[index].is_none() && !taken[position] {
            taken[position] = true;
            paired[index] = Some(&boxes[position]);
        }
    }
    paired
}
