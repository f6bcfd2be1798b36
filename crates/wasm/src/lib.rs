//! A review that JavaScript drives. The package and the page's worker speak this one protocol: a
//! [`Question`], an [`Answer`] to it, and a [`Delivery`] for each need that the answer lists.

use std::borrow::Cow;
use std::error::Error;

use serde::{Deserialize, Serialize};
use sweepcheck_core::queue::Digest;
use sweepcheck_core::workspace::{ChangeReview, Need, Progress, Supply, Workspace};
use sweepcheck_core::{Answers, Assessment, Input, Options};
use wasm_bindgen::prelude::*;

/// Faster than std's allocator.
#[cfg(target_arch = "wasm32")]
#[global_allocator]
static ALLOCATOR: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Question<'a> {
    /// The change that later questions are about, in place of any earlier one.
    Open(Cow<'a, Input>),
    Check(Box<Cow<'a, Options>>),
    /// The same without waiting for other repositories. It gives a [`FirstReport`](sweepcheck_core::workspace::FirstReport).
    CheckFirst(Box<Cow<'a, Options>>),
    /// What the queue keeps of the review, which is far smaller than the report.
    Digest(Box<Cow<'a, Options>>),
    Resolve(Vec<String>),
    Diff,
    File(Cow<'a, str>),
    Rules,
    SignOff(Box<Assessment>, Answers),
    Verify(Box<Assessment>, String),
}

/// It crosses as JSON text, so that a report is the binary's to the byte.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Answer<T> {
    Done(T),
    Needs(Vec<Need>),
    /// A refusal is an answer too, so JavaScript sees an exception only on a bug.
    Error(String),
}

/// What meets a need. Contents cross beside it as bytes, and it then has no `supply`.
#[derive(Serialize, Deserialize)]
pub struct Delivery {
    pub need: Need,
    pub supply: Option<Supply>,
}

/// An [`Answer`] as text, or why there is none.
type Reply = Result<String, Box<dyn Error>>;

/// A workspace, and the change that is open in it.
#[wasm_bindgen]
#[derive(Default)]
pub struct Session {
    workspace: Workspace,
    review: Option<ChangeReview>,
    /// They are read with the next question, whose answer can tell of a fault in one.
    deliveries: Vec<(String, Vec<u8>)>,
}

#[wasm_bindgen]
impl Session {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        // A trap alone would say only "unreachable".
        #[cfg(target_arch = "wasm32")]
        std::panic::set_hook(Box::new(|panic| {
            wasm_bindgen::throw_str(&panic.to_string())
        }));
        Self::default()
    }

    /// Takes a [`Delivery`] as JSON text.
    pub fn deliver(&mut self, delivery: String, contents: Vec<u8>) {
        self.deliveries.push((delivery, contents));
    }

    /// Takes a [`Question`] as JSON text.
    pub fn answer(&mut self, question: &str) -> String {
        let reply = serde_json::from_str(question)
            .map_err(Box::from)
            .and_then(|question| self.reply(question));
        text(reply)
    }

    /// Takes a [`Question`] as an object.
    pub fn answer_object(&mut self, question: JsValue) -> String {
        text(read_object(question).and_then(|question| self.reply(question)))
    }
}

impl Session {
    fn reply(&mut self, question: Question) -> Reply {
        match question {
            Question::Open(input) => {
                self.review = Some(
                    self.workspace
                        .review(input.into_owned(), Options::default()),
                );
                done(())
            }
            Question::Check(options) => {
                let review = self.supplied_review()?;
                review.set_options(options.into_owned());
                progress(review.check()?)
            }
            Question::CheckFirst(options) => {
                let review = self.supplied_review()?;
                review.set_options(options.into_owned());
                progress(review.check_first()?)
            }
            Question::Digest(options) => {
                let review = self.supplied_review()?;
                review.set_options(options.into_owned());
                progress(match review.check()? {
                    Progress::Done(report) => Progress::Done(Digest::of(&report)),
                    Progress::Needs(needs) => Progress::Needs(needs),
                })
            }
            Question::Resolve(keys) => progress(self.supplied_review()?.resolve(&keys)?),
            Question::Diff => progress(self.supplied_review()?.diff()?),
            Question::File(path) => progress(self.supplied_review()?.file(&path)?),
            Question::Rules => done(sweepcheck_core::rules().collect::<Vec<_>>()),
            Question::SignOff(assessment, answers) => done(
                assessment
                    .draft(&answers)
                    .ok_or("the base branch has no review checklist")?,
            ),
            Question::Verify(assessment, signoff) => done(assessment.verify(&signoff)),
        }
    }

    fn supplied_review(&mut self) -> Result<&mut ChangeReview, Box<dyn Error>> {
        let review = self.review.as_mut().ok_or("no change has been opened")?;
        for (delivery, contents) in self.deliveries.drain(..) {
            let Delivery { need, supply } = serde_json::from_str(&delivery)?;
            review.supply(&need, supply.unwrap_or(Supply::Contents(contents)));
        }
        Ok(review)
    }
}

fn read_object(question: JsValue) -> Result<Question<'static>, Box<dyn Error>> {
    // Read straight into a struct, an object's misspelt fields would go unnoticed.
    let question: serde_json::Value = serde_wasm_bindgen::from_value(question)?;
    Ok(serde_json::from_value(question)?)
}

fn progress<T: Serialize>(progress: Progress<T>) -> Reply {
    match progress {
        Progress::Needs(needs) => Ok(json(&Answer::<()>::Needs(needs))),
        Progress::Done(value) => done(value),
    }
}

fn done<T: Serialize>(value: T) -> Reply {
    Ok(json(&Answer::Done(value)))
}

fn text(reply: Reply) -> String {
    reply.unwrap_or_else(|why| json(&Answer::<()>::Error(why.to_string())))
}

fn json<T: Serialize>(answer: &Answer<T>) -> String {
    serde_json::to_string(answer).expect("every map in an answer has text or numbers as its keys")
}
