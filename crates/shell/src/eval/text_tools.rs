//! Programs whose output follows from their arguments and input alone.
//!
//! Each understands its common forms. Any other form has unknown output.

use itertools::Itertools;

use super::Shell;
use crate::files::ChangeKind;
use crate::path;
use crate::posix_regex::{self, Dialect};
use crate::syntax::unescape;
use crate::text::Text;
use crate::transcript::Status;
use crate::value::Value;

pub(super) const PROGRAMS: [&str; 17] = [
    "mktemp", "cat", "tee", "basename", "dirname", "realpath", "readlink", "seq", "tr", "sed",
    "cut", "head", "tail", "sort", "paste", "grep", "wc",
];

const LONGEST_SEQUENCE: usize = 20_000;

impl Shell<'_> {
    pub(super) fn text_tool(&mut self, program: &str, args: &[Value]) -> Option<Status> {
        if args.iter().any(|arg| !arg.certain) {
            return None;
        }
        let words: Vec<_> = args.iter().map(Value::raw).collect();
        let has_known_name = |path: &str| {
            Text::from_raw(path.trim_end_matches('/'))
                .known_suffix()
                .contains('/')
                || !path.contains(crate::text::HOLE)
        };
        match (program, words.as_slice()) {
            ("cat" | "tee", _) => self.pass_on(program, args)?,
            ("basename", [path]) if has_known_name(path) => self.print_line(path::base_name(path)),
            ("basename", [path, suffix]) if has_known_name(path) => {
                let name = path::base_name(path);
                self.print_line(
                    name.strip_suffix(suffix)
                        .filter(|stem| !stem.is_empty())
                        .unwrap_or(name),
                );
            }
            ("dirname", [path] | ["--", path]) if has_known_name(path) => {
                self.print_line(path::dir_name(path))
            }
            ("realpath", [path]) | ("readlink", ["-f", path]) => {
                self.print_line(self.absolute(&Text::from_raw(path)).raw())
            }
            ("mktemp", _) => {
                self.temporaries += 1;
                let number = if self.temporaries > 1 {
                    format!("#{}", self.temporaries)
                } else {
                    String::new()
                };
                self.print_line(&format!(
                    "/tmp/{}",
                    Text::unknown(&format!("$(mktemp{number})")).raw()
                ));
            }
            ("seq", _) => {
                let text = sequence(&words).filter(|text| self.spend(text.len() / 4))?;
                self.print(&args.last()?.with_text(text.into()));
            }
            ("grep", [flags, pattern, file])
                if matches!(*flags, "-q" | "-qE" | "-Eq") && !pattern.starts_with('-') =>
            {
                let source = self.locate(&Text::from_raw(file)).1.unchanged_source()?;
                let contents = self.host.text(&source)?;
                return self.filtered(program, &args[..2], &self.value(contents));
            }
            ("sed", [flag, .., file]) if flag.starts_with("-i") => {
                let (path, file) = self.locate(&Text::from_raw(file));
                file.contents?;
                self.change(path, ChangeKind::Written(None));
                return None;
            }
            _ => {
                let input = self.state.input.clone()?;
                let status = self.filtered(program, args, &input)?;
                self.state.input = None;
                return Some(status);
            }
        }
        Some(Status::OK)
    }

    /// Prints what a filter makes of its input.
    fn filtered(&mut self, program: &str, args: &[Value], input: &Value) -> Option<Status> {
        let words: Vec<_> = args.iter().map(Value::known).collect::<Option<_>>()?;
        let cost =
            input.known()?.len() * (16 + words.iter().map(|word| word.len()).sum::<usize>()) / 256;
        if !self.spend(cost) {
            return None;
        }
        let output = filter(program, &words, input.raw())?;
        let failed = program == "grep" && output.is_empty();
        let flags = &words[..words.len().saturating_sub(1)];
        let is_quiet = program == "grep" && flags.iter().any(|flags| flags.contains('q'));
        if self.spend_bytes(output.len()) && !is_quiet {
            self.print(&input.edited(output.into()));
        }
        Some(Status::of(Some(!failed)))
    }

    fn pass_on(&mut self, program: &str, args: &[Value]) -> Option<()> {
        let text = match args {
            [file] if program == "cat" && !file.text.is("-") => {
                self.locate(&file.text).1.contents?
            }
            [_, _, ..] if program == "cat" => return None,
            _ => self
                .state
                .input
                .take()
                .unwrap_or_else(|| self.value(Text::unknown(&format!("$({program})")))),
        };
        if program == "tee" {
            let append = args.iter().any(|arg| arg.text.is("-a"));
            for file in args
                .iter()
                .filter(|arg| !arg.raw().starts_with('-') && !arg.raw().starts_with("/dev/"))
            {
                self.write_file(&file.text, text.clone(), append);
            }
        }
        self.print(&text);
        Some(())
    }
}

fn lines<T: AsRef<str>>(lines: impl IntoIterator<Item = T>) -> String {
    lines
        .into_iter()
        .fold(String::new(), |text, line| text + line.as_ref() + "\n")
}

/// Splits `-d ,` or `-d,` off the front of the arguments.
fn option<'a, 'b>(name: &str, words: &'b [&'a str]) -> Option<(&'a str, &'b [&'a str])> {
    match words {
        [flag, value, rest @ ..] if *flag == name => Some((value, rest)),
        [flag, rest @ ..] => Some((flag.strip_prefix(name)?, rest)),
        [] => None,
    }
}

fn sequence(words: &[&str]) -> Option<String> {
    let (separator, words) = option("-s", words).unwrap_or(("\n", words));
    let numbers: Vec<i64> = words
        .iter()
        .map(|word| word.parse::<i32>().ok().map(i64::from))
        .collect::<Option<_>>()?;
    let (first, step, last) = match numbers[..] {
        [last] => (1, 1, last),
        [first, last] => (first, 1, last),
        [first, step, last] if step != 0 => (first, step, last),
        _ => return None,
    };
    let count = if (last - first) * step.signum() < 0 {
        0
    } else {
        (last - first) / step + 1
    };
    if count > LONGEST_SEQUENCE as i64
        || separator.len() >= 16
        || separator.contains(crate::text::HOLE)
    {
        return None;
    }
    if count == 0 {
        return Some(String::new());
    }
    Some(lines([(0..count)
        .map(|index| first + index * step)
        .join(separator)]))
}

fn filter(program: &str, words: &[&str], input: &str) -> Option<String> {
    let all = || input.split_terminator('\n');
    match (program, words) {
        ("tr", ["-d", set]) => {
            let set = characters(set)?;
            Some(input.replace(set.as_slice(), ""))
        }
        ("tr", [from, to]) if from.len() == 1 || !from.starts_with('-') => {
            let from = characters(from)?;
            let to = characters(to)?;
            input
                .chars()
                .map(|c| match from.iter().rposition(|own| *own == c) {
                    Some(at) => to.get(at).or(to.last()).copied(),
                    None => Some(c),
                })
                .collect()
        }
        ("sed", _) => substitute(words, input),
        ("cut", _) => cut(words, input),
        ("head" | "tail", _) => {
            let (count, _) = option("-n", words)
                .or(option("-", words))
                .filter(|(count, rest)| rest.is_empty() && !count.starts_with('+'))?;
            let count = count.parse::<usize>().ok()?;
            let all = input.split_inclusive('\n');
            let skipped = if program == "tail" {
                all.clone().count().saturating_sub(count)
            } else {
                0
            };
            Some(all.skip(skipped).take(count).collect())
        }
        ("sort", ["-n"] | ["-nu" | "-un"] | ["-n", "-u"] | ["-u", "-n"]) => {
            let mut numbers: Vec<(i64, &str)> = all()
                .map(|line| Some((line.parse().ok()?, line)))
                .collect::<Option<_>>()?;
            numbers.sort();
            if words != ["-n"] {
                numbers.dedup_by_key(|(number, _)| *number);
            }
            Some(lines(numbers.iter().map(|(_, line)| line)))
        }
        ("paste", _) => {
            let (separator, rest) =
                option("-sd", words).or_else(|| option("-d", words.strip_prefix(&["-s"])?))?;
            if separator.len() != 1 || !matches!(rest, [] | ["-"]) {
                return None;
            }
            Some(lines([all().join(separator)]))
        }
        ("grep", [flags @ .., pattern])
            if flags.iter().all(|flags| {
                flags.starts_with('-') && flags.chars().all(|flag| "-qEv".contains(flag))
            }) =>
        {
            let has = |flag| flags.iter().any(|flags| flags.contains(flag));
            let regex = posix_regex::compile(
                pattern,
                if has('E') {
                    Dialect::Extended
                } else {
                    Dialect::Basic
                },
            )?;
            Some(lines(all().filter(|line| regex.is_match(line) != has('v'))))
        }
        ("wc", ["-l"]) => Some(lines([input.matches('\n').count().to_string()])),
        ("wc", ["-w"]) => Some(lines([input.split_whitespace().count().to_string()])),
        _ => None,
    }
}

/// The characters of a set as `tr` takes it.
fn characters(set: &str) -> Option<Vec<char>> {
    let set = unescape(set);
    let mut all = Vec::new();
    let mut rest = set.as_str();
    while all.len() < 1024
        && let Some(first) = rest.chars().next()
    {
        if let Some((name, after)) = rest
            .strip_prefix("[:")
            .and_then(|class| class.split_once(":]"))
        {
            all.extend(
                crate::glob::class_ranges(name)?
                    .into_iter()
                    .flat_map(|(low, high)| low..=high),
            );
            rest = after;
            continue;
        }
        rest = &rest[first.len_utf8()..];
        let last = rest
            .strip_prefix('-')
            .and_then(|after| after.chars().next());
        rest = &rest[last.map_or(0, |last| 1 + last.len_utf8())..];
        all.extend((first..=last.unwrap_or(first)).take(1024));
    }
    if rest.is_empty() && all.iter().all(char::is_ascii) {
        Some(all)
    } else {
        None
    }
}

fn cut(words: &[&str], input: &str) -> Option<String> {
    let (separator, words) = option("-d", words).filter(|(separator, _)| separator.len() == 1)?;
    let (fields, _) = option("-f", words).filter(|(_, rest)| rest.is_empty())?;
    let (first, last) = fields.split_once('-').unwrap_or((fields, fields));
    let first = first.parse::<usize>().ok()?.checked_sub(1)?;
    let last = if last.is_empty() {
        usize::MAX
    } else {
        last.parse().ok()?
    };
    let select = |line: &str| line.split(separator).take(last).skip(first).join(separator);
    Some(lines(input.split_terminator('\n').map(|line| {
        if line.contains(separator) {
            select(line)
        } else {
            line.to_owned()
        }
    })))
}

/// `sed` with one `s` command.
fn substitute(words: &[&str], input: &str) -> Option<String> {
    let (script, flags) = words.split_last()?;
    if !flags
        .iter()
        .all(|flag| ["-E", "-r", "-e", "-n"].contains(flag))
    {
        return None;
    }
    let dialect = if flags.contains(&"-E") || flags.contains(&"-r") {
        Dialect::Extended
    } else {
        Dialect::Basic
    };
    let delimiter = script
        .strip_prefix('s')?
        .chars()
        .next()
        .filter(char::is_ascii_punctuation)?;
    let mut escaped = false;
    let parts: Vec<_> = (script[2..].split(|c| {
        let splits = c == delimiter && !escaped;
        escaped = c == '\\' && !escaped;
        splits
    }))
    .collect();
    let [pattern, replacement, options] = parts[..] else {
        return None;
    };
    if !options.chars().all(|option| "gp".contains(option)) {
        return None;
    }
    if input.len().saturating_mul(replacement.len()) > super::LONGEST_TEXT {
        return None;
    }
    let regex = posix_regex::compile(pattern, dialect)?;
    let replacement = template(replacement)?;
    let mut out = String::new();
    for line in input.split_inclusive('\n') {
        let (text, end) = line.split_at(line.trim_end_matches('\n').len());
        let copies = usize::from(!flags.contains(&"-n"))
            + usize::from(options.contains('p') && regex.is_match(text));
        let replaced = regex.replacen(
            text,
            usize::from(!options.contains('g')),
            replacement.as_str(),
        );
        out.push_str(&[&replaced, end].concat().repeat(copies));
    }
    Some(out)
}

/// A `sed` replacement in the regular expression engine's own notation.
fn template(replacement: &str) -> Option<String> {
    let mut out = String::new();
    let mut chars = replacement.chars();
    while let Some(c) = chars.next() {
        match (c, if c == '\\' { chars.next()? } else { c }) {
            ('\\', group @ '0'..='9') => out.extend(['$', '{', group, '}']),
            ('\\', 'n') => out.push('\n'),
            ('\\', letter) if letter.is_alphabetic() => return None,
            ('&', _) => out.push_str("${0}"),
            (_, '$') => out.push_str("$$"),
            (_, c) => out.push(c),
        }
    }
    Some(out)
}
