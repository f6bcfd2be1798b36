//! Cuts a text into tokens. Indentation becomes tokens that open and close blocks.

use std::borrow::Cow;
use std::collections::VecDeque;

use super::cursor::{BYTE_ORDER_MARK, Cursor, END, Mark, ends_word};
use super::property::{self, Directive, Tag};
use super::{Fault, quoting};

/// Characters from the start of a key to its `:`.
const LONGEST_KEY: usize = 1024;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sign {
    DocumentStart,
    DocumentEnd,
    BlockList,
    BlockMap,
    BlockEnd,
    Dash,
    OpenList,
    CloseList,
    OpenMap,
    CloseMap,
    Comma,
    Key,
    Value,
    End,
}

pub(super) enum Content<'a> {
    Sign(Sign),
    Scalar { text: Cow<'a, str>, plain: bool },
    Alias(&'a str),
    Anchor(&'a str),
    Tag(Tag<'a>),
    Directive(Directive<'a>),
}

pub(super) struct Token<'a> {
    pub content: Content<'a>,
    pub start: Mark,
    pub end: Mark,
}

impl Token<'_> {
    /// One that takes up no text.
    fn implied(sign: Sign, at: Mark) -> Self {
        Self {
            content: Content::Sign(sign),
            start: at,
            end: at,
        }
    }
}

/// A token that is a key if a `:` follows on its line.
struct Candidate {
    /// How many tokens came before it.
    number: usize,
    mark: Mark,
    /// How many brackets are open around it.
    depth: usize,
    /// Nothing but a key can stand there.
    required: bool,
}

impl Candidate {
    fn give_up(&self, line: u32) -> Result<(), Fault> {
        if self.required {
            return Err(Fault::at(line, "did not find the `:` after a key")
                .within("in the key", self.mark.line));
        }
        Ok(())
    }
}

pub(super) struct Scanner<'a> {
    cursor: Cursor<'a>,
    ready: VecDeque<Token<'a>>,
    taken: usize,
    /// The columns of the open blocks.
    indents: Vec<usize>,
    /// How many brackets are open.
    depth: usize,
    key_allowed: bool,
    /// Oldest first, and at most one for each depth.
    candidates: VecDeque<Candidate>,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut cursor = Cursor::new(text);
        cursor.eat(BYTE_ORDER_MARK);
        Self {
            cursor,
            ready: VecDeque::new(),
            taken: 0,
            indents: Vec::new(),
            depth: 0,
            key_allowed: true,
            candidates: VecDeque::new(),
        }
    }

    /// The next token. Past the end of the text it is always [`Sign::End`].
    pub fn next(&mut self) -> Result<Token<'a>, Fault> {
        loop {
            self.drop_stale_candidates()?;
            let may_be_key = self
                .candidates
                .front()
                .is_some_and(|first| first.number == self.taken);
            if !may_be_key && let Some(token) = self.ready.pop_front() {
                self.taken += 1;
                return Ok(token);
            }
            self.scan()?;
        }
    }

    fn in_flow(&self) -> bool {
        self.depth > 0
    }

    fn scan(&mut self) -> Result<(), Fault> {
        self.skip_to_token();
        self.drop_stale_candidates()?;
        let start = self.cursor.mark;
        self.close_blocks(start.column + 1);
        let stands_alone = ends_word(self.cursor.peek_second());
        let content = match self.cursor.peek() {
            END => {
                self.end_document()?;
                self.candidates.clear();
                Content::Sign(Sign::End)
            }
            '%' if start.column == 0 => {
                self.end_document()?;
                Content::Directive(property::directive(&mut self.cursor)?)
            }
            first @ ('-' | '.') if self.cursor.at_document_marker() => {
                self.end_document()?;
                self.cursor.take_while(|c| c == first);
                Content::Sign(if first == '-' {
                    Sign::DocumentStart
                } else {
                    Sign::DocumentEnd
                })
            }
            '[' => self.open_bracket(Sign::OpenList)?,
            '{' => self.open_bracket(Sign::OpenMap)?,
            ']' => self.close_bracket(Sign::CloseList)?,
            '}' => self.close_bracket(Sign::CloseMap)?,
            ',' => self.separator(Sign::Comma, true)?,
            '-' if stands_alone => {
                self.begin_entry(Sign::BlockList, "a list item cannot begin here")?;
                self.separator(Sign::Dash, true)?
            }
            '?' if stands_alone || self.in_flow() => {
                self.begin_entry(Sign::BlockMap, "a key cannot begin here")?;
                self.separator(Sign::Key, !self.in_flow())?
            }
            ':' if stands_alone || self.in_flow() => self.colon()?,
            '|' | '>' if !self.in_flow() => return self.block_scalar(),
            '\t' => return Err(self.cursor.fault("found a tab outside quotes")),
            first @ ('|' | '>' | '%' | '@' | '`') => {
                return Err(self
                    .cursor
                    .fault(format!("a value without quotes cannot begin with {first}")));
            }
            first @ ('*' | '&' | '!' | '\'' | '"') => {
                self.add_candidate()?;
                match first {
                    '*' => Content::Alias(property::anchor(&mut self.cursor)?),
                    '&' => Content::Anchor(property::anchor(&mut self.cursor)?),
                    '!' => Content::Tag(property::tag(&mut self.cursor)?),
                    _ => Content::Scalar {
                        text: quoting::quoted(&mut self.cursor)?.into(),
                        plain: false,
                    },
                }
            }
            _ => return self.plain_scalar(),
        };
        self.ready.push_back(Token {
            content,
            start,
            end: self.cursor.mark,
        });
        Ok(())
    }

    fn skip_to_token(&mut self) {
        self.cursor.skip_spaces_and_comment();
        while self.cursor.line_break().is_some() {
            self.key_allowed |= !self.in_flow();
            self.cursor.skip_spaces_and_comment();
        }
    }

    /// The least indentation of a line that belongs to the innermost block's present entry.
    fn inner_indent(&self) -> usize {
        self.indents.last().map_or(0, |column| column + 1)
    }

    fn plain_scalar(&mut self) -> Result<(), Fault> {
        self.add_candidate()?;
        let start = self.cursor.mark;
        let in_flow = self.in_flow();
        let indent = self.inner_indent();
        let (text, end) = quoting::plain(&mut self.cursor, in_flow, indent);
        self.key_allowed = self.cursor.mark.line_start != end.line_start;
        self.ready.push_back(Token {
            content: Content::Scalar { text, plain: true },
            start,
            end,
        });
        Ok(())
    }

    fn block_scalar(&mut self) -> Result<(), Fault> {
        self.drop_candidate()?;
        self.key_allowed = true;
        let start = self.cursor.mark;
        let indent = self.inner_indent().max(1);
        let (text, end) = quoting::block(&mut self.cursor, indent)?;
        self.ready.push_back(Token {
            content: Content::Scalar {
                text: text.into(),
                plain: false,
            },
            start,
            end,
        });
        Ok(())
    }

    fn open_bracket(&mut self, sign: Sign) -> Result<Content<'a>, Fault> {
        self.add_candidate()?;
        self.depth += 1;
        self.separator(sign, true)
    }

    fn close_bracket(&mut self, sign: Sign) -> Result<Content<'a>, Fault> {
        let content = self.separator(sign, false)?;
        self.depth = self.depth.saturating_sub(1);
        Ok(content)
    }

    /// A sign of one character, which shows that what came before it is no key.
    fn separator(&mut self, sign: Sign, key_may_follow: bool) -> Result<Content<'a>, Fault> {
        self.drop_candidate()?;
        self.key_allowed = key_may_follow;
        self.cursor.advance();
        Ok(Content::Sign(sign))
    }

    fn colon(&mut self) -> Result<Content<'a>, Fault> {
        let Some(key) = self.take_candidate() else {
            self.begin_entry(
                Sign::BlockMap,
                "mapping values are not allowed in this context",
            )?;
            return self.separator(Sign::Value, !self.in_flow());
        };
        let position = key.number - self.taken;
        self.ready
            .insert(position, Token::implied(Sign::Key, key.mark));
        self.open_block(Sign::BlockMap, key.mark, position);
        self.separator(Sign::Value, false)
    }

    fn begin_entry(&mut self, block: Sign, refusal: &str) -> Result<(), Fault> {
        if !self.in_flow() && !self.key_allowed {
            return Err(self.cursor.fault(refusal));
        }
        self.open_block(block, self.cursor.mark, self.ready.len());
        Ok(())
    }

    /// Opens a block if this is further in than the innermost one.
    fn open_block(&mut self, sign: Sign, at: Mark, position: usize) {
        if !self.in_flow() && at.column >= self.inner_indent() {
            self.indents.push(at.column);
            self.ready.insert(position, Token::implied(sign, at));
        }
    }

    /// Closes the blocks at this column and further in.
    fn close_blocks(&mut self, from: usize) {
        while !self.in_flow() && self.indents.pop_if(|column| *column >= from).is_some() {
            self.ready
                .push_back(Token::implied(Sign::BlockEnd, self.cursor.mark));
        }
    }

    fn end_document(&mut self) -> Result<(), Fault> {
        self.close_blocks(0);
        self.key_allowed = false;
        self.drop_candidate()
    }

    /// Notes that the next token may be a key, where one is allowed.
    fn add_candidate(&mut self) -> Result<(), Fault> {
        if self.key_allowed {
            self.drop_candidate()?;
            let mark = self.cursor.mark;
            self.candidates.push_back(Candidate {
                number: self.taken + self.ready.len(),
                mark,
                depth: self.depth,
                required: !self.in_flow() && self.indents.last() == Some(&mark.column),
            });
        }
        self.key_allowed = false;
        Ok(())
    }

    fn take_candidate(&mut self) -> Option<Candidate> {
        if self.candidates.back()?.depth == self.depth {
            self.candidates.pop_back()
        } else {
            None
        }
    }

    fn drop_candidate(&mut self) -> Result<(), Fault> {
        match self.take_candidate() {
            Some(candidate) => candidate.give_up(self.cursor.mark.line),
            None => Ok(()),
        }
    }

    fn drop_stale_candidates(&mut self) -> Result<(), Fault> {
        let now = self.cursor.mark;
        while let Some(oldest) = self.candidates.front()
            && (oldest.mark.line_start != now.line_start
                || now.column > oldest.mark.column + LONGEST_KEY)
        {
            oldest.give_up(now.line)?;
            self.candidates.pop_front();
        }
        Ok(())
    }
}
