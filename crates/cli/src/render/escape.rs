//! Makes text from a PR safe to print.

pub use sweepcheck_core::markup::plain;

/// Output in which no line is a workflow command, and that nobody can post as a sign-off.
pub fn inert(output: &str) -> String {
    let line = |line: &str| {
        if line.trim_start().starts_with("::") {
            line.replacen("::", ": :", 1)
        } else {
            line.to_owned()
        }
    };
    let output = output
        .split_inclusive('\n')
        .map(line)
        .collect::<String>()
        .replace("##[", "## [");
    sweepcheck_core::defuse(&output).into_owned()
}
