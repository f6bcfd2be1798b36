//! What a reviewer has entered for one change, in the form in which it is stored.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use sweepcheck_core::Answers;

const VERSION: u32 = 1;
/// Stands for the head of a tick that was made on another pasted diff. No head has this name.
const EARLIER_DIFF: &str = "the earlier diff";

/// Keys are the ids of checklist items and of their blanks. An edit is a draft too, holding only
/// what it sets, so that edits from two tabs merge field by field.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Draft {
    pub ticks: BTreeMap<String, Tick>,
    pub notes: BTreeMap<String, String>,
    /// As typed: addresses parted by spaces.
    pub links: BTreeMap<String, String>,
    pub remarks: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tick {
    pub ticked: bool,
    /// The head that the reviewer was looking at.
    pub commit: String,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    #[serde(flatten)]
    draft: Draft,
}

impl Draft {
    /// `None` if the text is damaged, or from a later version of the page.
    pub fn read(text: &str) -> Option<Self> {
        let stored: Stored = serde_json::from_str(text).ok()?;
        if stored.version == VERSION {
            Some(stored.draft)
        } else {
            None
        }
    }

    pub fn write(&self) -> String {
        serde_json::to_string(&Stored {
            version: VERSION,
            draft: self.clone(),
        })
        .unwrap_or_default()
    }

    pub fn apply(&mut self, edit: Self) {
        self.ticks.extend(edit.ticks);
        self.notes.extend(edit.notes);
        self.links.extend(edit.links);
        self.remarks = edit.remarks.or(self.remarks.take());
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// These answers for another diff, where each tick is to be confirmed again.
    pub fn carried_over(mut self) -> Self {
        for tick in self.ticks.values_mut() {
            tick.commit = EARLIER_DIFF.to_owned();
        }
        self
    }

    /// The earlier commit at which this box was ticked, if it has not been confirmed since.
    pub fn stale(&self, id: &str, head: &str) -> Option<&str> {
        self.ticks
            .get(id)
            .filter(|tick| tick.ticked && tick.commit != head)
            .map(|tick| tick.commit.as_str())
    }

    pub fn answers(&self, reviewer: &str, head: &str) -> Answers {
        let current = self
            .ticks
            .iter()
            .filter(|(id, _)| self.stale(id, head).is_none());
        let split = |links: &String| links.split_whitespace().map(str::to_owned).collect();
        let mut answers = Answers::default();
        answers.reviewer = reviewer.to_owned();
        answers
            .confirmations
            .extend(current.map(|(id, tick)| (id.clone(), tick.ticked)));
        answers.notes = self.notes.clone();
        answers.links.extend(
            self.links
                .iter()
                .map(|(id, links)| (id.clone(), split(links))),
        );
        answers.remarks = self.remarks.clone().unwrap_or_default();
        answers
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FIRST_VERSION: &str = concat!(
        r#"{"version":1,"ticks":{"evals":{"ticked":true,"commit":"aaa"},"#,
        r#""patches":{"ticked":false,"commit":"aaa"}},"notes":{"evals":"已核对"},"#,
        r#""links":{"recipe-link":"https://a.example https://b.example"},"remarks":null}"#,
    );

    #[test]
    fn the_first_version_reads_and_writes_unchanged() {
        let draft = Draft::read(FIRST_VERSION).unwrap();
        assert_eq!(draft.write(), FIRST_VERSION);
        assert_eq!(
            draft.answers("owner-a", "aaa").links["recipe-link"].len(),
            2
        );
    }

    #[test]
    fn a_later_version_or_damaged_text_is_not_read() {
        for text in [r#"{"version":2}"#, "{}", r#"{"version":1,"notes":[]}"#, "{"] {
            assert_eq!(Draft::read(text), None, "{text}");
        }
    }

    #[test]
    fn a_push_keeps_notes_and_refusals_and_drops_ticks() {
        let draft = Draft::read(FIRST_VERSION).unwrap();
        let answers = draft.answers("owner-a", "bbb");
        assert_eq!(
            answers.confirmations,
            [("patches".to_owned(), false)].into()
        );
        assert_eq!(answers.notes["evals"], "已核对");
        assert_eq!(draft.stale("evals", "bbb"), Some("aaa"));
    }
}
