//! `echo` and `printf`.

use super::Shell;
use super::redirect::Sink;
use super::variables::Data;
use crate::syntax::{is_name, unescape};
use crate::text::Text;
use crate::value::{Builder, Value};

/// Fields wider than this are left unknown.
const WIDEST: usize = 4096;

impl Shell<'_> {
    pub(super) fn echo(&mut self, args: &[Value]) {
        let is_flags = |arg: &&Value| {
            arg.raw().strip_prefix('-').is_some_and(|flags| {
                !flags.is_empty() && flags.chars().all(|flag| "neE".contains(flag))
            })
        };
        let (flags, words) = args.split_at(args.iter().take_while(is_flags).count());
        let has = |flag| flags.iter().any(|flags| flags.raw().contains(flag));
        let mut line = if let [only] = words {
            only.clone()
        } else {
            self.join(words, " ")
        };
        if has('e') {
            line = line.with_text(line.text.map_known(unescape));
        }
        self.print(&line);
        if !has('n') && self.sink == Sink::Captured {
            self.print(&self.value("\n"));
        }
    }

    pub(super) fn printf(&mut self, args: &[Value]) {
        let (target, args) = match args {
            [flag, name, rest @ ..] if flag.text.is("-v") => (Some(name.raw()), rest),
            _ => (None, args),
        };
        let args = &args[usize::from(args.first().is_some_and(|first| first.text.is("--")))..];
        let Some((format, args)) = args.split_first() else {
            return;
        };
        let text = self
            .format(format, args)
            .unwrap_or_else(|| self.value(Text::unknown("$(printf)")));
        match target {
            Some(name) if is_name(name) => self.set(&name.into(), Data::Scalar(text)),
            Some(_) => {}
            None => self.print(&text),
        }
    }

    fn format(&mut self, format: &Value, mut args: &[Value]) -> Option<Value> {
        let mut out = Builder::default();
        let literal = |out: &mut Builder, text: &str| {
            if text.contains('\\') {
                out.push(&unescape(text), &format.origin)
            } else {
                out.push(text, &format.origin)
            }
        };
        loop {
            let mut rest = format.known()?;
            let waiting = args.len();
            let before = out.raw().len();
            while let Some((text, after)) = rest.split_once('%') {
                literal(&mut out, text);
                let length = after.find(|c: char| !c.is_ascii_digit() && !"-.".contains(c))?;
                let modifiers = &after[..length];
                let conversion = after[length..].chars().next()?;
                rest = &after[length + conversion.len_utf8()..];
                if conversion == '%' {
                    literal(&mut out, "%");
                    continue;
                }
                let arg = args
                    .split_off_first()
                    .cloned()
                    .unwrap_or_else(|| self.value(""));
                let text = if arg.certain {
                    convert(&arg.text, modifiers, conversion)
                } else {
                    None
                };
                out.push_value(&arg.edited(text.unwrap_or_else(|| Text::unknown("$(printf)"))));
                if out.raw().len() > super::LONGEST_TEXT {
                    return None;
                }
            }
            literal(&mut out, rest);
            if !self.spend_bytes(out.raw().len() - before + format.raw().len()) {
                return None;
            }
            if args.is_empty() || args.len() == waiting {
                return Some(self.finish(out));
            }
        }
    }
}

fn convert(arg: &Text, modifiers: &str, conversion: char) -> Option<Text> {
    let (width, precision) = modifiers.split_once('.').unwrap_or((modifiers, ""));
    let precision = precision.parse::<u8>().ok();
    let integer = || {
        if arg.is("") {
            Some(0)
        } else {
            arg.known()?
                .parse::<i64>()
                .ok()
                .filter(|n| *n == 0 || !arg.raw().starts_with('0'))
        }
    };
    let text = match (conversion, precision) {
        ('s', None) => arg.clone(),
        ('s', Some(most)) => arg
            .known()?
            .chars()
            .take(most.into())
            .collect::<String>()
            .into(),
        ('b', None) => arg.map_known(unescape),
        ('q', None) if arg.is("") => "''".into(),
        ('q', None) if !arg.raw().contains(['\n', '\t']) => arg.map_known(quote),
        ('d' | 'i', None) => integer()?.to_string().into(),
        ('x', None) => format!("{:x}", integer()?).into(),
        ('f', _) => format!(
            "{:.*}",
            precision.unwrap_or(6).into(),
            arg.known()?.parse::<f64>().ok()?
        )
        .into(),
        _ => return None,
    };
    if width.is_empty() {
        return Some(text);
    }
    let text = text.known()?;
    let size = width
        .trim_start_matches('-')
        .parse()
        .ok()
        .filter(|size| *size <= WIDEST)?;
    Some(
        match width.as_bytes()[0] {
            b'-' => format!("{text:<size$}"),
            b'0' if conversion != 's' => match text.strip_prefix('-') {
                Some(digits) => format!("-{digits:0>0$}", size.saturating_sub(1)),
                None => format!("{text:0>size$}"),
            },
            _ => format!("{text:>size$}"),
        }
        .into(),
    )
}

fn quote(text: &str) -> String {
    let mut quoted = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_ascii() && !c.is_ascii_alphanumeric() && !"_-./:=@%+".contains(c) {
            quoted.push('\\');
        }
        quoted.push(c);
    }
    quoted
}
