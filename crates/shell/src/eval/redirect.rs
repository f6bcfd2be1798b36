//! Standard input and output.

use std::rc::Rc;

use super::Shell;
use crate::files::{ChangeKind, Located};
use crate::host::PathKind;
use crate::syntax::ast::{Redirect, RedirectKind};
use crate::text::Text;
use crate::transcript::EventKind;
use crate::value::{Builder, Value};

/// Where standard output goes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sink {
    Terminal,
    /// Standard error.
    Errors,
    /// Into the state's `output`.
    Captured,
    Nowhere,
}

enum Output {
    Same,
    To(Sink),
    File { path: Text, append: bool },
}

impl Shell<'_> {
    pub(super) fn print(&mut self, value: &Value) {
        match self.sink {
            Sink::Terminal | Sink::Errors => {
                self.emit(EventKind::Echo {
                    text: value.text.clone(),
                    stderr: self.sink == Sink::Errors,
                });
            }
            Sink::Captured => {
                let output = self.state.output.get_or_insert_default();
                let length = output.raw().len();
                let shared = Rc::strong_count(output) > 1;
                Rc::make_mut(output).push_value(value);
                let total = length + value.raw().len();
                self.spend_bytes(if shared || total > super::LONGEST_TEXT {
                    total
                } else {
                    value.raw().len()
                });
            }
            Sink::Nowhere => {}
        }
    }

    /// Prints encoded text and a newline.
    pub(super) fn print_line(&mut self, raw: &str) {
        self.print(&self.value(Text::from_raw(&format!("{raw}\n"))));
    }

    /// What `work` prints.
    pub(super) fn capture(&mut self, work: impl FnOnce(&mut Self)) -> Builder {
        let outer_sink = std::mem::replace(&mut self.sink, Sink::Captured);
        let outer_output = self.state.output.take();
        work(self);
        self.sink = outer_sink;
        std::mem::replace(&mut self.state.output, outer_output)
            .map(Rc::unwrap_or_clone)
            .unwrap_or_default()
    }

    pub(super) fn finish(&self, mut builder: Builder) -> Value {
        builder.take(&self.place)
    }

    pub(super) fn redirected(&mut self, redirects: &[Redirect], work: impl FnOnce(&mut Self)) {
        if redirects.is_empty() {
            return work(self);
        }
        let line = self.place.line;
        let mut outer_input = None;
        let mut output = Output::Same;
        for redirect in redirects {
            if let Some(input) = self.open(redirect, &mut output) {
                outer_input.get_or_insert(std::mem::replace(&mut self.state.input, input));
            }
        }
        match output {
            _ if !self.running() => {}
            Output::Same => work(self),
            Output::To(sink) => {
                let outer = std::mem::replace(&mut self.sink, sink);
                work(self);
                self.sink = outer;
            }
            Output::File { path, append } => {
                let text = self.capture(work);
                self.place.line = line;
                self.write_file(&path, self.finish(text), append);
            }
        }
        if let Some(input) = outer_input {
            self.state.input = input;
        }
    }

    /// Applies one redirection to `output`, or returns the standard input that it gives.
    fn open(&mut self, redirect: &Redirect, output: &mut Output) -> Option<Option<Value>> {
        let input = match &redirect.kind {
            RedirectKind::Heredoc(body) => body.get().map(|body| self.expand_text(body)),
            RedirectKind::HereString(word) => {
                let text = self.expand_text(word);
                Some(self.concatenate(&text, &self.value("\n")))
            }
            RedirectKind::Read(word) => match word.parts.as_slice() {
                [crate::syntax::ast::Part::Process(body)] => {
                    let status = self.state.status;
                    let printed = self.capture(|shell| shell.subshell(|shell| shell.list(body)));
                    self.state.status = status;
                    Some(self.finish(printed))
                }
                _ => {
                    let path = self.expand_text(word).text;
                    self.locate(&path).1.contents
                }
            },
            RedirectKind::Duplicate(word) => {
                if redirect.descriptor == 1 && !self.expand_text(word).text.is("1") {
                    *output = Output::To(Sink::Errors);
                }
                None
            }
            RedirectKind::Write { target, append } => {
                let path = self.expand_text(target).text;
                match path.raw() {
                    _ if redirect.descriptor != 1 => {}
                    "/dev/null" => *output = Output::To(Sink::Nowhere),
                    "/dev/stderr" => *output = Output::To(Sink::Errors),
                    "/dev/stdout" => {}
                    _ => {
                        *output = Output::File {
                            path,
                            append: *append,
                        }
                    }
                }
                None
            }
        };
        if redirect.descriptor == 0 {
            Some(input)
        } else {
            None
        }
    }

    pub(super) fn write_file(&mut self, path: &Text, text: Value, append: bool) {
        let path = self.absolute(path);
        let existing = if append {
            Some(self.locate(&path).1)
        } else {
            None
        };
        let contents = match existing {
            None => Some(text.clone()),
            Some(Located {
                contents: Some(before),
                ..
            }) => Some(self.concatenate(&before, &text)),
            Some(Located {
                entry: PathKind::Absent,
                ..
            }) => Some(text.clone()),
            Some(Located {
                source: None,
                clone: None,
                ..
            }) => {
                let unknown = [Text::unknown("…"), "\n".into()]
                    .into_iter()
                    .collect::<Text>();
                Some(self.concatenate(&self.value(unknown), &text))
            }
            // Adding to a file leaves it the file that it was.
            Some(_) => None,
        };
        if contents.is_some() {
            self.change(path.clone(), ChangeKind::Written(contents));
        }
        let text = Box::new(text);
        self.emit(EventKind::Write { path, text, append });
    }
}
