//! What the page asks its worker, and the worker's side of it. The worker runs the page's own
//! module, so there is one to download and compile; `static/worker.js` calls [`answer`].

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use sweepcheck_core::{Input, Options, Review};
use sweepcheck_wasm::{Reply, Session, rules, text};
use wasm_bindgen::prelude::wasm_bindgen;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Question<'a> {
    Open(Cow<'a, Input>),
    Check(Box<Cow<'a, Options>>),
    Diff,
    File(Cow<'a, str>),
    Rules,
}

#[wasm_bindgen]
pub fn answer(session: &mut Session, question: &str) -> String {
    text(reply(session, question))
}

fn reply(session: &mut Session, question: &str) -> Reply {
    match serde_json::from_str(question)? {
        Question::Open(input) => session.open(input.into_owned()),
        Question::Check(options) => session.check(options.into_owned()),
        Question::Diff => session.pass(Review::diff),
        Question::File(path) => session.pass(|review| review.file(&path)),
        Question::Rules => rules(),
    }
}
