//! A repository's open pull requests.

use std::rc::Rc;

use sweepcheck_github::{PullRef, Repository, Summary};
use wasm_bindgen::JsValue;
use yew::prelude::*;

use crate::browser;
use crate::model::route::{Route, Source, View};
use crate::session::{Action, Connection, Failure};
use crate::ui::Icon;
use crate::ui::hooks::{use_answer, use_dispatch, value};
use crate::ui::status::{self, Failed, Tone};
use crate::ui::text::{count, visible};

#[derive(Properties, PartialEq)]
pub struct Props {
    pub repository: Repository,
    pub query: String,
    pub connection: Connection,
}

#[component]
pub fn Pulls(
    Props {
        repository,
        query,
        connection,
    }: &Props,
) -> Html {
    let dispatch = use_dispatch();
    let spent = dispatch.reform(|()| Action::Spent);
    let (listed, retry) = use_answer(
        (repository.clone(), connection.clone()),
        |(repository, connection)| async move {
            let pulls = connection.github()?.list(&repository).await;
            spent.emit(());
            Ok::<_, Failure>(Rc::new(pulls?))
        },
    );
    let oninput = {
        let repository = repository.clone();
        dispatch.reform(move |event: InputEvent| {
            let route = Route::Pulls {
                repository: repository.clone(),
                query: value(&event),
            };
            // Each keystroke is not a step for Back. If the browser refuses, only the address is behind.
            let _ = gloo::utils::history().replace_state_with_url(
                &JsValue::NULL,
                "",
                Some(&route.to_string()),
            );
            Action::Navigate(route)
        })
    };
    html! {
        <div class="narrow">
            <h1>{ "Open pull requests" }</h1>
            <p class="lede">
                { format!("In {repository}. For a fork, type its ") }
                <code>{ "owner/name" }</code>{ " in the bar." }
            </p>
            <div class="search wide">
                { Icon::Search.html() }
                <input type="text" aria-label="Filter pull requests" value={query.clone()} {oninput}
                    placeholder="Filter by title, number, author, branch or label" />
            </div>
            { match listed {
                None => status::working("Asking GitHub"),
                Some(Err(failure)) => html! { <Failed {failure} {retry} /> },
                Some(Ok(pulls)) => list(repository, &pulls, query),
            } }
        </div>
    }
}

fn list(repository: &Repository, pulls: &[Summary], query: &str) -> Html {
    let matching: Vec<&Summary> = pulls.iter().filter(|pull| pull.matches(query)).collect();
    let total = count(pulls.len(), "open pull request");
    let tally = if matching.len() == pulls.len() {
        total
    } else {
        format!("{} of {total}", matching.len())
    };
    html! {
        <section class="card">
            <p class="card-head hint" role="status">{ tally }</p>
            <ul class="pulls">
                for pull in &matching { { row(repository, pull) } }
            </ul>
            if matching.is_empty() {
                { status::empty("None. To open a merged or closed PR, type its number in the bar.") }
            }
        </section>
    }
}

fn row(repository: &Repository, pull: &Summary) -> Html {
    let source = Source::Pull(PullRef {
        repository: repository.clone(),
        number: pull.number,
    });
    let tone = if pull.draft { Tone::Muted } else { Tone::Good };
    html! {
        <li key={pull.number}>
            <a href={source.at(View::Findings).to_string()}>
                <span class={classes!("toned", tone.class())}>{ Icon::Pull.html() }</span>
                <span class="pull-title">
                    <strong>{ visible(&pull.title) }</strong>
                    if pull.draft { { Tone::Muted.pill("draft") } }
                    for label in &pull.labels { { Tone::Info.pill(&visible(label)) } }
                </span>
                <span class="hint">
                    { format!("#{} by {} · updated {}", pull.number, pull.author, age(&pull.updated_at)) }
                </span>
            </a>
        </li>
    }
}

fn age(iso_time: &str) -> String {
    match browser::minutes_since(iso_time) {
        0 => "just now".to_owned(),
        minutes @ ..60 => format!("{} ago", count(minutes, "minute")),
        minutes @ ..1440 => format!("{} ago", count(minutes / 60, "hour")),
        minutes => format!("{} ago", count(minutes / 1440, "day")),
    }
}
