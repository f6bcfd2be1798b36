//! The markers that git leaves around a conflict.

pub(crate) const OPENING: &str = "<<<<<<<";
const ANCESTOR: &str = "|||||||";
pub(crate) const MIDDLE: &str = "=======";
pub(crate) const CLOSING: &str = ">>>>>>>";

/// Whether the line is this marker, with or without a label.
pub(crate) fn is(line: &str, marker: &str) -> bool {
    line.trim_end()
        .strip_prefix(marker)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
}

pub(crate) fn any(text: &str) -> bool {
    text.lines()
        .any(|line| is(line, OPENING) || is(line, CLOSING))
}

/// The text with each conflict settled for our side, and for theirs. `None` if the markers do not pair up.
pub(crate) fn sides(text: &str) -> Option<[String; 2]> {
    #[derive(Clone, Copy, PartialEq)]
    enum Part {
        Shared,
        Ours,
        Ancestor,
        Theirs,
    }
    let mut ours = String::new();
    let mut theirs = String::new();
    let mut part = Part::Shared;
    for line in text.split_inclusive('\n') {
        let marker = [OPENING, ANCESTOR, MIDDLE, CLOSING]
            .into_iter()
            .find(|marker| is(line, marker));
        match (part, marker) {
            (Part::Shared, Some(OPENING)) => part = Part::Ours,
            (Part::Ours, Some(ANCESTOR)) => part = Part::Ancestor,
            (Part::Ours | Part::Ancestor, Some(MIDDLE)) => part = Part::Theirs,
            (Part::Theirs, Some(CLOSING)) => part = Part::Shared,
            (_, Some(_)) => return None,
            (Part::Shared, None) => {
                ours += line;
                theirs += line;
            }
            (Part::Ours, None) => ours += line,
            (Part::Theirs, None) => theirs += line,
            (Part::Ancestor, None) => {}
        }
    }
    if part != Part::Shared {
        return None;
    }
    Some([ours, theirs])
}
