//! A position in a text that moves only forwards.

use super::Fault;

/// Stands for the end of the text, in which a NUL is not allowed.
pub(super) const END: char = '\0';
pub(super) const BYTE_ORDER_MARK: char = '\u{feff}';

#[derive(Clone, Copy, Default)]
pub(super) struct Mark {
    pub offset: usize,
    /// From 1, as git counts lines.
    pub line: u32,
    /// Characters since the last line break.
    pub column: usize,
    /// The offset just past that break. YAML has more kinds of break than git has.
    pub line_start: usize,
}

pub(super) struct Cursor<'a> {
    text: &'a str,
    pub mark: Mark,
}

pub(super) fn is_break(c: char) -> bool {
    matches!(c, '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

pub(super) fn ends_line(c: char) -> bool {
    c == END || is_break(c)
}

pub(super) fn is_blank(c: char) -> bool {
    c == ' ' || c == '\t'
}

pub(super) fn ends_word(c: char) -> bool {
    is_blank(c) || ends_line(c)
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            text,
            mark: Mark {
                line: 1,
                ..Mark::default()
            },
        }
    }

    pub fn rest(&self) -> &'a str {
        &self.text[self.mark.offset..]
    }

    /// The text from an earlier mark to here.
    pub fn since(&self, start: Mark) -> &'a str {
        &self.text[start.offset..self.mark.offset]
    }

    pub fn peek(&self) -> char {
        self.rest().chars().next().unwrap_or(END)
    }

    pub fn peek_second(&self) -> char {
        self.rest().chars().nth(1).unwrap_or(END)
    }

    /// Passes one character that is not a line break.
    pub fn advance(&mut self) {
        let Some(c) = self.rest().chars().next() else {
            return;
        };
        self.mark.offset += c.len_utf8();
        if c != BYTE_ORDER_MARK {
            self.mark.column += 1;
        }
    }

    pub fn eat(&mut self, wanted: char) -> bool {
        let found = self.peek() == wanted;
        if found {
            self.advance();
        }
        found
    }

    /// Stops at the end of the line at the latest.
    pub fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let start = self.mark;
        for c in self.rest().chars() {
            if ends_line(c) || !wanted(c) {
                break;
            }
            self.mark.offset += c.len_utf8();
            self.mark.column += usize::from(c != BYTE_ORDER_MARK);
        }
        self.since(start)
    }

    pub fn spaces(&mut self) -> &'a str {
        self.take_while(|c| c == ' ')
    }

    pub fn rest_of_line(&mut self) -> &'a str {
        self.take_while(|_| true)
    }

    pub fn skip_spaces_and_comment(&mut self) {
        self.spaces();
        if self.peek() == '#' {
            self.rest_of_line();
        }
    }

    /// Passes a line break, if one is next, and gives the character that it stands for.
    pub fn line_break(&mut self) -> Option<char> {
        let c = self.peek();
        if !is_break(c) {
            return None;
        }
        let is_pair = self.rest().starts_with("\r\n");
        self.mark.offset += if is_pair { 2 } else { c.len_utf8() };
        self.mark.line += u32::from(is_pair || c == '\n');
        self.mark.column = 0;
        self.mark.line_start = self.mark.offset;
        Some(if matches!(c, '\u{2028}' | '\u{2029}') {
            c
        } else {
            '\n'
        })
    }

    /// Whether `---` or `...` begins the line here.
    pub fn at_document_marker(&self) -> bool {
        if self.mark.column > 0 {
            return false;
        }
        let after = self
            .rest()
            .strip_prefix("---")
            .or_else(|| self.rest().strip_prefix("..."));
        after.is_some_and(|after| after.chars().next().is_none_or(ends_word))
    }

    pub fn fault(&self, message: impl Into<String>) -> Fault {
        Fault::at(self.mark.line, message)
    }
}
