//! Texts that remember where they were written.

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use crate::text::Text;

/// A line of a script, under the name that the script was parsed with.
#[derive(Clone, Debug, Eq, PartialOrd, Ord)]
pub struct Place {
    pub file: Rc<str>,
    pub line: u32,
}

/// Every piece of every word is compared by its place, and nearly all are in one file.
impl PartialEq for Place {
    fn eq(&self, other: &Self) -> bool {
        self.line == other.line && (Rc::ptr_eq(&self.file, &other.file) || self.file == other.file)
    }
}

impl Hash for Place {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (self.line, self.file.len()).hash(hasher);
    }
}

/// Where the text from `offset` on was written.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Mark {
    offset: usize,
    place: Place,
    /// A newline in the text is a newline in the script.
    verbatim: bool,
}

/// A word, a variable's value or a file's contents.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Value {
    pub text: Text,
    /// Where its start was written, however many variables, arrays and calls it has since passed.
    pub origin: Place,
    /// False for a list item that is there only on some branches.
    pub certain: bool,
    marks: Option<Rc<Vec<Mark>>>,
}

impl Value {
    pub(crate) fn new(text: Text, origin: Place) -> Self {
        Self {
            text,
            origin,
            certain: true,
            marks: None,
        }
    }

    /// The whole text, if it is known.
    pub fn known(&self) -> Option<&str> {
        self.text.known()
    }

    /// Where a line of the text, counted from 0, was written.
    pub fn origin_of_line(&self, index: usize) -> Place {
        self.origin_at(
            self.raw()
                .split_inclusive('\n')
                .take(index)
                .map(str::len)
                .sum(),
        )
    }

    pub(crate) fn raw(&self) -> &str {
        self.text.raw()
    }

    /// The memory that it holds.
    pub(crate) fn bytes(&self) -> usize {
        size_of::<Self>()
            + self.raw().len()
            + self
                .marks
                .as_ref()
                .map_or(0, |marks| size_of_val(&marks[..]))
    }

    pub(crate) fn with_text(&self, text: Text) -> Self {
        Self {
            text,
            origin: self.origin.clone(),
            certain: self.certain,
            marks: None,
        }
    }

    /// The text after an edit. A word that the edit kept keeps its origin.
    pub(crate) fn edited(&self, text: Text) -> Self {
        if self.marks.is_none() {
            return self.with_text(text);
        }
        let places = self.places();
        let old: Vec<_> = words(self.raw()).collect();
        let mut next = 0;
        let mut place = &self.origin;
        let mut edited = Builder::default();
        for (_, word) in words(text.raw()) {
            // Values repeat too often to be looked for further on, and flags do not.
            let reach = if word.starts_with('-') {
                LONGEST_DELETION
            } else {
                1
            };
            let is_same = |(_, own): &(usize, &str)| own.trim_end() == word.trim_end();
            if let Some(skipped) = old[next..].iter().take(reach).position(is_same) {
                place = places.at(old[next + skipped].0);
                next += skipped + 1;
            }
            edited.push(word, place);
        }
        Self {
            certain: self.certain,
            ..edited.take(&self.origin)
        }
    }

    /// Where each stretch of the text was written.
    pub(crate) fn places(&self) -> Places {
        let mut stretches = vec![(0, self.origin.clone())];
        let marks = self.marks.as_deref().map_or(&[][..], Vec::as_slice);
        for (index, mark) in marks.iter().enumerate() {
            stretches.push((mark.offset, mark.place.clone()));
            if !mark.verbatim {
                continue;
            }
            let end = marks
                .get(index + 1)
                .map_or(self.raw().len(), |next| next.offset);
            let text = self.raw().get(mark.offset..end).unwrap_or_default();
            for ((at, _), line) in text.match_indices('\n').zip(mark.place.line + 1..) {
                stretches.push((
                    mark.offset + at + 1,
                    Place {
                        file: mark.place.file.clone(),
                        line,
                    },
                ));
            }
        }
        Places(stretches)
    }

    pub(crate) fn doubted(mut self) -> Self {
        self.certain = false;
        self
    }

    /// What is known of a value that is either this or `other`.
    pub(crate) fn either(&self, other: &Self, name: &str) -> Self {
        if self.text == other.text {
            return self.clone();
        }
        Self {
            text: self.text.either(&other.text, name),
            ..self.clone()
        }
    }

    pub(crate) fn origin_at(&self, offset: usize) -> Place {
        let marks = self.marks.as_deref().map_or(&[][..], Vec::as_slice);
        let Some(mark) = marks[..marks.partition_point(|mark| mark.offset <= offset)].last() else {
            return self.origin.clone();
        };
        let mut place = mark.place.clone();
        if mark.verbatim {
            let between = self
                .raw()
                .as_bytes()
                .get(mark.offset..offset)
                .unwrap_or_default();
            place.line += between.iter().filter(|&&b| b == b'\n').count() as u32;
        }
        place
    }
}

/// The most words that [`Value::edited`] looks past.
const LONGEST_DELETION: usize = 32;

/// Each word with the blank after it, and its offset.
fn words(raw: &str) -> impl Iterator<Item = (usize, &str)> {
    raw.split_inclusive([' ', '\n']).scan(0, |offset, word| {
        let start = *offset;
        *offset += word.len();
        Some((start, word))
    })
}

/// The offsets at which a text's origin changes, in order. The first is 0.
pub(crate) struct Places(Vec<(usize, Place)>);

impl Places {
    pub(crate) fn at(&self, offset: usize) -> &Place {
        &self.0[self.0.partition_point(|(start, _)| *start <= offset) - 1].1
    }
}

/// Most words fit in this many bytes, and so need not be moved as they grow.
const USUAL_LENGTH: usize = 128;

/// Joins pieces into a [`Value`], keeping the origin of every word and line in it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Builder {
    raw: String,
    first: Option<Place>,
    marks: Vec<Mark>,
}

impl Builder {
    pub(crate) fn raw(&self) -> &str {
        &self.raw
    }

    pub(crate) fn push(&mut self, raw: &str, place: &Place) {
        self.push_marked(raw, place, false);
    }

    /// Adds text as it stands in a script, starting at `place`.
    pub(crate) fn push_verbatim(&mut self, raw: &str, place: &Place) {
        self.push_marked(raw, place, raw.contains('\n'));
    }

    fn push_marked(&mut self, raw: &str, place: &Place, verbatim: bool) {
        if raw.is_empty() {
            return;
        }
        let first = self.first.get_or_insert_with(|| place.clone());
        let current = self.marks.last().map_or(&*first, |mark| &mark.place);
        let is_gap = |c: char| c.is_ascii_whitespace();
        if verbatim || (current != place && (self.raw.ends_with(is_gap) || raw.contains(is_gap))) {
            self.marks.push(Mark {
                offset: self.raw.len(),
                place: place.clone(),
                verbatim,
            });
        }
        self.raw
            .reserve(raw.len().max(USUAL_LENGTH.saturating_sub(self.raw.len())));
        self.raw.push_str(raw);
    }

    pub(crate) fn push_value(&mut self, value: &Value) {
        let start = self.raw.len();
        self.push(value.raw(), &value.origin);
        let inside = value.marks.iter().flat_map(|marks| marks.iter());
        let shifted = |mark: &Mark| Mark {
            offset: start + mark.offset,
            ..mark.clone()
        };
        self.marks.extend(
            inside
                .filter(|mark| mark.offset < value.raw().len())
                .map(shifted),
        );
    }

    /// Adds a value that keeps its origin even in the middle of a word.
    pub(crate) fn push_placed(&mut self, value: &Value) {
        if !value.raw().is_empty() {
            self.marks.push(Mark {
                offset: self.raw.len(),
                place: value.origin.clone(),
                verbatim: false,
            });
            self.push_value(value);
        }
    }

    /// Takes what was gathered. An empty value is said to come from `fallback`.
    pub(crate) fn take(&mut self, fallback: &Place) -> Value {
        let text = Text::from_raw(&self.raw);
        self.raw.clear();
        let marks = if self.marks.is_empty() {
            None
        } else {
            Some(Rc::new(std::mem::take(&mut self.marks)))
        };
        let origin = self.first.take().unwrap_or_else(|| fallback.clone());
        Value {
            text,
            origin,
            certain: true,
            marks,
        }
    }

    pub(crate) fn trim_newlines(&mut self) {
        self.raw.truncate(self.raw.trim_end_matches('\n').len());
    }
}
