//! YAML as PyYAML's `safe_load` reads it, with a position on every node.

mod node;
mod parse;
mod reparse;
mod scalar;

pub(crate) use node::{Data, Node, Span};
pub(crate) use parse::{Document, Fault, parse};
pub(crate) use reparse::reparse;
pub(crate) use scalar::Scalar;
