//! Fetches the evidence that only GitHub has. It costs more requests than the review, so without
//! a token it waits to be asked.

use gloo::timers::future::TimeoutFuture;
use sweepcheck_core::recipe_pulls;
use yew::prelude::*;

use crate::session::{Action, Connection, Failure, Reviewed};
use crate::ui::hooks::{use_answer, use_dispatch};
use crate::ui::status::{self, Failed, Tone};

/// A link is looked up once it has stood this long, so that typing one costs a single request.
const SETTLE_MS: u32 = 600;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub reviewed: Reviewed,
    pub connection: Connection,
    /// The sign-off, whose recipe links are looked up.
    pub text: String,
}

#[component]
pub fn FromGitHub(Props { reviewed, connection, text }: &Props) -> Html {
    let dispatch = use_dispatch();
    let asked = use_state(|| !connection.access.token.is_empty());
    let pull = reviewed.pull();
    let fetched = pull.is_some_and(|pull| pull.activity.is_some());
    let activity = pull.is_some() && *asked && !fetched;
    let mut links = recipe_pulls(text);
    links.retain(|link| pull.is_some_and(|pull| !pull.linked.contains_key(link)));

    let reviewed = reviewed.clone();
    let connection = connection.clone();
    let text = text.clone();
    let (outcome, retry) = use_answer((activity, links), move |(activity, links)| async move {
        if !activity {
            if links.is_empty() {
                return Ok(());
            }
            TimeoutFuture::new(SETTLE_MS).await;
        }
        let revised = reviewed.with_evidence(&*connection.github()?, activity, &text).await;
        dispatch.emit(Action::Spent);
        dispatch.emit(Action::Revised(revised?));
        Ok::<_, Failure>(())
    });
    match outcome {
        _ if pull.is_none() => Html::default(),
        Some(Err(failure)) => html! { <Failed {failure} {retry} /> },
        _ if fetched => Tone::Good.remark("CI results and comments have been read from GitHub."),
        _ if activity => status::working("Reading CI results and comments"),
        _ => html! {
            <div class="actions">
                <button type="button" class="button primary" onclick={move |_| asked.set(true)}>
                    { "Fetch CI results and comments" }
                </button>
                <span class="hint">{ "For the sweep, the evals and the reuse command." }</span>
            </div>
        },
    }
}
