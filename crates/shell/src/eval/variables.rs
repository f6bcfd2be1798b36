//! Variables: reading, assigning and exporting them.

use std::cell::Cell;
use std::rc::Rc;

use super::elsewhere::RANK;
use super::{BYTES_PER_STEP, Shell};
use crate::syntax::ast::{Assigned, Assignment, Word};
use crate::text::Text;
use crate::transcript::{EventKind, Status};
use crate::value::{Builder, Place, Value};

#[derive(Clone, Default)]
pub(super) enum Data {
    #[default]
    Unset,
    Scalar(Value),
    /// An array with no gaps. One with gaps is `Unknown`.
    List(Vec<Value>),
    Map(Vec<(Text, Value)>),
    /// Anything, or nothing.
    Unknown,
}

impl Data {
    pub(super) fn same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Unset, Self::Unset) | (Self::Unknown, Self::Unknown) => true,
            (Self::Scalar(a), Self::Scalar(b)) => a.text == b.text,
            (Self::List(a), Self::List(b)) => same_list(a, b),
            (Self::Map(a), Self::Map(b)) => {
                a.len() == b.len()
                    && a.iter()
                        .zip(b)
                        .all(|(a, b)| a.0 == b.0 && same_item(&a.1, &b.1))
            }
            _ => false,
        }
    }

    pub(super) fn either(&self, other: &Self, name: &str) -> Self {
        match (self, other) {
            _ if self.same(other) => self.clone(),
            (Self::Scalar(a), Self::Scalar(b)) => Self::Scalar(a.either(b, name)),
            (Self::List(a), Self::List(b)) => Self::List(either_list(a, b, name)),
            (Self::List(items), Self::Unset) | (Self::Unset, Self::List(items)) => {
                Self::List(either_list(items, &[], name))
            }
            _ => Self::Unknown,
        }
    }

    /// Whether a subscript may be a key, and so is no arithmetic.
    fn may_have_keys(&self) -> bool {
        matches!(self, Self::Map(_) | Self::Unknown)
    }

    /// The cost of copying it, in steps.
    pub fn weight(&self) -> usize {
        1 + match self {
            Self::Scalar(value) => value.raw().len() / BYTES_PER_STEP,
            Self::List(items) => items.len() / 4,
            Self::Map(entries) => entries.len() / 4,
            Self::Unset | Self::Unknown => 0,
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Attribute {
    #[default]
    Plain,
    Integer,
    /// A reference, or a variable that changes what it is given. Its value stays unknown.
    Opaque,
}

#[derive(Clone)]
pub(super) struct Variable {
    pub data: Data,
    pub exported: bool,
    /// The host's environment has this name.
    pub inherited: bool,
    pub attribute: Attribute,
    /// How many calls deep it was declared local. 0 for a global.
    pub scope: usize,
    pub place: Place,
    pub read: Cell<bool>,
}

impl Variable {
    pub fn affects_environment(&self) -> bool {
        self.exported || self.inherited
    }

    pub fn either(a: Option<&Rc<Self>>, b: Option<&Rc<Self>>, name: &str) -> Option<Rc<Self>> {
        let first = a.or(b)?;
        let (data, exported) = match (a, b) {
            (Some(a), Some(b)) => (a.data.either(&b.data, name), a.exported || b.exported),
            _ if first.inherited => (Data::Unknown, true),
            // On the other branch it has whatever the host gives it, which is never a list.
            _ if matches!(first.data, Data::List(_)) => {
                (first.data.either(&Data::Unset, name), first.exported)
            }
            _ => (Data::Unknown, first.exported),
        };
        Some(Rc::new(Self {
            data,
            exported,
            place: first.place.clone(),
            read: Cell::new(true),
            ..**first
        }))
    }
}

/// Bash's own variables whose values cannot be known.
const VOLATILE: [&str; 22] = [
    "RANDOM",
    "SRANDOM",
    "SECONDS",
    "EPOCHSECONDS",
    "EPOCHREALTIME",
    "BASHPID",
    "PPID",
    "UID",
    "EUID",
    "HOSTNAME",
    "OSTYPE",
    "SHELL",
    "SHLVL",
    "BASH",
    "BASH_VERSION",
    "BASH_VERSINFO",
    "BASH_LINENO",
    "BASH_COMMAND",
    "FUNCNAME",
    "PIPESTATUS",
    "OPTIND",
    "_",
];

impl Shell<'_> {
    fn fresh(&self, name: &str) -> Variable {
        let inherited = !self.state.isolated && self.host.inherits(name);
        let data = Data::Unset;
        let attribute = Attribute::Plain;
        let place = self.place.clone();
        Variable {
            data,
            exported: inherited,
            inherited,
            attribute,
            scope: 0,
            place,
            read: Cell::new(true),
        }
    }

    /// A variable that the script has not set.
    fn ambient(&self, name: &str, line: u32) -> Data {
        let scalar = |text: Text| Data::Scalar(Value::new(text, self.at(line)));
        match name {
            "PWD" => scalar(self.state.cwd.clone()),
            "OLDPWD" => self
                .state
                .previous_cwd
                .clone()
                .map_or(Data::Unknown, scalar),
            "IFS" => scalar(" \t\n".into()),
            "LINENO" => scalar(line.to_string().into()),
            "BASH_SOURCE" => Data::List(
                self.process
                    .sources
                    .iter()
                    .rev()
                    .map(|path| self.value(path.clone()))
                    .collect(),
            ),
            _ => match self.given(name) {
                Some(text) if text.is_empty().is_none() => Data::Unknown,
                Some(text) => scalar(text),
                None if self.state.open || VOLATILE.contains(&name) => Data::Unknown,
                None => Data::Unset,
            },
        }
    }

    fn given(&self, name: &str) -> Option<Text> {
        if self.state.isolated {
            self.host.image_variable(name)
        } else {
            self.host.variable(name)
        }
    }

    /// A variable as a program that starts now would have it.
    pub(super) fn exported(&self, name: &str) -> Option<Value> {
        match self.state.variables.get(name) {
            Some(variable) if !variable.exported => None,
            _ => self.scalar(name),
        }
    }

    pub(super) fn inspect<T>(&self, name: &str, line: u32, look: impl FnOnce(&Data) -> T) -> T {
        if name == RANK {
            self.rank_was_read.set(true);
        }
        match self.state.variables.get(name) {
            Some(variable) => {
                variable.read.set(true);
                look(&variable.data)
            }
            None => look(&self.ambient(name, line)),
        }
    }

    /// What `$name` gives. `None` if it is unset.
    pub(super) fn scalar(&self, name: &str) -> Option<Value> {
        self.inspect(name, self.place.line, |data| match data {
            Data::Unset => None,
            Data::Scalar(value) => Some(value.clone()),
            Data::List(items) if items.first().is_none_or(|item| item.certain) => {
                items.first().cloned()
            }
            _ => Some(self.value(Text::unknown_variable(name))),
        })
    }

    /// Replaces a variable's entry, and returns the old one.
    pub(super) fn store(
        &mut self,
        name: &Rc<str>,
        variable: Option<Rc<Variable>>,
    ) -> Option<Rc<Variable>> {
        if self.state.variables.is_full(name) {
            self.give_up("it sets thousands of variables");
        }
        let visible = variable
            .as_ref()
            .is_some_and(|variable| variable.affects_environment());
        let old = self.state.variables.put(name, variable);
        if visible || old.as_ref().is_some_and(|old| old.affects_environment()) {
            self.state.environment = None;
        }
        old
    }

    /// Changes a variable, given its present value.
    pub(super) fn modify(&mut self, name: &Rc<str>, change: impl FnOnce(&mut Variable)) {
        let mut variable = match self.store(name, None) {
            Some(variable) => variable,
            None => Rc::new(Variable {
                data: self.ambient(name, self.place.line),
                ..self.fresh(name)
            }),
        };
        if Rc::strong_count(&variable) > 1 {
            self.spend(variable.data.weight());
        }
        let changed = Rc::make_mut(&mut variable);
        change(changed);
        if changed.attribute == Attribute::Opaque {
            changed.data = Data::Unknown;
        }
        self.store(name, Some(variable));
    }

    /// A variable's attributes, with no value.
    pub(super) fn blank(&self, name: &str) -> Variable {
        match self.state.variables.get(name) {
            Some(old) => Variable {
                data: Data::Unset,
                place: self.place.clone(),
                read: Cell::new(true),
                ..**old
            },
            None => self.fresh(name),
        }
    }

    pub(super) fn set(&mut self, name: &Rc<str>, data: Data) {
        let mut variable = self.blank(name);
        variable.data = if variable.attribute == Attribute::Opaque {
            Data::Unknown
        } else {
            data
        };
        variable.exported |= self.state.options.allexport;
        self.store(name, Some(Rc::new(variable)));
    }

    pub(super) fn set_unknown(&mut self, name: &Rc<str>) {
        self.set(name, Data::Scalar(self.value(Text::unknown_variable(name))));
    }

    pub(super) fn assign(&mut self, assignment: &Assignment) {
        let value = match (&assignment.value, &assignment.index) {
            (Assigned::Array(items), _) => return self.assign_array(assignment, items),
            (Assigned::Scalar(word), Some(index)) => {
                let key = self.expand_text(index);
                let value = self.expand_text(word);
                return self.assign_item(&assignment.name, &key.text, value, assignment.append);
            }
            (Assigned::Scalar(word), None) => self.expand_text(word),
        };
        self.assign_scalar(assignment, value, |variable| variable);
    }

    /// Assigns an expanded value to the variable as `declared` leaves it.
    pub(super) fn assign_scalar(
        &mut self,
        to: &Assignment,
        mut value: Value,
        declared: impl FnOnce(Variable) -> Variable,
    ) {
        let name = &to.name;
        let mut variable = declared(self.blank(name));
        let old = self
            .state
            .variables
            .get(name)
            .filter(|old| old.scope == variable.scope)
            .cloned();
        if old
            .as_ref()
            .is_some_and(|old| matches!(old.data, Data::List(_) | Data::Map(_)))
        {
            return self.assign_item(name, &"0".into(), value, to.append);
        }
        let before = if to.append { self.scalar(name) } else { None };
        if variable.attribute == Attribute::Integer {
            let sum = match before {
                Some(before) => format!("{}+({})", before.raw(), value.raw()),
                None => value.raw().to_owned(),
            };
            value = value.with_text(self.arithmetic_text(&sum));
        } else if let Some(before) = before {
            value = self.concatenate(&before, &value);
        }
        variable.exported |= self.state.options.allexport;
        variable.place = self.at(to.line);
        variable.read.set(false);
        if variable.scope == 0 {
            let unread = old
                .filter(|old| !old.read.get())
                .map(|old| old.place.clone());
            let name = name.clone();
            let value = value.text.clone();
            let exported = variable.exported;
            self.emit_at(
                to.line,
                EventKind::Assign {
                    name,
                    value,
                    exported,
                    unread,
                },
            );
        }
        variable.data = if variable.attribute == Attribute::Opaque {
            Data::Unknown
        } else {
            Data::Scalar(value)
        };
        self.store(name, Some(Rc::new(variable)));
    }

    pub(super) fn concatenate(&mut self, first: &Value, second: &Value) -> Value {
        let mut joined = Builder::default();
        if self.spend_bytes(first.raw().len() + second.raw().len()) {
            joined.push_value(first);
            joined.push_value(second);
        }
        joined.take(&self.place)
    }

    fn assign_array(&mut self, to: &Assignment, items: &[(Option<Word>, Word)]) {
        let is_map = self
            .state
            .variables
            .get(&to.name)
            .is_some_and(|old| matches!(old.data, Data::Map(_)));
        if is_map || items.iter().any(|(key, _)| key.is_some()) {
            if !to.append {
                self.set(
                    &to.name,
                    if is_map {
                        Data::Map(Vec::new())
                    } else {
                        Data::List(Vec::new())
                    },
                );
            }
            for (key, word) in items {
                let key = match key {
                    Some(key) => self.expand_text(key).text,
                    None => Text::unknown("…"),
                };
                let value = self.expand_text(word);
                self.assign_item(&to.name, &key, value, false);
            }
            return;
        }
        let values = self.expand_list(items.iter().map(|(_, word)| word));
        if !to.append {
            return self.set(&to.name, Data::List(values));
        }
        let unknown = self.value(Text::unknown_variable(&to.name)).doubted();
        self.modify(&to.name, |variable| {
            let mut list = match std::mem::take(&mut variable.data) {
                Data::List(list) => list,
                Data::Scalar(value) => vec![value],
                Data::Unset => Vec::new(),
                Data::Map(_) | Data::Unknown => vec![unknown],
            };
            list.extend(values);
            variable.data = Data::List(list);
        });
    }

    pub(super) fn assign_item(
        &mut self,
        name: &Rc<str>,
        key: &Text,
        mut value: Value,
        append: bool,
    ) {
        if append && let Some(before) = self.item(name, key, self.place.line) {
            value = self.concatenate(&before, &value);
        }
        let index = if self.inspect(name, self.place.line, Data::may_have_keys) {
            None
        } else {
            self.arithmetic(key.raw())
                .and_then(|index| usize::try_from(index).ok())
        };
        self.modify(name, |variable| {
            match std::mem::take(&mut variable.data) {
                Data::Unset => variable.data = Data::List(Vec::new()),
                Data::Scalar(first) => variable.data = Data::List(vec![first]),
                data => variable.data = data,
            }
            match (&mut variable.data, index) {
                (Data::Map(entries), _) if key.known().is_some() => {
                    match entries.iter_mut().find(|(own, _)| own == key) {
                        Some(entry) => entry.1 = value,
                        None => entries.push((key.clone(), value)),
                    }
                }
                (Data::List(items), Some(index))
                    if index <= items.len() && items.iter().all(|item| item.certain) =>
                {
                    items.splice(index..items.len().min(index + 1), [value]);
                }
                _ => variable.data = Data::Unknown,
            }
        });
        self.spend(self.inspect(name, self.place.line, Data::weight) / 8);
    }

    /// What `${name[key]}` gives. `None` if it is unset.
    pub(super) fn item(&mut self, name: &str, key: &Text, line: u32) -> Option<Value> {
        let (is_map, weight) =
            self.inspect(name, line, |data| (data.may_have_keys(), data.weight()));
        self.spend(weight / 8);
        let index = if is_map {
            None
        } else {
            self.arithmetic(key.raw())
        };
        self.inspect(name, line, |data| match (data, index) {
            (Data::Unset, _) => None,
            (Data::Map(entries), _) if key.known().is_some() => entries
                .iter()
                .find(|(own, _)| own == key)
                .map(|(_, value)| value.clone()),
            (Data::Scalar(value), Some(0 | -1)) => Some(value.clone()),
            (Data::Scalar(_), Some(_)) => None,
            (Data::List(items), Some(index)) if items.iter().all(|item| item.certain) => {
                let index = if index < 0 {
                    index + items.len() as i64
                } else {
                    index
                };
                items.get(usize::try_from(index).ok()?).cloned()
            }
            _ => Some(Value::new(Text::unknown_variable(name), self.at(line))),
        })
    }

    /// Notes the expansion of a variable that is not set, which ends the shell under `set -u`.
    pub(super) fn read_unset(&mut self, name: &Rc<str>, line: u32) {
        let fatal = self.state.options.nounset;
        self.emit_at(
            line,
            EventKind::Unset {
                name: name.clone(),
                fatal,
            },
        );
        if fatal {
            self.place.line = line;
            self.exit(
                Status::Code(1),
                crate::transcript::ExitCause::Missing(name.clone()),
            );
        }
    }
}

fn same_item(a: &Value, b: &Value) -> bool {
    a.text == b.text && a.certain == b.certain
}

pub(super) fn same_list(a: &[Value], b: &[Value]) -> bool {
    std::ptr::eq(a, b) || (a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same_item(a, b)))
}

/// The items that both lists start and end with, around the doubtful rest of each.
pub(super) fn either_list(a: &[Value], b: &[Value], name: &str) -> Vec<Value> {
    let agree = |(a, b): &(&Value, &Value)| a.text == b.text;
    let both = |(a, b): (&Value, &Value)| {
        let mut item = a.either(b, name);
        item.certain &= b.certain;
        item
    };
    let start = a.iter().zip(b).take_while(agree).count();
    let end = a[start..]
        .iter()
        .rev()
        .zip(b[start..].iter().rev())
        .take_while(agree)
        .count();
    let only_a = &a[start..a.len() - end];
    let only_b = &b[start..b.len() - end];
    let is_flag = |item: &Value| item.raw().starts_with('-');
    let alike = only_a.len() == only_b.len()
        && only_a
            .iter()
            .zip(only_b)
            .all(|pair| agree(&pair) || !(is_flag(pair.0) || is_flag(pair.1)));
    if alike {
        return a.iter().zip(b).map(both).collect();
    }
    let doubtful = only_a
        .iter()
        .chain(only_b)
        .map(|item| item.clone().doubted());
    let ending = a[a.len() - end..].iter().zip(&b[b.len() - end..]).map(both);
    a.iter()
        .zip(b)
        .take(start)
        .map(both)
        .chain(doubtful)
        .chain(ending)
        .collect()
}
