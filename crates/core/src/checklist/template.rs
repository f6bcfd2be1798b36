//! Finds the template in the checklist document, and the boxes in a template or a sign-off.

use std::ops::Range;

pub(super) const PLACEHOLDER: &str = "insert any additional info here";
pub(super) const UNSIGNED: &str = "FILL_IN_GITHUB_USERNAME";

/// A line such as `- [x] Verified that …`.
pub(super) struct Checkbox<'a> {
    /// From 0.
    pub line: usize,
    pub nested: bool,
    pub ticked: bool,
    /// The bytes of the line between the brackets.
    pub mark: Range<usize>,
    pub text: &'a str,
}

/// The template's text and the line, from 1, on which it starts. It follows a `Template` heading,
/// in a fence or else as far as the next heading of that level.
pub(super) fn extract(document: &str) -> Option<(u32, String)> {
    let lines: Vec<&str> = document.lines().collect();
    let level = |line: &str| line.bytes().take_while(|byte| *byte == b'#').count();
    let is_heading = |line: &&str| {
        level(line) > 0 && line[level(line)..].trim().eq_ignore_ascii_case("template")
    };
    let heading = lines.iter().position(is_heading)?;
    let section = &lines[heading + 1..];
    let first_box = section
        .iter()
        .position(|line| checkbox(0, line).is_some())?;
    let is_fence = |line: &&str| line.starts_with("```") || line.starts_with("~~~");
    let (start, length) = match section[..first_box].iter().rposition(is_fence) {
        Some(fence) => (fence + 1, section[fence + 1..].iter().position(is_fence)),
        None => {
            let start = section.iter().position(|line| !line.trim().is_empty())?;
            let ends = |line: &&str| {
                (1..=level(lines[heading])).contains(&level(line)) && !is_detail_heading(line)
            };
            (start, section[start..].iter().position(ends))
        }
    };
    let body = &section[start..length.map_or(section.len(), |length| start + length)];
    Some((
        (heading + start + 2) as u32,
        format!("{}\n", body.join("\n").trim_end()),
    ))
}

pub(super) fn checkboxes(text: &str) -> Vec<Checkbox<'_>> {
    let mut boxes: Vec<_> = text
        .lines()
        .enumerate()
        .filter_map(|(index, line)| checkbox(index, line))
        .collect();
    let margin = boxes
        .iter()
        .map(|found| found.mark.start)
        .min()
        .unwrap_or_default();
    for found in &mut boxes {
        found.nested = found.mark.start > margin;
    }
    boxes
}

/// The lines before the detail section, as boxes. A copy of a rendered comment has lost its brackets.
pub(super) fn unboxed(text: &str) -> Vec<Checkbox<'_>> {
    let lines = text
        .lines()
        .take_while(|line| !is_detail_heading(line))
        .enumerate();
    let as_box = |(line, text)| Checkbox {
        line,
        nested: false,
        ticked: false,
        mark: 0..0,
        text,
    };
    lines
        .filter(|(_, text)| !text.trim().is_empty())
        .map(as_box)
        .collect()
}

/// Takes what people write for a box: any bullet or number or none, `[X]`, `[]`, a quotation.
pub(super) fn checkbox(index: usize, line: &str) -> Option<Checkbox<'_>> {
    let is_margin =
        |c: char| c.is_whitespace() || c.is_ascii_digit() || ">-*+.)\u{feff}".contains(c);
    let inside = line.trim_start_matches(is_margin).strip_prefix('[')?;
    let (mark, text) = inside
        .split_once(']')
        .filter(|(_, text)| !text.starts_with('('))?;
    let ticked = match mark.trim() {
        "" => false,
        "x" | "X" | "✓" | "✔" => true,
        _ => return None,
    };
    let start = line.len() - inside.len();
    Some(Checkbox {
        line: index,
        nested: false,
        ticked,
        mark: start..start + mark.len(),
        text: text.trim(),
    })
}

pub(super) fn is_detail_heading(line: &str) -> bool {
    let words = line.trim_start_matches(|c: char| !c.is_alphanumeric());
    let heading = "additional detail";
    words
        .get(..heading.len())
        .is_some_and(|start| start.eq_ignore_ascii_case(heading))
}
