//! The JavaScript package's module. `js/index.js` makes the package's API of its one function.

use serde::Deserialize;
use sweepcheck_core::{Answers, Assessment, Input, Options};
use sweepcheck_wasm::{Reply, Session, done, rules, text};
use wasm_bindgen::prelude::*;

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Question {
    Open(Input),
    Check(Box<Options>),
    Resolve(Vec<String>),
    Rules,
    SignOff(Box<Assessment>, Answers),
    Verify(Box<Assessment>, String),
}

#[wasm_bindgen]
pub fn answer(session: &mut Session, question: JsValue) -> String {
    text(reply(session, question))
}

fn reply(session: &mut Session, question: JsValue) -> Reply {
    // Read straight into a struct, an object's misspelt fields would go unnoticed.
    let question: serde_json::Value = serde_wasm_bindgen::from_value(question)?;
    match serde_json::from_value(question)? {
        Question::Open(input) => session.open(input),
        Question::Check(options) => session.check(*options),
        Question::Resolve(keys) => session.pass(|review| review.resolve(&keys)),
        Question::Rules => rules(),
        Question::SignOff(assessment, answers) => {
            done(assessment.draft(&answers).ok_or("the base branch has no review checklist")?)
        }
        Question::Verify(assessment, signoff) => done(assessment.verify(&signoff)),
    }
}

/// Loading the module does nothing.
fn main() {}
