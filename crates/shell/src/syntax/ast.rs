//! The syntax tree. Chains are flat, so its depth is the parser's nesting limit.

use std::cell::OnceCell;
use std::rc::Rc;

use crate::text::Text;

pub(crate) type List = Vec<Statement>;

/// Pipelines joined by `&&` and `||`.
#[derive(Debug)]
pub(crate) struct Statement {
    pub first: Pipeline,
    /// Each runs if the success of what precedes it equals its flag.
    pub rest: Vec<(bool, Pipeline)>,
    pub background: bool,
}

#[derive(Debug)]
pub(crate) struct Pipeline {
    pub negated: bool,
    pub commands: Vec<Command>,
}

#[derive(Debug)]
pub(crate) struct Command {
    pub line: u32,
    pub kind: Kind,
    pub redirects: Vec<Redirect>,
}

#[derive(Debug)]
pub(crate) enum Kind {
    Simple {
        assignments: Vec<Assignment>,
        words: Vec<Word>,
    },
    /// `export`, `local` and their kin, whose arguments may be assignments.
    Declare {
        builtin: Rc<str>,
        args: Vec<Declared>,
    },
    Group(List),
    Subshell(List),
    If {
        arms: Vec<(List, List)>,
        otherwise: List,
    },
    /// Runs while the success of the condition equals `wanted`.
    While {
        wanted: bool,
        condition: List,
        body: List,
    },
    For {
        name: Rc<str>,
        words: Option<Vec<Word>>,
        body: List,
    },
    Count {
        clauses: Box<[Word; 3]>,
        body: List,
    },
    Case {
        subject: Word,
        arms: Vec<CaseArm>,
    },
    Test(Condition),
    Arithmetic(Word),
    Function {
        name: Rc<str>,
        body: Rc<Command>,
    },
}

#[derive(Debug)]
pub(crate) enum Declared {
    Word(Word),
    Assignment(Assignment),
}

#[derive(Debug)]
pub(crate) struct CaseArm {
    pub patterns: Vec<Word>,
    pub body: List,
    pub end: ArmEnd,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ArmEnd {
    /// `;;`
    Leave,
    /// `;&`
    FallThrough,
    /// `;;&`
    TestNext,
}

#[derive(Debug)]
pub(crate) enum Condition {
    All(Vec<Condition>),
    Any(Vec<Condition>),
    Not(Box<Condition>),
    Unary(u8, Word),
    Binary(Word, Box<str>, Word),
}

#[derive(Debug)]
pub(crate) struct Assignment {
    pub line: u32,
    pub name: Rc<str>,
    pub index: Option<Word>,
    pub append: bool,
    pub value: Assigned,
}

#[derive(Debug)]
pub(crate) enum Assigned {
    Scalar(Word),
    /// Items, each with its `[key]=` if it has one.
    Array(Vec<(Option<Word>, Word)>),
}

#[derive(Debug)]
pub(crate) struct Redirect {
    pub descriptor: u32,
    pub kind: RedirectKind,
}

#[derive(Debug)]
pub(crate) enum RedirectKind {
    Read(Word),
    Write {
        target: Word,
        append: bool,
    },
    Duplicate(Word),
    HereString(Word),
    /// Filled in when the parser reaches the end of the line.
    Heredoc(Rc<OnceCell<Word>>),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Word {
    pub line: u32,
    pub parts: Vec<Part>,
    /// An unquoted part holds `{`, `*`, `?` or `[`, or the word starts with `~`.
    pub special: bool,
}

impl Word {
    /// The word's text, if it is one literal that needs no expansion.
    pub(crate) fn plain(&self) -> Option<&Text> {
        match self.parts.as_slice() {
            [Part::Literal { text, .. }] if !self.special => Some(text),
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Part {
    Literal {
        text: Text,
        quoted: bool,
        line: u32,
        /// Where it was first written, if a script has put the source together.
        origin: Option<crate::Place>,
    },
    Parameter {
        parameter: Rc<Parameter>,
        quoted: bool,
    },
    Substitution {
        body: Rc<List>,
        quoted: bool,
    },
    Arithmetic(Rc<Word>),
    /// `<(...)` or `>(...)`.
    Process(Rc<List>),
}

#[derive(Debug)]
pub(crate) struct Parameter {
    pub line: u32,
    pub name: Rc<str>,
    pub subscript: Option<Subscript>,
    /// `${!name}`.
    pub indirect: bool,
    pub operation: Operation,
}

#[derive(Debug)]
pub(crate) enum Subscript {
    /// `[@]`
    Each,
    /// `[*]`
    Joined,
    Index(Word),
}

#[derive(Debug)]
pub(crate) enum Operation {
    None,
    Length,
    /// `-`, `=`, `?` or `+`. With `colon`, an empty value counts as unset.
    Default {
        operator: u8,
        colon: bool,
        word: Word,
    },
    Trim {
        suffix: bool,
        longest: bool,
        pattern: Word,
    },
    /// `mode` is `/` for every match, `#` or `%` for an anchored one, or else 0.
    Replace {
        mode: u8,
        pattern: Word,
        with: Word,
    },
    Slice {
        offset: Word,
        length: Option<Word>,
    },
    Case {
        upper: bool,
        all: bool,
    },
    /// Its result is unknown.
    Other,
}
