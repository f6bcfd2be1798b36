//! Inline Python, as scripts use it to compute a number or to turn a YAML file into assignments.
//!
//! Like Bash, it is followed and never run. Only a small part of the language is known. Anything
//! else, and any branch on an unknown, leaves the whole program's output and status unknown.

mod expression;
mod interpreter;
mod library;
mod object;
mod operators;
mod statement;
mod tokens;

use std::rc::Rc;

use crate::host::Datum;
use crate::value::Value;

/// What a program can see outside itself.
pub(crate) trait Surroundings {
    /// An environment variable. `None` if it is unset.
    fn variable(&mut self, name: &str) -> Option<Value>;

    /// The whole environment, if it is known which variables it has.
    fn variables(&mut self) -> Option<Vec<(Rc<str>, Value)>>;

    fn yaml(&mut self, path: &Value) -> Option<Rc<Datum>>;

    /// Charges work to the budget, and says whether to go on.
    fn charge(&mut self, steps: usize) -> bool;
}

pub(crate) struct Program {
    source: Value,
    statements: statement::Block,
}

impl Program {
    /// `None` if it uses a part of the language that is not known.
    pub fn parse(source: &Value) -> Option<Self> {
        Some(Self {
            statements: statement::parse(source)?,
            source: source.clone(),
        })
    }

    /// What it prints, and its exit status. `None` if either is unknown.
    pub fn follow(&self, args: &[Value], outside: &mut dyn Surroundings) -> Option<(Value, u8)> {
        interpreter::Interpreter::new(&self.source, args, outside).run(&self.statements)
    }
}
