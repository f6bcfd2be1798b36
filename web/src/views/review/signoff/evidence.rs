//! Fetches the evidence that only GitHub has. It costs more requests than the review, so without
//! a token it waits to be asked.

use gloo::timers::future::TimeoutFuture;
use sweepcheck_core::recipe_pulls;
use sweepcheck_core::signoff::Score;
use sweepcheck_github::{PullRef, Repository};
use yew::prelude::*;

use crate::model::route::{Route, Source, View};
use crate::session::{Action, Connection, Failure, Pasted, Reviewed};
use crate::ui::hooks::{use_answer, use_dispatch};
use crate::ui::status::{self, Failed, Tone};

/// A link is looked up once it has stood this long, so that typing one costs a single request.
const SETTLE_MS: u32 = 600;

pub struct Gathering {
    /// What has been fetched, or the way to fetch it.
    pub status: Html,
    /// Has the review judge these scores.
    pub give: Callback<Vec<Score>>,
}

/// `text` is the sign-off, whose recipe links are looked up. Nothing is fetched until the sign-off
/// is `wanted`.
#[hook]
pub fn use_evidence(
    reviewed: &Reviewed,
    connection: &Connection,
    text: &str,
    wanted: bool,
) -> Gathering {
    let dispatch = use_dispatch();
    let asked = use_state(|| false);
    let given = use_state(|| reviewed.scores().cloned());
    let pull = reviewed.pull();
    let fetched = pull.is_some_and(|pull| pull.activity.is_some());
    let is_current = fetched && !reviewed.has_earlier_activity;
    let activity = pull.is_some() && (*asked || (wanted && connection.has_token() && !is_current));
    let mut links = recipe_pulls(text);
    links.retain(|link| wanted && pull.is_some_and(|pull| !pull.linked.contains_key(link)));

    let (outcome, retry) = use_answer((activity, links, (*given).clone()), {
        let reviewed = reviewed.clone();
        let text = text.to_owned();
        let asked = asked.setter();
        move |(activity, links, scores)| async move {
            if !activity && scores.as_ref() == reviewed.scores() {
                if links.is_empty() {
                    return Ok(());
                }
                TimeoutFuture::new(SETTLE_MS).await;
            }
            let revised = reviewed.with_evidence(activity, &text, scores).await;
            dispatch.emit(Action::Spent);
            dispatch.emit(Action::Revised(revised?));
            asked.set(false);
            Ok::<_, Failure>(())
        }
    });
    let onclick = Callback::from(move |_| asked.set(true));
    let status = match outcome {
        Some(Err(failure)) => html! { <Failed {failure} {retry} /> },
        _ if pull.is_none() => Html::default(),
        _ if activity => status::working("Reading CI results and comments"),
        _ if fetched => html! {
            <div class="actions">
                if is_current {
                    { Tone::Good.remark("CI results and comments have been read from GitHub.") }
                } else {
                    { Tone::Info.remark("CI results and comments are as this tab read them earlier.") }
                }
                <button type="button" class="link" {onclick}>{ "Fetch again" }</button>
            </div>
        },
        _ => html! {
            <div class="actions">
                <button type="button" class="button primary" {onclick}>{ "Fetch CI results and comments" }</button>
                <span class="hint">{ "For the sweep, the evals and the reuse command." }</span>
            </div>
        },
    };
    Gathering {
        status,
        give: Callback::from(move |scores| given.set(Some(scores))),
    }
}

/// A diff has no runs or comments, so this leads to its PR.
pub fn way_to_pull(pasted: &Pasted, number: Option<u32>) -> Html {
    let repository: Repository = pasted.repository.parse().unwrap_or_default();
    let (route, label) = match number {
        Some(number) => (
            Source::Pull(PullRef { repository, number }).at(View::SignOff),
            format!("Open PR {number}"),
        ),
        None => (Route::pulls(repository, ""), "Find its PR".to_owned()),
    };
    html! {
        <div class="actions">
            <a class="button" href={route.to_string()}>{ label }</a>
            <span class="hint">{ "A diff has no CI results or comments; its PR has, and a draft of its own." }</span>
        </div>
    }
}
