//! POSIX regular expressions, as `[[ =~ ]]`, `sed` and `grep` take them.

use std::cell::RefCell;
use std::rc::Rc;

use regex_lite::{Regex, RegexBuilder};
use rustc_hash::FxHashMap;

use crate::text::HOLE;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Dialect {
    Basic,
    Extended,
}

thread_local! {
    /// The same few expressions come up in every run, and compiling one costs more than a run.
    static COMPILED: RefCell<FxHashMap<String, Option<Rc<Regex>>>> = RefCell::default();
}

const MOST_KEPT: usize = 256;
const LARGEST_PROGRAM: usize = 1 << 16;

/// `None` for an expression that is unknown, invalid or beyond the engine, as back-references are.
pub(crate) fn compile(pattern: &str, dialect: Dialect) -> Option<Rc<Regex>> {
    let translated = translate(pattern, dialect)?;
    COMPILED.with_borrow_mut(|compiled| {
        if compiled.len() > MOST_KEPT {
            compiled.clear();
        }
        let build = |pattern: &String| {
            let mut builder = RegexBuilder::new(pattern);
            builder
                .dot_matches_new_line(true)
                .size_limit(LARGEST_PROGRAM)
                .build()
                .ok()
                .map(Rc::new)
        };
        compiled.entry(translated).or_insert_with_key(build).clone()
    })
}

fn translate(pattern: &str, dialect: Dialect) -> Option<String> {
    const SWAPPED_IN_BASIC: &str = "(){}+?|";
    if pattern.contains(HOLE) {
        return None;
    }
    let swapped = |c| dialect == Dialect::Basic && SWAPPED_IN_BASIC.contains(c);
    let mut out = String::with_capacity(pattern.len() + 8);
    let mut chars = pattern.chars();
    while let Some(c) = chars.next() {
        match c {
            '\\' => match chars.next()? {
                c if swapped(c) => out.push(c),
                c if c.is_ascii_punctuation() || "sSwWbnt".contains(c) => out.extend(['\\', c]),
                ' ' => out.push(' '),
                _ => return None,
            },
            '[' => chars = bracket(chars.as_str(), &mut out)?.chars(),
            c if swapped(c) => out.extend(['\\', c]),
            c => out.push(c),
        }
    }
    Some(out)
}

/// Copies a bracket expression, in which POSIX takes a backslash literally. Returns what follows.
fn bracket<'a>(mut rest: &'a str, out: &mut String) -> Option<&'a str> {
    out.push('[');
    if let Some(after) = rest.strip_prefix('^') {
        out.push('^');
        rest = after;
    }
    let start = out.len();
    loop {
        let length = if rest.starts_with("[:") {
            rest.find(":]")? + 2
        } else {
            rest.chars().next()?.len_utf8()
        };
        let (item, after) = rest.split_at(length);
        rest = after;
        if item == "]" && out.len() > start {
            out.push(']');
            return Some(rest);
        }
        if ["\\", "[", "]", "&", "~"].contains(&item) {
            out.push('\\');
        }
        out.push_str(item);
    }
}
