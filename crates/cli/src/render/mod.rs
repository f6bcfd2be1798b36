//! One module for each output format.

pub mod checklist;
pub mod concise;
mod cookbook;
mod diagnostic;
mod escape;
pub mod github;
pub mod markdown;
pub mod queue;
pub mod rules;
mod runs;
pub mod sarif;
mod settings;
mod style;
pub mod text;

pub use escape::{inert, plain};
