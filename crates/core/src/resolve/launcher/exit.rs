//! Why a script exits with an error, from what it does just before.

use std::fmt;

use sweepcheck_shell::{Event, EventKind};

use super::mount::WORKSPACE;
use crate::words;

/// How many lines before an exit its test and its message are looked for.
pub(super) const NEAR: u32 = 6;

/// Why a script exits with an error.
pub(crate) enum ExitReason {
    /// This command fails.
    Fails(String),
    /// It prints this first.
    Says(String),
    Unstated,
}

impl ExitReason {
    /// The command or the complaint, as the script has it.
    pub fn own_words(&self) -> &str {
        match self {
            Self::Fails(words) | Self::Says(words) => words,
            Self::Unstated => "",
        }
    }
}

impl fmt::Display for ExitReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fails(command) => write!(f, "`{command}` fails"),
            Self::Says(complaint) => write!(f, "it exits with “{}”", words::clipped(complaint)),
            Self::Unstated => f.write_str("it exits with an error"),
        }
    }
}

pub(crate) fn exit_reason(before: &[Event], exit: &Event) -> ExitReason {
    let is_near = |event: &&Event| {
        event.place.file == exit.place.file
            && (event.place.line..=event.place.line + NEAR).contains(&exit.place.line)
    };
    let near: Vec<_> = before.iter().rev().take_while(is_near).collect();
    let printed = near.iter().rev().filter_map(|event| match &event.kind {
        EventKind::Echo { text, stderr } if !text.is("") => Some((text.to_string(), *stderr)),
        _ => None,
    });
    // A line of progress may come just before the complaint, and details after it.
    let said = printed
        .min_by_key(|(text, stderr)| (!stderr, !text.to_lowercase().contains("error")))
        .map(|(text, _)| ExitReason::Says(text));
    let failed = near.iter().find_map(|event| match &event.kind {
        EventKind::Command(command) if event.place == exit.place => Some(ExitReason::Fails(
            command.to_string().replace(&format!("{WORKSPACE}/"), ""),
        )),
        _ => None,
    });
    failed.or(said).unwrap_or(ExitReason::Unstated)
}
