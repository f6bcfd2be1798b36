//! Turns violations of the schema into findings, alike for entries and configs.

use super::{Effect, Finding, Output};
use crate::Place;
use crate::project::{Breach, Violation};
use crate::yaml::Node;

/// `owner` tells one entry or key from another; `complete` adds to a refusal what only its rule knows.
pub(super) fn report_violations(
    out: &mut Output,
    owner: &str,
    violations: Vec<Violation>,
    place: impl Fn(&Node) -> Place,
    complete: impl Fn(&Violation, Finding) -> Finding,
) {
    for violation in violations {
        let name = &violation.name;
        let place = place(&violation.node);
        match &violation.breach {
            Breach::Refused(what, help) => {
                let finding = Finding::error(Effect::Setup, format!("{owner} {what}"), place, what)
                    .cause(what);
                out.report(complete(
                    &violation,
                    Finding {
                        help: help.clone(),
                        ..finding
                    },
                ));
            }
            Breach::Unread => {
                let message = format!(
                    "`{name}` passes validation, but the generator reads only the spelling with hyphens, so it fails or leaves the field out"
                );
                let finding =
                    Finding::error(Effect::Result, format!("{owner} {name}"), place, message)
                        .cause(name);
                out.report(complete(
                    &violation,
                    finding.help(format!("write `{}`", name.replace('_', "-"))),
                ));
            }
            Breach::Unknown => {
                let message = format!("sweepcheck does not know `{name}`, and takes it to be new");
                out.report(
                    Finding::note(Effect::Hygiene, format!("{owner} {name}"), place, message)
                        .cause(name),
                );
                out.skip(
                    format!("what `{name}` does"),
                    "it is newer than this version of sweepcheck",
                );
            }
        }
    }
}
