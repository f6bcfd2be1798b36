//! Following Python's statements and expressions.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Surroundings;
use super::expression::Expression;
use super::library::{BUILTINS, MODULES};
use super::object::{Jump, Kind, Object, Outcome, position};
use super::operators;
use super::statement::{Function, Handler, Statement};
use crate::value::{Builder, Place, Value};

/// Statements, calls and expressions within each other.
const DEEPEST: u32 = 32;
pub(super) const LONGEST_TEXT: usize = 1 << 16;

pub(super) type Names = FxHashMap<Rc<str>, Object>;

pub(super) struct Interpreter<'a> {
    pub outside: &'a mut dyn Surroundings,
    /// Where the program starts.
    pub place: Place,
    /// `sys.argv`.
    pub args: &'a [Value],
    pub globals: Names,
    /// `None` outside a function.
    pub locals: Option<Names>,
    pub output: Builder,
    /// An unknown has been converted, which may have raised an exception.
    pub may_have_raised: bool,
    depth: u32,
}

impl<'a> Interpreter<'a> {
    pub fn new(source: &Value, args: &'a [Value], outside: &'a mut dyn Surroundings) -> Self {
        Self {
            outside,
            place: source.origin.clone(),
            args,
            globals: Names::default(),
            locals: None,
            output: Builder::default(),
            may_have_raised: false,
            depth: 0,
        }
    }

    pub fn run(mut self, program: &[Statement]) -> Option<(Value, u8)> {
        // Such a program asks whether the machine has a module.
        if program
            .iter()
            .all(|statement| matches!(statement, Statement::Import(_)))
        {
            return None;
        }
        let status = match self.block(program) {
            _ if self.may_have_raised => return None,
            Ok(()) => 0,
            Err(Jump::Exit(status)) => status,
            Err(_) => return None,
        };
        Some((self.output.take(&self.place), status))
    }

    pub fn object(&self, kind: Kind) -> Object {
        Object {
            kind,
            place: self.place.clone(),
        }
    }

    pub fn charge(&mut self, steps: usize) -> Outcome<()> {
        if self.outside.charge(steps) {
            Ok(())
        } else {
            Err(Jump::Unknown)
        }
    }

    /// Charges for having made or searched a value.
    fn charge_for(&mut self, object: &Object) -> Outcome<()> {
        match &object.kind {
            Kind::Str(value) if value.raw().len() > LONGEST_TEXT => Err(Jump::Unknown),
            Kind::Str(value) => self.charge(value.raw().len() / 64),
            Kind::List(items) => self.charge(items.len() / 16),
            Kind::Dict(entries) => self.charge(entries.len() / 16),
            _ => Ok(()),
        }
    }

    fn deeper<T>(&mut self, work: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        if self.depth >= DEEPEST {
            return Err(Jump::Unknown);
        }
        self.depth += 1;
        let outcome = work(self);
        self.depth -= 1;
        outcome
    }

    fn scope(&mut self) -> &mut Names {
        self.locals.as_mut().unwrap_or(&mut self.globals)
    }

    fn block(&mut self, block: &[Statement]) -> Outcome<()> {
        self.deeper(|this| {
            block
                .iter()
                .try_for_each(|statement| this.statement(statement))
        })
    }

    fn statement(&mut self, statement: &Statement) -> Outcome<()> {
        self.charge(1)?;
        match statement {
            Statement::Import(modules) => {
                for module in modules {
                    if !MODULES.contains(&&**module) {
                        return Err(Jump::Unknown);
                    }
                    self.bind(module, self.object(Kind::Library(module.clone())));
                }
            }
            Statement::Evaluate(expression) => {
                self.evaluate(expression)?;
            }
            Statement::Assign { target, value } => {
                let value = self.evaluate(value)?;
                self.assign(target, value)?;
            }
            Statement::Add { name, value } => {
                let sum = operators::apply("+", &self.look_up(name)?, &self.evaluate(value)?)?;
                self.charge_for(&sum)?;
                self.bind(name, sum);
            }
            Statement::If { arms, otherwise } => {
                for (test, body) in arms {
                    if self.evaluate(test)?.truth()? {
                        return self.block(body);
                    }
                }
                self.block(otherwise)?;
            }
            Statement::For {
                target,
                items,
                body,
            } => {
                for item in self.evaluate(items)?.items()? {
                    self.assign(target, item)?;
                    match self.block(body) {
                        Ok(()) | Err(Jump::Continue) => {}
                        Err(Jump::Break) => break,
                        Err(jump) => return Err(jump),
                    }
                }
            }
            Statement::With { value, name, body } => {
                let value = self.evaluate(value)?;
                self.bind(name, value);
                self.block(body)?;
            }
            Statement::Try { body, handler } => self.attempt(body, handler)?,
            Statement::Define(name, function) if self.locals.is_none() => {
                self.bind(name, self.object(Kind::Function(function.clone())));
            }
            Statement::Define(..) => return Err(Jump::Unknown),
            Statement::Return(value) => return Err(Jump::Return(self.evaluate(value)?)),
            Statement::Pass => {}
            Statement::Break => return Err(Jump::Break),
            Statement::Continue => return Err(Jump::Continue),
        }
        Ok(())
    }

    fn attempt(&mut self, body: &[Statement], handler: &Handler) -> Outcome<()> {
        let earlier = std::mem::take(&mut self.may_have_raised);
        let outcome = self.block(body);
        // What one assignment stores is unknown either way. Any other doubt changes the program's course.
        let is_harmless = matches!(
            (body, &handler.body[..]),
            ([Statement::Assign { .. }], [Statement::Pass])
        );
        if self.may_have_raised && !is_harmless {
            return Err(Jump::Unknown);
        }
        self.may_have_raised = earlier;
        let Err(Jump::Raise(class)) = outcome else {
            return outcome;
        };
        if !handler.catches.is_empty() && !handler.catches.iter().any(|caught| &**caught == class) {
            return Err(Jump::Unknown);
        }
        if let Some(name) = &handler.name {
            self.bind(name, self.object(Kind::Unknown));
        }
        self.block(&handler.body)
    }

    fn bind(&mut self, name: &Rc<str>, value: Object) {
        self.scope().insert(name.clone(), value);
    }

    fn assign(&mut self, target: &Expression, value: Object) -> Outcome<()> {
        match target {
            Expression::Name(name) => self.bind(name, value),
            Expression::List(targets) => {
                let items = value.items()?;
                if items.len() != targets.len() {
                    return Err(Jump::Raise("ValueError"));
                }
                for (target, item) in targets.iter().zip(items) {
                    self.assign(target, item)?;
                }
            }
            Expression::Index(whole, key) => {
                let key = self.evaluate(key)?.contained()?;
                self.store(whole, key, value.contained()?)?;
            }
            _ => return Err(Jump::Unknown),
        }
        Ok(())
    }

    /// Changes a dictionary that has just one name, so that no other name need see the change.
    fn store(&mut self, whole: &Expression, key: Object, value: Object) -> Outcome<()> {
        let Expression::Name(name) = whole else {
            return Err(Jump::Unknown);
        };
        let Some(Object {
            kind: Kind::Dict(entries),
            ..
        }) = self.scope().get_mut(name)
        else {
            return Err(Jump::Unknown);
        };
        let entries = Rc::get_mut(entries).ok_or(Jump::Unknown)?;
        match position(entries, &key)? {
            Some(index) => entries[index].1 = value,
            None => entries.push((key, value)),
        }
        let searched = entries.len();
        self.charge(searched / 64)
    }

    fn look_up(&self, name: &Rc<str>) -> Outcome {
        let local = self.locals.as_ref().and_then(|locals| locals.get(name));
        match local.or(self.globals.get(name)) {
            Some(object) => Ok(object.clone()),
            None if BUILTINS.contains(&&**name) => Ok(self.object(Kind::Library(name.clone()))),
            None => Err(Jump::Unknown),
        }
    }

    pub fn evaluate(&mut self, expression: &Expression) -> Outcome {
        let object = self.deeper(|this| this.compute(expression))?;
        self.charge_for(&object)?;
        Ok(object)
    }

    fn evaluate_all(&mut self, expressions: &[Expression]) -> Outcome<Vec<Object>> {
        expressions
            .iter()
            .map(|expression| self.evaluate(expression))
            .collect()
    }

    fn compute(&mut self, expression: &Expression) -> Outcome {
        match expression {
            Expression::Constant(object) => Ok(object.clone()),
            Expression::Name(name) => self.look_up(name),
            Expression::Format(parts) => {
                let mut text = Builder::default();
                for part in self.evaluate_all(parts)? {
                    text.push_placed(&part.shown()?);
                }
                Ok(Object::text(text.take(&self.place)))
            }
            Expression::List(items) => {
                let items = self.evaluate_all(items)?.into_iter().map(Object::contained);
                Ok(self.object(Kind::List(Rc::new(items.collect::<Outcome<_>>()?))))
            }
            Expression::Dict(pairs) => {
                let mut entries = Vec::new();
                for (key, value) in pairs {
                    let key = self.evaluate(key)?.contained()?;
                    if position(&entries, &key)?.is_some() {
                        return Err(Jump::Unknown);
                    }
                    entries.push((key, self.evaluate(value)?.contained()?));
                }
                Ok(self.object(Kind::Dict(Rc::new(entries))))
            }
            Expression::Attribute(owner, name) => match self.evaluate(owner)?.kind {
                Kind::Library(module) => Ok(self.member(&module, name)),
                _ => Err(Jump::Unknown),
            },
            Expression::Index(whole, key) => match (self.evaluate(whole)?, self.evaluate(key)?) {
                (
                    Object {
                        kind: Kind::Library(name),
                        ..
                    },
                    key,
                ) if &*name == "os.environ" => self.variable(&key)?.ok_or(Jump::Raise("KeyError")),
                (whole, key) => operators::subscript(&whole, &key),
            },
            Expression::Call {
                callee,
                args,
                keywords,
            } => self.call(callee, args, keywords),
            Expression::Not(inner) => {
                let inner = self.evaluate(inner)?;
                Ok(inner.with(Kind::Bool(!inner.truth()?)))
            }
            Expression::Negative(inner) => {
                let inner = self.evaluate(inner)?;
                operators::apply("*", &inner, &inner.with(Kind::Int(-1)))
            }
            Expression::Binary(operator @ ("and" | "or"), left, right) => {
                let left = self.evaluate(left)?;
                if left.truth()? == (*operator == "or") {
                    Ok(left)
                } else {
                    self.evaluate(right)
                }
            }
            Expression::Binary(operator, left, right) => {
                operators::apply(operator, &self.evaluate(left)?, &self.evaluate(right)?)
            }
            Expression::Choice {
                test,
                then,
                otherwise,
            } => {
                let chosen = if self.evaluate(test)?.truth()? {
                    then
                } else {
                    otherwise
                };
                self.evaluate(chosen)
            }
        }
    }

    fn call(
        &mut self,
        callee: &Expression,
        args: &[Expression],
        keywords: &[(Rc<str>, Expression)],
    ) -> Outcome {
        let callee = match callee {
            Expression::Attribute(owner, name) => match self.evaluate(owner)? {
                Object {
                    kind: Kind::Library(module),
                    ..
                } => self.member(&module, name),
                owner if keywords.is_empty() => {
                    return owner.method(name, &self.evaluate_all(args)?);
                }
                _ => return Err(Jump::Unknown),
            },
            _ => self.evaluate(callee)?,
        };
        let args = self.evaluate_all(args)?;
        match (&callee.kind, keywords) {
            (Kind::Function(function), []) => self.call_own(function, args),
            (Kind::Library(name), []) => self.call_library(name, &args),
            (Kind::Library(name), [(keyword, file)])
                if &**name == "print" && &**keyword == "file" =>
            {
                match self.evaluate(file)?.kind {
                    Kind::Library(file) if &*file == "sys.stderr" => Ok(self.object(Kind::None)),
                    _ => Err(Jump::Unknown),
                }
            }
            _ => Err(Jump::Unknown),
        }
    }

    fn call_own(&mut self, function: &Function, args: Vec<Object>) -> Outcome {
        if args.len() != function.parameters.len() {
            return Err(Jump::Unknown);
        }
        let outer = self
            .locals
            .replace(function.parameters.iter().cloned().zip(args).collect());
        let outcome = self.block(&function.body);
        self.locals = outer;
        match outcome {
            Ok(()) => Ok(self.object(Kind::None)),
            Err(Jump::Return(value)) => Ok(value),
            Err(jump) => Err(jump),
        }
    }
}
