//! The phrase that makes upstream's verifier take a comment for a sign-off.

use std::borrow::Cow;

pub(super) const TRIGGER: &str = "As a PR reviewer and CODEOWNER";

/// The text with a hyphen in place of one space of the phrase that starts upstream's verifier, so
/// that it is safe to post. Lengths stay the same, and so does the syntax of JSON or Markdown.
/// Case is ignored, as it is by `contains` in a workflow's condition.
pub fn defuse(text: &str) -> Cow<'_, str> {
    const BEFORE: usize = "As a PR".len();
    let is_trigger = |start: &usize| {
        text.get(*start..start + TRIGGER.len())
            .is_some_and(|phrase| phrase.eq_ignore_ascii_case(TRIGGER))
    };
    let mut defused = Cow::Borrowed(text);
    for start in memchr::memchr2_iter(b'A', b'a', text.as_bytes()).filter(is_trigger) {
        defused
            .to_mut()
            .replace_range(start + BEFORE..=start + BEFORE, "-");
    }
    defused
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_copy_is_defused_in_any_case() {
        assert_eq!(
            defuse(&format!("中{TRIGGER}, {}", TRIGGER.to_lowercase())),
            "中As a PR-reviewer and CODEOWNER, as a pr-reviewer and codeowner"
        );
        assert!(matches!(defuse("As a PR reviewer"), Cow::Borrowed(_)));
    }
}
