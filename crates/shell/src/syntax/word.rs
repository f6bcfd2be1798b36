//! Words: quotes, escapes and substitutions.

use std::rc::Rc;

use itertools::Itertools;

use super::ast::{List, Part, Word};
use super::cursor::{Parsed, Parser, ends_word, unclosed};
use super::{OddityKind, ParseError};
use crate::text::{HOLE, Text};
use crate::value::Place;

/// Where a word stands, which decides what ends it and what quotes mean in it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Context {
    Bare,
    /// Right of `==` in `[[ ]]`, where extended patterns are always on.
    Pattern,
    Regex,
    Quoted,
    Heredoc,
    /// Between `[` and `]`.
    Key,
    Arithmetic,
    /// One of the three expressions of `for (( ))`.
    Clause,
    /// Inside `${ }`, up to `}` or `stop`.
    Operand {
        quoted: bool,
        stop: u8,
    },
}

impl Context {
    fn is_quoted(self) -> bool {
        matches!(
            self,
            Self::Quoted | Self::Heredoc | Self::Operand { quoted: true, .. }
        )
    }

    /// Whether `byte` ends the word, with `open` brackets unclosed in it.
    fn ends_at(self, byte: u8, open: u32) -> bool {
        match self {
            Self::Quoted => byte == b'"',
            Self::Heredoc => false,
            Self::Operand { stop, .. } => byte == b'}' || byte == stop,
            _ if open > 0 => false,
            Self::Bare | Self::Pattern => ends_word(byte),
            Self::Regex => ends_word(byte) && byte != b'(' && byte != b'|',
            Self::Key => byte == b']',
            Self::Arithmetic => byte == b')',
            Self::Clause => byte == b')' || byte == b';',
        }
    }

    fn brackets(self) -> Option<(u8, u8)> {
        match self {
            Self::Key => Some((b'[', b']')),
            Self::Quoted | Self::Heredoc | Self::Operand { .. } => None,
            _ => Some((b'(', b')')),
        }
    }
}

/// A word under construction, which joins neighbouring literal text.
#[derive(Default)]
struct Parts {
    word: Word,
    text: String,
    /// Whether the gathered text is quoted, and its line.
    gathering: Option<(bool, u32)>,
    /// Where the gathered text was written, if a script has put the source together.
    origin: Option<Place>,
}

impl Parts {
    fn literal(&mut self, text: &str, quoted: bool, line: u32) {
        if self
            .gathering
            .is_some_and(|(was_quoted, _)| was_quoted != quoted)
        {
            self.flush();
        }
        self.gathering.get_or_insert((quoted, line));
        self.text.push_str(text);
    }

    /// Notes where the quoted text that comes next was written.
    fn quote_from(&mut self, origin: Option<Place>) {
        if origin != self.origin {
            self.flush();
            self.origin = origin;
        }
    }

    fn flush(&mut self) {
        if let Some((quoted, line)) = self.gathering.take() {
            let starts_home = self.word.parts.is_empty() && self.text.starts_with('~');
            let is_bracket_command = self.word.parts.is_empty() && self.text == "[";
            self.word.special |= !quoted
                && !is_bracket_command
                && (starts_home || self.text.contains(['{', '*', '?', '[']));
            let text = Text::from_raw(&self.text);
            self.word.parts.push(Part::Literal {
                text,
                quoted,
                line,
                origin: self.origin.clone(),
            });
            self.text.clear();
        }
    }

    fn push(&mut self, part: Part) {
        self.flush();
        self.word.parts.push(part);
    }
}

impl Parser<'_> {
    /// A word that must be there.
    pub fn word(&mut self) -> Parsed<Word> {
        if self.at_word() {
            self.word_in(Context::Bare)
        } else {
            Err(self.unexpected())
        }
    }

    /// A word that may be empty.
    pub fn word_in(&mut self, context: Context) -> Parsed<Word> {
        let mut parts = Parts::default();
        parts.word.line = self.line;
        // Most words have one part.
        parts.word.parts.reserve_exact(1);
        self.gather(&mut parts, context)?;
        parts.flush();
        Ok(parts.word)
    }

    fn gather(&mut self, parts: &mut Parts, context: Context) -> Parsed<()> {
        let quoted = context.is_quoted();
        let mut open = 0;
        while let Some(byte) = self.peek() {
            let line = self.line;
            if context == Context::Bare
                && matches!(byte, b'<' | b'>')
                && self.peek_at(1) == Some(b'(')
            {
                parts.push(Part::Process(self.substitution()?));
                continue;
            }
            if context.ends_at(byte, open) && !(byte == b'(' && self.opens_group(parts, context)) {
                return Ok(());
            }
            if quoted {
                parts.quote_from(self.origin());
            } else if parts.gathering.is_none() {
                parts.origin = self.origin();
            }
            match byte {
                b'\\' => self.escape(parts, context),
                b'\'' if !quoted => {
                    let length = self.rest()[1..]
                        .find('\'')
                        .ok_or_else(|| unclosed("'", line))?;
                    self.at += 1;
                    parts.quote_from(self.origin());
                    parts.literal(self.take(length), true, line);
                    self.at += 1;
                }
                b'"' if context != Context::Heredoc => self.double_quoted(parts)?,
                b'`' => parts.push(self.backquoted(quoted)?),
                b'$' => self.dollar(parts, context)?,
                0 => {
                    let length = self.rest()[1..].find(HOLE).map_or(1, |end| end + 2);
                    parts.literal(self.take(length), true, line);
                }
                _ => {
                    match context.brackets() {
                        Some((opener, _)) if byte == opener => open += 1,
                        Some((_, closer)) if byte == closer => open -= 1,
                        _ => {}
                    }
                    let dull = |b: &u8| {
                        b.is_ascii_alphanumeric()
                            || !b.is_ascii()
                            || b"-_.=,".contains(b)
                            || (quoted && *b == b' ' && self.places.is_none())
                    };
                    let length = 1 + self.rest().bytes().skip(1).take_while(dull).count();
                    parts.literal(self.take(length), quoted, line);
                }
            }
        }
        if open > 0 {
            Err(unclosed(")", parts.word.line))
        } else {
            Ok(())
        }
    }

    fn opens_group(&self, parts: &Parts, context: Context) -> bool {
        (self.extglob || context == Context::Pattern)
            && parts.text.ends_with(['@', '*', '+', '?', '!'])
    }

    fn escape(&mut self, parts: &mut Parts, context: Context) {
        let line = self.line;
        self.at += 1;
        let escapes = match (self.peek(), context) {
            (None | Some(0), _) => false,
            (Some(b'\n'), _) => {
                self.take(1);
                return parts.flush_if_quoted();
            }
            (Some(b'"'), Context::Heredoc) => false,
            (Some(b'}'), Context::Operand { .. }) => true,
            (Some(byte), _) => !context.is_quoted() || b"$`\\\"".contains(&byte),
        };
        if context == Context::Bare && self.sees_trailing_blanks() {
            self.note(line, OddityKind::BlankAfterBackslash);
        }
        parts.literal(if escapes { self.take_char() } else { "\\" }, true, line);
    }

    /// Whether only blanks, or blanks and a comment, are left on the line.
    fn sees_trailing_blanks(&self) -> bool {
        let after = self.rest().trim_start_matches([' ', '\t', '\r']);
        after.len() < self.rest().len() && after.starts_with(['\n', '#'])
    }

    fn double_quoted(&mut self, parts: &mut Parts) -> Parsed<()> {
        let line = self.line;
        self.at += 1;
        if self.sees("\"") {
            parts.literal("", true, line);
        }
        self.gather(parts, Context::Quoted)?;
        if self.eat("\"") {
            Ok(())
        } else {
            Err(unclosed("\"", line))
        }
    }

    fn dollar(&mut self, parts: &mut Parts, context: Context) -> Parsed<()> {
        let line = self.line;
        let quoted = context.is_quoted();
        match self.peek_at(1) {
            Some(b'(') => {
                self.at += 1;
                if self.sees_arithmetic() {
                    parts.push(Part::Arithmetic(Rc::new(self.nested(Self::arithmetic)?)));
                } else {
                    // Bash does not look into a `$((` that is no expression until it runs it.
                    let is_checked = !self.sees("((");
                    self.at -= 1;
                    let body = self.substitution().map_err(|error| ParseError {
                        refused: error.refused && is_checked,
                        ..error
                    })?;
                    parts.push(Part::Substitution { body, quoted });
                }
            }
            Some(b'[') => {
                self.at += 1;
                parts.push(Part::Arithmetic(Rc::new(self.nested(Self::key)?)));
            }
            Some(b'\'') if !matches!(context, Context::Quoted | Context::Heredoc) => {
                self.at += 2;
                let text = self
                    .until_unescaped(b'\'')
                    .ok_or_else(|| unclosed("'", line))?;
                parts.literal(&unescape(text), true, line);
            }
            Some(b'"') if !quoted => self.at += 1,
            _ => match self.nested(|parser| parser.parameter(quoted))? {
                Some(parameter) => parts.push(Part::Parameter {
                    parameter: Rc::new(parameter),
                    quoted,
                }),
                None => parts.literal("$", quoted, line),
            },
        }
        Ok(())
    }

    /// Takes the text up to `closer`, and passes over that too.
    fn until_unescaped<'s>(&mut self, closer: u8) -> Option<&'s str>
    where
        Self: 's,
    {
        let mut escaped = false;
        let length = self.rest().bytes().position(|byte| {
            let closes = byte == closer && !escaped;
            escaped = byte == b'\\' && !escaped;
            closes
        })?;
        Some(&self.take(length + 1)[..length])
    }

    /// `$(...)`, `<(...)` or `>(...)`.
    fn substitution(&mut self) -> Parsed<Rc<List>> {
        let line = self.line;
        self.at += 2;
        let outer_heredocs = std::mem::take(&mut self.heredocs);
        let was_in_substitution = std::mem::replace(&mut self.in_substitution, true);
        let body = self.nested(Self::list)?;
        let unread = std::mem::replace(&mut self.heredocs, outer_heredocs);
        self.in_substitution = was_in_substitution;
        self.heredocs.extend(unread);
        self.expect(")", line)?;
        Ok(Rc::new(body))
    }

    fn backquoted(&mut self, quoted: bool) -> Parsed<Part> {
        let line = self.line;
        self.at += 1;
        let written = self
            .until_unescaped(b'`')
            .ok_or_else(|| unclosed("`", line))?;
        let mut pieces = written
            .split(r"\\")
            .map(|piece| piece.replace(r"\`", "`").replace(r"\$", "$"));
        let text = pieces.join(r"\");
        Ok(match self.inner(&text, line).nested(Parser::program) {
            Ok(body) => Part::Substitution {
                body: Rc::new(body),
                quoted,
            },
            Err(_) => Part::Literal {
                text: Text::unknown("$(…)"),
                quoted: true,
                line,
                origin: None,
            },
        })
    }

    /// Whether `((` opens an expression, and not two subshells.
    pub fn sees_arithmetic(&self) -> bool {
        let Some(inside) = self.rest().strip_prefix("((") else {
            return false;
        };
        let mut open = 1;
        let end = inside.bytes().position(|byte| {
            open += i64::from(byte == b'(') - i64::from(byte == b')');
            open == 0
        });
        end.is_none_or(|end| inside[end..].starts_with("))"))
    }

    pub fn arithmetic(&mut self) -> Parsed<Word> {
        let line = self.line;
        self.at += 2;
        let expression = self.word_in(Context::Arithmetic)?;
        match self.peek() {
            None => Err(unclosed("))", line)),
            _ if self.eat("))") => Ok(expression),
            _ => Err(self.unsupported("a quoted parenthesis in arithmetic")),
        }
    }
}

impl Parts {
    /// Ends a quoted literal at a continued line, so that the next one carries its own line.
    fn flush_if_quoted(&mut self) {
        if self.gathering.is_some_and(|(quoted, _)| quoted) {
            self.flush();
        }
    }
}

/// Interprets backslash escapes, as `$'...'`, `printf` and `echo -e` do.
pub(crate) fn unescape(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('\\') {
        out.push_str(before);
        let number = |skip: usize, radix: u32, most: usize| {
            let digits = after[skip..]
                .chars()
                .take(most)
                .take_while(|c| c.is_digit(radix))
                .count();
            let code = u32::from_str_radix(&after[skip..skip + digits], radix).ok()?;
            Some((char::from_u32(code)?, skip + digits))
        };
        let escaped = match after.bytes().next() {
            Some(b'n') => Some(('\n', 1)),
            Some(b't') => Some(('\t', 1)),
            Some(b'r') => Some(('\r', 1)),
            Some(b'e' | b'E') => Some(('\x1b', 1)),
            Some(byte @ (b'\\' | b'\'' | b'"')) => Some((char::from(byte), 1)),
            Some(b'0'..=b'7') => number(0, 8, 3),
            Some(b'x') => number(1, 16, 2),
            Some(b'u') => number(1, 16, 4),
            _ => None,
        };
        let (c, length) = escaped.unwrap_or(('\\', 0));
        if c != HOLE {
            out.push(c);
        }
        rest = &after[length..];
    }
    out + rest
}
