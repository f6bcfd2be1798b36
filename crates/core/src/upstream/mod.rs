//! Every constant and table that we mirror from upstream's Python, and nothing else.
//! `docs/upstream.md` says how to bring them up to date.

pub(crate) mod matrix;
