//! GitHub's `${{ }}` expressions, as far as workflows use them to pass a row on.

use std::borrow::Cow;

use serde_json::Value;

/// `None` is a value that only GitHub knows, such as a secret.
pub(super) type Known<'a> = Option<Cow<'a, Value>>;

/// The contexts that an expression can name.
pub(super) trait Contexts {
    /// The value of `context.name`.
    fn get(&self, context: &str, name: &str) -> Known<'_>;
}

/// The longest text that a workflow's expressions may build.
pub(super) const LONGEST_VALUE: usize = 1 << 20;

/// Parentheses, calls and negations within each other.
const DEEPEST: u32 = 32;

/// A YAML scalar's value: an expression's own if it is the whole text, or else a string.
pub(super) fn evaluate<'a>(text: &str, contexts: &'a dyn Contexts) -> Known<'a> {
    let inside = text
        .trim()
        .strip_prefix("${{")
        .and_then(|rest| rest.strip_suffix("}}"));
    if let Some(rest) = inside.filter(|inside| opening(inside).is_none()) {
        let mut reader = Reader {
            rest,
            contexts,
            depth: 0,
        };
        let value = reader.either();
        return if reader.rest.trim().is_empty() {
            value
        } else {
            None
        };
    }
    Some(Cow::Owned(
        pieces(text, contexts).collect::<Option<String>>()?.into(),
    ))
}

/// The text's literal stretches and the values of its expressions, in order.
pub(super) fn pieces<'a>(
    mut text: &'a str,
    contexts: &'a dyn Contexts,
) -> impl Iterator<Item = Option<Cow<'a, str>>> {
    std::iter::from_fn(move || {
        let end = match opening(text) {
            Some(0) => text
                .as_bytes()
                .windows(2)
                .position(|pair| pair == b"}}")
                .map(|end| end + 2),
            start => start,
        };
        let (piece, rest) = text.split_at(end.unwrap_or(text.len()));
        text = rest;
        match piece {
            "" => None,
            _ if piece.starts_with("${{") && end.is_some() && opening(&piece[3..]).is_none() => {
                Some(evaluate(piece, contexts).map(|value| string(&value).into_owned().into()))
            }
            _ => Some(Some(piece.into())),
        }
    })
}

fn opening(text: &str) -> Option<usize> {
    text.match_indices('$')
        .map(|(at, _)| at)
        .find(|at| text[*at..].starts_with("${{"))
}

/// A value as GitHub puts it into text.
pub(super) fn string(value: &Value) -> Cow<'_, str> {
    match value {
        Value::Null => "".into(),
        Value::String(text) => text.into(),
        Value::Array(_) => "Array".into(),
        Value::Object(_) => "Object".into(),
        other => other.to_string().into(),
    }
}

fn truthy(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Bool(value) => *value,
        Value::Number(number) => number.as_f64() != Some(0.0),
        Value::String(text) => !text.is_empty(),
        Value::Array(_) | Value::Object(_) => true,
    }
}

/// Strings compare without regard to case, and values of different types as numbers.
fn compare(a: &Value, b: &Value) -> Option<std::cmp::Ordering> {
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

fn member<'a>(value: Cow<'a, Value>, key: &Value) -> Cow<'a, Value> {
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

fn call(function: &str, args: &[Cow<Value>]) -> Option<Value> {
    let lower = |value: &Value| string(value).to_lowercase();
    Some(match (function.to_ascii_lowercase().as_str(), args) {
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

/// Evaluates as it reads. What it cannot read it leaves in `rest`.
struct Reader<'t, 'a> {
    rest: &'t str,
    contexts: &'a dyn Contexts,
    depth: u32,
}

impl<'t, 'a> Reader<'t, 'a> {
    fn eat(&mut self, text: &str) -> bool {
        self.rest = self.rest.trim_ascii_start();
        let found =
            self.rest.as_bytes().first() == text.as_bytes().first() && self.rest.starts_with(text);
        if found {
            self.rest = &self.rest[text.len()..];
        }
        found
    }

    fn either(&mut self) -> Known<'a> {
        self.chain("||", true, |reader| {
            reader.chain("&&", false, Self::comparison)
        })
    }

    /// The first operand whose truth is `decisive`, or else the last.
    fn chain(
        &mut self,
        operator: &str,
        decisive: bool,
        operand: fn(&mut Self) -> Known<'a>,
    ) -> Known<'a> {
        let mut value = operand(self);
        while self.eat(operator) {
            let next = operand(self);
            if value
                .as_deref()
                .is_some_and(|value| truthy(value) != decisive)
            {
                value = next;
            }
        }
        value
    }

    fn comparison(&mut self) -> Known<'a> {
        let left = self.operand();
        if self.rest.trim_ascii_start().is_empty() {
            return left;
        }
        let Some(operator) = ["==", "!=", "<=", ">=", "<", ">"]
            .into_iter()
            .find(|operator| self.eat(operator))
        else {
            return left;
        };
        let right = self.operand();
        let holds = match (compare(&*left?, &*right?), operator) {
            (None, _) => operator == "!=",
            (Some(order), "==") => order.is_eq(),
            (Some(order), "!=") => order.is_ne(),
            (Some(order), "<=") => order.is_le(),
            (Some(order), ">=") => order.is_ge(),
            (Some(order), "<") => order.is_lt(),
            (Some(order), _) => order.is_gt(),
        };
        Some(Cow::Owned(holds.into()))
    }

    fn operand(&mut self) -> Known<'a> {
        if self.depth >= DEEPEST {
            return None;
        }
        self.depth += 1;
        let mut value = self.primary();
        while let Some(key) = self.key() {
            value = value.zip(key).map(|(value, key)| member(value, &key));
        }
        self.depth -= 1;
        value
    }

    /// `.name` or `[expression]`.
    fn key(&mut self) -> Option<Known<'a>> {
        if self.eat(".") {
            return Some(Some(Cow::Owned(self.word().into())));
        }
        if !self.eat("[") {
            return None;
        }
        match self.either() {
            Some(key) if self.eat("]") => Some(Some(key)),
            _ => Some(None),
        }
    }

    fn word(&mut self) -> &'t str {
        let rest = self.rest.trim_start();
        let is_number = rest.starts_with(|c: char| c.is_ascii_digit());
        let ends = |c: char| {
            !(c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '*') || (is_number && c == '.'))
        };
        let (word, after) = rest.split_at(rest.find(ends).unwrap_or(rest.len()));
        self.rest = after;
        word
    }

    fn primary(&mut self) -> Known<'a> {
        if self.eat("!") {
            return self
                .operand()
                .map(|value| Cow::Owned((!truthy(&value)).into()));
        }
        if self.eat("(") {
            let value = self.either();
            return if self.eat(")") { value } else { None };
        }
        if self.eat("'") {
            return self.quoted().map(|text| Cow::Owned(text.into()));
        }
        let word = self.word();
        if self.eat("(") {
            let mut args = vec![self.either()];
            while self.eat(",") {
                args.push(self.either());
            }
            if !self.eat(")") {
                return None;
            }
            return call(word, &args.into_iter().collect::<Option<Vec<_>>>()?).map(Cow::Owned);
        }
        match word {
            "true" | "false" | "null" => serde_json::from_str(word).ok().map(Cow::Owned),
            _ if !word.starts_with(char::is_alphabetic) => {
                serde_json::from_str(word).ok().map(Cow::Owned)
            }
            _ => {
                let name = self.key()??;
                self.contexts.get(word, &string(&name))
            }
        }
    }

    fn quoted(&mut self) -> Option<String> {
        let mut text = String::new();
        loop {
            let (part, rest) = self.rest.split_once('\'')?;
            text.push_str(part);
            self.rest = rest.strip_prefix('\'').unwrap_or(rest);
            if self.rest.len() == rest.len() {
                return Some(text);
            }
            text.push('\'');
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    impl Contexts for Value {
        fn get(&self, context: &str, name: &str) -> Known<'_> {
            Value::get(self, context).map(|context| Cow::Borrowed(&context[name]))
        }
    }

    #[test]
    fn expressions_mean_what_github_makes_of_them() {
        let contexts =
            json!({"matrix": {"row": {"conc": [4, 8], "dp-attn": false, "kind": "Agentic"}}});
        for (text, expected) in [
            (
                "${{ matrix.row.kind == 'agentic' && 'a/' || 'b/' }}",
                Some(json!("a/")),
            ),
            ("${{ matrix.row['dp-attn'] }}", Some(json!(false))),
            (
                "${{ matrix.row.absent.name || 'it''s' }}",
                Some(json!("it's")),
            ),
            (
                "c${{ join(fromJson(toJson(matrix.row.conc)), 'x') }}_${{ matrix.row.conc[0] }}",
                Some(json!("c4x8_4")),
            ),
            (
                "${{ !(matrix.row.conc[1] >= '8') || format('{0}-{1}', 1, true) }}",
                Some(json!("1-true")),
            ),
            ("${{ false && secrets.TOKEN }}", Some(json!(false))),
            ("a ${{ secrets.TOKEN }}", None),
            ("${{ hashFiles('a') }}", None),
            ("${{ 1 + }}", None),
        ] {
            assert_eq!(
                evaluate(text, &contexts).map(Cow::into_owned),
                expected,
                "{text}"
            );
        }
    }
}
