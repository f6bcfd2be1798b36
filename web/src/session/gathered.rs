//! Keeps a sign-off's evidence for as long as the tab, so that a reload costs neither requests nor ticks.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use sweepcheck_core::signoff::Score;
use sweepcheck_core::{Activity, Options, PullState};

use crate::browser::storage::Storage;

#[derive(Serialize, Deserialize)]
struct Gathered {
    /// The PR's head. Evidence for another is not used.
    head: Option<String>,
    activity: Option<Activity>,
    linked: BTreeMap<String, PullState>,
    scores: Option<Vec<Score>>,
}

fn key(draft_key: &str) -> String {
    format!("evidence:{draft_key}")
}

/// If it does not fit, a reload asks for it again, and does not show what was gathered before.
pub fn keep(draft_key: &str, options: &Options) {
    let pull = options.pull.as_ref();
    let mut linked = pull.map(|pull| pull.linked.clone()).unwrap_or_default();
    // Any other state may change.
    linked.retain(|_, state| *state == PullState::Merged);
    let gathered = Gathered {
        head: pull.map(|pull| pull.head.clone()),
        activity: pull.and_then(|pull| pull.activity.clone()),
        linked,
        scores: options.scores.clone(),
    };
    if Storage::Tab
        .set(
            &key(draft_key),
            &serde_json::to_string(&gathered).unwrap_or_default(),
        )
        .is_err()
    {
        Storage::Tab.remove(&key(draft_key));
    }
}

pub fn restore(draft_key: &str, options: &mut Options) {
    let Some(text) = Storage::Tab.get(&key(draft_key)) else {
        return;
    };
    let Ok(gathered) = serde_json::from_str::<Gathered>(&text) else {
        return;
    };
    if gathered.head.as_ref() != options.pull.as_ref().map(|pull| &pull.head) {
        return;
    }
    options.scores = gathered.scores;
    if let Some(pull) = &mut options.pull {
        pull.activity = gathered.activity;
        pull.linked = gathered.linked;
    }
}
