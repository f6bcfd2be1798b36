//! One module for each output format.

pub mod checklist;
mod diagnostic;
mod escape;
pub mod github;
pub mod markdown;
pub mod rules;
pub mod sarif;
mod style;
pub mod text;

pub use escape::{inert, plain};
