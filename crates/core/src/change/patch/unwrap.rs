//! Takes off what a terminal, a mail or a chat has wrapped a diff in. Lines keep their numbers.

use std::borrow::Cow;

pub(super) fn unwrap(text: &str) -> Cow<'_, str> {
    let text = text.trim_start_matches('\u{feff}');
    let coloured = text
        .lines()
        .any(|line| line.starts_with('\x1b') && is_header(&uncoloured(line)));
    let text = if coloured {
        Cow::Owned(uncoloured(text))
    } else {
        Cow::Borrowed(text)
    };
    if text.lines().any(is_header) {
        return text;
    }
    fn margin(line: &str) -> Option<&str> {
        let rest = line.trim_start_matches([' ', '\t', '>']);
        is_header(rest).then(|| &line[..line.len() - rest.len()])
    }
    let Some(margin) = text.lines().find_map(margin) else {
        return text;
    };
    let lines = text.split_inclusive('\n').map(|line| {
        line.strip_prefix(margin)
            .or_else(|| line.strip_prefix(margin.trim_end()))
            .unwrap_or(line)
    });
    Cow::Owned(lines.collect())
}

fn is_header(line: &str) -> bool {
    line.starts_with("diff --git ") || line.starts_with("@@ -")
}

fn uncoloured(text: &str) -> String {
    let mut parts = text.split("\x1b[");
    let mut plain = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part
            .trim_start_matches(|c: char| c.is_ascii_digit() || c == ';')
            .strip_prefix(['m', 'K'])
        {
            Some(rest) => plain += rest,
            None => plain.extend(["\x1b[", part]),
        }
    }
    plain
}
