//! Here-documents, whose text starts on the line after their operator.

use std::cell::OnceCell;
use std::rc::Rc;

use super::OddityKind;
use super::ast::{Part, Word};
use super::cursor::{Parsed, Parser};
use super::word::Context;
use crate::text::Text;

pub(super) struct Pending {
    line: u32,
    delimiter: String,
    quoted: bool,
    strip_tabs: bool,
    body: Rc<OnceCell<Word>>,
}

impl Parser<'_> {
    /// Reads the delimiter, and returns the cell that the text will be put in.
    pub fn heredoc(&mut self, strip_tabs: bool) -> Parsed<Rc<OnceCell<Word>>> {
        const QUOTES: [char; 3] = ['\'', '"', '\\'];
        let start = self.at;
        let line = self.line;
        self.word()?;
        let written = self.source[start..self.at].replace("\\\n", "");
        let body = Rc::new(OnceCell::new());
        let delimiter = written.replace(QUOTES, "");
        let quoted = written.contains(QUOTES);
        self.heredocs.push(Pending {
            line,
            delimiter,
            quoted,
            strip_tabs,
            body: body.clone(),
        });
        Ok(body)
    }

    pub fn read_heredocs(&mut self) {
        for pending in std::mem::take(&mut self.heredocs) {
            let line = self.line;
            let text = self.heredoc_text(&pending);
            let literal = |text| Word {
                line,
                parts: vec![Part::Literal {
                    text,
                    quoted: true,
                    line,
                    origin: None,
                }],
                special: false,
            };
            pending.body.get_or_init(|| {
                if pending.quoted {
                    return literal(Text::from_raw(&text));
                }
                let expanded = self
                    .inner(&text, line)
                    .nested(|inner| inner.word_in(Context::Heredoc));
                expanded.unwrap_or_else(|_| literal(Text::unknown("…")))
            });
        }
    }

    fn heredoc_text(&mut self, pending: &Pending) -> String {
        let mut text = String::new();
        while self.peek().is_some() {
            while pending.strip_tabs && self.eat("\t") {}
            let line = self.rest().split_inclusive('\n').next().unwrap_or_default();
            match line.strip_prefix(pending.delimiter.as_str()) {
                Some("" | "\n") => {
                    self.take(line.len());
                    return text;
                }
                Some(after) if self.in_substitution && after.trim_start().starts_with(')') => {
                    self.take(pending.delimiter.len());
                    return text;
                }
                _ => text.push_str(self.take(line.len())),
            }
        }
        self.note(
            pending.line,
            OddityKind::UnendedHeredoc(pending.delimiter.as_str().into()),
        );
        text
    }
}
