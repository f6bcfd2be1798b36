//! What one branch knows, and what two branches that meet still know.

use std::rc::Rc;

use super::Start;
use super::table::Table;
use super::variables::{Variable, either_list, same_list};
use crate::files::Files;
use crate::syntax::ast::Command;
use crate::text::Text;
use crate::transcript::{Environment, Status};
use crate::value::{Builder, Place, Value};

pub(super) struct Function {
    pub body: Rc<Command>,
    pub file: Rc<str>,
    /// Its `BASH_SOURCE`.
    pub source: Text,
    pub exported: bool,
}

/// After a merge, an option is on only if it was on in both branches.
#[derive(Clone, Copy, Default)]
pub(super) struct Options {
    pub errexit: bool,
    pub nounset: bool,
    pub pipefail: bool,
    pub allexport: bool,
    pub noglob: bool,
    pub nullglob: bool,
}

/// Every field is shared, so a clone allocates nothing.
#[derive(Clone)]
pub(super) struct State {
    pub variables: Table<Variable>,
    pub functions: Table<Function>,
    /// The exported variables, kept until one of them changes.
    pub environment: Option<Environment>,
    /// A variable that is not in the table may have been set by code that could not be read.
    pub open: bool,
    /// In a container, which has none of the host's variables.
    pub isolated: bool,
    pub args: Rc<Vec<Value>>,
    pub options: Options,
    pub status: Status,
    pub cwd: Text,
    /// Where `popd` and `cd -` return to.
    pub previous_cwd: Option<Text>,
    pub files: Files,
    /// What is left on standard input, if that is known.
    pub input: Option<Value>,
    /// What has been printed into a pipe, a file or a `$(...)`.
    pub output: Option<Rc<Builder>>,
}

impl State {
    pub fn new(start: &Start, place: &Place) -> Self {
        Self {
            variables: Table::default(),
            functions: Table::default(),
            environment: None,
            open: false,
            isolated: false,
            args: Rc::new(
                start
                    .args
                    .iter()
                    .map(|arg| Value::new(arg.clone(), place.clone()))
                    .collect(),
            ),
            options: Options {
                errexit: start.errexit,
                ..Options::default()
            },
            status: Status::OK,
            cwd: start.cwd.clone(),
            previous_cwd: None,
            files: start.files.clone(),
            input: None,
            output: None,
        }
    }

    /// Keeps what holds for `other` too. Returns the work done, in steps.
    pub fn merge(&mut self, other: &Self) -> usize {
        let work = self.merge_variables(other) + self.files.merge(&other.files);
        for name in self.functions.differences(&other.functions) {
            if self.functions.get(&name).is_none() {
                self.functions
                    .put(&name, other.functions.get(&name).cloned());
            }
        }
        if !same_list(&self.args, &other.args) {
            self.args = Rc::new(either_list(&self.args, &other.args, "@"));
        }
        if other.open && !self.open {
            self.open = true;
            self.environment = None;
        }
        let own = &mut self.options;
        let others = other.options;
        own.errexit &= others.errexit;
        own.nounset &= others.nounset;
        own.pipefail &= others.pipefail;
        own.allexport &= others.allexport;
        own.noglob &= others.noglob;
        own.nullglob &= others.nullglob;
        self.status = self.status.either(other.status);
        if self.cwd != other.cwd {
            self.cwd = [Text::from("/"), Text::unknown_variable("PWD")]
                .into_iter()
                .collect();
        }
        self.previous_cwd
            .take_if(|own| other.previous_cwd.as_ref() != Some(own));
        self.input.take_if(|own| {
            other
                .input
                .as_ref()
                .is_none_or(|others| others.text != own.text)
        });
        work + self.merge_output(other)
    }

    fn merge_variables(&mut self, other: &Self) -> usize {
        let mut work = 1;
        for name in self.variables.differences(&other.variables) {
            let merged =
                Variable::either(self.variables.get(&name), other.variables.get(&name), &name);
            work += merged.as_ref().map_or(1, |variable| variable.data.weight());
            if [merged.as_ref(), self.variables.get(&name)]
                .into_iter()
                .flatten()
                .any(|v| v.affects_environment())
            {
                self.environment = None;
            }
            self.variables.put(&name, merged);
        }
        work
    }

    fn merge_output(&mut self, other: &Self) -> usize {
        let printed = |state: &Self| {
            state
                .output
                .as_ref()
                .map_or("", |output| output.raw())
                .len()
        };
        if self.output.as_ref().map(|own| own.raw())
            != other.output.as_ref().map(|others| others.raw())
        {
            let nowhere = Place {
                file: "".into(),
                line: 0,
            };
            let value = |state: &Self| {
                state
                    .output
                    .as_deref()
                    .cloned()
                    .unwrap_or_default()
                    .take(&nowhere)
            };
            let own = value(self);
            let others = value(other);
            let longer_first = if own.raw().is_empty() {
                others.either(&own, "…")
            } else {
                own.either(&others, "…")
            };
            let mut output = Builder::default();
            output.push_value(&longer_first);
            self.output = Some(Rc::new(output));
        }
        printed(other) / super::BYTES_PER_STEP
    }

    /// Whether a loop that has gone from `earlier` to this state has nothing more to show.
    pub fn settled_since(&self, earlier: &Self) -> bool {
        let same = |name: &Rc<str>| match (self.variables.get(name), earlier.variables.get(name)) {
            (Some(now), Some(then)) => now.data.same(&then.data),
            _ => false,
        };
        same_list(&self.args, &earlier.args)
            && self
                .variables
                .differences(&earlier.variables)
                .iter()
                .all(same)
    }
}
