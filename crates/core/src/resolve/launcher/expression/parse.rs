//! From a workflow's text to expressions.

use std::cmp::Ordering;

use super::Expression;

/// Parentheses, calls and negations within each other.
const DEEPEST: u32 = 32;

type Holds = fn(Option<Ordering>) -> bool;

/// Longer ones come first.
const COMPARISONS: [(&str, Holds); 6] = [
    ("==", |order| order.is_some_and(Ordering::is_eq)),
    ("!=", |order| order.is_none_or(Ordering::is_ne)),
    ("<=", |order| order.is_some_and(Ordering::is_le)),
    (">=", |order| order.is_some_and(Ordering::is_ge)),
    ("<", |order| order.is_some_and(Ordering::is_lt)),
    (">", |order| order.is_some_and(Ordering::is_gt)),
];

/// A YAML scalar has an expression's own value if that is its whole text, and is otherwise a string.
pub(super) fn scalar(text: &str) -> Expression {
    let inside = text
        .trim()
        .strip_prefix("${{")
        .and_then(|rest| rest.strip_suffix("}}"));
    let Some(rest) = inside.filter(|inside| opening(inside).is_none()) else {
        return Expression::Text(pieces(text));
    };
    let mut reader = Reader { rest, depth: 0 };
    let expression = reader.either();
    if reader.rest.trim().is_empty() {
        expression
    } else {
        Expression::Unknown
    }
}

/// The text's literal stretches and its expressions, in order.
pub(in crate::resolve::launcher) fn pieces(mut text: &str) -> Vec<Expression> {
    let mut pieces = Vec::new();
    while !text.is_empty() {
        let end = match opening(text) {
            Some(0) => text.find("}}").map(|end| end + 2),
            start => start,
        };
        let (piece, rest) = text.split_at(end.unwrap_or(text.len()));
        text = rest;
        let is_expression =
            piece.starts_with("${{") && end.is_some() && opening(&piece[3..]).is_none();
        pieces.push(if is_expression {
            scalar(piece)
        } else {
            Expression::Constant(piece.into())
        });
    }
    pieces
}

fn opening(text: &str) -> Option<usize> {
    text.match_indices('$')
        .map(|(at, _)| at)
        .find(|at| text[*at..].starts_with("${{"))
}

/// What it cannot read it leaves in `rest`.
struct Reader<'t> {
    rest: &'t str,
    depth: u32,
}

impl<'t> Reader<'t> {
    fn eat(&mut self, text: &str) -> bool {
        self.rest = self.rest.trim_ascii_start();
        let found = self.rest.starts_with(text);
        if found {
            self.rest = &self.rest[text.len()..];
        }
        found
    }

    /// `inside`, if its closing bracket comes next.
    fn closed_by(&mut self, bracket: &str, inside: Expression) -> Expression {
        if self.eat(bracket) {
            inside
        } else {
            Expression::Unknown
        }
    }

    fn either(&mut self) -> Expression {
        self.chain("||", true, |reader| {
            reader.chain("&&", false, Self::comparison)
        })
    }

    fn chain(
        &mut self,
        operator: &str,
        decisive: bool,
        operand: fn(&mut Self) -> Expression,
    ) -> Expression {
        let mut operands = vec![operand(self)];
        while self.eat(operator) {
            operands.push(operand(self));
        }
        match <[Expression; 1]>::try_from(operands) {
            Ok([only]) => only,
            Err(operands) => Expression::Chain { decisive, operands },
        }
    }

    fn comparison(&mut self) -> Expression {
        let left = self.operand();
        match COMPARISONS
            .into_iter()
            .find(|(operator, _)| self.eat(operator))
        {
            Some((_, holds)) => Expression::Comparison {
                sides: Box::new([left, self.operand()]),
                holds,
            },
            None => left,
        }
    }

    fn operand(&mut self) -> Expression {
        if self.depth >= DEEPEST {
            return Expression::Unknown;
        }
        self.depth += 1;
        let whole = self.primary();
        let keys: Vec<Expression> = std::iter::from_fn(|| self.key()).collect();
        self.depth -= 1;
        if keys.is_empty() {
            whole
        } else {
            Expression::Members(Box::new(whole), keys)
        }
    }

    /// `.name` or `[expression]`.
    fn key(&mut self) -> Option<Expression> {
        if self.eat(".") {
            return Some(Expression::Constant(self.word().into()));
        }
        if !self.eat("[") {
            return None;
        }
        let key = self.either();
        Some(self.closed_by("]", key))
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

    fn primary(&mut self) -> Expression {
        if self.eat("!") {
            return Expression::Not(Box::new(self.operand()));
        }
        if self.eat("(") {
            let inside = self.either();
            return self.closed_by(")", inside);
        }
        if self.eat("'") {
            let text = self.quoted();
            return text.map_or(Expression::Unknown, |text| {
                Expression::Constant(text.into())
            });
        }
        let word = self.word();
        if self.eat("(") {
            let mut args = vec![self.either()];
            while self.eat(",") {
                args.push(self.either());
            }
            return self.closed_by(")", Expression::Call(word.to_ascii_lowercase(), args));
        }
        if matches!(word, "true" | "false" | "null") || !word.starts_with(char::is_alphabetic) {
            return serde_json::from_str(word).map_or(Expression::Unknown, Expression::Constant);
        }
        match self.key() {
            Some(name) => Expression::Named(word.into(), Box::new(name)),
            None => Expression::Unknown,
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
