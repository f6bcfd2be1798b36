//! Puts questions to the core in its worker, and fetches the files that it asks for.

use std::borrow::Cow;
use std::cell::RefCell;

use futures::lock::Mutex;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use sweepcheck_core::{FileDiff, Input, Options, Report};
use sweepcheck_wasm::Answer;

use super::Failure;
use super::question::Question;
use super::supplier::Supplier;
use crate::browser::worker::Worker;

#[derive(Clone, PartialEq, Deserialize)]
pub struct Rule {
    pub id: String,
    pub summary: String,
    pub explanation: String,
    pub example: String,
}

type Files = Vec<(String, Vec<u8>)>;

pub struct Reviewer {
    input: Input,
    pub(super) supplier: Supplier,
    /// A worker that has been given the input and `files`. It is taken out for each question and
    /// put back after an answer, so one that crashed or was left mid-question is never asked again.
    ready: Mutex<Option<Worker>>,
    /// One that has been given nothing yet.
    fresh: RefCell<Option<Worker>>,
    /// All that has been fetched, so that replacing the worker costs no request.
    files: Mutex<Files>,
}

impl Reviewer {
    /// The caller starts the worker, so that it loads while the input is being fetched.
    pub(super) fn new(worker: Worker, input: Input, supplier: Supplier) -> Self {
        Self { input, supplier, ready: Mutex::new(None), fresh: Some(worker).into(), files: Mutex::default() }
    }

    /// `progress` hears how many files are being fetched.
    pub(super) async fn check(&self, options: &Options, progress: &dyn Fn(usize)) -> Result<Report, Failure> {
        self.answer(Question::Check(Cow::Borrowed(options).into()), progress).await
    }

    pub async fn diff(&self) -> Result<Vec<FileDiff>, Failure> {
        self.answer(Question::Diff, &|_| ()).await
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
        let mut fetched = Files::new();
        loop {
            let wants = match self.ask(&question, fetched).await? {
                Answer::Done(answer) => return Ok(answer),
                Answer::Error(why) => return Err(Failure::Input(why)),
                Answer::Need(wants) => wants,
            };
            progress(wants.len());
            let contents = self.supplier.contents(&wants).await?;
            fetched = wants.into_iter().map(|want| want.id).zip(contents).collect();
        }
    }

    async fn ask<T: DeserializeOwned>(
        &self,
        question: &Question<'_>,
        fetched: Files,
    ) -> Result<Answer<T>, Failure> {
        let (mut ready, mut files) = (self.ready.lock().await, self.files.lock().await);
        let supplied = files.len();
        files.extend(fetched);
        let mut worker = match ready.take() {
            Some(worker) => worker,
            None => self.prepare(&files[..supplied]).await?,
        };
        let answer = exchange(&mut worker, question, &files[supplied..]).await?;
        *ready = Some(worker);
        Ok(answer)
    }

    async fn prepare(&self, files: &[(String, Vec<u8>)]) -> Result<Worker, Failure> {
        let mut worker = self.fresh.take().map_or_else(Worker::start, Ok).map_err(Failure::Crash)?;
        match exchange::<()>(&mut worker, &Question::Open(Cow::Borrowed(&self.input)), files).await? {
            Answer::Error(why) => Err(Failure::Input(why)),
            _ => Ok(worker),
        }
    }
}

pub async fn rules() -> Result<Vec<Rule>, Failure> {
    match exchange(&mut Worker::start().map_err(Failure::Crash)?, &Question::Rules, &[]).await? {
        Answer::Done(rules) => Ok(rules),
        _ => Err(Failure::Crash("it did not list the rules".to_owned())),
    }
}

async fn exchange<T: DeserializeOwned>(
    worker: &mut Worker,
    question: &Question<'_>,
    files: &[(String, Vec<u8>)],
) -> Result<Answer<T>, Failure> {
    let garbled = |why: serde_json::Error| Failure::Crash(why.to_string());
    let question = serde_json::to_string(question).map_err(garbled)?;
    let answer = worker.ask(&question, files).await.map_err(Failure::Crash)?;
    serde_json::from_str(&answer).map_err(garbled)
}
