//! What a scalar means under YAML 1.1, which is what PyYAML implements.

use std::sync::LazyLock;

use regex_lite::Regex;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Scalar {
    Null,
    Bool(bool),
    Int(i64),
    /// Also an integer that is too large for `Int`.
    Float(f64),
    /// With or without a time.
    Date,
    Str,
}

static INTEGER: LazyLock<Regex> =
    LazyLock::new(|| whole(r"[-+]?(0b[01_]+|0[0-7_]*|0x[0-9a-fA-F_]+|[1-9][\d_]*(:[0-5]?\d)*)"));
static FLOAT: LazyLock<Regex> = LazyLock::new(|| {
    whole(
        r"([-+]?\d[\d_]*\.[\d_]*|\.\d[\d_]*)([eE][-+]\d+)?
        | [-+]?\d[\d_]*(:[0-5]?\d)+\.[\d_]*
        | [-+]?\.(inf|Inf|INF) | \.(nan|NaN|NAN)",
    )
});
static TIMESTAMP: LazyLock<Regex> = LazyLock::new(|| {
    whole(
        r"(?<year>\d{4})-(?<month>\d\d?)-(?<day>\d\d?)
        ( ([Tt]|[\x20\t]+) (?<hour>\d\d?):(?<minute>\d\d):(?<second>\d\d) (\.\d*)?
          ([\x20\t]* (Z | [-+](?<zone_hour>\d\d?) (:(?<zone_minute>\d\d))? ))? )?",
    )
});

fn whole(pattern: &str) -> Regex {
    Regex::new(&format!("(?x)^(?:{pattern})$")).expect("the pattern is valid")
}

impl Scalar {
    /// `None` if it has the form of a date or a number and is none, such as `2026-02-30`.
    pub(super) fn of_plain(text: &str) -> Option<Self> {
        /// Without a time, a date must have two digits for its month and its day.
        const DATE_LENGTH: usize = "2026-01-02".len();
        match text {
            "" | "~" | "null" | "Null" | "NULL" => Some(Self::Null),
            "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => {
                Some(Self::Bool(true))
            }
            "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => {
                Some(Self::Bool(false))
            }
            _ if !text.starts_with(|c: char| matches!(c, '0'..='9' | '+' | '-' | '.')) => {
                Some(Self::Str)
            }
            // The commonest number needs no pattern.
            _ if !text.starts_with('0') && text.bytes().all(|byte| byte.is_ascii_digit()) => {
                text.parse().map(Self::Int).ok().or_else(|| integer(text))
            }
            _ if INTEGER.is_match(text) => integer(text),
            _ if FLOAT.is_match(text) => float(text),
            _ if text.len() >= DATE_LENGTH && TIMESTAMP.is_match(text) => timestamp(text),
            _ => Some(Self::Str),
        }
    }

    /// What reads a scalar with this standard tag, such as `int`.
    pub(super) fn reader(tag: &str) -> Option<fn(&str) -> Option<Self>> {
        Some(match tag {
            "str" | "binary" => |_| Some(Self::Str),
            "null" => |_| Some(Self::Null),
            "bool" => |text| {
                Self::of_plain(&text.to_lowercase()).filter(|read| matches!(read, Self::Bool(_)))
            },
            "int" => integer,
            "float" => float,
            "timestamp" => timestamp,
            _ => return None,
        })
    }
}

/// The sign, and the rest without its underscores.
fn signed(text: &str) -> (i8, String) {
    let sign = if text.starts_with('-') { -1 } else { 1 };
    (
        sign,
        text.strip_prefix(['-', '+'])
            .unwrap_or(text)
            .replace('_', ""),
    )
}

fn integer(text: &str) -> Option<Scalar> {
    let (sign, body) = signed(text);
    let (radix, digits) = match body.split_at_checked(2) {
        Some(("0x", digits)) => (16, digits),
        Some(("0b", digits)) => (2, digits),
        _ if body.starts_with('0') => (8, &*body),
        _ => (10, &*body),
    };
    let mut total: i128 = 0;
    for sixtieths in digits.split(':') {
        if sixtieths.is_empty() {
            return None;
        }
        let mut part: i128 = 0;
        for digit in sixtieths.chars() {
            part = part
                .saturating_mul(radix.into())
                .saturating_add(digit.to_digit(radix)?.into());
        }
        total = total.saturating_mul(60).saturating_add(part);
    }
    total *= i128::from(sign);
    Some(i64::try_from(total).map_or(Scalar::Float(total as f64), Scalar::Int))
}

fn float(text: &str) -> Option<Scalar> {
    let (sign, body) = signed(&text.to_lowercase());
    let value = match &*body {
        ".inf" => f64::INFINITY,
        ".nan" => f64::NAN,
        _ => body.split(':').try_fold(0.0, |total, part| {
            Some(total * 60.0 + part.parse::<f64>().ok()?)
        })?,
    };
    Some(Scalar::Float(value * f64::from(sign)))
}

fn timestamp(text: &str) -> Option<Scalar> {
    let parts = TIMESTAMP.captures(text)?;
    let part = |name| {
        parts
            .name(name)
            .and_then(|digits| digits.as_str().parse::<u32>().ok())
            .unwrap_or(0)
    };
    let year = part("year");
    let is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    let days = match part("month") {
        2 => 28 + u32::from(is_leap),
        4 | 6 | 9 | 11 => 30,
        1..=12 => 31,
        _ => 0,
    };
    let is_day = year > 0 && (1..=days).contains(&part("day"));
    let is_time = part("hour") < 24 && part("minute") < 60 && part("second") < 60;
    let is_zone = part("zone_hour") * 60 + part("zone_minute") < 24 * 60;
    if is_day && is_time && is_zone {
        Some(Scalar::Date)
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::Scalar::{self, *};

    #[test]
    fn plain_scalars_mean_what_pyyaml_makes_of_them() {
        for (text, meaning) in [
            ("1_998_848", Int(1_998_848)),
            ("010", Int(8)),
            ("09", Str),
            ("1:30", Int(90)),
            ("0x1f", Int(31)),
            ("off", Bool(false)),
            ("1e3", Str),
            ("1.0e3", Str),
            ("1.0e+3", Float(1000.0)),
            ("0.85", Float(0.85)),
            ("0.8.1", Str),
            ("-4", Int(-4)),
            ("--4", Str),
            ("2026-01-02", Date),
            ("8k1k.yaml", Str),
            ("~", Null),
            ("2026-1-2", Str),
            ("2026-1-2 3:04:05", Date),
            ("1:30.5", Float(90.5)),
            ("-.5", Str),
            ("._5", Str),
            ("1:+5", Str),
            ("0x-1", Str),
            ("10000000000000000000", Float(1e19)),
        ] {
            assert_eq!(Scalar::of_plain(text), Some(meaning), "{text}");
        }
    }
}
