//! Every constant and table that we mirror from upstream's Python, and nothing else.
//! `docs/upstream.md` says how to bring them up to date.

pub(crate) mod acceptance;
pub(crate) mod clusters;
mod engine;
pub(crate) mod launch;
pub(crate) mod matrix;
pub(crate) mod recipes;
pub(crate) mod schema;
pub(crate) mod single_node;

pub(crate) use engine::Engine;
