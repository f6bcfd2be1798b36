//! `${...}`.

use std::rc::Rc;

use super::Shell;
use super::variables::Data;
use crate::glob::Glob;
use crate::syntax::ast::{Operation, Parameter, Subscript, Word};
use crate::syntax::is_name;
use crate::text::Text;
use crate::transcript::{EventKind, ExitCause, Status};
use crate::value::Value;

pub(super) enum Expansion<'w> {
    One(Value),
    Each(Vec<Value>),
    /// The word of a `${name:-word}`, which is expanded in its place.
    Word(&'w Word),
}

/// A parameter before its operation.
enum Found {
    Unset,
    /// Not even whether it is set.
    Unknown,
    One(Value),
    Each(Vec<Value>),
}

impl Shell<'_> {
    pub(super) fn parameter<'w>(&mut self, parameter: &'w Parameter) -> Expansion<'w> {
        let expansion = match parameter {
            Parameter {
                subscript: None,
                operation: Operation::None,
                ..
            } => Some(self.expand_parameter(parameter)),
            _ => self.deeper(|shell| shell.expand_parameter(parameter)),
        };
        match expansion {
            Some(Expansion::Each(items))
                if &*parameter.name == "*"
                    || matches!(parameter.subscript, Some(Subscript::Joined)) =>
            {
                let separator: String = self.separators().known_prefix().chars().take(1).collect();
                Expansion::One(self.join(&items, &separator))
            }
            expansion => expansion.unwrap_or(Expansion::Each(Vec::new())),
        }
    }

    fn expand_parameter<'w>(&mut self, parameter: &'w Parameter) -> Expansion<'w> {
        let line = parameter.line;
        let (name, found) = self.find(parameter);
        let here = |shell: &Self, text: Text| Value::new(text, shell.at(line));
        let unknown = |shell: &Self| here(shell, Text::unknown_variable(&name));
        if let Operation::Default {
            operator,
            colon,
            word,
        } = &parameter.operation
        {
            let is_empty = |value: &Value| *colon && value.text.is("");
            if parameter.indirect
                && (matches!(found, Found::Unset)
                    || matches!(&found, Found::One(value) if is_empty(value)))
            {
                self.emit_at(
                    line,
                    EventKind::Unset {
                        name: name.clone(),
                        fatal: false,
                    },
                );
            }
            return self.default(&name, found, (*operator, *colon), word, line);
        }
        let spreads = matches!(
            parameter.subscript,
            Some(Subscript::Each | Subscript::Joined)
        );
        let value = match (found, &parameter.operation) {
            (Found::Unknown, Operation::None) if spreads => {
                return Expansion::Each(vec![unknown(self).doubted()]);
            }
            (Found::Unknown, _) => return Expansion::One(unknown(self)),
            (Found::Each(items), Operation::Length) => {
                if items.iter().any(|item| !item.certain) {
                    return Expansion::One(unknown(self));
                }
                return Expansion::One(here(self, items.len().to_string().into()));
            }
            (Found::Each(items), Operation::None) => return Expansion::Each(items),
            (Found::Each(mut items), Operation::Slice { offset, length }) => {
                if !is_name(&name) {
                    items.insert(0, here(self, self.process.name.clone()));
                }
                return Expansion::Each(match self.range(items.len(), offset, length.as_ref()) {
                    Some(range) if items.iter().all(|item| item.certain) => items[range].to_vec(),
                    _ => vec![unknown(self).doubted()],
                });
            }
            (Found::Each(items), operation) => {
                return Expansion::Each(
                    items
                        .iter()
                        .map(|item| self.operate(item, operation, &name))
                        .collect(),
                );
            }
            (Found::One(value), _) => value,
            (Found::Unset, _) => {
                self.read_unset(&name, line);
                let text = if matches!(parameter.operation, Operation::Length) {
                    "0"
                } else {
                    ""
                };
                return Expansion::One(here(self, text.into()));
            }
        };
        Expansion::One(match &parameter.operation {
            Operation::None => value,
            operation => self.operate(&value, operation, &name),
        })
    }

    /// The name that is read in the end, and what it holds.
    fn find(&mut self, parameter: &Parameter) -> (Rc<str>, Found) {
        let name = &parameter.name;
        let line = parameter.line;
        let found = match &parameter.subscript {
            None => self.find_named(name, line),
            Some(Subscript::Index(index)) => {
                let key = self.expand_text(index).text;
                match self.item(name, &key, line) {
                    Some(item) if item.text.is_empty().is_none() => Found::Unknown,
                    item => item.map_or(Found::Unset, Found::One),
                }
            }
            Some(_) => return (name.clone(), self.find_all(name, parameter.indirect, line)),
        };
        match found {
            _ if !parameter.indirect => (name.clone(), found),
            Found::One(target) if is_name(target.raw()) || target.raw().parse::<u32>().is_ok() => {
                (target.raw().into(), self.find_named(target.raw(), line))
            }
            _ => (name.clone(), Found::Unknown),
        }
    }

    fn find_all(&mut self, name: &str, keys: bool, line: u32) -> Found {
        let found = self.inspect(name, line, |data| {
            let key = |key: Text, item: &Value| item.with_text(key);
            Found::Each(match data {
                Data::Unset => Vec::new(),
                Data::Scalar(value) if keys => vec![key("0".into(), value)],
                Data::Scalar(value) => vec![value.clone()],
                Data::List(items) if keys => items
                    .iter()
                    .enumerate()
                    .map(|(at, item)| key(at.to_string().into(), item))
                    .collect(),
                Data::List(items) => items.clone(),
                Data::Map(entries) => entries
                    .iter()
                    .map(|(name, item)| {
                        if keys {
                            key(name.clone(), item)
                        } else {
                            item.clone()
                        }
                    })
                    .collect(),
                Data::Unknown => return Found::Unknown,
            })
        });
        if let Found::Each(items) = &found {
            self.spend(items.len());
        }
        found
    }

    fn find_named(&mut self, name: &str, line: u32) -> Found {
        let here = |text: Text| Found::One(Value::new(text, self.at(line)));
        let args = &self.state.args;
        match name.as_bytes() {
            b"@" | b"*" => {
                let args = args.to_vec();
                self.spend(args.len());
                Found::Each(args)
            }
            b"#" if args.iter().all(|arg| arg.certain) => here(args.len().to_string().into()),
            b"?" => match self.state.status {
                Status::Code(code) => here(code.to_string().into()),
                _ => Found::Unknown,
            },
            b"0" => here(self.process.name.clone()),
            b"$" => here(Text::unknown("$$")),
            b"!" => here(Text::unknown("$!")),
            [b'0'..=b'9', ..] => match name.parse::<usize>() {
                Ok(number) if args.iter().take(number).all(|arg| arg.certain) => args
                    .get(number.wrapping_sub(1))
                    .cloned()
                    .map_or(Found::Unset, Found::One),
                _ => Found::Unknown,
            },
            b"#" | b"-" | b"" => Found::Unknown,
            _ => self.inspect(name, line, |data| match data {
                Data::Scalar(value) => Found::One(value.clone()),
                Data::List(items) if items.first().is_none_or(|item| item.certain) => {
                    items.first().cloned().map_or(Found::Unset, Found::One)
                }
                Data::Unset => Found::Unset,
                _ => Found::Unknown,
            }),
        }
    }

    fn default<'w>(
        &mut self,
        name: &Rc<str>,
        found: Found,
        (operator, colon): (u8, bool),
        word: &'w Word,
        line: u32,
    ) -> Expansion<'w> {
        let present = match &found {
            Found::Unset => Some(false),
            Found::Unknown => None,
            Found::One(value) if colon => value.text.is_empty().map(|empty| !empty),
            Found::One(_) => Some(true),
            Found::Each(items) if items.iter().any(|item| item.certain) => {
                Some(!colon || items.len() > 1 || !items[0].text.is(""))
            }
            Found::Each(items) if items.is_empty() => Some(false),
            Found::Each(_) => None,
        };
        let unknown = |shell: &Self| Value::new(Text::unknown_variable(name), shell.at(line));
        match (operator, present, found) {
            (b'+', Some(true), _) | (b'-', Some(false), _) => Expansion::Word(word),
            // `${list[@]+"${list[@]}"}` guards against an empty list, so it gives the same items.
            (b'+', None, Found::Each(_)) => Expansion::Word(word),
            (b'+', Some(false), Found::Each(_)) => Expansion::Each(Vec::new()),
            (b'+', Some(false), _) => Expansion::One(Value::new(Text::default(), self.at(line))),
            (b'+', None, _) => Expansion::One(unknown(self).doubted()),
            (b'=', Some(false), _) => {
                let value = self.expand_text(word);
                self.set(name, Data::Scalar(value.clone()));
                Expansion::One(value)
            }
            (_, Some(false), _) => {
                let message = self.expand_text(word).text;
                self.place.line = line;
                self.emit(EventKind::Unset {
                    name: name.clone(),
                    fatal: true,
                });
                self.emit(EventKind::Echo {
                    text: message,
                    stderr: true,
                });
                self.exit(Status::Code(1), ExitCause::Missing(name.clone()));
                Expansion::One(unknown(self))
            }
            (_, _, Found::One(value)) => Expansion::One(value),
            (_, _, Found::Each(items)) => Expansion::Each(items),
            _ => Expansion::One(unknown(self)),
        }
    }

    fn range(
        &mut self,
        size: usize,
        offset: &Word,
        length: Option<&Word>,
    ) -> Option<std::ops::Range<usize>> {
        let size = size as i64;
        let offset = self.arithmetic_word(offset)?;
        let start = if offset < 0 { size + offset } else { offset };
        let end = match length {
            Some(length) => self.arithmetic_word(length).map(|length| {
                if length < 0 {
                    size + length
                } else {
                    start.saturating_add(length)
                }
            })?,
            None => size,
        };
        if !(0..=size).contains(&start) {
            return Some(0..0);
        }
        if start > end {
            return None;
        }
        Some(start as usize..end.min(size) as usize)
    }

    fn operate(&mut self, value: &Value, operation: &Operation, name: &str) -> Value {
        let result = if self.spend_bytes(value.raw().len()) {
            self.operated(&value.text, operation)
        } else {
            None
        };
        value.edited(result.unwrap_or_else(|| Text::unknown_variable(name)))
    }

    fn operated(&mut self, text: &Text, operation: &Operation) -> Option<Text> {
        match operation {
            Operation::Length => Some(text.known()?.chars().count().to_string().into()),
            Operation::Slice { offset, length } => {
                let known = text.known()?;
                let range = self.range(known.chars().count(), offset, length.as_ref())?;
                Some(
                    known
                        .chars()
                        .skip(range.start)
                        .take(range.len())
                        .collect::<String>()
                        .into(),
                )
            }
            Operation::Case { upper, all } => {
                // As in the C locale, which is a container's.
                let change = if *upper {
                    str::to_ascii_uppercase
                } else {
                    str::to_ascii_lowercase
                };
                if *all {
                    return Some(text.map_known(change));
                }
                let known = text.known()?;
                let (first, rest) = known.split_at(known.chars().next().map_or(0, char::len_utf8));
                Some((change(first) + rest).into())
            }
            Operation::Trim {
                suffix,
                longest,
                pattern,
            } => {
                let glob = Glob::new(self.expand_pattern(pattern).raw())?;
                self.trim(text, &glob, *suffix, *longest)
            }
            Operation::Replace {
                mode,
                pattern,
                with,
            } => {
                let glob = Glob::new(self.expand_pattern(pattern).raw())?;
                let with = self.expand_text(with).text;
                self.replace(text.known()?, &glob, *mode, with.raw())
            }
            Operation::None | Operation::Default { .. } | Operation::Other => None,
        }
    }

    /// The length of the start, or the end, of `text` that matches.
    fn matching_length(
        &mut self,
        text: &str,
        glob: &Glob,
        at_end: bool,
        longest: bool,
    ) -> Option<usize> {
        if glob.width().is_some() {
            return self
                .spend(glob.len() / 16)
                .then(|| glob.fixed_match(text, at_end))?;
        }
        let part = |length: usize| {
            if at_end {
                text.get(text.len() - length..)
            } else {
                text.get(..length)
            }
        };
        let mut lengths = 0..=text.len();
        let matches = |length: &usize| {
            self.spend(length * (1 + glob.len()) / 1024)
                && part(*length).is_some_and(|part| glob.matches(part))
        };
        if longest {
            lengths.rfind(matches)
        } else {
            lengths.find(matches)
        }
    }

    fn trim(&mut self, text: &Text, glob: &Glob, suffix: bool, longest: bool) -> Option<Text> {
        let raw = text.raw();
        let edge = if suffix {
            text.known_suffix()
        } else {
            text.known_prefix()
        };
        let length = self.matching_length(edge, glob, suffix, longest);
        // With a hole, the answer is known only if no match could reach into it.
        let within = glob
            .width()
            .is_some_and(|width| width <= edge.chars().count())
            || (length.is_some() && !longest);
        let length = length.unwrap_or(0);
        if !within && edge.len() != raw.len() {
            return None;
        }
        Some(Text::from_raw(if suffix {
            &raw[..raw.len() - length]
        } else {
            &raw[length..]
        }))
    }

    fn replace(&mut self, text: &str, glob: &Glob, mode: u8, with: &str) -> Option<Text> {
        let replaced = match mode {
            b'#' => self
                .matching_length(text, glob, false, true)
                .map(|length| [with, &text[length..]].concat()),
            b'%' => self
                .matching_length(text, glob, true, true)
                .map(|length| [&text[..text.len() - length], with].concat()),
            _ if text.is_empty() && glob.len() > 0 && glob.matches("") => Some(with.to_owned()),
            _ if text.is_empty() => None,
            _ => {
                let mut out = String::new();
                let mut rest = text;
                while let Some(c) = rest.chars().next() {
                    match self
                        .matching_length(rest, glob, false, true)
                        .filter(|length| *length > 0)
                    {
                        Some(length) => {
                            let excess = out.len().saturating_sub(super::LONGEST_TEXT);
                            if !self.spend_bytes(excess + with.len() + 16) {
                                return None;
                            }
                            out.push_str(with);
                            rest = &rest[length..];
                            if mode != b'/' {
                                break;
                            }
                        }
                        None => {
                            out.push(c);
                            rest = &rest[c.len_utf8()..];
                        }
                    }
                }
                Some(out + rest)
            }
        };
        let replaced = replaced.as_deref().unwrap_or(text);
        if !self.spend_bytes(replaced.len()) {
            return None;
        }
        Some(Text::from_raw(replaced))
    }
}
