//! Reads the declarations of pydantic models out of Python source. Whatever is beyond that small
//! subset is taken to allow anything.

use std::collections::HashMap;

#[derive(Clone, Debug, Default)]
pub(super) struct Model {
    pub fields: Vec<Field>,
    /// Unknown fields are refused.
    pub closed: bool,
    /// A field may be spelled with underscores too.
    pub by_name: bool,
    /// Code rewrites its input first, so the declarations don't tell what it takes.
    pub opaque: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Field {
    pub name: String,
    /// The types that it may have; empty for any.
    pub types: Vec<Type>,
    pub required: bool,
    pub strict: bool,
    pub non_empty: bool,
    /// `gt`, `ge`, `lt` or `le`, and the number.
    pub bounds: Vec<(String, f64)>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Type {
    Null,
    Str,
    Int,
    Float,
    Bool,
    Literal(Vec<String>),
    List(Vec<Type>),
    /// The types of its values.
    Dict(Vec<Type>),
    Named(String),
}

const DEPTH: usize = 8;

pub(super) fn models(source: &str) -> HashMap<String, Model> {
    let mut models: HashMap<String, Model> = HashMap::new();
    let mut constants: HashMap<String, String> = HashMap::new();
    let mut class = None::<String>;
    let mut body_indent = None;
    for line in statements(source) {
        let statement = line.trim();
        let indent = line.len() - line.trim_start().len();
        if indent == 0 {
            let header = statement
                .strip_prefix("class ")
                .and_then(|rest| rest.strip_suffix("):")?.split_once('('));
            class = header.map(|(name, _)| name.to_owned());
            body_indent = None;
            if let Some((name, parent)) = header {
                let model = models.get(parent).cloned().unwrap_or(Model {
                    opaque: parent != "BaseModel",
                    ..Model::default()
                });
                models.insert(name.to_owned(), model);
            }
        } else if let Some(name) = &class
            && *body_indent.get_or_insert(indent) == indent
            && let Some(model) = models.get_mut(name)
        {
            if let Some((member, text)) = statement
                .split_once('=')
                .and_then(|(member, value)| Some((member.trim(), string(value)?)))
            {
                constants.insert(format!("{name}.{member}.value"), text.to_owned());
            }
            declare(model, statement, &constants);
        }
    }
    models
}

fn declare(model: &mut Model, statement: &str, constants: &HashMap<String, String>) {
    let compact = statement.replace([' ', '"', '\''], "");
    if compact.starts_with("model_config=") {
        model.closed |= compact.contains("extra=forbid");
        model.by_name |= compact.contains("by_name=True");
        model.opaque |= compact.contains("alias_generator");
    } else if compact.starts_with('@') {
        model.opaque |= compact.contains("mode=before") || compact.contains("mode=wrap");
    } else if let Some((name, rest)) = statement
        .split_once(':')
        .filter(|(name, _)| name.chars().all(|c| c.is_alphanumeric() || c == '_'))
    {
        let parts = split(rest, '=');
        let default = parts.get(1).map(|_| rest[parts[0].len() + 1..].trim());
        let arguments = default
            .and_then(|value| value.strip_prefix("Field(")?.strip_suffix(')'))
            .map(|inside| split(inside, ','));
        let named = |wanted: &str| {
            arguments
                .iter()
                .flatten()
                .find_map(|argument| {
                    argument
                        .trim()
                        .strip_prefix(wanted)?
                        .trim_start()
                        .strip_prefix('=')
                })
                .map(str::trim)
        };
        let positional = arguments
            .iter()
            .flatten()
            .next()
            .is_some_and(|first| !first.contains('=') && !["", "..."].contains(&first.trim()));
        let alias =
            named("alias").map(|alias| string(alias).or(constants.get(alias).map(String::as_str)));
        model.opaque |= alias == Some(None) || named("validation_alias").is_some();
        let field = Field {
            name: alias
                .flatten()
                .map_or_else(|| name.replace('_', "-"), str::to_owned),
            types: types(parts[0], 0).unwrap_or_default(),
            required: (default.is_none() || arguments.is_some())
                && !positional
                && named("default").or(named("default_factory")).is_none(),
            strict: named("strict") == Some("True"),
            non_empty: named("min_length").is_some_and(|length| length != "0"),
            bounds: ["gt", "ge", "lt", "le"]
                .into_iter()
                .filter_map(|bound| Some((bound.to_owned(), named(bound)?.parse().ok()?)))
                .collect(),
        };
        model.fields.retain(|earlier| earlier.name != field.name);
        if !name.starts_with('_') && !parts[0].contains("ClassVar") {
            model.fields.push(field);
        }
    }
}

/// `None` for a type that we don't understand.
fn types(text: &str, depth: usize) -> Option<Vec<Type>> {
    let text = text.trim();
    let union = |parts: Vec<&str>| {
        Some(
            parts
                .into_iter()
                .filter(|part| !part.trim().is_empty())
                .map(|part| types(part, depth + 1))
                .collect::<Option<Vec<_>>>()?
                .concat(),
        )
    };
    let alternatives = split(text, '|');
    if depth > DEPTH {
        return None;
    } else if alternatives.len() > 1 {
        return union(alternatives);
    }
    let (name, inside) = text
        .strip_suffix(']')
        .and_then(|text| text.split_once('['))
        .unwrap_or((text, ""));
    Some(vec![match name {
        "Optional" => return union(vec![inside, "None"]),
        "Union" => return union(split(inside, ',')),
        "None" => Type::Null,
        "str" => Type::Str,
        "int" => Type::Int,
        "float" => Type::Float,
        "bool" => Type::Bool,
        "list" | "List" => Type::List(types(inside, depth + 1).unwrap_or_default()),
        "dict" | "Dict" => Type::Dict(
            split(inside, ',')
                .get(1)
                .and_then(|values| types(values, depth + 1))
                .unwrap_or_default(),
        ),
        "Literal" => {
            let value = |text: &str| {
                string(text)
                    .or(["True", "False"]
                        .into_iter()
                        .find(|word| *word == text.trim()))
                    .map(str::to_owned)
            };
            Type::Literal(
                split(inside, ',')
                    .into_iter()
                    .filter(|part| !part.trim().is_empty())
                    .map(value)
                    .collect::<Option<_>>()?,
            )
        }
        _ if inside.is_empty() => Type::Named(name.to_owned()),
        _ => return None,
    }])
}

fn string(text: &str) -> Option<&str> {
    text.trim()
        .strip_prefix(['"', '\''])?
        .strip_suffix(['"', '\''])
}

/// Splits at the separators that stand outside brackets and quotes.
fn split(text: &str, separator: char) -> Vec<&str> {
    let mut depth = 0_i32;
    let mut quote = None;
    text.split(|c: char| {
        match (quote, c) {
            (Some(open), _) if open == c => quote = None,
            (Some(_), _) => {}
            (None, '"' | '\'') => quote = Some(c),
            (None, '(' | '[' | '{') => depth += 1,
            (None, ')' | ']' | '}') => depth -= 1,
            _ => return depth == 0 && c == separator,
        }
        false
    })
    .collect()
}

/// Logical lines with their indentation, without comments or triple-quoted strings.
pub(super) fn statements(source: &str) -> Vec<String> {
    let mut statements = Vec::new();
    let mut current = String::new();
    let mut depth = 0_usize;
    let mut rest = source;
    while let Some(stop) = rest.find(['\n', '#', '"', '\'', '(', '[', '{', ')', ']', '}']) {
        current += &rest[..stop];
        let (mark, after) = rest[stop..].split_at(1);
        rest = after;
        match mark {
            "#" => rest = &rest[rest.find('\n').unwrap_or(rest.len())..],
            "\n" if depth > 0 => current.push(' '),
            "\n" => statements.push(std::mem::take(&mut current)),
            "\"" | "'" if rest.starts_with(&mark.repeat(2)) => {
                rest = rest[2..]
                    .split_once(&mark.repeat(3))
                    .map_or("", |(_, after)| after)
            }
            "\"" | "'" => {
                let mut escaped = false;
                let closes = |c: char| {
                    !std::mem::replace(&mut escaped, c == '\\')
                        && (mark.starts_with(c) || c == '\n')
                };
                let (inside, after) = rest.split_once(closes).unwrap_or((rest, ""));
                current.extend([mark, inside, mark]);
                rest = after;
            }
            _ => {
                depth = if "([{".contains(mark) {
                    depth + 1
                } else {
                    depth.saturating_sub(1)
                };
                current += mark;
            }
        }
    }
    statements.push(current + rest);
    statements.retain(|line| !line.trim().is_empty());
    statements
}
