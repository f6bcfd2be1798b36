//! `awk` as scripts use it to compare and compute numbers, or to pick a field.

use crate::syntax::unescape;

const DEEPEST: u32 = 16;

/// Binary operators, from those that bind least.
const LEVELS: [&[&str]; 5] = [
    &["||"],
    &["&&"],
    &["<=", ">=", "==", "!=", "<", ">"],
    &["+", "-"],
    &["*", "/", "%"],
];
const COMPARISONS: usize = 2;

/// What it prints, and its exit status. `None` for any other program.
pub(crate) fn follow(mut words: &[&str], input: Option<&str>) -> Option<(String, u8)> {
    let mut variables = Vec::new();
    while let ["-v", assignment, rest @ ..] = words {
        variables.push(assignment.split_once('=')?);
        words = rest;
    }
    let [program] = words else { return None };
    let mut reader = Reader {
        rest: program,
        variables,
        depth: 0,
        printing: false,
    };
    let begins = reader.eat("BEGIN");
    reader.expect("{")?;
    let outcome = if begins {
        reader.statement()?
    } else {
        (reader.field_of(input?)?, 0)
    };
    reader.eat(";");
    reader.expect("}")?;
    if reader.rest.trim().is_empty() {
        Some(outcome)
    } else {
        None
    }
}

struct Reader<'a> {
    rest: &'a str,
    variables: Vec<(&'a str, &'a str)>,
    depth: u32,
    /// Among the arguments of `print`, where a `>` outside parentheses names a file.
    printing: bool,
}

impl<'a> Reader<'a> {
    fn eat(&mut self, text: &str) -> bool {
        let Some(rest) = self.rest.trim_start().strip_prefix(text) else {
            return false;
        };
        self.rest = rest;
        true
    }

    fn expect(&mut self, text: &str) -> Option<()> {
        if self.eat(text) { Some(()) } else { None }
    }

    /// A name or a number.
    fn word(&mut self) -> &'a str {
        let rest = self.rest.trim_start();
        let end = rest
            .find(|c: char| !c.is_ascii_alphanumeric() && !"_.".contains(c))
            .unwrap_or(rest.len());
        self.rest = &rest[end..];
        &rest[..end]
    }

    /// `print $2` or `print $NF`, for each line.
    fn field_of(&mut self, input: &str) -> Option<String> {
        self.expect("print")?;
        self.expect("$")?;
        let index = match self.word() {
            "NF" => None,
            number => Some(number.parse::<usize>().ok()?.checked_sub(1)?),
        };
        let mut output = String::new();
        for line in input.split_terminator('\n') {
            let mut fields = line.split([' ', '\t']).filter(|field| !field.is_empty());
            let field = match index {
                Some(index) => fields.nth(index).unwrap_or_default(),
                None => fields.next_back().unwrap_or(line),
            };
            output.extend([field, "\n"]);
        }
        Some(output)
    }

    fn statement(&mut self) -> Option<(String, u8)> {
        let keyword = self.word();
        self.printing = keyword != "exit";
        match keyword {
            "exit" => Some((String::new(), self.expression()? as i64 as u8)),
            "print" => Some((shown(self.expression()?)? + "\n", 0)),
            "printf" => Some((self.formatted()?, 0)),
            _ => None,
        }
    }

    /// The arguments of a `printf` with one `%d` or `%.Nf`.
    fn formatted(&mut self) -> Option<String> {
        self.expect("\"")?;
        let (format, rest) = self.rest.split_once('"')?;
        self.rest = rest;
        self.expect(",")?;
        let number = self.expression()?;
        let (before, conversion) = format.split_once('%')?;
        let (text, after) = match conversion.strip_prefix('d') {
            Some(after) => ((number as i64).to_string(), after),
            None => {
                let (digits, after) = conversion.strip_prefix('.')?.split_once('f')?;
                (
                    format!("{number:.*}", digits.parse::<u8>().ok()?.into()),
                    after,
                )
            }
        };
        if after.contains('%') {
            None
        } else {
            Some([unescape(before), text, unescape(after)].concat())
        }
    }

    fn expression(&mut self) -> Option<f64> {
        let test = self.binary(0)?;
        if !self.eat("?") {
            return Some(test);
        }
        let then = self.binary(0)?;
        self.expect(":")?;
        let otherwise = self.binary(0)?;
        Some(if test != 0.0 { then } else { otherwise })
    }

    fn binary(&mut self, level: usize) -> Option<f64> {
        let Some(operators) = LEVELS.get(level) else {
            return self.nested(Self::operand);
        };
        let mut left = self.binary(level + 1)?;
        while let Some(operator) = operators.iter().find(|operator| self.eat(operator)) {
            if level == COMPARISONS && self.printing {
                return None;
            }
            left = apply(operator, left, self.binary(level + 1)?)?;
        }
        Some(left)
    }

    fn nested(&mut self, read: fn(&mut Self) -> Option<f64>) -> Option<f64> {
        if self.depth >= DEEPEST {
            return None;
        }
        self.depth += 1;
        let number = read(self);
        self.depth -= 1;
        number
    }

    fn operand(&mut self) -> Option<f64> {
        if self.eat("!") {
            return Some(truth(self.nested(Self::operand)? == 0.0));
        }
        if self.eat("--") {
            return None;
        }
        if self.eat("-") {
            return Some(-self.nested(Self::operand)?);
        }
        if self.eat("(") {
            let printing = std::mem::take(&mut self.printing);
            let inner = self.expression()?;
            self.printing = printing;
            self.expect(")")?;
            return Some(inner);
        }
        let word = self.word();
        if word == "int" && self.rest.starts_with('(') {
            return Some(self.nested(Self::operand)?.trunc());
        }
        let text = self
            .variables
            .iter()
            .rfind(|(name, _)| *name == word)
            .map_or(word, |(_, value)| value);
        // Anything but a decimal number would be compared as a string.
        if !text.chars().all(|c| c.is_ascii_digit() || "-.".contains(c)) {
            return None;
        }
        text.parse().ok()
    }
}

fn truth(holds: bool) -> f64 {
    f64::from(u8::from(holds))
}

fn apply(operator: &str, a: f64, b: f64) -> Option<f64> {
    let result = match operator {
        "+" => a + b,
        "-" => a - b,
        "*" => a * b,
        "/" => a / b,
        "%" => a % b,
        "||" => truth(a != 0.0 || b != 0.0),
        "&&" => truth(a != 0.0 && b != 0.0),
        "<=" => truth(a <= b),
        ">=" => truth(a >= b),
        "==" => truth(a == b),
        "!=" => truth(a != b),
        "<" => truth(a < b),
        _ => truth(a > b),
    };
    // Implementations differ on division by zero, and on large numbers.
    if result.abs() < f64::from(i32::MAX) {
        Some(result)
    } else {
        None
    }
}

/// A number as `print` writes it: whole, or with six significant digits.
fn shown(number: f64) -> Option<String> {
    if number.fract() == 0.0 {
        return Some((number as i64).to_string());
    }
    let rounded: f64 = format!("{number:.5e}").parse().ok()?;
    if (1e-4..1e6).contains(&rounded.abs()) {
        Some(rounded.to_string())
    } else {
        None
    }
}
