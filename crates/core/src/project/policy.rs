//! The documents in which a repository states its review policy. Read them at the base branch's tip.

use std::rc::Rc;

use itertools::Itertools;

pub(super) const CHECKLIST: &str = "PR_REVIEW_CHECKLIST.md";
pub(super) const PROMPT: &str = "codeowner-signoff-verify-prompt.md";
/// The prompt stood in this workflow until it outgrew it.
pub(super) const WORKFLOW: &str = "codeowner-signoff-verify.yml";

/// A document in lower case, with one space wherever it has white space and no bold marks.
pub(super) struct Flattened(pub Rc<str>);

impl Flattened {
    pub fn of(text: &str) -> Self {
        Self(text.to_lowercase().replace("**", "").split_whitespace().join(" ").into())
    }
}

pub(super) fn first_sentence(text: &str) -> String {
    const LONGEST: usize = 400;
    let text = &text[..text.floor_char_boundary(LONGEST)];
    text.split(". ").next().unwrap_or_default().to_owned()
}
