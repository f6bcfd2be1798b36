//! A review that JavaScript drives. The package (`package.rs`) and the page's worker each put their
//! own questions to it, so that neither module carries the code for the other's.

use std::error::Error;

use serde::{Deserialize, Serialize};
use sweepcheck_core::{Input, Options, Review, Step, Want};
use wasm_bindgen::prelude::*;

/// Smaller and faster than std's allocator.
#[cfg(target_arch = "wasm32")]
#[global_allocator]
static ALLOCATOR: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();

/// It crosses as JSON text, so that a report is the binary's to the byte.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Answer<T> {
    Done(T),
    Need(Vec<Want>),
    Error(String),
}

/// An [`Answer`] as text, or why there is none.
pub type Reply = Result<String, Box<dyn Error>>;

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
}

impl Session {
    pub fn open(&mut self, input: Input) -> Reply {
        self.review = Some(Review::new(input, Options::default()));
        done(())
    }

    pub fn check(&mut self, options: Options) -> Reply {
        self.pass(|review| {
            review.set_options(options);
            review.check()
        })
    }

    pub fn pass<T: Serialize>(
        &mut self,
        work: impl FnOnce(&mut Review) -> Result<Step<T>, sweepcheck_core::Error>,
    ) -> Reply {
        let review = self.review.as_mut().ok_or("no change has been opened")?;
        for (id, contents) in self.supplied.drain(..) {
            review.supply(&id, &contents);
        }
        match work(review)? {
            Step::Need(wants) => Ok(json(&Answer::<()>::Need(wants))),
            Step::Done(value) => done(value),
        }
    }
}

pub fn rules() -> Reply {
    done(sweepcheck_core::rules().collect::<Vec<_>>())
}

pub fn done<T: Serialize>(value: T) -> Reply {
    Ok(json(&Answer::Done(value)))
}

/// A refusal is an answer too, so JavaScript sees an exception only on a bug.
pub fn text(reply: Reply) -> String {
    reply.unwrap_or_else(|why| json(&Answer::<()>::Error(why.to_string())))
}

fn json<T: Serialize>(answer: &Answer<T>) -> String {
    serde_json::to_string(answer).expect("every map in an answer has text or numbers as its keys")
}
