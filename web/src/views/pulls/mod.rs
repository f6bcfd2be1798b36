//! The queue: a repository's open pull requests, each with its review in brief.

mod controls;
mod progress;
mod row;
mod table;

use sweepcheck_github::Repository;
use yew::prelude::*;

use crate::browser::history::{self, Arrival};
use crate::browser::storage::{LOGIN, Storage};
use crate::model::route::Route;
use crate::model::selection::Selection;
use crate::session::{Action, OpenPulls, QueueEvent};
use crate::ui::Icon;
use crate::ui::hooks::use_dispatch;
use crate::ui::status::{self, Failed};
use crate::ui::text::count;

/// The key of the reader's login and teams.
const ME: &str = "me";

#[derive(Properties, PartialEq)]
pub struct Props {
    pub pulls: OpenPulls,
    pub selection: Selection,
    pub has_token: bool,
}

#[component]
pub fn Pulls(props: &Props) -> Html {
    let Props {
        pulls, selection, ..
    } = props;
    let dispatch = use_dispatch();
    let tell = dispatch.reform(Action::Queue);
    let me = use_state(|| {
        let stored = Storage::Lasting.get(ME);
        stored.or(Storage::Lasting.get(LOGIN)).unwrap_or_default()
    });
    let on_me = {
        let me = me.setter();
        Callback::from(move |typed: String| {
            // Without storage it lasts until a reload.
            let _ = Storage::Lasting.set(ME, &typed);
            me.set(typed);
        })
    };
    let select = {
        let repository = pulls.repository().clone();
        dispatch.reform(move |selection| {
            let repository = repository.clone();
            let route = Route::Pulls {
                repository,
                selection,
            };
            history::replace(&route);
            Action::Navigate(route, Arrival::Anew)
        })
    };
    let refresh = tell.reform(|()| QueueEvent::Refresh);
    html! {
        <>
            <div class="heading">
                <h1>{ "Open pull requests" }</h1>
                <div class="actions">
                    <button type="button" class="button" onclick={refresh.reform(|_| ())}>
                        { Icon::Refresh.html() }{ "Refresh" }
                    </button>
                </div>
                <p class="meta">{ format!("In {}. For a fork, paste its address in the bar.", pulls.repository()) }</p>
            </div>
            { controls::controls(selection, &select, &me, &on_me) }
            { match &pulls.listed {
                None => status::working("Asking GitHub"),
                Some(Err(failure)) => html! { <Failed failure={failure.clone()} retry={refresh} /> },
                Some(Ok(_)) => listed(props, &me, &select, &dispatch),
            } }
        </>
    }
}

fn listed(
    props: &Props,
    me: &str,
    select: &Callback<Selection>,
    dispatch: &Callback<Action>,
) -> Html {
    let Props {
        pulls,
        selection,
        has_token,
    } = props;
    let shown = pulls.rows(selection, me);
    let total = count(pulls.queue.rows().len(), "open pull request");
    let tally = match shown.len() {
        all if all == pulls.queue.rows().len() => total,
        some => format!("{some} of {total}"),
    };
    html! {
        <div class="stack tight">
            { progress::halt(pulls, dispatch) }
            <section class="card">
                <div class="card-head">
                    <p class="hint" role="status">{ tally }</p>
                    { progress::progress(pulls, *has_token, dispatch) }
                </div>
                if shown.is_empty() {
                    { nothing(pulls, selection) }
                } else {
                    { table::table(pulls, &shown, selection, select, me) }
                }
            </section>
        </div>
    }
}

fn nothing(pulls: &OpenPulls, selection: &Selection) -> Html {
    let needs_reviews = selection.needs_me || selection.only.is_some();
    let unreviewed = pulls.unreviewed().len();
    let named = selection.words.parse::<Repository>().ok();
    html! {
        <p class="empty">
            if needs_reviews && unreviewed > 0 {
                { format!("None so far. This filter leaves out the {unreviewed} not yet reviewed.") }
            } else {
                { "None. To open a merged or closed PR, type its number in the bar." }
            }
            if let Some(repository) = named {
                { " " }
                <a href={Route::pulls(repository.clone(), "").to_string()}>
                    { format!("Is {repository} a repository? List its PRs.") }
                </a>
            }
        </p>
    }
}
