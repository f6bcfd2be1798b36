//! Puts questions to the core in its worker, and fetches the files that it asks for.

use std::borrow::Cow;
use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use futures::lock::Mutex;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use sweepcheck_core::queue::Digest;
use sweepcheck_core::workspace::{FirstReport, Need, Supply};
use sweepcheck_core::{FileDiff, Input, Options, Report};
use sweepcheck_wasm::{Answer, Delivery, Question};

use super::Failure;
use super::supplier::Supplier;
use crate::browser::worker::Worker;

#[derive(Clone, PartialEq, Deserialize)]
pub struct Rule {
    pub id: String,
    pub summary: String,
    pub explanation: String,
    pub example: String,
}

/// Each as JSON text, with its bytes.
type Deliveries = Vec<(String, Vec<u8>)>;

type Diff = Rc<[Rc<FileDiff>]>;

pub struct Reviewer {
    input: Input,
    pub(super) supplier: Supplier,
    /// A worker that has been given the input and `deliveries`. It is taken out for each question and
    /// put back after an answer, so one that crashed or was left mid-question is never asked again.
    ready: Mutex<Option<Worker>>,
    /// One that has been given nothing of this change yet.
    fresh: RefCell<Option<Worker>>,
    /// All that has been fetched, so that replacing the worker costs no request.
    deliveries: Mutex<Deliveries>,
    diff: OnceCell<Diff>,
    /// Something could not be fetched that another try might get.
    pub(super) had_outage: Cell<bool>,
}

impl Reviewer {
    /// The caller starts the worker, so that it loads while the input is being fetched.
    pub(super) fn new(worker: Worker, input: Input, supplier: Supplier) -> Self {
        Self {
            input,
            supplier,
            ready: Mutex::new(None),
            fresh: Some(worker).into(),
            deliveries: Mutex::default(),
            diff: OnceCell::new(),
            had_outage: Cell::new(false),
        }
    }

    /// `progress` hears how many files are being fetched.
    pub(super) async fn check_first(
        &self,
        options: &Options,
        progress: &dyn Fn(usize),
    ) -> Result<FirstReport, Failure> {
        self.answer(
            Question::CheckFirst(Cow::Borrowed(options).into()),
            progress,
        )
        .await
    }

    pub(super) async fn check(&self, options: &Options) -> Result<Report, Failure> {
        self.answer(Question::Check(Cow::Borrowed(options).into()), &|_| ())
            .await
    }

    pub(super) async fn digest(&self, options: &Options) -> Result<Digest, Failure> {
        self.answer(Question::Digest(Cow::Borrowed(options).into()), &|_| ())
            .await
    }

    /// The worker, unless it crashed. Its workspace keeps what another review can share.
    pub(super) fn into_worker(self) -> Option<Worker> {
        self.ready.into_inner()
    }

    pub async fn diff(&self) -> Result<Diff, Failure> {
        if let Some(diff) = self.diff.get() {
            return Ok(diff.clone());
        }
        let diff = self.answer(Question::Diff, &|_| ()).await?;
        Ok(self.diff.get_or_init(|| diff).clone())
    }

    pub fn diff_if_read(&self) -> Option<&Diff> {
        self.diff.get()
    }

    /// The text of a file at the head, if there is such a file.
    pub async fn file(&self, path: &str) -> Result<Option<String>, Failure> {
        self.answer(Question::File(path.into()), &|_| ()).await
    }

    async fn answer<T: DeserializeOwned>(
        &self,
        question: Question<'_>,
        progress: &dyn Fn(usize),
    ) -> Result<T, Failure> {
        let mut fetched = Deliveries::new();
        loop {
            let needs = match self.ask(&question, fetched).await? {
                Answer::Done(answer) => return Ok(answer),
                Answer::Error(why) => return Err(Failure::Input(why)),
                Answer::Needs(needs) => needs,
            };
            progress(needs.len());
            let supplies = self.supplier.answer(&needs).await?;
            if needs.iter().zip(&supplies).any(is_outage) {
                self.had_outage.set(true);
            }
            fetched = needs
                .into_iter()
                .zip(supplies)
                .map(|(need, supply)| delivery(need, supply))
                .collect::<Result<_, _>>()?;
        }
    }

    async fn ask<T: DeserializeOwned>(
        &self,
        question: &Question<'_>,
        fetched: Deliveries,
    ) -> Result<Answer<T>, Failure> {
        let mut ready = self.ready.lock().await;
        let mut deliveries = self.deliveries.lock().await;
        let supplied = deliveries.len();
        deliveries.extend(fetched);
        let mut worker = match ready.take() {
            Some(worker) => worker,
            None => self.prepare(&deliveries[..supplied]).await?,
        };
        let answer = exchange(&mut worker, question, &deliveries[supplied..]).await?;
        *ready = Some(worker);
        Ok(answer)
    }

    async fn prepare(&self, deliveries: &[(String, Vec<u8>)]) -> Result<Worker, Failure> {
        let mut worker = self
            .fresh
            .take()
            .map_or_else(Worker::start, Ok)
            .map_err(Failure::Crash)?;
        match exchange::<()>(
            &mut worker,
            &Question::Open(Cow::Borrowed(&self.input)),
            deliveries,
        )
        .await?
        {
            Answer::Error(why) => Err(Failure::Input(why)),
            _ => Ok(worker),
        }
    }
}

/// Each is equal only to itself.
impl PartialEq for Reviewer {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

pub async fn rules() -> Result<Vec<Rule>, Failure> {
    match exchange(
        &mut Worker::start().map_err(Failure::Crash)?,
        &Question::Rules,
        &[],
    )
    .await?
    {
        Answer::Done(rules) => Ok(rules),
        _ => Err(Failure::Crash("it did not list the rules".to_owned())),
    }
}

async fn exchange<T: DeserializeOwned>(
    worker: &mut Worker,
    question: &Question<'_>,
    deliveries: &[(String, Vec<u8>)],
) -> Result<Answer<T>, Failure> {
    let question = serde_json::to_string(question).map_err(garbled)?;
    let answer = worker
        .ask(&question, deliveries)
        .await
        .map_err(Failure::Crash)?;
    serde_json::from_str(&answer).map_err(garbled)
}

/// A page can never ask a registry, so that is no outage.
fn is_outage((need, supply): (&Need, &Supply)) -> bool {
    matches!(supply, Supply::Unavailable(_)) && !matches!(need, Need::Image { .. })
}

fn delivery(need: Need, supply: Supply) -> Result<(String, Vec<u8>), Failure> {
    let (supply, bytes) = match supply {
        Supply::Contents(bytes) => (None, bytes),
        other => (Some(other), Vec::new()),
    };
    Ok((
        serde_json::to_string(&Delivery { need, supply }).map_err(garbled)?,
        bytes,
    ))
}

fn garbled(why: serde_json::Error) -> Failure {
    Failure::Crash(why.to_string())
}
