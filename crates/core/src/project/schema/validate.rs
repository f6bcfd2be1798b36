//! Holds a YAML value against a model.

use itertools::Itertools;

use super::Schema;
use super::python::{Field, Model, Type};
use crate::upstream::schema as upstream;
use crate::words;
use crate::yaml::{Node, Scalar};

pub(crate) struct Violation {
    pub node: Node,
    /// The field, or the unknown word.
    pub name: String,
    pub breach: Breach,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Breach {
    /// The validator refuses it: what is wrong, and what would be right.
    Refused(String, Option<String>),
    /// A field in the underscore spelling, which the validator takes and the generator ignores.
    Unread,
    /// A field or value that we don't know, and that may be newer than we are.
    Unknown,
}

impl Violation {
    pub fn is_refused(&self) -> bool {
        self.breach != Breach::Unknown
    }
}

struct Validator<'a> {
    schema: &'a Schema,
    /// Whether the base's configs already use a word.
    in_use: &'a dyn Fn(&str) -> bool,
    /// Whether a field may be spelled with underscores, where its model allows that.
    underscores: bool,
    violations: Vec<Violation>,
}

impl Schema {
    pub fn validate(
        &self,
        model: &str,
        node: &Node,
        in_use: &dyn Fn(&str) -> bool,
    ) -> Vec<Violation> {
        let mut validator = Validator {
            schema: self,
            in_use,
            underscores: model == upstream::ENTRY,
            violations: Vec::new(),
        };
        if let Some(model) = self.model(model) {
            validator.model(model, node);
        }
        validator.violations
    }

    fn model(&self, name: &str) -> Option<&Model> {
        self.own
            .as_ref()
            .unwrap_or(&self.known)
            .get(name)
            .filter(|model| !model.opaque)
    }
}

impl Validator<'_> {
    fn refuse(&mut self, node: &Node, name: &str, what: String, help: Option<String>) {
        self.violations.push(Violation {
            node: node.clone(),
            name: name.to_owned(),
            breach: Breach::Refused(what, help),
        });
    }

    fn model(&mut self, model: &Model, node: &Node) {
        let own = self.schema.is_own();
        let lenient = self.underscores && (model.by_name || !own);
        let declared = |key: &Node, lenient: bool| {
            let key = key.text().unwrap_or_default();
            let named = |name: &str| model.fields.iter().find(|field| field.name == name);
            match named(key) {
                None if lenient => named(&key.replace('_', "-")),
                field => field,
            }
        };
        let stated: Vec<Option<&Field>> = node
            .pairs()
            .iter()
            .map(|(key, _)| declared(key, lenient))
            .collect();
        let is_stated = |field: &&Field| {
            stated
                .iter()
                .flatten()
                .any(|other| std::ptr::eq(*other, *field))
        };
        let mut absent: Vec<&Field> = model
            .fields
            .iter()
            .filter(|field| !is_stated(field))
            .collect();
        for ((key, value), field) in node.pairs().iter().zip(&stated) {
            let name = key.text().unwrap_or_default();
            match field {
                Some(field) if value.is_null() && !own && !field.required => {}
                Some(field) => self.value(field, &field.types, value),
                None if own && !model.closed => {}
                None if model.by_name && declared(key, true).is_some() => {
                    absent.retain(|field| field.name != name.replace('_', "-"));
                    self.violations.push(Violation {
                        node: key.clone(),
                        name: name.to_owned(),
                        breach: Breach::Unread,
                    });
                }
                None => {
                    let meant = absent
                        .iter()
                        .position(|field| is_slip(name, &field.name, field.required))
                        .map(|index| absent.remove(index));
                    let fields = model
                        .fields
                        .iter()
                        .map(|field| format!("`{}`", field.name))
                        .join(", ");
                    self.unknown(
                        key,
                        format!("`{name}` is not a field here"),
                        meant.map(|field| field.name.as_str()),
                        format!("the fields here are {fields}"),
                    );
                }
            }
        }
        for field in absent.into_iter().filter(|field| field.required) {
            self.refuse(
                node,
                &field.name,
                format!("the required field `{}` is missing", field.name),
                None,
            );
        }
    }

    /// A word that is new to us passes if the validator names it or the base uses it.
    fn unknown(&mut self, node: &Node, what: String, meant: Option<&str>, valid: String) {
        let word = node.text().unwrap_or_default();
        let new = !self.schema.knows(&word.replace('_', "-"))
            && (self.schema.names(word) || (self.in_use)(word));
        if new || (meant.is_none() && !self.schema.is_own()) {
            self.violations.push(Violation {
                node: node.clone(),
                name: word.to_owned(),
                breach: Breach::Unknown,
            });
        } else {
            self.refuse(
                node,
                word,
                what,
                Some(meant.map_or(valid, |meant| format!("did you mean `{meant}`?"))),
            );
        }
    }

    fn value(&mut self, field: &Field, types: &[Type], node: &Node) {
        let name = &field.name;
        match types.iter().find(|kind| self.fits(kind, field, node)) {
            Some(Type::List(items)) => node
                .items()
                .iter()
                .for_each(|item| self.value(field, items, item)),
            Some(Type::Dict(values)) => node
                .fields()
                .for_each(|(_, value)| self.value(field, values, value)),
            Some(Type::Named(model)) => {
                if let Some(model) = self.schema.model(model) {
                    self.model(model, node);
                }
            }
            Some(Type::Literal(values))
                if node
                    .as_str()
                    .is_some_and(|text| !values.iter().any(|value| value == text)) =>
            {
                let text = node.text().unwrap_or_default();
                let meant = values
                    .iter()
                    .map(String::as_str)
                    .find(|value| is_slip(text, value, false));
                self.unknown(
                    node,
                    format!("`{name}` cannot be `{}`", words::clipped(text)),
                    meant,
                    format!("its values are {}", words::quoted(values)),
                );
            }
            None if !types.is_empty() => {
                let expected: Vec<String> = types
                    .iter()
                    .filter(|kind| **kind != Type::Null)
                    .map(describe)
                    .collect();
                let quotable = types.contains(&Type::Str) && !node.is_null() && !node.is_list();
                let help = quotable.then(|| "put the text in quotes".to_owned());
                let subject = if std::ptr::eq(types, &field.types[..]) {
                    format!("`{name}`")
                } else {
                    format!("an item of `{name}`")
                };
                return self.refuse(
                    node,
                    name,
                    format!(
                        "{subject} must be {}, and is {}",
                        expected.join(" or "),
                        node.kind()
                    ),
                    help,
                );
            }
            _ => {}
        }
        if std::ptr::eq(types, &field.types[..]) {
            self.bounds(field, node);
        }
    }

    fn fits(&self, kind: &Type, field: &Field, node: &Node) -> bool {
        match kind {
            Type::Null => node.is_null(),
            Type::Str => node.as_str().is_some(),
            Type::Int if field.strict => matches!(node.scalar(), Some(Scalar::Int(_))),
            Type::Int => node.as_int().is_some(),
            Type::Float => node.as_f64().is_some(),
            Type::Bool if field.strict => matches!(node.scalar(), Some(Scalar::Bool(_))),
            Type::Bool => node.as_bool().is_some(),
            Type::Literal(values) => match node.scalar() {
                Some(Scalar::Bool(on)) => values
                    .iter()
                    .any(|value| value == if on { "True" } else { "False" }),
                scalar => {
                    scalar == Some(Scalar::Str)
                        && !values
                            .iter()
                            .any(|value| value == "True" || value == "False")
                }
            },
            Type::List(_) => node.is_list(),
            Type::Dict(_) => node.is_map(),
            Type::Named(model) => node.is_map() || self.schema.model(model).is_none(),
        }
    }

    fn bounds(&mut self, field: &Field, node: &Node) {
        let name = &field.name;
        if field.non_empty
            && (node.as_str() == Some("") || (node.is_list() && node.items().is_empty()))
        {
            self.refuse(node, name, format!("`{name}` is empty"), None);
        }
        let Some(number) = node.as_f64() else { return };
        for (bound, limit) in &field.bounds {
            let (holds, relation) = match bound.as_str() {
                "gt" => (number > *limit, "above"),
                "ge" => (number >= *limit, "at least"),
                "lt" => (number < *limit, "below"),
                _ => (number <= *limit, "at most"),
            };
            if !holds {
                self.refuse(
                    node,
                    name,
                    format!("`{name}` must be {relation} {limit}, and is {number}"),
                    None,
                );
            }
        }
    }
}

/// Whether `word` is a slip for `known`, rather than a new word. Short names, and names that
/// differ in their first letter, are too easily near one another, unless the known one is missed.
fn is_slip(word: &str, known: &str, missed: bool) -> bool {
    let word = word.to_lowercase().replace('_', "-");
    let most = if known.len() >= 8 { 2 } else { 1 };
    let alike = missed || (known.len() >= 3 && word.chars().next() == known.chars().next());
    word == known || (alike && !words::nearest(&word, [known], most).is_empty())
}

fn describe(kind: &Type) -> String {
    match kind {
        Type::Null => "nothing".into(),
        Type::Str => "a string".into(),
        Type::Int => "an integer".into(),
        Type::Float => "a number".into(),
        Type::Bool => "`true` or `false`".into(),
        Type::Literal(values) => values
            .iter()
            .map(|value| format!("`{}`", value.to_lowercase()))
            .join(" or "),
        Type::List(_) => "a list".into(),
        Type::Dict(_) | Type::Named(_) => "a mapping".into(),
    }
}
