//! What GitHub's operators and functions make of values.

use std::borrow::Cow;

use serde_json::Value;

use super::LONGEST_VALUE;

/// A value as GitHub puts it into text.
pub(in crate::resolve) fn string(value: &Value) -> Cow<'_, str> {
    match value {
        Value::Null => "".into(),
        Value::String(text) => text.into(),
        Value::Array(_) => "Array".into(),
        Value::Object(_) => "Object".into(),
        other => other.to_string().into(),
    }
}

pub(super) fn truthy(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Bool(value) => *value,
        Value::Number(number) => number.as_f64() != Some(0.0),
        Value::String(text) => !text.is_empty(),
        Value::Array(_) | Value::Object(_) => true,
    }
}

/// Strings compare without regard to case, and values of different types as numbers.
pub(super) fn compare(a: &Value, b: &Value) -> Option<std::cmp::Ordering> {
    let number = |value: &Value| match value {
        Value::String(text) if !text.is_empty() => text.trim().parse().ok(),
        Value::Number(number) => number.as_f64(),
        Value::Array(_) | Value::Object(_) => None,
        other => Some(f64::from(u8::from(truthy(other)))),
    };
    match (a, b) {
        (Value::String(a), Value::String(b)) => Some(a.to_lowercase().cmp(&b.to_lowercase())),
        _ => number(a)?.partial_cmp(&number(b)?),
    }
}

pub(super) fn member<'a>(value: Cow<'a, Value>, key: &Value) -> Cow<'a, Value> {
    fn of<'v>(value: &'v Value, key: &Value) -> &'v Value {
        match key {
            Value::String(name) => &value[name.as_str()],
            index => index
                .as_u64()
                .map_or(&Value::Null, |index| &value[index as usize]),
        }
    }
    match value {
        Cow::Borrowed(value) => Cow::Borrowed(of(value, key)),
        Cow::Owned(value) => Cow::Owned(of(&value, key).clone()),
    }
}

/// `function` is in lower case.
pub(super) fn call(function: &str, args: &[Cow<Value>]) -> Option<Value> {
    let lower = |value: &Value| string(value).to_lowercase();
    Some(match (function, args) {
        ("tojson", [value]) => serde_json::to_string_pretty(value).ok()?.into(),
        ("fromjson", [text]) => serde_json::from_str(&string(text)).ok()?,
        ("join", [list, separator @ ..]) => match list.as_array() {
            Some(items) => {
                let separator = separator
                    .first()
                    .map_or(",".into(), |separator| string(separator));
                items
                    .iter()
                    .map(string)
                    .collect::<Vec<_>>()
                    .join(&separator)
                    .into()
            }
            None => string(list).into(),
        },
        ("contains", [list, item]) => match list.as_array() {
            Some(items) => items
                .iter()
                .any(|own| compare(own, item).is_some_and(|order| order.is_eq()))
                .into(),
            None => lower(list).contains(&lower(item)).into(),
        },
        ("startswith", [text, start]) => lower(text).starts_with(&lower(start)).into(),
        ("endswith", [text, end]) => lower(text).ends_with(&lower(end)).into(),
        ("format", [format, values @ ..]) => {
            let mut text = string(format).into_owned();
            for (index, value) in values.iter().enumerate() {
                let slot = format!("{{{index}}}");
                let value = string(value);
                if text.matches(&slot).count().saturating_mul(value.len()) > LONGEST_VALUE {
                    return None;
                }
                text = text.replace(&slot, &value);
            }
            text.into()
        }
        _ => return None,
    })
}
