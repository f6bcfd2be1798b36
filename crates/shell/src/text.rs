//! Strings that may be only partly known.

use std::fmt;
use std::rc::Rc;

/// Encloses the label of a hole. No Bash string can hold a NUL, so it is never ambiguous.
pub(crate) const HOLE: char = '\0';

/// Known text with unknown holes, each labelled with its source, such as `$NAME` or `$(date)`.
///
/// Displaying it shows each hole as its label.
#[derive(Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Text {
    raw: Rc<str>,
    /// It has a hole.
    partial: bool,
}

impl Text {
    /// A text of which nothing is known.
    pub fn unknown(label: &str) -> Self {
        Self::hole(&[label])
    }

    /// The unknown value of a variable.
    pub fn unknown_variable(name: &str) -> Self {
        Self::hole(&["${", name, "}"])
    }

    fn hole(label: &[&str]) -> Self {
        const LONGEST: usize = 64;
        // Labels hold no separators, so that paths and lists can be split without regard to holes.
        let plain = |c: &char| {
            c.is_ascii_alphanumeric()
                || matches!(
                    c,
                    '$' | '(' | ')' | '{' | '}' | '_' | '.' | '!' | '#' | '-' | '…'
                )
        };
        let mut raw = String::with_capacity(LONGEST + 2);
        raw.push(HOLE);
        let mut room = LONGEST;
        for part in label {
            for letter in part.chars().filter(plain).take(room) {
                raw.push(letter);
                room -= 1;
            }
        }
        raw.push(HOLE);
        Self {
            raw: raw.into(),
            partial: true,
        }
    }

    pub(crate) fn from_raw(raw: &str) -> Self {
        Self {
            raw: raw.into(),
            partial: raw.as_bytes().contains(&0),
        }
    }

    /// The text with its holes encoded.
    pub(crate) fn raw(&self) -> &str {
        &self.raw
    }

    /// The whole text, if it has no hole.
    pub fn known(&self) -> Option<&str> {
        if self.partial { None } else { Some(&self.raw) }
    }

    /// The text before the first hole.
    pub fn known_prefix(&self) -> &str {
        self.known()
            .or_else(|| self.raw.split(HOLE).next())
            .unwrap_or_default()
    }

    /// The text after the last hole.
    pub fn known_suffix(&self) -> &str {
        self.known()
            .or_else(|| self.raw.rsplit(HOLE).next())
            .unwrap_or_default()
    }

    /// Whether it is certainly `other`.
    pub fn is(&self, other: &str) -> bool {
        &*self.raw == other
    }

    /// Whether a known stretch holds `needle`.
    pub fn contains(&self, needle: &str) -> bool {
        match self.known() {
            Some(known) => known.contains(needle),
            None => self.stretches().any(|known| known.contains(needle)),
        }
    }

    /// The text with `.`, `..` and repeated slashes removed, as a path seen from `base`.
    pub fn absolute(&self, base: &Self) -> Self {
        // A path that starts with a hole may be absolute, so it is kept outside every known directory.
        let base = if self.raw.starts_with(HOLE) {
            "/"
        } else {
            base.raw()
        };
        Self::from_raw(&crate::path::absolute(base, self.raw()))
    }

    /// The parts between occurrences of a separator, such as `,`, `:` or `=`.
    pub fn split(&self, separator: char) -> impl Iterator<Item = Self> {
        split_known(&self.raw, move |c| c == separator).map(Self::from_raw)
    }

    /// The parts before and after the first `separator`.
    pub fn split_once(&self, separator: char) -> Option<(Self, Self)> {
        let before = split_known(&self.raw, |c| c == separator).next()?;
        let after = self.raw.get(before.len() + separator.len_utf8()..)?;
        Some((Self::from_raw(before), Self::from_raw(after)))
    }

    /// The two sides of `name=value`, or a bare name.
    pub fn name_and_value(&self) -> (Self, Option<Self>) {
        match self.split_once('=') {
            Some((name, value)) => (name, Some(value)),
            None => (self.clone(), None),
        }
    }

    /// Whether a hole stands for one of several texts, of which some hold a flag.
    pub fn hides_flags(&self) -> bool {
        self.partial && self.raw.contains("…}\0")
    }

    /// The text, with each hole shown as `show` makes of its label.
    pub fn labelled(&self, show: impl Fn(&str) -> String) -> String {
        let parts = self.raw.split(HOLE).enumerate();
        parts
            .map(|(index, part)| {
                if index % 2 == 0 {
                    part.to_owned()
                } else {
                    show(part)
                }
            })
            .collect()
    }

    pub(crate) fn stretches(&self) -> impl Iterator<Item = &str> {
        self.raw.split(HOLE).step_by(2)
    }

    /// `None` when it consists of holes alone.
    pub(crate) fn is_empty(&self) -> Option<bool> {
        if !self.partial {
            return Some(self.raw.is_empty());
        }
        // Process ids and numbers are unknown, but they are never empty.
        let is_number = ["\0$$\0", "\0$!\0", "\0$((…))\0"].contains(&&*self.raw);
        if is_number || self.stretches().any(|known| !known.is_empty()) {
            Some(false)
        } else {
            None
        }
    }

    /// Rewrites the known stretches and keeps the holes.
    pub(crate) fn map_known(&self, mut change: impl FnMut(&str) -> String) -> Self {
        let parts: Vec<_> = (self.raw.split(HOLE).enumerate())
            .map(|(i, part)| {
                if i % 2 == 0 {
                    change(part)
                } else {
                    part.to_owned()
                }
            })
            .collect();
        Self::from_raw(&parts.join("\0"))
    }

    /// What is known of a text that is either of two: the whole words that both start with.
    pub(crate) fn either(&self, other: &Self, name: &str) -> Self {
        let a = self.raw();
        let b = other.raw();
        let same = a.bytes().zip(b.bytes()).take_while(|(x, y)| x == y).count();
        let ends_word = |s: &str| s.as_bytes().get(same).is_none_or(u8::is_ascii_whitespace);
        let kept = if ends_word(a) && ends_word(b) && a.len() != b.len() {
            same
        } else {
            a.as_bytes()[..same]
                .iter()
                .rposition(u8::is_ascii_whitespace)
                .unwrap_or(0)
        };
        let has_flags = |rest: &str| {
            rest.contains("…}") || rest.split_whitespace().any(|word| word.starts_with('-'))
        };
        let more = if has_flags(&a[kept..]) || has_flags(&b[kept..]) {
            "…"
        } else {
            ""
        };
        let hole = Self::unknown_variable(&format!("{name}{more}"));
        let gap = a[kept..]
            .chars()
            .chain(b[kept..].chars())
            .next()
            .filter(char::is_ascii_whitespace);
        match gap {
            Some(_) if a[..kept].ends_with(hole.raw()) => Self::from_raw(&a[..kept]),
            // What is hidden starts with the value of the last flag, which is then no bare switch.
            Some(gap) if !more.is_empty() && (hides_value(a, kept) || hides_value(b, kept)) => {
                Self::from_raw(&format!(
                    "{}{gap}{} {}",
                    &a[..kept],
                    Self::unknown_variable(name).raw(),
                    hole.raw()
                ))
            }
            Some(gap) if kept > 0 => Self::from_raw(&format!("{}{gap}{}", &a[..kept], hole.raw())),
            _ => hole,
        }
    }
}

/// Whether a flag comes just before `offset`, and its value just after.
fn hides_value(raw: &str, offset: usize) -> bool {
    let (before, after) = raw.split_at(offset);
    let is_value = |word: &str| !word.starts_with('-') && !word.contains("…}");
    before
        .split_whitespace()
        .next_back()
        .is_some_and(|word| word.starts_with("--"))
        && after.split_whitespace().next().is_some_and(is_value)
}

/// Splits encoded text at separators that are outside holes.
pub(crate) fn split_known(
    raw: &str,
    separates: impl Fn(char) -> bool,
) -> impl Iterator<Item = &str> {
    let mut in_hole = false;
    raw.split(move |c| {
        in_hole ^= c == HOLE;
        !in_hole && c != HOLE && separates(c)
    })
}

impl From<&str> for Text {
    fn from(known: &str) -> Self {
        let text = Self::from_raw(known);
        if text.partial {
            Self::from_raw(&known.replace(HOLE, ""))
        } else {
            text
        }
    }
}

impl From<String> for Text {
    fn from(known: String) -> Self {
        known.as_str().into()
    }
}

impl FromIterator<Text> for Text {
    fn from_iter<I: IntoIterator<Item = Text>>(parts: I) -> Self {
        let mut raw = String::new();
        parts.into_iter().for_each(|part| raw.push_str(&part.raw));
        Self::from_raw(&raw)
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.known() {
            Some(known) => f.write_str(known),
            None => self.raw.split(HOLE).try_for_each(|part| f.write_str(part)),
        }
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.raw.replace(HOLE, "¿"))
    }
}
