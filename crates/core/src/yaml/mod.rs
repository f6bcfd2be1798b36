//! YAML as PyYAML's `safe_load` reads it, with a position on every node.
//!
//! PyYAML takes and refuses other texts than libyaml and the YAML 1.2 parsers do, and it decides
//! whether a sweep starts, so this reader follows its rules: characters (`cursor`) become tokens
//! (`scan`, with `quoting` and `property`), and tokens a tree (`parse`, with `scalar` and `mapping`).

mod cursor;
mod fault;
mod mapping;
mod node;
mod parse;
mod property;
mod quoting;
mod reparse;
mod scalar;
mod scan;
#[cfg(test)]
mod tests;

pub(crate) use fault::Fault;
pub(crate) use node::{Data, Node, Span};
pub(crate) use parse::{Document, parse};
pub(crate) use reparse::reparse;
pub(crate) use scalar::Scalar;
