//! The built-ins, modules and methods of Python that are known.

use std::rc::Rc;

use super::interpreter::{Interpreter, LONGEST_TEXT, Names};
use super::object::{Jump, Kind, Object, Outcome, position};
use super::{expression, tokens};
use crate::value::Value;

pub(super) const MODULES: [&str; 4] = ["math", "os", "sys", "yaml"];

pub(super) const BUILTINS: [&str; 14] = [
    "bool",
    "dict",
    "eval",
    "exit",
    "float",
    "int",
    "isinstance",
    "len",
    "list",
    "max",
    "min",
    "open",
    "print",
    "str",
];

impl Interpreter<'_> {
    pub(super) fn member(&self, module: &str, name: &str) -> Object {
        self.object(match (module, name) {
            ("sys", "argv") => Kind::List(Rc::new(
                self.args.iter().cloned().map(Object::text).collect(),
            )),
            _ => Kind::Library(format!("{module}.{name}").into()),
        })
    }

    pub(super) fn variable(&mut self, name: &Object) -> Outcome<Option<Object>> {
        match self.outside.variable(name.known_str()?) {
            // It may not be set at all.
            Some(value) if value.text.is_empty().is_none() => Err(Jump::Unknown),
            value => Ok(value.map(Object::text)),
        }
    }

    pub(super) fn call_library(&mut self, name: &str, args: &[Object]) -> Outcome {
        match (name, args) {
            ("print", _) => {
                for (index, arg) in args.iter().enumerate() {
                    self.output
                        .push(if index == 0 { "" } else { " " }, &arg.place);
                    self.output.push_placed(&arg.shown()?);
                }
                self.output.push("\n", &self.place);
                Ok(self.object(Kind::None))
            }
            ("str", [value]) => Ok(Object::text(value.shown()?)),
            ("bool", [value]) => Ok(value.with(Kind::Bool(value.truth()?))),
            ("int" | "float", [value]) if value.is_unknown() => {
                self.may_have_raised = true;
                Ok(value.with(Kind::Unknown))
            }
            ("int", [value]) => Ok(value.with(Kind::Int(integer(value)?))),
            ("float", [value]) => {
                let number = value
                    .number()
                    .or_else(|| value.known_str().ok()?.trim().parse().ok());
                Ok(value.with(Kind::Float(number.ok_or(Jump::Unknown)?)))
            }
            ("math.ceil" | "math.floor", [value]) => {
                let number = value.number().ok_or(Jump::Unknown)?;
                let whole = if name == "math.ceil" {
                    number.ceil()
                } else {
                    number.floor()
                };
                Ok(value.with(Kind::Int(integer(&value.with(Kind::Float(whole)))?)))
            }
            ("min" | "max", [a, b]) => {
                let beats = super::operators::apply(if name == "min" { "<" } else { ">" }, b, a)?;
                Ok(if beats.truth()? { b.clone() } else { a.clone() })
            }
            ("len", [value]) => Ok(value.with(Kind::Int(value.items()?.len() as i64))),
            ("isinstance", [value, classes]) => {
                Ok(value.with(Kind::Bool(is_instance(value, classes)?)))
            }
            ("open", [path]) => Ok(path.with(Kind::File(path.shown()?))),
            (
                "yaml.safe_load",
                [
                    Object {
                        kind: Kind::File(path),
                        ..
                    },
                ],
            ) => {
                self.charge(256)?;
                Ok(Object::from(
                    &*self.outside.yaml(path).ok_or(Jump::Unknown)?,
                ))
            }
            ("os.environ.get" | "os.getenv", [key, default @ ..]) => {
                let value = self.variable(key)?.or(default.first().cloned());
                Ok(value.unwrap_or_else(|| self.object(Kind::None)))
            }
            ("os.environ.items", []) => {
                let pair = |(name, value): (Rc<str>, Value)| {
                    let value = Object::text(value);
                    value.with(Kind::List(Rc::new(vec![
                        value.with_str(&name),
                        value.clone(),
                    ])))
                };
                let pairs = self
                    .outside
                    .variables()
                    .ok_or(Jump::Unknown)?
                    .into_iter()
                    .map(pair)
                    .collect();
                Ok(self.object(Kind::List(Rc::new(pairs))))
            }
            ("exit" | "sys.exit", []) => Err(Jump::Exit(0)),
            (
                "exit" | "sys.exit",
                [
                    Object {
                        kind: Kind::Int(status),
                        ..
                    },
                ],
            ) => Err(Jump::Exit(*status as u8)),
            (
                "exit" | "sys.exit",
                [
                    Object {
                        kind: Kind::Bool(failed),
                        ..
                    },
                ],
            ) => Err(Jump::Exit((*failed).into())),
            ("eval", [formula, scopes @ ..]) if !scopes.is_empty() => self.formula(formula, scopes),
            _ => Err(Jump::Unknown),
        }
    }

    /// `eval` of an expression, with the names that the dictionaries give it.
    fn formula(&mut self, formula: &Object, scopes: &[Object]) -> Outcome {
        let mut names = Names::default();
        for scope in scopes {
            let Kind::Dict(entries) = &scope.kind else {
                return Err(Jump::Unknown);
            };
            for (name, value) in entries.iter() {
                names.insert(name.known_str()?.into(), value.clone());
            }
        }
        self.charge(formula.known_str()?.len() / 4)?;
        let lines = tokens::lines(&formula.shown()?).ok_or(Jump::Unknown)?;
        let [line] = &lines[..] else {
            return Err(Jump::Unknown);
        };
        let parsed = expression::whole(&line.tokens, 0).ok_or(Jump::Unknown)?;
        let globals = std::mem::replace(&mut self.globals, names);
        let locals = self.locals.take();
        let outcome = self.evaluate(&parsed);
        self.globals = globals;
        self.locals = locals;
        Ok(formula.with(outcome?.kind))
    }
}

fn integer(value: &Object) -> Outcome<i64> {
    match &value.kind {
        Kind::Int(number) => Ok(*number),
        Kind::Bool(truth) => Ok((*truth).into()),
        Kind::Float(number) if number.abs() < 1e15 => Ok(*number as i64),
        Kind::None => Err(Jump::Raise("TypeError")),
        _ => {
            let text = value.known_str()?.trim();
            // Python takes more than Rust does: long numbers, `1_000`, and other scripts' digits.
            let may_be_number =
                !text.is_empty() && text.chars().all(|c| c.is_numeric() || "+-_".contains(c));
            text.parse().map_err(|_| {
                if may_be_number {
                    Jump::Unknown
                } else {
                    Jump::Raise("ValueError")
                }
            })
        }
    }
}

fn is_instance(value: &Object, classes: &Object) -> Outcome<bool> {
    let own: &[&str] = match value.kind {
        Kind::None => &[],
        Kind::Bool(_) => &["bool", "int"],
        Kind::Int(_) => &["int"],
        Kind::Float(_) => &["float"],
        Kind::Str(_) => &["str"],
        Kind::List(_) => &["list"],
        Kind::Dict(_) => &["dict"],
        _ => return Err(Jump::Unknown),
    };
    let classes = classes.items().unwrap_or_else(|_| vec![classes.clone()]);
    Ok(classes
        .iter()
        .any(|class| matches!(&class.kind, Kind::Library(name) if own.contains(&&**name))))
}

impl Object {
    pub(super) fn method(&self, name: &str, args: &[Self]) -> Outcome {
        let Kind::Dict(entries) = &self.kind else {
            return self.text_method(name, args);
        };
        match (name, args) {
            ("get", [key, default @ ..]) => Ok(match position(entries, key)? {
                Some(index) => entries[index].1.clone(),
                None => default
                    .first()
                    .cloned()
                    .unwrap_or_else(|| self.with(Kind::None)),
            }),
            ("items", []) => {
                let pair = |(key, value): &(Self, Self)| key.list(vec![key.clone(), value.clone()]);
                Ok(self.list(entries.iter().map(pair).collect()))
            }
            _ => Err(Jump::Unknown),
        }
    }

    fn list(&self, items: Vec<Self>) -> Self {
        self.with(Kind::List(Rc::new(items)))
    }

    fn text_method(&self, name: &str, args: &[Self]) -> Outcome {
        let text = self.known_str()?;
        if let ("join", [items]) = (name, args) {
            let items = items.items()?;
            let parts: Vec<_> = items.iter().map(Self::known_str).collect::<Outcome<_>>()?;
            if parts.len().saturating_mul(text.len()) > LONGEST_TEXT {
                return Err(Jump::Unknown);
            }
            return Ok(items.first().unwrap_or(self).with_str(&parts.join(text)));
        }
        let args: Vec<_> = args.iter().map(Self::known_str).collect::<Outcome<_>>()?;
        Ok(match (name, &args[..]) {
            ("strip", []) => self.with_str(text.trim()),
            ("lower", []) => self.with_str(&text.to_lowercase()),
            ("upper", []) => self.with_str(&text.to_uppercase()),
            ("replace", [from, to])
                if text.matches(from).count().saturating_mul(to.len()) <= LONGEST_TEXT =>
            {
                self.with_str(&text.replace(from, to))
            }
            ("startswith", [start]) => self.with(Kind::Bool(text.starts_with(start))),
            ("endswith", [end]) => self.with(Kind::Bool(text.ends_with(end))),
            ("split", []) => self.list(
                text.split_whitespace()
                    .map(|part| self.with_str(part))
                    .collect(),
            ),
            ("split", [separator]) if !separator.is_empty() => self.list(
                text.split(separator)
                    .map(|part| self.with_str(part))
                    .collect(),
            ),
            _ => return Err(Jump::Unknown),
        })
    }
}
