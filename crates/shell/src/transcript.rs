//! What a script would do.

use std::fmt;
use std::rc::Rc;

use crate::files::{Files, Located};
use crate::host::Host;
use crate::lines::Lines;
use crate::path;
use crate::text::Text;
use crate::value::{Place, Value};

/// The events of one run, in order. Both sides of a branch on an unknown are in it.
#[derive(Debug)]
pub struct Transcript {
    pub events: Vec<Event>,
    /// The lines of the commands that ran, apart from conditions whose outcome was known.
    pub lines: Lines,
    pub ending: Ending,
    pub cost: Cost,
}

/// What following took, for a caller that bounds many runs together.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    /// Commands, words and list items.
    pub steps: usize,
    /// An estimate of the memory that the events hold. Shared text may count more than once.
    pub bytes: usize,
}

impl Transcript {
    /// The external commands.
    pub fn commands(&self) -> impl DoubleEndedIterator<Item = (&Event, &Command)> {
        self.events.iter().filter_map(|event| match &event.kind {
            EventKind::Command(command) => Some((event, &**command)),
            _ => None,
        })
    }

    /// The calls of shell functions, each with the function's name and arguments.
    pub fn calls(&self) -> impl DoubleEndedIterator<Item = (&Event, &str, &[Value])> {
        self.events.iter().filter_map(|event| match &event.kind {
            EventKind::Call { name, args } => Some((event, &**name, args.as_slice())),
            _ => None,
        })
    }
}

/// Why the run is over.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    /// Every branch was followed to its end, or to where the host stopped it.
    Finished(Status),
    /// A budget ran out, so the trace is only a beginning.
    Limit { place: Place, reason: &'static str },
}

/// An exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Code(u8),
    /// Some status other than 0.
    Failure,
    Unknown,
}

impl Status {
    pub(crate) const OK: Self = Self::Code(0);

    /// Whether it is 0, if that is known.
    pub fn succeeded(self) -> Option<bool> {
        match self {
            Self::Code(code) => Some(code == 0),
            Self::Failure => Some(false),
            Self::Unknown => None,
        }
    }

    pub(crate) fn of(truth: Option<bool>) -> Self {
        truth.map_or(Self::Unknown, |truth| Self::Code(u8::from(!truth)))
    }

    pub(crate) fn either(self, other: Self) -> Self {
        match (self.succeeded(), other.succeeded()) {
            _ if self == other => self,
            (Some(false), Some(false)) => Self::Failure,
            _ => Self::Unknown,
        }
    }
}

#[derive(Debug)]
pub struct Event {
    pub kind: EventKind,
    pub place: Place,
    /// The innermost function call, `source` or child script that it happens in.
    pub frame: Option<Rc<Frame>>,
    /// It happens whatever the unknowns are, unless the script has failed before.
    pub certain: bool,
}

impl Event {
    /// The call stack, innermost first.
    pub fn frames(&self) -> impl Iterator<Item = &Frame> {
        std::iter::successors(self.frame.as_deref(), |frame| frame.parent.as_deref())
    }

    /// The event's place, then the places of the calls that led to it.
    pub fn places(&self) -> impl Iterator<Item = &Place> {
        std::iter::once(&self.place).chain(self.frames().map(|frame| &frame.called_at))
    }
}

/// Its address tells one call from another.
#[derive(Debug)]
pub struct Frame {
    /// `None` for a script that was sourced or run.
    pub function: Option<Rc<str>>,
    pub called_at: Place,
    pub parent: Option<Rc<Frame>>,
}

#[derive(Debug)]
pub enum EventKind {
    Command(Rc<Command>),
    Call {
        name: Rc<str>,
        args: Rc<Vec<Value>>,
    },
    /// A call has ended, and every branch in it failed. The event's place is the call's.
    CallFailed {
        name: Rc<str>,
    },
    /// A scalar was assigned to a variable that is not local.
    Assign {
        name: Rc<str>,
        value: Text,
        exported: bool,
        /// Where the value that this replaces was set, if the shell never read it.
        unread: Option<Place>,
    },
    /// A variable that is not set was expanded with no default, or `${!name:-}` found no value in it.
    Unset {
        name: Rc<str>,
        fatal: bool,
    },
    /// A test such as `-f`. The path is absolute.
    FileTest {
        path: Text,
        file: Box<Located>,
    },
    /// `source`. The path is absolute.
    Source {
        path: Text,
        file: Box<Located>,
        followed: bool,
    },
    /// `eval` or `export` of text that is unknown or does not parse, which may set anything.
    Opaque,
    /// Output was redirected to a file. The path is absolute, and `text` is what was added.
    Write {
        path: Text,
        text: Box<Value>,
        append: bool,
    },
    /// Text printed on the terminal.
    Echo {
        text: Text,
        stderr: bool,
    },
    /// `nested` is true when only a subshell or child script ends.
    Exit {
        status: Status,
        cause: ExitCause,
        nested: bool,
    },
}

impl EventKind {
    /// The memory that it holds, apart from a command's environment and files, which events share.
    pub(crate) fn bytes(&self) -> usize {
        let all = |values: &[Value]| values.iter().map(Value::bytes).sum::<usize>();
        match self {
            Self::Command(command) => {
                size_of::<Command>()
                    + all(&command.argv)
                    + all(command.stdin.as_slice())
                    + command.cwd.raw().len()
            }
            Self::Call { args, .. } => size_of::<Frame>() + all(args),
            Self::Assign { value: text, .. } | Self::Echo { text, .. } => text.raw().len(),
            Self::FileTest { path, file } | Self::Source { path, file, .. } => {
                size_of::<Located>() + path.raw().len() * (1 + file.copies.len())
            }
            Self::Write { path, text, .. } => path.raw().len() + text.bytes(),
            Self::CallFailed { name } | Self::Unset { name, .. } => name.len(),
            Self::Opaque | Self::Exit { .. } => 0,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ExitCause {
    Exit,
    /// A command failed under `set -e`.
    Errexit,
    /// A variable was missing, under `set -u` or in `${name:?}`.
    Missing(Rc<str>),
}

/// A program that the script starts. `env`, `nohup`, `setsid` and `sudo` are taken off its front.
#[derive(Clone, Debug, PartialEq)]
pub struct Command {
    /// Never empty.
    pub argv: Rc<[Value]>,
    pub stdin: Option<Value>,
    pub env: Environment,
    pub background: bool,
    /// It runs in a Slurm job or a container that the script has started.
    pub in_job: bool,
    /// It starts a Slurm job or a container, whose events come next.
    pub entered: bool,
    /// The working directory.
    pub cwd: Text,
    /// The files as the script has left them so far: see [`Command::locate`].
    pub files: Files,
}

impl Command {
    /// What a path leads to when this command starts.
    pub fn locate(&self, path: &Text, host: &dyn Host) -> Located {
        self.files.locate(&path.absolute(&self.cwd), host)
    }

    /// The program's file name. It is empty if that is unknown.
    pub fn program(&self) -> &str {
        let Some(word) = self.argv.first() else {
            return "";
        };
        let name = path::base_name(word.raw());
        if word.known().is_none() && name.contains(crate::text::HOLE) {
            ""
        } else {
            name
        }
    }
}

impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, word) in self.argv.iter().enumerate() {
            write!(f, "{}{}", if index == 0 { "" } else { " " }, word.text)?;
        }
        Ok(())
    }
}

/// What the script has changed in the environment that the host gave it, sorted by name.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Environment {
    pub(crate) variables: Rc<[Rc<Exported>]>,
    /// Code that could not be read has run, and may have exported any other variable.
    pub open: bool,
    /// It is a container's, and has nothing of the host's.
    pub isolated: bool,
}

impl Environment {
    pub fn get(&self, name: &str) -> Option<&Exported> {
        let found = self.variables.binary_search_by(|var| (*var.name).cmp(name));
        found.ok().map(|at| &*self.variables[at])
    }

    pub fn iter(&self) -> impl Iterator<Item = &Exported> {
        self.variables.iter().map(Rc::as_ref)
    }

    /// Whether both hold one list of variables, as those of commands in a row mostly do.
    pub fn shares_variables_with(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.variables, &other.variables)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Exported {
    pub name: Rc<str>,
    /// `None` if the script removed it.
    pub value: Option<Text>,
    /// Where it was set.
    pub place: Place,
    /// Where its value was written.
    pub origin: Place,
}

impl Exported {
    /// The memory that it holds.
    pub(crate) fn bytes(&self) -> usize {
        size_of::<Self>() + self.value.as_ref().map_or(0, |text| text.raw().len())
    }
}
