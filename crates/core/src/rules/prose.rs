//! Exact things that an entry or a comment states: concurrencies, and the values of named settings.

/// The words of a text, without the punctuation around them.
pub(super) fn tokens(text: &str) -> Vec<&str> {
    let words = text.split(|c: char| c.is_whitespace() || ",;()`\"'=".contains(c));
    words
        .map(|word| word.trim_end_matches(['.', ':', '…']))
        .filter(|word| !word.is_empty())
        .collect()
}

/// A setting's name in one spelling: lower case, with `-` between its words and none before them.
pub(super) fn folded(name: &str) -> String {
    name.trim_start_matches('-')
        .to_lowercase()
        .replace('_', "-")
}

/// Whether a number as written, such as `0.90` or `32K`, can stand for this one.
pub(super) fn denotes(written: &str, value: f64) -> bool {
    readings(written).contains(&value)
}

fn readings(written: &str) -> Vec<f64> {
    if !written.starts_with(|c: char| c.is_ascii_digit()) {
        return Vec::new();
    }
    match written.strip_suffix(['K', 'k']) {
        Some(digits) => digits
            .parse()
            .map(|number: f64| vec![number * 1000.0, number * 1024.0])
            .unwrap_or_default(),
        None => written.parse().into_iter().collect(),
    }
}

pub(super) fn is_number(written: &str) -> bool {
    !readings(written).is_empty()
}

/// Each name of several words with the number that follows it: `--max-num-seqs 64`, `MAX_NUM_SEQS=64`,
/// or `max-num-seqs from 32 to 64`.
pub(super) fn stated_values<'a>(words: &[&'a str]) -> Vec<(&'a str, &'a str)> {
    let mut stated = Vec::new();
    for (index, name) in words
        .iter()
        .enumerate()
        .filter(|(_, name)| folded(name).contains('-'))
    {
        let (value, rest) = match &words[index + 1..] {
            ["from", _, "to" | "->" | "→", value, rest @ ..]
            | [_, "to" | "->" | "→", value, rest @ ..]
            | ["to", value, rest @ ..]
            | [value, rest @ ..] => (*value, rest),
            [] => continue,
        };
        // A formula follows, or the rest of a number with a thousands separator.
        let goes_on = rest
            .first()
            .is_some_and(|next| ["*", "x", "×", "+", "/"].contains(next) || is_number(next));
        if is_number(value) && !goes_on {
            stated.push((*name, value));
        }
    }
    stated
}

/// The numbers after each "concurrency", as a list or as the ends of a range: `[4, 8]`, `4, 8 and 16`, `4-64`.
pub(super) fn concurrency_lists(text: &str) -> Vec<Vec<u32>> {
    const NAMES: [&str; 4] = ["conc", "conc-list", "concurrency", "concurrencies"];
    let text = text.to_lowercase().replace(',', " , ");
    let words = text
        .split(|c: char| c.is_whitespace() || "[]=`".contains(c))
        .filter(|word| !word.is_empty());
    let words: Vec<&str> = words.collect();
    let mut lists = Vec::new();
    for (index, _) in words
        .iter()
        .enumerate()
        .filter(|(_, word)| NAMES.contains(&word.trim_matches(['(', ':'])))
    {
        let mut levels = Vec::new();
        let mut expects_number = true;
        for word in words[index + 1..]
            .iter()
            .skip_while(|word| ["list", "to"].contains(word))
        {
            if !levels.is_empty() && [",", "and", "to", "through"].contains(word) {
                expects_number = true;
                continue;
            }
            let bare = word.trim_end_matches(['.', ';', ':', ')']);
            let numbers: Option<Vec<u32>> = bare
                .split(['-', '–', '/'])
                .map(|part| part.parse().ok())
                .collect();
            match numbers {
                Some(numbers) if expects_number => levels.extend(numbers),
                _ => break,
            }
            if bare != *word {
                break;
            }
            expects_number = false;
        }
        // A smaller number begins the next clause, as in "concurrency 64, 2 workers".
        levels.truncate(levels.chunk_by(|a, b| a < b).next().map_or(0, <[u32]>::len));
        if !levels.is_empty() {
            lists.push(levels);
        }
    }
    lists
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn concurrencies_are_read_as_people_write_them() {
        for (text, expected) in [
            ("Sweep concurrency 1, 2, and 8.", vec![vec![1, 2, 8]]),
            (
                "TP4 (conc 4-64); TP8 at conc-list [128,256]",
                vec![vec![4, 64], vec![128, 256]],
            ),
            ("concurrency 2 through 24, 8 GPUs", vec![vec![2, 24]]),
            ("concurrency 64 640/640 requests", vec![vec![64]]),
            ("twice the concurrency, 16384 tokens at most", vec![]),
        ] {
            assert_eq!(concurrency_lists(text), expected, "{text}");
        }
    }

    #[test]
    fn the_value_of_a_setting_is_its_last_one() {
        for (text, expected) in [
            ("Set --max-num-seqs 64", Some("64")),
            ("max_num_seqs from 32 to 64.", Some("64")),
            ("max-num-seqs 32 -> 64", Some("64")),
            ("MAX_NUM_SEQS=2 * CONC", None),
            ("max-num-seqs 1,024", None),
        ] {
            assert_eq!(
                stated_values(&tokens(text))
                    .first()
                    .map(|(_, value)| *value),
                expected,
                "{text}"
            );
        }
    }
}
