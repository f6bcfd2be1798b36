//! How far the queue's reviews have got, and the ways to start and stop them.

use yew::prelude::*;

use crate::session::{Action, OpenPulls, QueueEvent};
use crate::ui::status::Failed;

/// What opening a pull request normally takes.
const REQUESTS_PER_REVIEW: usize = 4;

pub fn progress(pulls: &OpenPulls, has_token: bool, dispatch: &Callback<Action>) -> Html {
    let total = pulls.queue.rows().len();
    let unreviewed = pulls.unreviewed().len();
    let reviewed = total - unreviewed;
    let tally = format!("{reviewed} of {total} reviewed");
    let is_busy = !pulls.to_review.is_empty() || !pulls.to_fetch.is_empty();
    html! {
        <div class="actions progress">
            if is_busy && pulls.halt.is_none() {
                <progress max={total.to_string()} value={reviewed.to_string()} aria-label="Reviews" />
                <span class="working hint">
                    { tally }
                    if pulls.to_review.is_empty() { { "; reading CI results and comments" } }
                </span>
                { button("Stop", dispatch.reform(|_| Action::Queue(QueueEvent::Stop))) }
            } else if is_busy || unreviewed == 0 {
                <span class="hint">{ tally }</span>
            } else {
                <span class="hint">
                    { tally }
                    if !has_token {
                        { format!(". The rest would take about {} requests; without a token GitHub allows 60 an hour.",
                            unreviewed * REQUESTS_PER_REVIEW) }
                    }
                </span>
                { button("Review the rest", dispatch.reform(|_| Action::Queue(QueueEvent::ReviewRest))) }
                if !has_token { { button("Add a token", dispatch.reform(|_| Action::ShowSettings(true))) } }
            }
        </div>
    }
}

/// Why the work has stopped short, if it has.
pub fn halt(pulls: &OpenPulls, dispatch: &Callback<Action>) -> Html {
    let Some(failure) = pulls.halt.clone() else {
        return Html::default();
    };
    let stop = dispatch.reform(|_| Action::Queue(QueueEvent::Stop));
    html! {
        <Failed {failure} retry={dispatch.reform(|()| Action::Queue(QueueEvent::Resume))}>
            <button type="button" class="button" onclick={stop}>{ "Leave the rest" }</button>
        </Failed>
    }
}

fn button(label: &str, onclick: Callback<MouseEvent>) -> Html {
    html! { <button type="button" class="button small" {onclick}>{ label }</button> }
}
