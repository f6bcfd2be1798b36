//! What the workflow files give one row on one runner.

use std::borrow::Cow;
use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use serde_json::Value;
use sweepcheck_shell::{ParseError, Script, Text};

use super::expression::{self, Contexts, Expression, Known};
use super::mount::WORKSPACE;
use super::workflow::{Caller, InputKind};

/// Its variables are worked out only when a script reads them.
pub(super) struct WorkflowJob {
    pub caller: Caller,
    matrix: Calling,
    pub runner: Rc<str>,
    /// A value is being read through `env.`, where a further `env.` is not allowed.
    in_env: Cell<bool>,
    /// The template-wide variables that have been worked out, in the template's order.
    known: Box<[OnceCell<Text>]>,
}

/// Equal jobs have the same variables and the same step.
impl PartialEq for WorkflowJob {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.caller.call, &other.caller.call)
            && Rc::ptr_eq(&self.caller.template, &other.caller.template)
            && self.runner == other.runner
            && self.matrix == other.matrix
    }
}

/// The calling workflow's side of a job, where `matrix` is in reach and `inputs` is not.
#[derive(PartialEq)]
struct Calling(Rc<Value>);

impl Contexts for Calling {
    fn get(&self, context: &str, name: &str) -> Known<'_> {
        match context {
            "matrix" => Some(Cow::Borrowed(&self.0)),
            _ => github(context, name),
        }
    }
}

fn github<'a>(context: &str, name: &str) -> Known<'a> {
    match (context, name) {
        ("github", "workspace") => Some(Cow::Owned(WORKSPACE.into())),
        // A pull request with none of the labels that alter a run.
        ("github", "event") => Some(Cow::Owned(Value::Null)),
        _ => None,
    }
}

impl Contexts for WorkflowJob {
    fn get(&self, context: &str, name: &str) -> Known<'_> {
        match (context, name) {
            ("inputs", _) => self.input(name),
            ("env", _) if !self.in_env.replace(true) => {
                let found = self.shared_variable(name).unwrap_or_default();
                self.in_env.set(false);
                Some(Cow::Owned(found.known()?.into()))
            }
            ("runner", "name") => Some(Cow::Owned((*self.runner).into())),
            _ => github(context, name),
        }
    }
}

impl WorkflowJob {
    pub fn new(caller: &Caller, matrix: &Rc<Value>, runner: &str) -> Self {
        Self {
            caller: caller.clone(),
            matrix: Calling(matrix.clone()),
            runner: runner.into(),
            in_env: Cell::new(false),
            known: vec![OnceCell::new(); caller.template.env.len()].into(),
        }
    }

    fn input(&self, name: &str) -> Known<'_> {
        let Some(declared) = self.caller.template.inputs.get(name) else {
            return Some(Cow::Owned(Value::Null));
        };
        let given = match self
            .caller
            .call
            .with
            .get(name)
            .or(declared.default.as_ref())
        {
            Some(given) => given.evaluate(&self.matrix)?,
            None => Cow::Owned(Value::Null),
        };
        Some(match declared.kind {
            InputKind::Boolean => Cow::Owned((expression::string(&given) == "true").into()),
            InputKind::Text if !given.is_string() => Cow::Owned(expression::string(&given).into()),
            InputKind::Text | InputKind::Number => given,
        })
    }

    /// A variable that the template sets.
    pub fn variable(&self, name: &str) -> Option<Text> {
        match self.caller.template.step_env.get(name) {
            Some(value) => Some(self.text(name, value)),
            None => self.shared_variable(name),
        }
    }

    fn shared_variable(&self, name: &str) -> Option<Text> {
        let (index, _, value) = self.caller.template.env.get_full(name)?;
        if let Some(known) = self.known[index].get() {
            return Some(known.clone());
        }
        // A variable may name itself through `env.`, and so fill its own cell meanwhile.
        let text = self.text(name, value);
        Some(self.known[index].get_or_init(|| text).clone())
    }

    fn text(&self, name: &str, value: &Expression) -> Text {
        match value.evaluate(self) {
            Some(value) => Text::from(&*expression::string(&value)),
            None => Text::unknown_variable(name),
        }
    }

    /// The launching step's script, with its expressions filled in.
    pub fn script(&self) -> Result<Rc<Script>, ParseError> {
        let mut script = String::new();
        for piece in &self.caller.template.script {
            if script.len() > expression::LONGEST_VALUE {
                break;
            }
            match piece.evaluate(self) {
                Some(value) => script.push_str(&expression::string(&value)),
                None => script.push_str("$(github)"),
            }
        }
        self.caller.template.parse(script)
    }

    /// Where that script runs.
    pub fn directory(&self) -> Text {
        let Some(directory) = &self.caller.template.directory else {
            return WORKSPACE.into();
        };
        match directory.evaluate(self) {
            Some(directory) => {
                Text::from(&*expression::string(&directory)).absolute(&WORKSPACE.into())
            }
            None => Text::unknown("${PWD}"),
        }
    }
}
