//! `export`, `local`, `declare` and `unset`.

use std::rc::Rc;

use super::Shell;
use super::state::Function;
use super::variables::{Attribute, Data, Variable};
use crate::syntax::ast::{Assigned, Assignment, Declared, Word};
use crate::syntax::is_name;
use crate::transcript::{EventKind, Status};
use crate::value::Value;

/// What a declaration makes of the variables that it names.
#[derive(Default)]
struct Declaration {
    /// The depth of the call that they are local to.
    scope: Option<usize>,
    exported: Option<bool>,
    attribute: Option<Attribute>,
    empty: Option<Data>,
    functions: bool,
    prints: bool,
}

impl Declaration {
    fn take_flags(&mut self, builtin: &str, flags: &str) {
        for flag in flags.chars().skip(1) {
            match flag {
                'x' => self.exported = Some(flags.starts_with('-')),
                'n' if builtin == "export" => self.exported = Some(false),
                'n' | 'l' | 'u' => self.attribute = Some(Attribute::Opaque),
                'i' => self.attribute = Some(Attribute::Integer),
                'g' => self.scope = None,
                'a' => self.empty = Some(Data::List(Vec::new())),
                'A' => self.empty = Some(Data::Map(Vec::new())),
                'f' | 'F' => self.functions = true,
                'p' => self.prints = true,
                _ => {}
            }
        }
    }

    fn apply(&self, variable: &mut Variable) {
        if let Some(scope) = self.scope.filter(|scope| *scope != variable.scope) {
            variable.scope = scope;
            variable.attribute = Attribute::Plain;
            variable.data = Data::Unset;
        }
        variable.exported = self.exported.unwrap_or(variable.exported);
        variable.attribute = self.attribute.unwrap_or(variable.attribute);
        if let (Data::Unset, Some(empty)) = (&variable.data, &self.empty) {
            variable.data = empty.clone();
        }
    }
}

/// An argument after expansion.
enum Argument<'a> {
    Word(Value),
    Scalar(&'a Assignment, Value),
    Other(&'a Assignment),
}

impl Shell<'_> {
    pub(super) fn declare(&mut self, builtin: &str, args: &[Declared]) {
        let mut expanded = Vec::with_capacity(args.len());
        for arg in args {
            match arg {
                Declared::Word(word) => expanded.extend(
                    self.expand_words(std::slice::from_ref(word))
                        .into_iter()
                        .map(Argument::Word),
                ),
                Declared::Assignment(
                    to @ Assignment {
                        value: Assigned::Scalar(word),
                        index: None,
                        ..
                    },
                ) => {
                    expanded.push(Argument::Scalar(to, self.expand_text(word)));
                }
                Declared::Assignment(to) => expanded.push(Argument::Other(to)),
            }
        }
        let is_local = !matches!(builtin, "export" | "readonly");
        let function = self.calls.iter().rposition(|call| call.is_function);
        let scope = if is_local {
            function.map(|index| index + 1)
        } else {
            None
        };
        let mut declaration = Declaration {
            scope,
            ..Declaration::default()
        };
        if builtin == "export" {
            declaration.exported = Some(true);
        }
        self.state.status = Status::OK;
        if builtin == "local" && scope.is_none() {
            return self.state.status = Status::Code(1);
        }
        for argument in expanded {
            match argument {
                _ if !self.running() => return,
                Argument::Word(flags) if flags.raw().starts_with(['-', '+']) => {
                    declaration.take_flags(builtin, flags.raw())
                }
                Argument::Word(word) => self.declare_word(&declaration, &word),
                Argument::Scalar(to, value) => self.declare_scalar(&declaration, to, value),
                Argument::Other(to) => {
                    self.declare_name(&declaration, &to.name);
                    self.assign(to);
                }
            }
        }
    }

    /// Keeps the variable that a new local hides, to put it back when the call ends.
    fn hide(&mut self, declaration: &Declaration, name: &Rc<str>) {
        let Some(call) = declaration
            .scope
            .and_then(|scope| self.calls.get_mut(scope - 1))
        else {
            return;
        };
        if !call.hidden.iter().any(|(hidden, _)| hidden == name) {
            call.hidden
                .push((name.clone(), self.state.variables.get(name).cloned()));
        }
    }

    fn declare_name(&mut self, declaration: &Declaration, name: &Rc<str>) {
        self.hide(declaration, name);
        self.modify(name, |variable| declaration.apply(variable));
    }

    fn declare_scalar(&mut self, declaration: &Declaration, to: &Assignment, value: Value) {
        self.hide(declaration, &to.name);
        // What is written through a reference cannot be seen, so its target is no longer known.
        if declaration.attribute == Some(Attribute::Opaque)
            && self.state.variables.get(value.raw()).is_some()
        {
            self.set(&value.raw().into(), Data::Unknown);
        }
        self.assign_scalar(to, value, |mut variable| {
            declaration.apply(&mut variable);
            variable
        });
    }

    /// A name, or a `name=value` that came out of an expansion.
    fn declare_word(&mut self, declaration: &Declaration, word: &Value) {
        if declaration.functions {
            return self.declare_function(declaration, word.raw());
        }
        match word.text.split_once('=') {
            _ if declaration.prints => self.state.status = Status::Unknown,
            Some((name, value)) if is_name(name.raw()) => {
                let to = Assignment {
                    line: self.place.line,
                    name: name.raw().into(),
                    index: None,
                    append: false,
                    value: Assigned::Scalar(Word::default()),
                };
                self.declare_scalar(declaration, &to, word.with_text(value));
            }
            None if is_name(word.raw()) => self.declare_name(declaration, &word.raw().into()),
            _ if word.known().is_none() => {
                self.emit(EventKind::Opaque);
                self.lose_sight();
            }
            _ => self.state.status = Status::Code(1),
        }
    }

    fn declare_function(&mut self, declaration: &Declaration, name: &str) {
        match self.state.functions.get(name) {
            None => self.state.status = Status::Code(1),
            Some(old) if declaration.exported == Some(true) => {
                let function = Function {
                    body: old.body.clone(),
                    file: old.file.clone(),
                    source: old.source.clone(),
                    exported: true,
                };
                self.state
                    .functions
                    .put(&name.into(), Some(Rc::new(function)));
            }
            Some(_) => self.print_line(crate::Text::unknown("$(declare)").raw()),
        }
    }

    pub(super) fn unset(&mut self, args: &[Value]) {
        let functions = args.iter().any(|arg| arg.text.is("-f"));
        for name in args.iter().filter_map(Value::known) {
            match name.split_once('[') {
                _ if functions => drop(self.state.functions.put(&name.into(), None)),
                Some((array, _)) => self.set(&array.into(), Data::Unknown),
                None if is_name(name) => {
                    let variable = Variable {
                        exported: false,
                        attribute: Attribute::Plain,
                        ..self.blank(name)
                    };
                    self.store(&name.into(), Some(Rc::new(variable)));
                }
                None => {}
            }
        }
    }
}
