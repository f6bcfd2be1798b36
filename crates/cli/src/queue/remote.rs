//! The pull requests of a repository on GitHub.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use pollster::block_on;
use sweepcheck_core::{Input, Options, Pull};
use sweepcheck_github::{Client, Error, PullRef, Repository, Server, Summary};

use super::origin::{Listed, Origin};
use crate::github::{GitHub, Http};
use crate::source::Source;

pub struct Remote {
    server: Server,
    repository: Repository,
    /// By branch.
    tips: Mutex<HashMap<String, String>>,
}

impl Remote {
    /// Without a name, it is the environment's repository.
    pub fn new(repository: Option<&str>) -> Result<Self> {
        let GitHub { client, repository } = GitHub::new(repository)?;
        Ok(Self {
            server: client.server().clone(),
            repository,
            tips: Mutex::default(),
        })
    }

    /// A client is for one thread.
    fn client(&self) -> Client<Http> {
        Client::new(Http, self.server.clone())
    }

    fn pull(&self, number: u32) -> PullRef {
        let repository = self.repository.clone();
        PullRef { repository, number }
    }
}

impl Origin for Remote {
    fn name(&self) -> String {
        format!("{} {}", self.server.address(), self.repository).to_lowercase()
    }

    fn is_free(&self) -> bool {
        self.server.has_token()
    }

    fn list(&self, numbers: &[u32]) -> Result<Vec<Listed>> {
        let client = self.client();
        let listed = |summary: Summary| Listed::new(summary.pull, summary.updated_at);
        let open = block_on(client.list(&self.repository))?;
        if numbers.is_empty() {
            return Ok(open.into_iter().map(listed).collect());
        }
        let named = |number: &u32| {
            let found = match open.iter().find(|summary| summary.number == *number) {
                Some(summary) => Ok(summary.clone()),
                None => block_on(client.summary(&self.pull(*number))),
            };
            found.map_or_else(|why: Error| Listed::missing(*number, why.into()), listed)
        };
        Ok(numbers.iter().map(named).collect())
    }

    fn tip(&self, pull: &Pull) -> Result<String> {
        let mut tips = self.tips.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(tip) = tips.get(&pull.base_branch) {
            return Ok(tip.clone());
        }
        let tip = block_on(self.client().commit(&self.repository, &pull.base_branch))?;
        tips.insert(pull.base_branch.clone(), tip.clone());
        Ok(tip)
    }

    fn open(&self, pull: &Pull) -> Result<(Input, Options)> {
        let opened = block_on(self.client().open(&self.pull(pull.number)))?;
        Ok((opened.input, opened.options))
    }

    fn source(&self, options: &Options) -> Result<Box<dyn Source>> {
        let GitHub { client, repository } = GitHub::new(options.repository.as_deref())?;
        let client = client.sparing_raw_urls();
        Ok(Box::new(GitHub { client, repository }))
    }

    fn add_activity(&self, pull: &mut Pull) -> Result<()> {
        if self.is_free() {
            block_on(self.client().activity(&self.repository, pull))?;
        }
        Ok(())
    }
}
