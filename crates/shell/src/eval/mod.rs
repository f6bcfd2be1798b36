//! The bounded evaluator.
//!
//! It holds one live [`State`]. A branch on an unknown sets a copy aside (a *rival*), and so does
//! `return`, `break` or `exit` until control reaches the place where that state resumes. An event is
//! certain exactly when there is no rival.

mod arithmetic;
mod braces;
mod builtins;
mod declare;
mod elsewhere;
mod environment;
mod expand;
mod file_tools;
mod files;
mod flow;
mod input;
mod interpreters;
mod loops;
mod parameter;
mod print;
mod process;
mod redirect;
mod simple;
mod state;
mod table;
mod test;
mod text_tools;
mod variables;

use std::cell::Cell;
use std::rc::Rc;

use crate::files::Files;
use crate::host::Host;
use crate::lines::Lines;

use crate::syntax::Script;
use crate::text::Text;
use crate::transcript::{Cost, Ending, Environment, Event, EventKind, Frame, Status, Transcript};
use crate::value::{Place, Value};
use redirect::Sink;
use state::State;
use table::Table;
use variables::Variable;

/// Work is counted in commands, words and list items.
const MOST_STEPS: usize = 500_000;
/// Copying or scanning this many bytes counts as a step.
const BYTES_PER_STEP: usize = 64;
/// Commands, calls and expansions within each other. This fits the WebAssembly stack.
const DEEPEST: u32 = 100;
const LONGEST_TEXT: usize = 1 << 20;
const MOST_EVENTS: usize = 20_000;
/// Bytes that one trace may hold.
const MOST_KEPT: usize = 8 << 20;

/// How a script is started.
#[derive(Clone, Debug, PartialEq)]
pub struct Start {
    /// `$0`.
    pub name: Text,
    pub args: Vec<Text>,
    /// An absolute path.
    pub cwd: Text,
    /// As `bash -e`.
    pub errexit: bool,
    /// What an earlier script did to the files.
    pub files: Files,
    /// Whether to go on into what `sbatch`, `srun` and `docker run` start.
    pub follows_jobs: bool,
}

impl Start {
    pub fn new(name: impl Into<Text>, cwd: impl Into<Text>) -> Self {
        Self {
            name: name.into(),
            args: Vec::new(),
            cwd: cwd.into(),
            errexit: false,
            files: Files::default(),
            follows_jobs: false,
        }
    }
}

/// Follows `script`. It always returns, if need be with [`Ending::Limit`].
pub fn follow(script: &Script, start: &Start, host: &dyn Host) -> Transcript {
    let place = Place {
        file: script.name.clone(),
        line: 1,
    };
    let mut shell = Shell {
        host,
        state: State::new(start, &place),
        alive: true,
        rivals: 0,
        place,
        process: Process {
            name: start.name.clone(),
            sources: vec![start.name.clone()],
        },
        exits: Exits::default(),
        calls: Vec::new(),
        loops: Vec::new(),
        frame: None,
        sink: Sink::Terminal,
        tested: false,
        background: false,
        follows_jobs: start.follows_jobs,
        in_job: false,
        rank_was_read: Cell::new(false),
        last_environment: Default::default(),

        subshells: 0,
        substituted: false,
        sleeps: 0,
        temporaries: 0,
        steps: 0,
        kept: 0,
        depth: 0,
        limit: None,
        events: Vec::new(),
        lines: Lines::default(),
    };
    shell.list(&script.body);
    shell.collect_exits();
    shell.events.shrink_to_fit();
    let finished = Ending::Finished(shell.state.status);
    let cost = Cost {
        steps: shell.steps.min(MOST_STEPS),
        bytes: shell.kept,
    };
    Transcript {
        events: shell.events,
        lines: shell.lines,
        ending: shell.limit.unwrap_or(finished),
        cost,
    }
}

struct Shell<'h> {
    host: &'h dyn Host,
    state: State,
    /// False once the branch being followed has jumped or ended.
    alive: bool,
    /// How many states are set aside.
    rivals: u32,
    /// The command being followed.
    place: Place,
    process: Process,
    exits: Exits,
    calls: Vec<Call>,
    loops: Vec<Loop>,
    frame: Option<Rc<Frame>>,
    sink: Sink,
    /// Inside a condition, where `set -e` does not apply.
    tested: bool,
    background: bool,
    follows_jobs: bool,
    in_job: bool,
    /// The task of `srun` that is being followed has asked which one it is.
    rank_was_read: Cell<bool>,
    /// The environment that was last made, and the variables that it was made from.
    last_environment: (Environment, Table<Variable>),

    subshells: u32,
    /// The command being expanded holds a `$(...)`, whose status a bare assignment keeps.
    substituted: bool,
    /// How often `sleep` has run, and how many names `mktemp` has made.
    sleeps: u32,
    temporaries: u32,
    steps: usize,
    /// Bytes that the events hold.
    kept: usize,
    depth: u32,
    limit: Option<Ending>,
    events: Vec<Event>,
    lines: Lines,
}

/// What a subshell inherits and a child script does not.
#[derive(Default)]
struct Process {
    name: Text,
    /// `BASH_SOURCE`, outermost first.
    sources: Vec<Text>,
}

/// The states that wait for control to reach one place, merged.
#[derive(Default)]
struct Waiting {
    state: Option<State>,
    arrivals: u32,
}

/// The branches that have left the current shell.
#[derive(Default)]
struct Exits {
    /// Failed branches are no rivals: what follows them is certain unless the script fails.
    failed: Option<State>,
    failures: u32,
    others: Waiting,
}

/// A function call or a `source`.
#[derive(Default)]
struct Call {
    is_function: bool,
    returns: Waiting,
    /// The variables that locals hide.
    hidden: Vec<(Rc<str>, Option<Rc<Variable>>)>,
}

#[derive(Default)]
struct Loop {
    breaks: Waiting,
    continues: Waiting,
}

impl Shell<'_> {
    fn running(&self) -> bool {
        self.alive && self.limit.is_none()
    }

    fn certain(&self) -> bool {
        self.rivals == 0
    }

    fn at(&self, line: u32) -> Place {
        Place {
            file: self.place.file.clone(),
            line,
        }
    }

    fn value(&self, text: impl Into<Text>) -> Value {
        Value::new(text.into(), self.place.clone())
    }

    fn emit(&mut self, kind: EventKind) {
        self.emit_at(self.place.line, kind);
    }

    fn emit_at(&mut self, line: u32, kind: EventKind) {
        if self.events.len() >= MOST_EVENTS {
            self.give_up("it makes more than 20,000 commands, calls and assignments");
        }
        if self.running() && self.keep(size_of::<Event>() + kind.bytes()) {
            self.events.push(Event {
                kind,
                place: self.at(line),
                frame: self.frame.clone(),
                certain: self.certain(),
            });
        }
    }

    fn give_up(&mut self, reason: &'static str) {
        self.limit.get_or_insert_with(|| Ending::Limit {
            place: self.place.clone(),
            reason,
        });
    }

    /// Charges work to the budget, and says whether to go on.
    fn spend(&mut self, steps: usize) -> bool {
        self.steps = self.steps.saturating_add(steps);
        if self.steps > MOST_STEPS {
            self.give_up("it takes more than 500,000 steps");
        }
        self.running()
    }

    /// Charges for memory that the trace will hold, and says whether to go on.
    fn keep(&mut self, bytes: usize) -> bool {
        self.kept += bytes;
        if self.kept > MOST_KEPT {
            self.give_up("its commands and texts take more than 8 MiB");
        }
        self.running()
    }

    /// Notes that code which cannot be read has run: any variable that was not set may now be.
    fn lose_sight(&mut self) {
        self.state.open = true;
        self.state.environment = None;
    }

    /// Charges for making a text of this length.
    fn spend_bytes(&mut self, length: usize) -> bool {
        if length > LONGEST_TEXT {
            self.give_up("it builds a text of more than 1 MiB");
        }
        self.spend(length / BYTES_PER_STEP)
    }

    fn deeper<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.depth >= DEEPEST {
            self.give_up("it nests or recurses more than 100 levels deep");
        }
        if !self.spend(1) {
            return None;
        }
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        Some(result)
    }

    /// Sets a copy of the state aside, to [`Self::resume`] later.
    fn fork(&mut self) -> State {
        self.rivals += 1;
        self.state.clone()
    }

    fn resume(&mut self, forked: State) {
        self.rivals -= 1;
        self.state = forked;
        self.alive = true;
    }

    /// Splits on an unknown status: this branch goes on with the wanted outcome.
    fn split(&mut self, wanted: bool) -> State {
        let mut other = self.fork();
        let (own, others) = if wanted {
            (Status::OK, Status::Failure)
        } else {
            (Status::Failure, Status::OK)
        };
        self.state.status = own;
        other.status = others;
        other
    }

    /// Ends the branch here, and has its state wait.
    fn park(&mut self, waiting: &mut Waiting) {
        if self.running() {
            waiting.arrivals += 1;
            self.rivals += u32::from(waiting.state.is_none());
            self.merge_into(&mut waiting.state);
        }
    }

    fn merge_into(&mut self, slot: &mut Option<State>) {
        match slot {
            Some(earlier) => {
                let work = earlier.merge(&self.state);
                self.spend(work);
            }
            None => *slot = Some(self.state.clone()),
        }
        self.alive = false;
    }

    /// Control has reached the place that `waiting` waited for.
    fn rejoin(&mut self, waiting: Waiting) {
        if let Some(state) = waiting.state {
            self.rivals -= 1;
            self.absorb(state);
        }
    }

    fn absorb(&mut self, mut earlier: State) {
        if self.alive {
            let work = earlier.merge(&self.state);
            self.spend(work);
        }
        self.state = earlier;
        self.alive = true;
    }

    fn collect_exits(&mut self) {
        let exits = std::mem::take(&mut self.exits);
        self.rejoin(exits.others);
        match exits.failed {
            Some(failed) if self.alive => {
                self.state.status = self.state.status.either(failed.status)
            }
            Some(failed) => self.absorb(failed),
            None => {}
        }
    }
}
