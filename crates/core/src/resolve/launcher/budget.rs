//! One budget for all the runs of a revision, since a run's own limits multiply by its rows.

use sweepcheck_shell::{Cost, Ending, Place, Script, Start, Transcript};

use super::machine::{Machine, place};
use crate::{Error, limits};

impl Machine<'_> {
    /// Follows a script. Once the budget is spent the review is refused, and nothing more is followed.
    pub fn follow(&self, script: &Script, start: &Start) -> Transcript {
        let mut spent = self.snapshot.followed.get();
        if excess(spent).is_some() {
            let place = Place { file: script.name().into(), line: 1 };
            let ending = Ending::Limit { place, reason: "other runs have spent the budget" };
            return Transcript { events: Vec::new(), ending, cost: Cost::default() };
        }
        let transcript = sweepcheck_shell::follow(script, start, self);
        let runaway = match &transcript.ending {
            Ending::Limit { place, reason } => Some((place, reason)),
            Ending::Finished(_) => None,
        };
        spent.steps +=
            runaway.map_or(transcript.cost.steps, |_| limits::SHELL_STEPS / limits::RUNAWAY_SCRIPTS);
        spent.bytes += transcript.cost.bytes;
        self.snapshot.followed.set(spent);
        if let Some(limit) = excess(spent) {
            let last = match runaway {
                Some((at, reason)) => format!("stopped at {}, where {reason}", place(at)),
                None => format!("was of `{}`", script.name()),
            };
            let why =
                format!("following the scripts of all rows takes more than {limit}; the last run {last}");
            self.snapshot.store.refuse(Error::TooLarge(why));
        }
        transcript
    }
}

/// The limit that a cost is past.
fn excess(spent: Cost) -> Option<String> {
    if spent.steps > limits::SHELL_STEPS {
        return Some(format!("{} steps", limits::SHELL_STEPS));
    }
    (spent.bytes > limits::SHELL_BYTES).then(|| format!("{} MiB", limits::SHELL_BYTES >> 20))
}
