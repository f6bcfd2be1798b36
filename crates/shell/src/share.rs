//! Runs of one script differ in a few words, so one can hold the other's memory for the rest.

use std::rc::Rc;

use crate::transcript::{Command, Event, EventKind, Transcript};

/// How many events of the earlier run are searched for the next one of this run.
const LOOK_AHEAD: usize = 32;

impl Transcript {
    /// Replaces the parts that equal those of an earlier run with that run's. Nothing changes but
    /// the memory that the two take together.
    pub fn share_with(&mut self, earlier: &Self) {
        let mut rest = earlier.events.as_slice();
        for event in &mut self.events {
            let mut ahead = rest.iter().take(LOOK_AHEAD);
            if let Some(at) = ahead.position(|other| other.place == event.place) {
                event.share_with(&rest[at]);
                rest = &rest[at + 1..];
            }
        }
    }
}

fn share<T: Clone + PartialEq>(own: &mut T, earlier: &T) {
    if own == earlier {
        *own = earlier.clone();
    }
}

impl Event {
    fn share_with(&mut self, earlier: &Self) {
        use EventKind::{Assign, Call, Command, Echo, FileTest, Source};
        match (&mut self.kind, &earlier.kind) {
            (Command(own), Command(earlier)) if own == earlier => *own = earlier.clone(),
            (Command(own), Command(earlier)) => Rc::make_mut(own).share_with(earlier),
            (Call { args: own, .. }, Call { args, .. }) => share(own, args),
            (Assign { value: own, .. }, Assign { value: text, .. })
            | (Echo { text: own, .. }, Echo { text, .. })
            | (FileTest { path: own, .. }, FileTest { path: text, .. })
            | (Source { path: own, .. }, Source { path: text, .. }) => share(own, text),
            _ => {}
        }
    }
}

impl Command {
    fn share_with(&mut self, earlier: &Self) {
        share(&mut self.argv, &earlier.argv);
        share(&mut self.stdin, &earlier.stdin);
        share(&mut self.env, &earlier.env);
        share(&mut self.files, &earlier.files);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Host, Script, Start, Text, follow};

    struct Concurrency(&'static str);

    impl Host for Concurrency {
        fn variable(&self, name: &str) -> Option<Text> {
            (name == "CONC").then(|| self.0.into())
        }
    }

    fn run(source: &str, level: &'static str) -> Transcript {
        let script = Script::parse("a.sh", source).unwrap();
        follow(&script, &Start::new("a.sh", "/"), &Concurrency(level))
    }

    /// A run at concurrency 8, and one at 4 that shares with it.
    fn shared_runs(source: &str) -> (Transcript, Transcript) {
        let earlier = run(source, "8");
        let mut later = run(source, "4");
        later.share_with(&earlier);
        (earlier, later)
    }

    #[test]
    fn two_runs_share_what_is_equal_and_keep_what_differs() {
        let source = "\
if [[ $CONC -gt 4 ]]; then warm --up; fi
export LEVEL=$CONC
serve --port 80
unset LEVEL
report --to file
bench --conc $CONC
";
        let commands = |run: &Transcript| -> Vec<Command> {
            run.commands().map(|(_, command)| command.clone()).collect()
        };
        let (earlier, later) = shared_runs(source);
        assert_eq!(commands(&later), commands(&run(source, "4")));
        let shared: Vec<bool> = commands(&later)
            .iter()
            .zip(&commands(&earlier)[1..])
            .map(|(own, other)| Rc::ptr_eq(&own.argv, &other.argv))
            .collect();
        assert_eq!(shared, [true, true, false]);
    }

    #[test]
    fn the_events_of_one_call_stay_in_one_frame() {
        let source = "\
start() {
    warm --up
    [[ $CONC -gt 4 ]] || serve --port 80
}
start
";
        let (_, later) = shared_runs(source);
        let frames: Vec<_> = later
            .commands()
            .map(|(event, _)| event.frame.clone().unwrap())
            .collect();
        assert!(Rc::ptr_eq(&frames[0], &frames[1]));
    }
}
