//! Python's values, each with the place where it was written.

use std::rc::Rc;

use super::statement::Function;
use crate::host::{Datum, DatumKind};
use crate::text::Text;
use crate::value::{Place, Value};

/// Why a statement did not run to its end.
pub(super) enum Jump {
    /// What happens next cannot be told.
    Unknown,
    /// An exception of this class.
    Raise(&'static str),
    Exit(u8),
    Return(Object),
    Break,
    Continue,
}

pub(super) type Outcome<T = Object> = Result<T, Jump>;

#[derive(Clone)]
pub(super) struct Object {
    pub kind: Kind,
    pub place: Place,
}

#[derive(Clone)]
pub(super) enum Kind {
    None,
    Bool(bool),
    Int(i64),
    Float(f64),
    Str(Value),
    /// A list or a tuple.
    List(Rc<Vec<Object>>),
    Dict(Rc<Vec<(Object, Object)>>),
    /// A module, or something of one or of the built-ins, by its dotted name.
    Library(Rc<str>),
    /// An open file, by its path.
    File(Value),
    Function(Rc<Function>),
    Unknown,
}

impl Object {
    pub fn text(value: Value) -> Self {
        Self {
            place: value.origin.clone(),
            kind: Kind::Str(value),
        }
    }

    /// Another value, written where this one was.
    pub fn with(&self, kind: Kind) -> Self {
        Self {
            kind,
            place: self.place.clone(),
        }
    }

    pub fn with_str(&self, text: &str) -> Self {
        Self::text(Value::new(text.into(), self.place.clone()))
    }

    pub fn known_str(&self) -> Outcome<&str> {
        match &self.kind {
            Kind::Str(value) => value.known().ok_or(Jump::Unknown),
            _ => Err(Jump::Unknown),
        }
    }

    pub fn is_unknown(&self) -> bool {
        match &self.kind {
            Kind::Str(value) => value.known().is_none(),
            kind => matches!(kind, Kind::Unknown),
        }
    }

    pub fn number(&self) -> Option<f64> {
        match self.kind {
            Kind::Bool(truth) => Some(f64::from(u8::from(truth))),
            Kind::Int(number) => Some(number as f64),
            Kind::Float(number) => Some(number),
            _ => None,
        }
    }

    pub fn truth(&self) -> Outcome<bool> {
        match &self.kind {
            Kind::None => Ok(false),
            Kind::Str(value) => value
                .text
                .is_empty()
                .map(|empty| !empty)
                .ok_or(Jump::Unknown),
            Kind::List(items) => Ok(!items.is_empty()),
            Kind::Dict(entries) => Ok(!entries.is_empty()),
            _ => self
                .number()
                .map(|number| number != 0.0)
                .ok_or(Jump::Unknown),
        }
    }

    pub fn equals(&self, other: &Self) -> Outcome<bool> {
        let is_plain = |object: &Self| object.is_scalar() && !object.is_unknown();
        match (&self.kind, &other.kind) {
            _ if !is_plain(self) || !is_plain(other) => Err(Jump::Unknown),
            (Kind::Str(a), Kind::Str(b)) => Ok(a.text == b.text),
            (Kind::Int(a), Kind::Int(b)) => Ok(a == b),
            (Kind::None, Kind::None) => Ok(true),
            _ => Ok(self.number().is_some() && self.number() == other.number()),
        }
    }

    fn is_scalar(&self) -> bool {
        matches!(self.kind, Kind::None | Kind::Str(_)) || self.number().is_some()
    }

    /// The value, to be put in a list or a dictionary. Keeping those flat bounds their size.
    pub fn contained(self) -> Outcome {
        match &self.kind {
            Kind::List(_) | Kind::Dict(_) if self.truth()? => Err(Jump::Unknown),
            _ => Ok(self),
        }
    }

    /// What `for` goes through.
    pub fn items(&self) -> Outcome<Vec<Self>> {
        match &self.kind {
            Kind::List(items) => Ok(items.to_vec()),
            Kind::Dict(entries) => Ok(entries.iter().map(|(key, _)| key.clone()).collect()),
            _ => Err(Jump::Unknown),
        }
    }

    /// As `str` gives it.
    pub fn shown(&self) -> Outcome<Value> {
        let text = match &self.kind {
            Kind::Str(value) => return Ok(value.clone()),
            Kind::None => "None".into(),
            Kind::Bool(true) => "True".into(),
            Kind::Bool(false) => "False".into(),
            Kind::Int(number) => number.to_string().into(),
            // Outside this range Python writes an exponent, and not as Rust does.
            Kind::Float(number) if *number == 0.0 || (1e-4..1e16).contains(&number.abs()) => {
                format!("{number:?}").into()
            }
            Kind::Unknown => Text::unknown("$(python3)"),
            _ => return Err(Jump::Unknown),
        };
        Ok(Value::new(text, self.place.clone()))
    }
}

/// Where a dictionary has a key.
pub(super) fn position(entries: &[(Object, Object)], key: &Object) -> Outcome<Option<usize>> {
    for (index, (own, _)) in entries.iter().enumerate() {
        if own.equals(key)? {
            return Ok(Some(index));
        }
    }
    Ok(None)
}

impl From<&Datum> for Object {
    fn from(datum: &Datum) -> Self {
        let kind = match &datum.kind {
            DatumKind::Null => Kind::None,
            DatumKind::Bool(truth) => Kind::Bool(*truth),
            DatumKind::Int(number) => Kind::Int(*number),
            DatumKind::Float(number) => Kind::Float(*number),
            DatumKind::Text(text) => Kind::Str(Value::new(text.clone(), datum.place.clone())),
            DatumKind::List(items) => Kind::List(Rc::new(items.iter().map(Self::from).collect())),
            DatumKind::Map(entries) => Kind::Dict(Rc::new(
                entries
                    .iter()
                    .map(|(key, value)| (key.into(), value.into()))
                    .collect(),
            )),
            DatumKind::Other => Kind::Unknown,
        };
        Self {
            kind,
            place: datum.place.clone(),
        }
    }
}
