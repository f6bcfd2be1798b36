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
        let (name, place) = (&violation.name, place(&violation.node));
        match &violation.breach {
            Breach::Refused(what, help) => {
                let finding =
                    Finding::error(Effect::Setup, format!("{owner} {what}"), place, what).cause(what);
                out.report(complete(&violation, Finding { help: help.clone(), ..finding }));
            }
            Breach::Unknown => {
                let message = format!("sweepcheck does not know `{name}`, and takes it to be new");
                out.report(
                    Finding::note(Effect::Hygiene, format!("{owner} {name}"), place, message).cause(name),
                );
                out.skip(format!("what `{name}` does"), "it is newer than this version of sweepcheck");
            }
        }
    }
}
