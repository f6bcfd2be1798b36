//! What an unquoted scalar means under YAML 1.1, which is what PyYAML implements.

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Scalar {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Date,
    Str,
}

impl Scalar {
    pub fn of_plain(text: &str) -> Self {
        match text {
            "" | "~" | "null" | "Null" | "NULL" => Self::Null,
            "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => Self::Bool(true),
            "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => Self::Bool(false),
            _ if !text.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c)) => Self::Str,
            _ if is_date(text) => Self::Date,
            _ => number(text).unwrap_or(Self::Str),
        }
    }
}

fn number(text: &str) -> Option<Scalar> {
    let sign = if text.starts_with('-') { -1 } else { 1 };
    let body = text.strip_prefix(['-', '+']).unwrap_or(text);
    if matches!(body, ".inf" | ".Inf" | ".INF") {
        return Some(Scalar::Float(f64::INFINITY * sign as f64));
    }
    if body.starts_with(['_', '+', '-']) {
        return None;
    }
    let digits = body.replace('_', "");
    if let Some((_, fraction)) = digits.split_once('.') {
        // An exponent needs its sign, and a leading dot may not have one.
        let signed = fraction.split_once(['e', 'E']).is_none_or(|(_, e)| e.starts_with(['+', '-']));
        let allowed = signed && (body == text || !body.starts_with('.'));
        if !allowed {
            return None;
        }
        let value: f64 = digits.parse().ok()?;
        return Some(Scalar::Float(value * sign as f64));
    }
    let value = if let Some(hex) = digits.strip_prefix("0x") {
        i64::from_str_radix(hex, 16).ok()?
    } else if let Some(binary) = digits.strip_prefix("0b") {
        i64::from_str_radix(binary, 2).ok()?
    } else if digits.starts_with('0') {
        i64::from_str_radix(&digits, 8).ok()?
    } else {
        let mut parts = digits.split(':');
        let first: i64 = parts.next()?.parse().ok()?;
        parts.try_fold(first, |total, part| {
            let sixtieths = part.parse::<u8>().ok().filter(|n| *n < 60 && part.len() <= 2)?;
            total.checked_mul(60)?.checked_add(sixtieths.into())
        })?
    };
    value.checked_mul(sign).map(Scalar::Int)
}

fn is_date(text: &str) -> bool {
    let shape = |byte: u8| if byte.is_ascii_digit() { b'0' } else { byte };
    text.bytes().map(shape).eq(*b"0000-00-00")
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
        ] {
            assert_eq!(Scalar::of_plain(text), meaning, "{text}");
        }
    }
}
