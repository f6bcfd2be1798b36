//! Python's binary operators and subscripts.

use super::object::{Jump, Kind, Object, Outcome, position};
use crate::value::Builder;

pub(super) fn apply(operator: &str, left: &Object, right: &Object) -> Outcome {
    let truth = match operator {
        "==" => left.equals(right)?,
        "!=" => !left.equals(right)?,
        "is" | "is not"
            if matches!(right.kind, Kind::None) && !matches!(left.kind, Kind::Unknown) =>
        {
            matches!(left.kind, Kind::None) == (operator == "is")
        }
        "in" => contains(right, left)?,
        "not in" => !contains(right, left)?,
        _ => return Ok(left.with(arithmetic(operator, left, right).ok_or(Jump::Unknown)?)),
    };
    Ok(left.with(Kind::Bool(truth)))
}

fn contains(whole: &Object, part: &Object) -> Outcome<bool> {
    if let Kind::Str(_) = whole.kind {
        return Ok(whole.known_str()?.contains(part.known_str()?));
    }
    for item in whole.items()? {
        if item.equals(part)? {
            return Ok(true);
        }
    }
    Ok(false)
}

fn arithmetic(operator: &str, left: &Object, right: &Object) -> Option<Kind> {
    match (operator, &left.kind, &right.kind) {
        ("+", Kind::Str(a), Kind::Str(b)) => {
            let mut joined = Builder::default();
            joined.push_placed(a);
            joined.push_placed(b);
            return Some(Kind::Str(joined.take(&left.place)));
        }
        ("+", Kind::Int(a), Kind::Int(b)) => return a.checked_add(*b).map(Kind::Int),
        ("-", Kind::Int(a), Kind::Int(b)) => return a.checked_sub(*b).map(Kind::Int),
        ("*", Kind::Int(a), Kind::Int(b)) => return a.checked_mul(*b).map(Kind::Int),
        ("//", Kind::Int(a), Kind::Int(b @ 1..)) => return Some(Kind::Int(a.div_euclid(*b))),
        ("%", Kind::Int(a), Kind::Int(b @ 1..)) => return Some(Kind::Int(a.rem_euclid(*b))),
        (_, Kind::Bool(_), _) | (_, _, Kind::Bool(_)) => return None,
        _ => {}
    }
    let a = left.number()?;
    let b = right.number()?;
    Some(match operator {
        "+" => Kind::Float(a + b),
        "-" => Kind::Float(a - b),
        "*" => Kind::Float(a * b),
        "/" if b != 0.0 => Kind::Float(a / b),
        "<" => Kind::Bool(a < b),
        "<=" => Kind::Bool(a <= b),
        ">" => Kind::Bool(a > b),
        ">=" => Kind::Bool(a >= b),
        _ => return None,
    })
}

pub(super) fn subscript(whole: &Object, key: &Object) -> Outcome {
    match (&whole.kind, &key.kind) {
        (Kind::Dict(entries), _) => {
            let index = position(entries, key)?.ok_or(Jump::Raise("KeyError"))?;
            Ok(entries[index].1.clone())
        }
        (Kind::List(items), Kind::Int(index)) => {
            let index = if *index < 0 {
                index + items.len() as i64
            } else {
                *index
            };
            let item = usize::try_from(index)
                .ok()
                .and_then(|index| items.get(index));
            item.cloned().ok_or(Jump::Raise("IndexError"))
        }
        _ => Err(Jump::Unknown),
    }
}
