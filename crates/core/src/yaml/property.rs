//! Anchors, tags and directives.

use percent_encoding::percent_decode_str;

use super::Fault;
use super::cursor::{Cursor, ends_line, ends_word};

/// A tag as it is written. `!!int` has the handle `!!`; `!<uri>` and a lone `!` have none.
pub(super) struct Tag<'a> {
    pub handle: Option<&'a str>,
    pub suffix: String,
}

pub(super) enum Directive<'a> {
    Version,
    Tag { handle: &'a str, prefix: String },
    Other,
}

fn is_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '-' || c == '_'
}

fn at_separator(cursor: &Cursor) -> bool {
    cursor.peek() == ' ' || ends_line(cursor.peek())
}

/// The name after `&` or `*`.
pub(super) fn anchor<'a>(cursor: &mut Cursor<'a>) -> Result<&'a str, Fault> {
    let sign = cursor.peek();
    cursor.advance();
    let name = cursor.take_while(is_name);
    let next = cursor.peek();
    if name.is_empty() || !(ends_word(next) || "?:,]}%@`".contains(next)) {
        return Err(cursor.fault(format!(
            "expected a name of letters and digits after `{sign}`"
        )));
    }
    Ok(name)
}

pub(super) fn tag<'a>(cursor: &mut Cursor<'a>) -> Result<Tag<'a>, Fault> {
    match read_tag(cursor) {
        Some(tag) if at_separator(cursor) => Ok(tag),
        _ => Err(cursor.fault("found a `!` that begins no well-formed tag")),
    }
}

fn read_tag<'a>(cursor: &mut Cursor<'a>) -> Option<Tag<'a>> {
    let start = cursor.mark;
    cursor.advance();
    if ends_word(cursor.peek()) {
        return Some(Tag {
            handle: None,
            suffix: "!".to_owned(),
        });
    }
    if cursor.eat('<') {
        let suffix = uri(cursor)?;
        return if cursor.eat('>') {
            Some(Tag {
                handle: None,
                suffix,
            })
        } else {
            None
        };
    }
    let mut word = cursor.rest().chars().take_while(|c| !ends_word(*c));
    if word.any(|c| c == '!') {
        cursor.take_while(is_name);
        if !cursor.eat('!') {
            return None;
        }
    }
    Some(Tag {
        handle: Some(cursor.since(start)),
        suffix: uri(cursor)?,
    })
}

fn uri(cursor: &mut Cursor) -> Option<String> {
    let text = cursor.take_while(|c| is_name(c) || ";/?:@&=+$,.!~*'()[]%".contains(c));
    let is_escape = |after: &str| after.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
    if text.is_empty() || !text.split('%').skip(1).all(is_escape) {
        return None;
    }
    Some(percent_decode_str(text).decode_utf8().ok()?.into_owned())
}

/// A line that begins with `%`.
pub(super) fn directive<'a>(cursor: &mut Cursor<'a>) -> Result<Directive<'a>, Fault> {
    read_directive(cursor)
        .ok_or_else(|| cursor.fault("found a `%` that begins no well-formed directive"))
}

fn read_directive<'a>(cursor: &mut Cursor<'a>) -> Option<Directive<'a>> {
    cursor.advance();
    let name = cursor.take_while(is_name);
    if name.is_empty() || !at_separator(cursor) {
        return None;
    }
    cursor.spaces();
    let directive = match name {
        "YAML" => {
            let digits = |cursor: &mut Cursor<'a>| cursor.take_while(|c| c.is_ascii_digit());
            if digits(cursor).parse() != Ok(1) || !cursor.eat('.') || digits(cursor).is_empty() {
                return None;
            }
            Directive::Version
        }
        "TAG" => {
            let handle = cursor.take_while(|c| c == '!' || is_name(c));
            let inside = handle.strip_prefix('!')?;
            let is_handle = inside.is_empty() || inside.strip_suffix('!')?.chars().all(is_name);
            if !is_handle || cursor.spaces().is_empty() {
                return None;
            }
            Directive::Tag {
                handle,
                prefix: uri(cursor)?,
            }
        }
        _ => {
            cursor.rest_of_line();
            Directive::Other
        }
    };
    if cursor.peek() == ' ' {
        cursor.skip_spaces_and_comment();
    }
    if ends_line(cursor.peek()) {
        Some(directive)
    } else {
        None
    }
}
