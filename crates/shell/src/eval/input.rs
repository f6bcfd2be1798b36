//! `read` and `mapfile`.

use std::rc::Rc;

use super::Shell;
use super::variables::Data;
use crate::syntax::is_name;
use crate::text::{HOLE, Text};
use crate::transcript::Status;
use crate::value::Value;

#[derive(Default)]
struct Request {
    names: Vec<Rc<str>>,
    array: bool,
    /// `-r` for `read`, `-t` for `mapfile`.
    raw: bool,
    /// A flag changes what is read in a way that is not followed.
    unusual: bool,
}

impl Request {
    fn new(args: &[Value], raw_flag: char) -> Self {
        let mut request = Self::default();
        let mut args = args.iter().map(Value::raw);
        while let Some(arg) = args.next() {
            if !arg.starts_with('-') {
                if is_name(arg) {
                    request.names.push(arg.into());
                }
                continue;
            }
            request.array |= arg.contains('a');
            request.raw |= arg.contains(raw_flag);
            let is_other = |flag: char| !['-', 'a', 'r', raw_flag].contains(&flag);
            request.unusual |= arg.contains(is_other);
            if arg.ends_with(|flag| is_other(flag) && "dnNptu".contains(flag)) {
                args.next();
            }
        }
        request
    }
}

/// Splits off a line's first field, as `read` does.
fn next_field<'a>(line: &'a str, separators: &str) -> (&'a str, &'a str) {
    let is_blank = |c: char| c.is_ascii_whitespace() && separators.contains(c);
    let (field, rest) = line.split_at(line.find(|c| separators.contains(c)).unwrap_or(line.len()));
    let rest = rest.trim_start_matches(is_blank);
    (
        field,
        rest.strip_prefix(|c| separators.contains(c))
            .unwrap_or(rest)
            .trim_start_matches(is_blank),
    )
}

impl Shell<'_> {
    pub(super) fn read(&mut self, args: &[Value]) -> Status {
        let mut request = Request::new(args, 'r');
        if request.names.is_empty() {
            request.names.push("REPLY".into());
        }
        let input = self
            .state
            .input
            .take()
            .filter(|input| !request.unusual && self.spend_bytes(input.raw().len()));
        let line = input
            .as_ref()
            .map(|input| input.raw().split_inclusive('\n').next().unwrap_or_default());
        // In a list such as `a:$PORT,b:$PORT`, an unknown part is taken to hold no separator.
        let is_list = |line: &str| {
            request.array
                && self.separators().is(",")
                && line.ends_with('\n')
                && !line.starts_with(HOLE)
        };
        let (Some(input), Some(line)) = (
            &input,
            line.filter(|line| {
                (!line.contains(HOLE) || is_list(line)) && (request.raw || !line.contains('\\'))
            }),
        ) else {
            for name in &request.names {
                if request.array {
                    self.set(name, Data::Unknown)
                } else {
                    self.set_unknown(name)
                }
            }
            return Status::Unknown;
        };
        self.state.input = Some(input.with_text(Text::from_raw(&input.raw()[line.len()..])));
        let separators = self.separators();
        let separators = separators.known_prefix();
        let mut rest = line
            .trim_end_matches('\n')
            .trim_matches(|c: char| c.is_ascii_whitespace() && separators.contains(c));
        for (index, name) in request.names.iter().enumerate() {
            let mut fields = Vec::new();
            while !rest.is_empty() && (request.array || fields.is_empty()) {
                let (field, after) = next_field(rest, separators);
                let takes_rest =
                    !request.array && index + 1 == request.names.len() && !after.is_empty();
                fields.push(input.with_text(Text::from_raw(if takes_rest { rest } else { field })));
                rest = after;
            }
            self.spend(fields.len());
            self.set(
                name,
                if request.array {
                    Data::List(fields)
                } else {
                    Data::Scalar(fields.pop().unwrap_or_else(|| self.value("")))
                },
            );
        }
        Status::of(Some(line.ends_with('\n')))
    }

    pub(super) fn mapfile(&mut self, args: &[Value]) {
        let request = Request::new(args, 't');
        let input = self
            .state
            .input
            .take()
            .filter(|input| !request.unusual && input.known().is_some());
        let data = match input {
            Some(input) => {
                let lines = input.raw().split_inclusive('\n').map(|line| {
                    if request.raw {
                        line.trim_end_matches('\n')
                    } else {
                        line
                    }
                });
                Data::List(lines.map(|line| input.with_text(line.into())).collect())
            }
            None => Data::Unknown,
        };
        self.spend(data.weight() * 4);
        self.set(
            &request
                .names
                .first()
                .cloned()
                .unwrap_or_else(|| "MAPFILE".into()),
            data,
        );
    }
}
