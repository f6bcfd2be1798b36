//! Does the queue's work. Its reviews share one worker, and so one workspace.

use std::cell::RefCell;
use std::collections::HashMap;

use futures::future::join_all;
use sweepcheck_core::Pull;
use sweepcheck_core::queue::Digest;
use sweepcheck_github::{PullRef, Repository, Summary};

use super::memory::Memory;
use crate::browser::{self, worker::Worker};
use crate::session::reviewer::Reviewer;
use crate::session::supplier::Supplier;
use crate::session::{Connection, Failure};

/// A workspace only grows, so a new one takes over once its worker has this much memory.
const WORKER_BYTES: usize = 300 << 20;
/// Comments and CI results take several requests for each row, so they serve for this many seconds.
const ACTIVITY_LASTS: u64 = 300;

pub struct List {
    pub pulls: Vec<Summary>,
    /// The earlier reviews that still hold, by number.
    pub remembered: Vec<(u32, Digest)>,
}

pub struct Runner {
    pub(super) repository: Repository,
    connection: Connection,
    memory: Memory,
    worker: RefCell<Option<Worker>>,
    /// By number, with the time at which each was fetched.
    fetched: RefCell<HashMap<u32, (u64, Pull)>>,
}

impl Runner {
    pub(super) fn new(repository: Repository, connection: Connection) -> Self {
        Self {
            memory: Memory(format!("{}/{repository}", connection.access.server).to_lowercase()),
            repository,
            connection: connection.for_queue(),
            worker: RefCell::default(),
            fetched: RefCell::default(),
        }
    }

    pub async fn list(&self) -> Result<List, Failure> {
        let pulls = self
            .connection
            .ask(async |github| github.list(&self.repository).await)
            .await?;
        let recalled = join_all(pulls.iter().map(|each| self.memory.recall(&each.pull))).await;
        let mut tips = HashMap::new();
        let mut remembered = Vec::new();
        for (Summary { pull, .. }, digest) in pulls.iter().zip(recalled) {
            let Some(digest) = digest else { continue };
            if !tips.contains_key(&pull.base_branch) {
                // Where the tip cannot be had, the rows only go without their reviews.
                tips.insert(&pull.base_branch, self.tip(&pull.base_branch).await.ok());
            }
            if tips[&pull.base_branch].as_ref() == Some(&digest.tip) {
                remembered.push((pull.number, digest));
            }
        }
        Ok(List { pulls, remembered })
    }

    async fn tip(&self, branch: &str) -> Result<String, Failure> {
        self.connection
            .ask(async |github| github.commit(&self.repository, branch).await)
            .await
    }

    pub async fn review(&self, number: u32) -> Result<Digest, Failure> {
        let wanted = PullRef {
            repository: self.repository.clone(),
            number,
        };
        let opened = self
            .connection
            .ask(async |github| github.open(&wanted).await)
            .await?;
        let mut options = opened.options;
        options.date = Some(browser::today());
        let supplier = Supplier::GitHub(self.connection.clone(), opened.repository);
        let worker = self.worker.take().map_or_else(Worker::start, Ok);
        let reviewer = Reviewer::new(worker.map_err(Failure::Crash)?, opened.input, supplier);
        let outcome = reviewer.digest(&options).await;
        if let (Ok(digest), Some(pull)) = (&outcome, &options.pull)
            && !reviewer.had_outage.get()
        {
            self.memory.keep(pull, digest.clone()).await;
        }
        let has_room = |worker: &Worker| worker.memory_bytes < WORKER_BYTES;
        self.worker.replace(reviewer.into_worker().filter(has_room));
        outcome
    }

    /// Frees the workspace's memory.
    pub fn rest(&self) {
        self.worker.take();
    }

    /// The pull request with its comments and CI results.
    pub async fn with_activity(&self, mut pull: Pull) -> Result<Pull, Failure> {
        let earlier = self.fetched.borrow().get(&pull.number).cloned();
        if let Some((time, earlier)) = earlier
            && earlier.head == pull.head
            && browser::now() < time + ACTIVITY_LASTS
        {
            return Ok(earlier);
        }
        self.connection
            .ask(async |github| github.activity(&self.repository, &mut pull).await)
            .await?;
        let entry = (browser::now(), pull.clone());
        self.fetched.borrow_mut().insert(pull.number, entry);
        Ok(pull)
    }

    pub(super) fn forget_activity(&self) {
        self.fetched.take();
    }
}

/// Each is equal only to itself.
impl PartialEq for Runner {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}
