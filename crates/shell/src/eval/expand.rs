//! Words to values: substitution, field splitting and file name patterns.

use super::Shell;
use super::parameter::Expansion;
use crate::glob::{Glob, push_escaped};
use crate::syntax::ast::{List, Part, Word};
use crate::text::{HOLE, Text, split_known};
use crate::value::{Builder, Place, Value};

/// What a word is expanded for.
#[derive(Clone, Copy, PartialEq)]
enum Mode {
    /// One value, as in an assignment.
    Text,
    /// One value in which what was quoted is escaped.
    Pattern,
    /// A command's words. An unquoted unknown is taken to be one word.
    Words,
    /// A list's items. An unquoted unknown may be any number of them.
    Items,
}

/// The fields of the words expanded so far.
pub(super) struct Fields {
    mode: Mode,
    done: Vec<Value>,
    current: Builder,
    /// The current field exists even if it is empty.
    started: bool,
    doubtful: bool,
    /// The stretches of the current field that were not quoted and hold a pattern character.
    wild: Vec<std::ops::Range<usize>>,
}

impl Fields {
    fn new(mode: Mode) -> Self {
        Self {
            mode,
            done: Vec::new(),
            current: Builder::default(),
            started: false,
            doubtful: false,
            wild: Vec::new(),
        }
    }

    fn splits(&self) -> bool {
        matches!(self.mode, Mode::Words | Mode::Items)
    }

    fn push_unquoted(&mut self, raw: &str, place: &Place) {
        if self.splits() && raw.contains(['*', '?', '[']) {
            let start = self.current.raw().len();
            self.wild.push(start..start + raw.len());
        }
        self.started |= !raw.is_empty();
        self.current.push(raw, place);
    }

    fn push_escaped(&mut self, raw: &str, place: &Place) {
        let escaped = Text::from_raw(raw).map_known(|known| {
            let mut escaped = String::new();
            push_escaped(&mut escaped, known);
            escaped
        });
        self.current.push(escaped.raw(), place);
    }

    /// The current field as a pattern.
    fn pattern(&self) -> String {
        let raw = self.current.raw();
        let mut pattern = String::new();
        let mut at = 0;
        for range in &self.wild {
            push_escaped(&mut pattern, &raw[at..range.start]);
            pattern.push_str(&raw[range.clone()]);
            at = range.end;
        }
        push_escaped(&mut pattern, &raw[at..]);
        pattern
    }
}

impl Shell<'_> {
    pub(super) fn expand_text(&mut self, word: &Word) -> Value {
        match word.parts.as_slice() {
            [
                Part::Literal {
                    text,
                    quoted,
                    origin,
                    ..
                },
            ] if !(word.special || (*quoted && text.raw().contains('\n'))) => {
                Value::new(text.clone(), self.written_at(origin.as_ref(), word.line))
            }
            [Part::Parameter { parameter, .. }] => match self.parameter(parameter) {
                Expansion::One(mut value) => {
                    value.certain = true;
                    value
                }
                expansion => {
                    let mut fields = Fields::new(Mode::Text);
                    self.add_expansion(&mut fields, expansion, true);
                    fields.current.take(&self.at(word.line))
                }
            },
            _ => self.expand_whole(word, Mode::Text),
        }
    }

    fn written_at(&self, origin: Option<&Place>, line: u32) -> Place {
        origin.cloned().unwrap_or_else(|| self.at(line))
    }

    /// A pattern or regular expression, with what was quoted escaped.
    pub(super) fn expand_pattern(&mut self, word: &Word) -> Text {
        self.expand_whole(word, Mode::Pattern).text
    }

    fn expand_whole(&mut self, word: &Word, mode: Mode) -> Value {
        let mut fields = Fields::new(mode);
        self.add_word(&mut fields, word, false);
        fields.current.take(&self.at(word.line))
    }

    pub(super) fn expand_words(&mut self, words: &[Word]) -> Vec<Value> {
        self.expand_fields(words.iter(), Mode::Words)
    }

    pub(super) fn expand_list<'w>(
        &mut self,
        words: impl ExactSizeIterator<Item = &'w Word>,
    ) -> Vec<Value> {
        self.expand_fields(words, Mode::Items)
    }

    fn expand_fields<'w>(
        &mut self,
        words: impl ExactSizeIterator<Item = &'w Word>,
        mode: Mode,
    ) -> Vec<Value> {
        let mut fields = Fields::new(mode);
        fields.done.reserve_exact(words.len());
        for word in words {
            match word.parts.as_slice() {
                _ if !self.spend(1) => break,
                [Part::Literal { .. }] if !word.special => fields.done.push(self.expand_text(word)),
                [
                    Part::Parameter {
                        parameter,
                        quoted: true,
                    },
                ] => match self.parameter(parameter) {
                    Expansion::One(mut value) => {
                        value.certain = true;
                        fields.done.push(value);
                    }
                    Expansion::Each(items) => fields.done.extend(items),
                    expansion => {
                        self.add_expansion(&mut fields, expansion, true);
                        self.end_field(&mut fields, word.line);
                    }
                },
                _ => {
                    let alternatives = if word.special {
                        self.expand_braces(word)
                    } else {
                        None
                    };
                    for word in alternatives
                        .as_deref()
                        .unwrap_or(std::slice::from_ref(word))
                    {
                        self.add_word(&mut fields, word, false);
                        self.end_field(&mut fields, word.line);
                    }
                }
            }
        }
        fields.done
    }

    fn end_field(&mut self, fields: &mut Fields, line: u32) {
        let pattern = if fields.wild.is_empty() || self.state.options.noglob {
            None
        } else {
            Some(fields.pattern())
        };
        let has_star = fields
            .wild
            .drain(..)
            .any(|range| fields.current.raw()[range].contains('*'));
        let doubtful = std::mem::take(&mut fields.doubtful);
        if !std::mem::take(&mut fields.started) || !self.spend(1) {
            return;
        }
        let mut field = fields.current.take(&self.at(line));
        field.certain = !doubtful;
        let Some(pattern) =
            pattern.filter(|pattern| Glob::new(pattern).is_none_or(|glob| !glob.is_literal()))
        else {
            return fields.done.push(field);
        };
        match self.glob(&pattern) {
            Some(paths) if !paths.is_empty() || self.state.options.nullglob => {
                fields
                    .done
                    .extend(paths.into_iter().map(|path| field.with_text(path.into())));
            }
            // Brackets alone are far more often JSON or a Python extra than a pattern for files.
            None if has_star => {
                let unknown = field
                    .text
                    .map_known(|known| known.replace('*', Text::unknown("…").raw()));
                fields.done.push(field.with_text(unknown).doubted());
            }
            _ => fields.done.push(field),
        }
    }

    /// `in_operand` is for the word of a `${name:-word}`, whose unquoted text is split too.
    fn add_word(&mut self, fields: &mut Fields, word: &Word, in_operand: bool) {
        for (index, part) in word.parts.iter().enumerate() {
            let before = fields.current.raw().len();
            match part {
                Part::Literal {
                    text,
                    quoted: true,
                    line,
                    origin,
                } => {
                    let place = self.written_at(origin.as_ref(), *line);
                    fields.started = true;
                    match fields.mode {
                        Mode::Pattern => fields.push_escaped(text.raw(), &place),
                        _ => fields.current.push_verbatim(text.raw(), &place),
                    }
                }
                Part::Literal { text, line, .. } if in_operand => {
                    self.add_value(fields, &Value::new(text.clone(), self.at(*line)), false)
                }
                Part::Literal {
                    text, line, origin, ..
                } => {
                    let mut raw = text.raw();
                    if index == 0 && (raw == "~" || raw.starts_with("~/")) {
                        let home = self
                            .scalar("HOME")
                            .unwrap_or_else(|| self.value(Text::unknown_variable("HOME")));
                        self.add_value(fields, &home, true);
                        raw = &raw[1..];
                    }
                    fields.push_unquoted(raw, &self.written_at(origin.as_ref(), *line));
                }
                Part::Parameter { parameter, quoted } => {
                    let expansion = self.parameter(parameter);
                    self.add_expansion(fields, expansion, *quoted);
                }
                Part::Substitution { body, quoted } => {
                    let output = self.substitute(body);
                    self.add_value(fields, &output, *quoted);
                }
                Part::Arithmetic(expression) => {
                    let number = self.deeper(|shell| {
                        let expression = shell.expand_text(expression);
                        expression.with_text(shell.arithmetic_text(expression.raw()))
                    });
                    if let Some(number) = number {
                        self.add_value(fields, &number, true);
                    }
                }
                Part::Process(body) => {
                    self.substitute(body);
                    self.add_value(fields, &self.value(Text::unknown("…")), true);
                }
            }
            let length = fields.current.raw().len();
            if !self.spend_bytes(if length > super::LONGEST_TEXT {
                length
            } else {
                length.saturating_sub(before)
            }) {
                return;
            }
        }
    }

    fn substitute(&mut self, body: &List) -> Value {
        let line = self.place.line;
        let mut output = self.capture(|shell| {
            shell.subshell(|shell| {
                shell.state.options.errexit = false;
                shell.list(body);
            });
        });
        self.substituted = true;
        self.place.line = line;
        output.trim_newlines();
        self.finish(output)
    }

    fn add_expansion(&mut self, fields: &mut Fields, expansion: Expansion, quoted: bool) {
        match expansion {
            Expansion::One(value) => self.add_value(fields, &value, quoted),
            Expansion::Each(items) if !fields.splits() => {
                let joined = self.join(&items, " ");
                self.add_value(fields, &joined, quoted);
            }
            Expansion::Each(items) => {
                for (index, item) in items.iter().enumerate() {
                    if index > 0 {
                        self.end_field(fields, item.origin.line);
                    }
                    self.add_value(fields, item, quoted);
                }
            }
            Expansion::Word(word) => {
                fields.started |= quoted && word.parts.is_empty();
                self.deeper(|shell| shell.add_word(fields, word, true));
            }
        }
    }

    /// The items as one text, in which a doubtful one is a hole.
    pub(super) fn join(&mut self, items: &[Value], separator: &str) -> Value {
        let mut joined = Builder::default();
        if self.spend_bytes(items.iter().map(|item| item.raw().len() + 1).sum()) {
            for (index, item) in items.iter().enumerate() {
                joined.push(if index == 0 { "" } else { separator }, &item.origin);
                match item.known() {
                    Some(_) if !item.certain => joined.push(Text::unknown("…").raw(), &item.origin),
                    _ => joined.push_value(item),
                }
            }
        }
        self.finish(joined)
    }

    fn add_value(&mut self, fields: &mut Fields, value: &Value, quoted: bool) {
        fields.doubtful |= !value.certain;
        match fields.mode {
            Mode::Pattern if quoted => fields.push_escaped(value.raw(), &value.origin),
            Mode::Words | Mode::Items if !quoted => self.split_fields(fields, value),
            _ => {
                fields.started = true;
                fields.current.push_value(value);
            }
        }
    }

    /// The characters of `IFS`.
    pub(super) fn separators(&self) -> Text {
        self.scalar("IFS")
            .map_or_else(|| " \t\n".into(), |ifs| ifs.text)
    }

    fn split_fields(&mut self, fields: &mut Fields, value: &Value) {
        let custom = self.state.variables.get("IFS").map(|_| self.separators());
        let separators = custom.as_ref().map_or(" \t\n", Text::known_prefix);
        let raw = value.raw();
        let mut offset = 0;
        // Blanks around another separator are part of it.
        let mut after_blank = false;
        for piece in split_known(raw, |c| separators.contains(c)) {
            if !piece.is_empty() {
                fields.doubtful |=
                    !value.certain || (fields.mode == Mode::Items && piece.contains(HOLE));
                fields.push_unquoted(piece, &value.origin_at(offset));
                after_blank = false;
            }
            let Some(separator) = raw[offset + piece.len()..].chars().next() else {
                break;
            };
            offset += piece.len() + separator.len_utf8();
            if separator.is_ascii_whitespace() {
                after_blank |= fields.started;
            } else {
                fields.started |= !std::mem::take(&mut after_blank);
            }
            self.end_field(fields, value.origin.line);
        }
    }
}
