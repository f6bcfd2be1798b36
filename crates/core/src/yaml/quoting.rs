//! The text of a scalar, in each style: plain, quoted and block.

use std::borrow::Cow;

use super::Fault;
use super::cursor::{Cursor, END, Mark, ends_line, ends_word, is_blank};

/// A plain scalar and its end. It goes on over lines that are indented by `indent` or more. The
/// cursor is left past the white space that follows.
pub(super) fn plain<'a>(
    cursor: &mut Cursor<'a>,
    in_flow: bool,
    indent: usize,
) -> (Cow<'a, str>, Mark) {
    let mut text = Cow::Borrowed(plain_word(cursor, in_flow));
    loop {
        let end = cursor.mark;
        let mut gap = Cow::Borrowed(cursor.spaces());
        if let Some(first) = cursor.line_break() {
            let Some(further) = empty_lines(cursor, |c| c == ' ') else {
                return (text, end);
            };
            gap = folded(first, further);
        }
        if gap.is_empty() || cursor.peek() == '#' || (!in_flow && cursor.mark.column < indent) {
            return (text, end);
        }
        let word = plain_word(cursor, in_flow);
        if word.is_empty() {
            return (text, end);
        }
        text.to_mut().extend([&*gap, word]);
    }
}

fn plain_word<'a>(cursor: &mut Cursor<'a>, in_flow: bool) -> &'a str {
    let is_punctuation = |c| in_flow && matches!(c, ',' | '[' | ']' | '{' | '}');
    let start = cursor.mark;
    loop {
        cursor.take_while(|c| {
            !(is_blank(c) || c == ':' || is_punctuation(c) || (in_flow && c == '?'))
        });
        if cursor.peek() != ':'
            || ends_word(cursor.peek_second())
            || is_punctuation(cursor.peek_second())
        {
            return cursor.since(start);
        }
        cursor.advance();
    }
}

/// Passes empty lines and the next one's margin, and gives their breaks. `None` at a document marker.
fn empty_lines(cursor: &mut Cursor, is_margin: fn(char) -> bool) -> Option<String> {
    let mut breaks = String::new();
    while !cursor.at_document_marker() {
        cursor.take_while(is_margin);
        match cursor.line_break() {
            Some(line_break) => breaks.push(line_break),
            None => return Some(breaks),
        }
    }
    None
}

/// One line break becomes a space; of several, the first is dropped.
fn folded(first: char, further: String) -> Cow<'static, str> {
    if first != '\n' {
        format!("{first}{further}").into()
    } else if further.is_empty() {
        " ".into()
    } else {
        further.into()
    }
}

pub(super) fn quoted(cursor: &mut Cursor) -> Result<String, Fault> {
    let line = cursor.mark.line;
    inside_quotes(cursor).map_err(|fault| fault.within("in the quoted text", line))
}

fn inside_quotes(cursor: &mut Cursor) -> Result<String, Fault> {
    let quote = cursor.peek();
    cursor.advance();
    let continued = |cursor: &mut Cursor| {
        empty_lines(cursor, is_blank)
            .ok_or_else(|| cursor.fault("found a document marker inside quotes"))
    };
    let is_escape = |c| quote == '"' && c == '\\';
    let mut text = String::new();
    loop {
        let run = cursor.take_while(|c| c != quote && !is_escape(c));
        if let Some(first) = cursor.line_break() {
            text += run.trim_end_matches(is_blank);
            text += &folded(first, continued(cursor)?);
            continue;
        }
        text += run;
        if cursor.peek() == END {
            return Err(cursor.fault("the text ends before its closing quote"));
        }
        if cursor.eat(quote) {
            if quote == '"' || !cursor.eat(quote) {
                return Ok(text);
            }
            text.push(quote);
            continue;
        }
        cursor.advance();
        match cursor.line_break() {
            Some(_) => text += &continued(cursor)?,
            None => text.push(escaped(cursor)?),
        }
    }
}

/// What follows a backslash.
fn escaped(cursor: &mut Cursor) -> Result<char, Fault> {
    let letter = cursor.peek();
    cursor.advance();
    Ok(match letter {
        '0' => '\0',
        'a' => '\x07',
        'b' => '\x08',
        't' => '\t',
        'n' => '\n',
        'v' => '\x0b',
        'f' => '\x0c',
        'r' => '\r',
        'e' => '\x1b',
        'N' => '\u{85}',
        '_' => '\u{a0}',
        'L' => '\u{2028}',
        'P' => '\u{2029}',
        '\t' | ' ' | '"' | '\\' | '/' => letter,
        'x' => code_point(cursor, 2)?,
        'u' => code_point(cursor, 4)?,
        'U' => code_point(cursor, 8)?,
        _ => return Err(cursor.fault("found an unknown escape after `\\`")),
    })
}

fn code_point(cursor: &mut Cursor, digits: usize) -> Result<char, Fault> {
    let mut code = 0;
    for _ in 0..digits {
        let Some(digit) = cursor.peek().to_digit(16) else {
            return Err(cursor.fault(format!("expected an escape of {digits} hexadecimal digits")));
        };
        code = code * 16 + digit;
        cursor.advance();
    }
    if code > u32::from(char::MAX) {
        return Err(cursor.fault("found an escape that is no character"));
    }
    // Python's strings can hold half of a surrogate pair, and ours cannot.
    Ok(char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER))
}

/// What becomes of the line breaks at the end of a block scalar.
#[derive(PartialEq)]
enum Chomping {
    Strip,
    Clip,
    Keep,
}

/// A scalar after `|` or `>`, and its end. Its lines are indented by `least_indent` or more.
pub(super) fn block(cursor: &mut Cursor, least_indent: usize) -> Result<(String, Mark), Fault> {
    let folds = cursor.peek() == '>';
    cursor.advance();
    let (chomping, stated) = block_header(cursor)?;
    let stated = stated.map(|increment| least_indent + increment - 1);
    let mut gap = BlockGap::read(cursor, stated.unwrap_or(usize::MAX));
    let indent = stated.unwrap_or(least_indent.max(gap.widest));
    let continues = |cursor: &Cursor| cursor.mark.column == indent && cursor.peek() != END;
    let mut text = String::new();
    let mut last_break = None;
    while continues(cursor) {
        text += &gap.breaks;
        let line = cursor.rest_of_line();
        text += line;
        last_break = cursor.line_break();
        gap = BlockGap::read(cursor, indent);
        if !continues(cursor) {
            break;
        }
        let joins = folds
            && last_break == Some('\n')
            && !line.starts_with(is_blank)
            && !is_blank(cursor.peek());
        if !joins {
            text.extend(last_break);
        } else if gap.breaks.is_empty() {
            text.push(' ');
        }
    }
    if chomping != Chomping::Strip {
        text.extend(last_break);
    }
    if chomping == Chomping::Keep {
        text += &gap.breaks;
    }
    Ok((text, gap.end))
}

/// The rest of the line after `|` or `>`: how to chomp, and how much further the text is indented.
fn block_header(cursor: &mut Cursor) -> Result<(Chomping, Option<usize>), Fault> {
    let mut chomping = Chomping::Clip;
    let mut increment = None;
    loop {
        match cursor.peek() {
            '+' if chomping == Chomping::Clip => chomping = Chomping::Keep,
            '-' if chomping == Chomping::Clip => chomping = Chomping::Strip,
            digit @ '1'..='9' if increment.is_none() => {
                increment = Some(digit as usize - '0' as usize)
            }
            _ => break,
        }
        cursor.advance();
    }
    if cursor.peek() == ' ' {
        cursor.skip_spaces_and_comment();
    }
    if !ends_line(cursor.peek()) {
        return Err(cursor.fault("expected the line to end after `|` or `>`"));
    }
    cursor.line_break();
    Ok((chomping, increment))
}

/// The empty lines before a line of a block scalar, and that line's margin.
struct BlockGap {
    breaks: String,
    /// The widest margin among them.
    widest: usize,
    end: Mark,
}

impl BlockGap {
    fn read(cursor: &mut Cursor, indent: usize) -> Self {
        let mut gap = Self {
            breaks: String::new(),
            widest: 0,
            end: cursor.mark,
        };
        loop {
            while cursor.mark.column < indent && cursor.eat(' ') {}
            gap.widest = gap.widest.max(cursor.mark.column);
            let Some(line_break) = cursor.line_break() else {
                return gap;
            };
            gap.breaks.push(line_break);
            gap.end = cursor.mark;
        }
    }
}
