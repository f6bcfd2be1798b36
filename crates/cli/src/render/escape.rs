//! Makes text from a PR safe to print.

/// Text from a PR as one line that a terminal only displays: no escape, no line break, and no
/// change of writing direction.
pub fn plain(text: &str) -> String {
    let shown = |c: char| match c {
        '\t' | '\n' => ' ',
        '\0'..='\x1f' => char::from_u32(0x2400 + c as u32).unwrap_or(char::REPLACEMENT_CHARACTER),
        '\x7f'..='\u{9f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => char::REPLACEMENT_CHARACTER,
        _ => c,
    };
    text.chars().map(shown).collect()
}

/// Output in which no line is a workflow command, and that nobody can post as a sign-off.
pub fn inert(output: &str) -> String {
    let line = |line: &str| {
        if line.trim_start().starts_with("::") { line.replacen("::", ": :", 1) } else { line.to_owned() }
    };
    let output = output.split_inclusive('\n').map(line).collect::<String>().replace("##[", "## [");
    sweepcheck_core::defuse(&output).into_owned()
}
