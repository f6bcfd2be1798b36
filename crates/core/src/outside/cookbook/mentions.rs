//! The options and variables that occur in a command, or in prose or code that quotes one.

use super::spelling::Stated;
use crate::Place;

/// The most that is read as one value.
const VALUE_BYTES: usize = 4096;

/// `start` is where the text begins, if it is in a file.
pub(super) fn read(text: &str, start: Option<&Place>) -> Vec<Stated> {
    let is_of_a_name = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
    let mut found = Vec::new();
    let mut line = 0;
    let mut previous = ' ';
    for (index, letter) in text.char_indices() {
        let begins_word = !is_of_a_name(previous) && is_of_a_name(letter);
        previous = letter;
        line += u32::from(letter == '\n');
        if !begins_word {
            continue;
        }
        let rest = &text[index..];
        let word = &rest[..rest.find(|c| !is_of_a_name(c)).unwrap_or(rest.len())];
        let name = word.trim_end_matches('.');
        let after = &rest[name.len()..];
        let env = after.starts_with('=') && is_variable(name);
        if env || is_option(name) {
            let place = start.map(|start| Place {
                line: start.line + line,
                whole_file: false,
                ..start.clone()
            });
            found.push(Stated {
                name: name.to_owned(),
                env,
                value: value(after).unwrap_or_else(|| "true".into()),
                place,
            });
        }
    }
    found
}

pub(super) fn is_option(word: &str) -> bool {
    word.starts_with('-')
        && word
            .trim_start_matches('-')
            .starts_with(|c: char| c.is_ascii_alphabetic())
}

fn is_variable(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_uppercase()) && !word.contains(char::is_lowercase)
}

/// The value that follows a name. `None` for a bare option.
fn value(after: &str) -> Option<String> {
    let after = &after[..after.floor_char_boundary(VALUE_BYTES)];
    let rest = after.strip_prefix(['=', ' '])?.trim_start_matches(' ');
    let rest = rest.strip_prefix("\\\n").map_or(rest, str::trim_start);
    if let Some(quoted) = rest.strip_prefix('\'') {
        return Some(quoted.split('\'').next()?.to_owned());
    }
    if rest.starts_with(['"', '{']) {
        let json = serde_json::Deserializer::from_str(rest)
            .into_iter::<serde_json::Value>()
            .next()?
            .ok()?;
        return Some(
            json.as_str()
                .map_or_else(|| json.to_string(), str::to_owned),
        );
    }
    let word = rest
        .split(|c: char| c.is_whitespace() || "`'\"\\;)|&>#".contains(c))
        .next()?
        .trim_end_matches([',', '.']);
    if word.is_empty() || is_option(word) {
        None
    } else {
        Some(word.to_owned())
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_command_is_read_with_its_quotes_and_continuations() {
        let command = "A_B=1 vllm serve a/b-c -tp 8 --eager \\\n --json '{\"a\": 1}' --seed=-1 --x \\\n \"y z\"\nUse `--kv fp8`.";
        let found: Vec<_> = super::read(command, None)
            .into_iter()
            .map(|own| format!("{} {}", own.name, own.value))
            .collect();
        assert_eq!(
            found,
            [
                "A_B 1",
                "-tp 8",
                "--eager true",
                "--json {\"a\": 1}",
                "--seed -1",
                "--x y z",
                "--kv fp8"
            ]
        );
    }
}
