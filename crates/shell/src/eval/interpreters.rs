//! Programs in other languages that a script holds: inline Python and `awk`.

use std::cell::RefCell;
use std::rc::Rc;

use super::Shell;
use crate::host::Datum;
use crate::python::{Program, Surroundings};
use crate::recent::Recent;
use crate::transcript::Status;
use crate::value::Value;

pub(super) const PROGRAMS: [&str; 3] = ["python", "python3", "awk"];

thread_local! {
 static PYTHON: RefCell<Recent<Program>> = RefCell::default();
}

impl Shell<'_> {
    pub(super) fn python(&mut self, args: &[Value]) -> Option<Status> {
        let (source, argv) = match args {
            [flag, source, rest @ ..] if flag.text.is("-c") => (
                source.clone(),
                std::iter::once(flag).chain(rest).cloned().collect(),
            ),
            [flag, ..] if !flag.text.is("-") => return None,
            _ => (self.state.input.take()?, args.to_vec()),
        };
        if args.iter().any(|arg| !arg.certain) || !self.spend(source.raw().len() / 16) {
            return None;
        }
        let program = PYTHON.with_borrow_mut(|recent| recent.get(&source, Program::parse))?;
        let (output, status) = program.follow(&argv, self)?;
        if !output.text.is("") {
            self.print(&output);
        }
        Some(Status::Code(status))
    }

    pub(super) fn awk(&mut self, args: &[Value]) -> Option<Status> {
        let known = args
            .iter()
            .map(|arg| if arg.certain { arg.known() } else { None });
        let words: Vec<_> = known.collect::<Option<_>>()?;
        let input = self.state.input.clone();
        let input = input.as_ref().and_then(Value::known);
        self.spend_bytes(words.iter().chain(&input).map(|text| text.len()).sum());
        let (output, status) = crate::awk::follow(&words, input)?;
        if !output.is_empty() {
            self.print(&self.value(output));
        }
        Some(Status::Code(status))
    }
}

impl Surroundings for Shell<'_> {
    fn variable(&mut self, name: &str) -> Option<Value> {
        self.exported(name)
    }

    fn variables(&mut self) -> Option<Vec<(Rc<str>, Value)>> {
        // The host answers for one name at a time, so only a container's variables can be listed.
        if !self.state.isolated || self.state.open {
            return None;
        }
        let environment = self.environment();
        let set = environment.iter().filter_map(|variable| {
            Some((
                variable.name.clone(),
                Value::new(variable.value.clone()?, variable.origin.clone()),
            ))
        });
        Some(set.collect())
    }

    fn yaml(&mut self, path: &Value) -> Option<Rc<Datum>> {
        let source = self.locate(&path.text).1.unchanged_source()?;
        self.host.yaml(&source)
    }

    fn charge(&mut self, steps: usize) -> bool {
        self.spend(steps)
    }
}
