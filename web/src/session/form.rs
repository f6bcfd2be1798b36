//! What is entered on the paste form. It outlasts a visit to another page.

use std::rc::Rc;

use super::{Base, Folder, Pasted};

#[derive(Clone, PartialEq)]
pub struct Form {
    pub entered: Pasted,
    /// Why the chosen file was not read.
    pub trouble: Option<String>,
    /// The last review's diff, PR number and base, until another diff takes its place.
    reviewed: Option<Rc<Pasted>>,
    /// What was entered before another diff cleared the PR number or the base.
    set_aside: Option<Rc<Pasted>>,
}

pub enum Edit {
    Diff(String),
    Base(Base),
    Repository(String),
    Revision(String),
    Number(String),
    Folder(Option<Folder>),
    /// The new diff is of the same PR after all: put back the PR number and base.
    Restore,
    Trouble(String),
}

impl Form {
    pub fn after(reviewed: &Rc<Pasted>) -> Self {
        Self {
            entered: Pasted::clone(reviewed),
            trouble: None,
            reviewed: Some(reviewed.clone()),
            set_aside: None,
        }
    }

    pub fn can_restore(&self) -> bool {
        self.set_aside.is_some()
    }

    pub fn apply(&mut self, edit: Edit) {
        self.trouble = None;
        match edit {
            Edit::Diff(diff) => self.set_diff(diff),
            Edit::Base(base) => self.entered.base = base,
            Edit::Repository(repository) => self.entered.repository = repository,
            Edit::Revision(revision) => self.entered.revision = revision,
            Edit::Number(number) => self.entered.number = number.parse().ok(),
            Edit::Folder(folder) => self.entered.folder = folder.map(Rc::new),
            Edit::Restore => {
                if let Some(earlier) = self.set_aside.take() {
                    self.entered.number = earlier.number;
                    self.entered.take_base_of(&earlier);
                }
            }
            Edit::Trouble(why) => self.trouble = Some(why),
        }
    }

    fn set_diff(&mut self, diff: String) {
        if let Some(reviewed) = self.reviewed.clone() {
            // An emptied field is not yet another diff: the same one may be pasted back.
            let same = diff.trim().is_empty()
                || is_edit(&self.entered.diff, &diff)
                || is_edit(&reviewed.diff, &diff);
            if !same {
                self.leave(&reviewed);
            }
        }
        self.entered.diff = diff;
    }

    /// Clears what is left from the last review. What was changed since is meant for the new diff.
    fn leave(&mut self, reviewed: &Pasted) {
        let before = self.entered.clone();
        if self.entered.number == reviewed.number {
            self.entered.number = None;
        }
        if self.entered.has_base_of(reviewed) {
            self.entered.take_base_of(&Pasted::default());
        }
        if self.entered != before {
            self.set_aside = Some(before.into());
        }
        self.reviewed = None;
    }
}

/// Whether `new` is `old` with one stretch changed, and most of it left. Counting shared lines
/// would not do: two PRs that update the same image share most of theirs.
fn is_edit(old: &str, new: &str) -> bool {
    let old: Vec<&str> = old.lines().collect();
    let new: Vec<&str> = new.lines().collect();
    let start = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
    let from_the_end = old[start..].iter().rev().zip(new[start..].iter().rev());
    let end = from_the_end.take_while(|(a, b)| a == b).count();
    2 * (start + end) > old.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    const DIFF: &str = "--- a/a.sh\n+++ b/a.sh\n@@ -1,2 +1,2 @@\n set -e\n-TP=4\n+TP=8\n";
    const OTHER: &str = "--- a/b.sh\n+++ b/b.sh\n@@ -3,2 +3,2 @@\n set -u\n-TP=4\n+TP=8\n";

    fn after(edits: impl IntoIterator<Item = Edit>) -> Form {
        let reviewed = Pasted {
            diff: DIFF.into(),
            number: Some(42),
            revision: "old".into(),
            ..Pasted::default()
        };
        let mut form = Form::after(&reviewed.into());
        for edit in edits {
            form.apply(edit);
        }
        form
    }

    fn number_and_revision(form: &Form) -> (Option<u32>, &str) {
        (form.entered.number, &form.entered.revision)
    }

    #[test]
    fn the_same_diff_keeps_its_number_and_base() {
        let edited = after([Edit::Diff(DIFF.replace("TP=8", "TP=2"))]);
        let pasted_back = after([Edit::Diff(String::new()), Edit::Diff(DIFF.into())]);
        for form in [edited, pasted_back] {
            assert_eq!(number_and_revision(&form), (Some(42), "old"));
            assert!(!form.can_restore());
        }
    }

    #[test]
    fn another_diff_starts_afresh_until_they_are_restored() {
        let mut form = after([Edit::Diff(String::new()), Edit::Diff(OTHER.into())]);
        assert_eq!(number_and_revision(&form), (None, ""));
        form.apply(Edit::Restore);
        assert_eq!(number_and_revision(&form), (Some(42), "old"));
        assert_eq!(form.entered.diff, OTHER);
    }

    #[test]
    fn a_number_that_is_typed_ahead_of_its_diff_stays() {
        let form = after([Edit::Number("43".into()), Edit::Diff(OTHER.into())]);
        assert_eq!(number_and_revision(&form), (Some(43), ""));
    }
}
