//! What the evaluator asks of its caller.

use std::rc::Rc;

use crate::syntax::Script;
use crate::text::Text;
use crate::transcript::Command;
use crate::value::Place;

/// A value of a YAML file, and where it was written.
#[derive(Debug)]
pub struct Datum {
    pub kind: DatumKind,
    pub place: Place,
}

#[derive(Debug)]
pub enum DatumKind {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(Text),
    List(Vec<Datum>),
    Map(Vec<(Datum, Datum)>),
    /// Such as a date.
    Other,
}

/// What is at a path.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PathKind {
    File,
    Directory,
    Absent,
    #[default]
    Unknown,
}

/// How to go on from an external command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Next {
    /// Go on, into the script that the command runs if it runs one.
    Follow,
    /// Go on after the command, with its effects unknown.
    Skip,
    /// This branch has shown what was wanted: follow it no further.
    Stop,
}

/// The world outside a script. Paths are absolute and normalised.
///
/// A run depends on nothing but these answers, so a host that notes the questions can tell when a
/// trace may be used again.
pub trait Host {
    /// An environment variable, asked for only when the script reads it before setting it.
    fn variable(&self, name: &str) -> Option<Text>;

    /// Whether the variable is in the environment, so that assigning to it exports it.
    fn inherits(&self, name: &str) -> bool {
        self.variable(name)
            .is_some_and(|text| text.known().is_some())
    }

    /// A variable in a container that is not given it, which its image may still set.
    fn image_variable(&self, _name: &str) -> Option<Text> {
        None
    }

    fn entry(&self, _path: &str) -> PathKind {
        PathKind::Unknown
    }

    /// The sorted names in a directory, if all are known.
    fn list(&self, _path: &str) -> Option<Vec<String>> {
        None
    }

    /// The parsed file, if it can be had. Hosts keep these, so that nothing is parsed twice.
    fn script(&self, _path: &str) -> Option<Rc<Script>> {
        None
    }

    /// A file's contents, if they can be had.
    fn text(&self, _path: &str) -> Option<Text> {
        None
    }

    /// A file as PyYAML loads it, if it can be had and does load.
    fn yaml(&self, _path: &str) -> Option<Rc<Datum>> {
        None
    }

    /// Called for each external command, before its effects.
    fn next(&self, _command: &Command) -> Next {
        Next::Follow
    }
}
