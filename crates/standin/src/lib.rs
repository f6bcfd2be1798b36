//! A stand-in for GitHub on loopback. It serves any git directory through the API and raw URLs,
//! with the pull requests, discussions, check runs and faults of a scene (see `scene.rs`).
//!
//! Tests in other languages replace the scene with `PUT /_standin/scene` and read the log from
//! `GET /_standin/requests`.

mod api;
mod git;
mod graphql;
mod http;
mod other;
mod raw_limit;
mod scene;
mod site;

use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use serde_json::Value;

pub use site::Logged;
use site::Site;

/// It serves until the process ends.
pub struct Standin(Arc<Site>);

impl Standin {
    pub fn start(git_directory: &Path, scene: Value) -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let site = Arc::new(Site::new(
            format!("http://{}", listener.local_addr()?),
            git_directory,
        )?);
        site.stage(scene)?;
        let standin = Self(site.clone());
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let site = site.clone();
                // A client that hangs up is no fault of the server's.
                std::thread::spawn(move || {
                    http::serve(stream, |request| site.answer(request)).ok()
                });
            }
        });
        Ok(standin)
    }

    /// The API's address.
    pub fn url(&self) -> &str {
        &self.0.url
    }

    /// Replaces the scene, and clears the log.
    pub fn stage(&self, scene: Value) -> Result<()> {
        self.0.stage(scene)
    }

    pub fn requests(&self) -> Vec<Logged> {
        self.0.state().log.clone()
    }

    /// The bodies of a pull request's comments.
    pub fn comments(&self, number: u32) -> Vec<String> {
        let state = self.0.state();
        let comments = state
            .scene
            .pulls
            .get(&number)
            .into_iter()
            .flat_map(|pull| &pull.comments);
        comments.map(|comment| comment.body.clone()).collect()
    }
}
