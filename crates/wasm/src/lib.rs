//! The core behind one narrow binding. `js/index.js` makes the package's API of it, and the page's
//! worker uses it as it is.

use serde::{Deserialize, Serialize};
use sweepcheck_core::{Answers, Assessment, Input, Options, Review, Step, Want};
use wasm_bindgen::prelude::*;

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Question {
    Open(Input),
    Check(Box<Options>),
    Resolve(Vec<String>),
    Diff,
    File(String),
    Rules,
    SignOff(Box<Assessment>, Answers),
    Verify(Box<Assessment>, String),
}

#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
enum Answer<T> {
    Done(T),
    Need(Vec<Want>),
    Error(String),
}

/// One change, and the files that have been supplied for it.
#[wasm_bindgen]
#[derive(Default)]
pub struct Session {
    review: Option<Review>,
    supplied: Vec<(String, Vec<u8>)>,
}

#[wasm_bindgen]
impl Session {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        // A trap alone would say only "unreachable".
        #[cfg(target_arch = "wasm32")]
        std::panic::set_hook(Box::new(|panic| wasm_bindgen::throw_str(&panic.to_string())));
        Self::default()
    }

    pub fn supply(&mut self, id: String, contents: Vec<u8>) {
        self.supplied.push((id, contents));
    }

    /// Gives JSON text, so that a report is the binary's to the byte: `{"done": …}`,
    /// `{"need": […]}` or `{"error": "…"}`. It throws only on a bug.
    pub fn ask(&mut self, question: JsValue) -> String {
        self.answer(question).unwrap_or_else(|why| json(&Answer::<()>::Error(why.to_string())))
    }
}

impl Session {
    fn answer(&mut self, question: JsValue) -> Result<String, Box<dyn std::error::Error>> {
        // Read straight into a struct, an object's misspelt fields would go unnoticed.
        let question: serde_json::Value = serde_wasm_bindgen::from_value(question)?;
        Ok(match serde_json::from_value(question)? {
            Question::Open(input) => {
                self.review = Some(Review::new(input, Options::default()));
                done(())
            }
            Question::Check(options) => {
                let review = self.review()?;
                review.set_options(*options);
                step(review.check()?)
            }
            Question::Resolve(keys) => step(self.review()?.resolve(&keys)?),
            Question::Diff => step(self.review()?.diff()?),
            Question::File(path) => step(self.review()?.file(&path)?),
            Question::Rules => done(sweepcheck_core::rules().collect::<Vec<_>>()),
            Question::SignOff(assessment, answers) => {
                done(assessment.draft(&answers).ok_or("the base branch has no review checklist")?)
            }
            Question::Verify(assessment, text) => done(assessment.verify(&text)),
        })
    }

    fn review(&mut self) -> Result<&mut Review, &'static str> {
        let review = self.review.as_mut().ok_or("no change has been opened")?;
        for (id, contents) in self.supplied.drain(..) {
            review.supply(&id, &contents);
        }
        Ok(review)
    }
}

fn step<T: Serialize>(step: Step<T>) -> String {
    match step {
        Step::Need(wants) => json(&Answer::<()>::Need(wants)),
        Step::Done(value) => done(value),
    }
}

fn done<T: Serialize>(value: T) -> String {
    json(&Answer::Done(value))
}

fn json<T: Serialize>(answer: &Answer<T>) -> String {
    serde_json::to_string(answer).expect("every map in an answer has text or numbers as its keys")
}
