//! Reads Bash and follows it for given variables, without running anything.
//!
//! [`Script::parse`] reads a file. [`follow`] walks it as Bash would, with whatever comes from
//! outside (a program's output, a disk that the [`Host`] cannot see) left unknown, and returns a
//! [`Transcript`] of what the script would do. A branch on an unknown is taken both ways, and the
//! states merge where the branches meet.
//!
//! ```
//! use sweepcheck_shell::{Host, Script, Start, Text, follow};
//!
//! struct Inputs;
//! impl Host for Inputs {
//!     fn variable(&self, name: &str) -> Option<Text> {
//!         (name == "TP").then(|| "4".into())
//!     }
//! }
//!
//! let script = Script::parse("run.sh", "serve --gpus $((TP * 2)) --host $(hostname)")?;
//! let trace = follow(&script, &Start::new("run.sh", "/"), &Inputs);
//! let (_, serve) = trace.commands().last().expect("two commands run");
//! assert_eq!(serve.to_string(), "serve --gpus 8 --host $(hostname)");
//! # Ok::<(), sweepcheck_shell::ParseError>(())
//! ```

mod awk;
mod container;
mod eval;
mod files;
mod glob;
mod host;
mod lines;
pub mod path;
mod posix_regex;
mod python;
mod recent;
mod share;
mod syntax;
mod text;
mod transcript;
mod value;

pub use container::Container;
pub use eval::{Start, follow};
pub use files::{Files, Located};
pub use host::{Datum, DatumKind, Host, Next, PathKind};
pub use lines::Lines;
pub use syntax::{Comment, Definition, Oddity, OddityKind, ParseError, Script};
pub use text::Text;
pub use transcript::{
    Command, Cost, Ending, Environment, Event, EventKind, ExitCause, Exported, Frame, Status,
    Transcript,
};
pub use value::{Place, Value};
