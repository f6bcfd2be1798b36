//! What stands in front of the API: the log, faults, CORS, the quota, renames and raw files.

use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result};
use serde::Serialize;
use serde_json::{Value, json};

use crate::api::Api;
use crate::git::Git;
use crate::graphql;
use crate::http::{Reply, Request};
use crate::scene::{Fault, Scene};

const QUOTA: u64 = 5000;
/// 2030-01-01 12:34:56 UTC.
const RESET: u64 = 1_893_501_296;

pub(crate) struct Site {
    pub url: String,
    pub git: Git,
    state: Mutex<State>,
}

#[derive(Default)]
pub(crate) struct State {
    pub scene: Scene,
    pub log: Vec<Logged>,
}

/// A request that was received. Preflights are left out.
#[derive(Clone, Debug, Serialize)]
pub struct Logged {
    pub method: String,
    pub target: String,
    pub token: Option<String>,
    /// It counts against the quota.
    pub api: bool,
}

impl Site {
    pub fn new(url: String, directory: &Path) -> Result<Self> {
        let git = Git(directory.to_owned());
        git.commit("HEAD").with_context(|| {
            format!(
                "{} is not a git directory with a commit",
                directory.display()
            )
        })?;
        Ok(Self {
            url,
            git,
            state: Mutex::default(),
        })
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn stage(&self, scene: Value) -> Result<()> {
        *self.state() = State {
            scene: serde_json::from_value(scene).context("bad scene")?,
            log: Vec::new(),
        };
        Ok(())
    }

    pub fn answer(&self, request: &Request) -> Reply {
        let path = request.path();
        let raw = path.strip_prefix("/raw/");
        match (request.method.as_str(), path.as_str()) {
            ("PUT", "/_standin/scene") => {
                let scene = serde_json::from_slice(&request.body).context("the scene is not JSON");
                let staged = scene.and_then(|scene| self.stage(scene));
                return staged.map_or_else(
                    |error| Reply::refusal(400, &format!("{error:#}")),
                    |()| Reply::new(204, ""),
                );
            }
            ("GET", "/_standin/requests") => return Reply::json(&json!(self.state().log)),
            ("OPTIONS", _) if raw.is_some() => return Reply::new(403, ""),
            ("OPTIONS", _) => {
                return Reply::new(204, "")
                    .with(
                        "access-control-allow-headers",
                        "Authorization, Content-Type, If-None-Match",
                    )
                    .with("access-control-allow-methods", "GET, POST, PATCH");
            }
            _ => {}
        }
        let (scene, fault, spent) = self.admit(request, raw.is_none());
        std::thread::sleep(Duration::from_millis(fault.delay_ms));
        let quota = scene.quota.unwrap_or(QUOTA);
        let reply = match (fault.status, &fault.redirect, raw) {
            (Some(status), ..) => match &fault.body {
                Some(body) => Reply::new(status, body.as_str()),
                None if status == 404 => not_found(),
                None => Reply::refusal(status, "Injected fault"),
            },
            (_, Some(origin), _) => {
                Reply::new(307, "").with("location", format!("{origin}{}", request.target))
            }
            (.., Some(_)) if scene.private => not_found(),
            (.., Some(file)) => self
                .refuse_raw()
                .or_else(|| self.raw(file, &scene))
                .unwrap_or_else(not_found),
            _ if spent > quota => Reply::refusal(403, "API rate limit exceeded"),
            _ => self.api(request, &path, &scene).unwrap_or_else(not_found),
        };
        let mut reply = Reply {
            cut_short: fault.drop,
            ..reply
        };
        reply.headers.extend(fault.headers);
        if raw.is_some() {
            return reply;
        }
        reply
            .with("x-ratelimit-limit", quota)
            .with("x-ratelimit-remaining", quota.saturating_sub(spent))
            .with("x-ratelimit-reset", RESET)
    }

    /// Logs the request. Gives the scene, the request's fault, and the API requests so far.
    fn admit(&self, request: &Request, api: bool) -> (Scene, Fault, u64) {
        let mut state = self.state();
        let method = request.method.clone();
        let target = request.target.clone();
        state.log.push(Logged {
            method,
            target,
            token: request.token().map(str::to_owned),
            api,
        });
        let applies =
            |fault: &&mut Fault| fault.times != Some(0) && request.target.contains(&fault.path);
        let fault = state.scene.faults.iter_mut().find(applies).map(|fault| {
            fault.times = fault.times.map(|times| times - 1);
            fault.clone()
        });
        let spent = state.log.iter().filter(|logged| logged.api).count() as u64;
        (state.scene.clone(), fault.unwrap_or_default(), spent)
    }

    fn refuse_raw(&self) -> Option<Reply> {
        self.state().scene.raw_limit.as_mut()?.refuse()
    }

    fn raw(&self, file: &str, scene: &Scene) -> Option<Reply> {
        let [owner, name, rest] = file.splitn(3, '/').collect::<Vec<_>>()[..] else {
            return None;
        };
        if let Some(other) = scene.others.get(&format!("{owner}/{name}")) {
            return other.raw(rest);
        }
        let (commit, path) = rest.split_once('/')?;
        Some(Reply::new(200, self.git.blob(&format!("{commit}:{path}"))?))
    }

    fn api(&self, request: &Request, path: &str, scene: &Scene) -> Option<Reply> {
        if path == "/graphql" {
            return graphql::answer(request, scene, &self.git);
        }
        if path == "/user" {
            return Some(if scene.login().ends_with("[bot]") {
                Reply::refusal(403, "Resource not accessible by integration")
            } else {
                Reply::json(&json!({ "login": scene.login() }))
            });
        }
        let mut parts = path.strip_prefix("/repos/")?.splitn(3, '/');
        let (owner, name) = (parts.next()?, parts.next()?);
        let rest = parts.next().unwrap_or_default();
        let api = Api {
            site: self,
            scene,
            request,
            repository: format!("{owner}/{name}"),
        };
        if let Some(other) = scene.others.get(&api.repository)
            && let Some(revision) = rest.strip_prefix("git/trees/")
        {
            return other.listing(revision);
        }
        if scene
            .linked
            .keys()
            .any(|linked| linked.starts_with(&format!("{}#", api.repository)))
        {
            return api.linked(rest.strip_prefix("pulls/")?.parse().ok()?);
        }
        match scene
            .repository
            .as_ref()
            .filter(|present| **present != api.repository)
        {
            _ if scene.private && request.token().is_none() => None,
            Some(present) => {
                let target = request.target.replacen(&api.repository, present, 1);
                Some(
                    Reply::refusal(301, "Moved Permanently")
                        .with("location", format!("{}{target}", self.url)),
                )
            }
            None => api.route(rest),
        }
    }
}

fn not_found() -> Reply {
    Reply::refusal(404, "Not Found")
}
