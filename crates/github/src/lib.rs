//! GitHub's protocol, for the page and the binary alike. Each brings its own [`Transport`].
//!
//! [`Client::open`] gives what a review starts from, and [`Client::answer`]
//! fetches what the review then asks for. Every call ends in a complete answer or in an [`Error`]
//! that names the cause.

mod artifact;
mod cache;
mod client;
mod comment;
mod contents;
mod error;
mod evidence;
mod graphql;
mod merge_base;
mod names;
mod needs;
mod object_id;
mod pulls;
mod raw;
mod server;
mod transport;
mod trees;
mod wire;

pub use artifact::read_scores;
pub use cache::Cache;
pub use client::{Client, RateLimit};
pub use comment::Posted;
pub use error::Error;
pub use names::{PullRef, Repository};
pub use pulls::{Opened, Summary};
pub use server::Server;
pub use transport::{Clock, Request, Response, Transport};
