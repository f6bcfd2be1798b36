//! Python source as logical lines of tokens.

use std::rc::Rc;

use super::object::{Kind, Object};
use crate::text::{HOLE, Text};
use crate::value::{Place, Places, Value};

/// This bounds the depth of an expression's tree.
const MOST_TOKENS_IN_LINE: usize = 256;

/// Longer ones come first.
const SYMBOLS: [&str; 24] = [
    "//", "==", "!=", "<=", ">=", "+=", "+", "-", "*", "/", "%", "<", ">", "=", "(", ")", "[", "]",
    "{", "}", ",", ":", ".", ";",
];

pub(super) enum Token {
    Name(Rc<str>),
    Symbol(&'static str),
    Constant(Object),
    /// An f-string: the tokens of each of its parts.
    Format(Vec<Vec<Token>>),
}

pub(super) struct Line {
    pub indent: usize,
    pub tokens: Vec<Token>,
}

pub(super) fn lines(source: &Value) -> Option<Vec<Line>> {
    let places = source.places();
    let mut lexer = Lexer {
        source: source.raw(),
        at: 0,
        places: &places,
        in_format: false,
    };
    let mut lines = Vec::new();
    while !lexer.rest().is_empty() {
        let indent = lexer.take_while(|c| c == ' ').len();
        let tokens = lexer.line()?;
        if !tokens.is_empty() {
            lines.push(Line { indent, tokens });
        }
    }
    Some(lines)
}

struct Lexer<'a> {
    source: &'a str,
    at: usize,
    places: &'a Places,
    in_format: bool,
}

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a str {
        &self.source[self.at..]
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.rest().starts_with(text);
        if found {
            self.at += text.len();
        }
        found
    }

    fn take_char(&mut self) -> Option<char> {
        let next = self.rest().chars().next()?;
        self.at += next.len_utf8();
        Some(next)
    }

    fn take_while(&mut self, belongs: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let length = rest.find(|c| !belongs(c)).unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    fn place(&self) -> Place {
        self.places.at(self.at).clone()
    }

    /// The tokens up to the end of a logical line, or of a field of an f-string.
    fn line(&mut self) -> Option<Vec<Token>> {
        let mut tokens = Vec::new();
        let mut open = 0;
        while tokens.len() < MOST_TOKENS_IN_LINE {
            self.take_while(|c| c == ' ' || (c == '\n' && open > 0));
            if self.eat("\\\n") {
                continue;
            }
            if self.eat("#") {
                self.take_while(|c| c != '\n');
                continue;
            }
            let end = if self.in_format { "}" } else { "\n" };
            if self.rest().is_empty() || (open == 0 && self.eat(end)) {
                return Some(tokens);
            }
            let token = self.token()?;
            match token {
                Token::Symbol("(" | "[" | "{") => open += 1,
                Token::Symbol(")" | "]" | "}") => open -= 1,
                _ => {}
            }
            tokens.push(token);
        }
        None
    }

    fn token(&mut self) -> Option<Token> {
        let place = self.place();
        if self.rest().starts_with(|c: char| c.is_ascii_digit()) {
            let digits = self.take_while(|c| c.is_ascii_alphanumeric() || c == '.');
            let kind = match digits.parse() {
                Ok(number) => Kind::Int(number),
                Err(_) => Kind::Float(digits.parse().ok()?),
            };
            return Some(Token::Constant(Object { kind, place }));
        }
        let name = self.take_while(|c| c.is_ascii_alphanumeric() || c == '_');
        if self.rest().starts_with(['"', '\''])
            && let Some(quote) = ["\"\"\"", "'''", "\"", "'"]
                .into_iter()
                .find(|quote| self.eat(quote))
        {
            return self.string(name, quote);
        }
        let kind = match name {
            "" => {
                return SYMBOLS
                    .into_iter()
                    .find(|symbol| self.eat(symbol))
                    .map(Token::Symbol);
            }
            "None" => Kind::None,
            "True" | "False" => Kind::Bool(name == "True"),
            _ => return Some(Token::Name(name.into())),
        };
        Some(Token::Constant(Object { kind, place }))
    }

    fn string(&mut self, prefix: &str, quote: &str) -> Option<Token> {
        let is_format = prefix == "f" && !self.in_format;
        if !prefix.is_empty() && !is_format {
            return None;
        }
        let place = self.place();
        let constant = |raw: &str| {
            Token::Constant(Object::text(Value::new(Text::from_raw(raw), place.clone())))
        };
        let mut parts = Vec::new();
        let mut text = String::new();
        while !self.eat(quote) {
            match self.take_char()? {
                '\n' if quote.len() == 1 => return None,
                '\\' => self.escape(&mut text)?,
                HOLE => {
                    text.push(HOLE);
                    text.push_str(self.take_while(|c| c != HOLE));
                    text.push(self.take_char()?);
                }
                '{' if is_format && !self.eat("{") => {
                    parts.push(vec![constant(&std::mem::take(&mut text))]);
                    self.in_format = true;
                    parts.push(self.line()?);
                    self.in_format = false;
                }
                '}' if is_format && !self.eat("}") => return None,
                other => text.push(other),
            }
        }
        if !is_format {
            return Some(constant(&text));
        }
        parts.push(vec![constant(&text)]);
        Some(Token::Format(parts))
    }

    fn escape(&mut self, text: &mut String) -> Option<()> {
        match self.take_char()? {
            '\n' => {}
            'n' => text.push('\n'),
            't' => text.push('\t'),
            same @ ('\\' | '\'' | '"') => text.push(same),
            kept @ ('$' | '`') => text.extend(['\\', kept]),
            _ => return None,
        }
        Some(())
    }
}
