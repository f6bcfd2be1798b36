//! Ties the state to the address, to the review in progress and to the views.

use gloo::timers::future::TimeoutFuture;
use gloo::utils::{document, window};
use yew::prelude::*;

use crate::browser::access::Access;
use crate::browser::{drafts, history};
use crate::model::route::{Route, Source};
use crate::session::{
    self, Action, Connection, Load, OpenPulls, Outside, Pasted, QueueEvent, State,
};
use crate::ui::hooks::{spawn_scoped, use_window_event};
use crate::ui::{Kept, Waiting, status};
use crate::views::{Bar, PasteForm, Pulls, ReviewPage, Rules, Settings, viewer};

/// How long the queue's worker is kept for another review.
const IDLE_MS: u32 = 60_000;

#[component]
pub fn App() -> Html {
    let state = use_reducer(|| {
        let (route, _) = history::arrive();
        State::new(route, Pasted::load(), Connection::new(Access::load()))
    });
    let dispatcher = state.dispatcher();
    let dispatch = use_callback((), move |action, ()| dispatcher.dispatch(action));
    use_browser_events(&dispatch);
    let reviewing = review(State::clone(&state), dispatch.clone());
    use_effect_with(state.attempt, |_| spawn_scoped(reviewing));
    use_queue_work(state.pulls.as_ref(), &dispatch.reform(Action::Queue));
    use_effect_with(title(&state), |title| document().set_title(title));
    use_effect_with(
        (std::mem::discriminant(&state.route), state.source.clone()),
        |_| window().scroll_to_with_x_and_y(0.0, 0.0),
    );
    use_effect_with(state.route.clone(), |_| history::restore_place());

    let quota = state.connection.rate_limit();
    let access = state.connection.access.clone();
    html! {
        <ContextProvider<Callback<Action>> context={dispatch.clone()}>
            <Bar route={state.route.clone()} repository={state.repository().clone()} {quota} />
            <main id="main">
                { kept_pages(&state) }
                { page(&state, &dispatch) }
            </main>
            <Waiting />
            if state.settings_open { <Settings {quota} {access} /> }
        </ContextProvider<Callback<Action>>>
    }
}

#[hook]
fn use_browser_events(dispatch: &Callback<Action>) {
    let navigate = dispatch.reform(|(route, arrival)| Action::Navigate(route, arrival));
    use_window_event("popstate", move |_| navigate.emit(history::arrive()));
    let reload_token = dispatch.reform(|()| Action::ReloadToken);
    use_window_event("storage", {
        let reload_token = reload_token.clone();
        move |_| reload_token.emit(())
    });
    // A page that Back brings out of the browser's cache has missed the events meanwhile.
    use_window_event("pageshow", move |_| reload_token.emit(()));
    use_window_event("beforeunload", |leaving| {
        if drafts::any_unsaved() {
            leaving.prevent_default();
        }
    });
}

/// Lists, reviews and fetches whatever the queue wants next, and drops work that it no longer wants.
#[hook]
fn use_queue_work(pulls: Option<&OpenPulls>, tell: &Callback<QueueEvent>) {
    let list = pulls.map(|pulls| (pulls.runner.clone(), pulls.attempt));
    use_task(list.clone(), tell, |(runner, _)| async move {
        Some(QueueEvent::Listed(runner.list().await))
    });
    let to_review = pulls.map(OpenPulls::next_to_review);
    use_task(
        list.clone().zip(to_review),
        tell,
        |((runner, _), number)| async move {
            let Some(number) = number else {
                TimeoutFuture::new(IDLE_MS).await;
                runner.rest();
                return None;
            };
            Some(QueueEvent::Reviewed(
                number,
                runner.review(number).await.map(Box::new),
            ))
        },
    );
    let to_fetch = pulls.and_then(OpenPulls::next_to_fetch);
    use_task(list.zip(to_fetch), tell, |((runner, _), pull)| async move {
        Some(QueueEvent::Fetched(
            pull.number,
            runner.with_activity(pull).await.map(Box::new),
        ))
    });
}

/// Runs the task while these are its inputs, and passes on the event that it ends with.
#[hook]
fn use_task<D, F>(inputs: Option<D>, tell: &Callback<QueueEvent>, task: fn(D) -> F)
where
    D: Clone + PartialEq + 'static,
    F: Future<Output = Option<QueueEvent>> + 'static,
{
    let tell = tell.clone();
    use_effect_with(inputs, move |inputs| {
        let running = inputs.clone().map(task);
        spawn_scoped(async move {
            if let Some(running) = running
                && let Some(event) = running.await
            {
                tell.emit(event);
            }
        })
    });
}

async fn review(state: State, dispatch: Callback<Action>) {
    let Some(source) = &state.source else { return };
    let show = |review| {
        dispatch.emit(Action::Loaded {
            attempt: state.attempt,
            review,
        })
    };
    let opened = session::open(source, &state.connection, &state.pasted, &|step| {
        show(Load::Working(step))
    })
    .await;
    show(opened.clone().map_or_else(Load::Failed, Load::Ready));
    if let Ok(first) = opened
        && first.outside == Outside::Reading
    {
        dispatch.emit(Action::Completed(first.with_outside().await));
    }
}

/// The review and the list, which come back as they were left.
fn kept_pages(state: &State) -> Html {
    html! {
        <>
            <Kept shown={matches!(state.route, Route::Review(_))}>
                if let Some(source) = &state.source {
                    <ReviewPage source={source.clone()} view={state.view} review={state.review.clone()}
                        overlaps={state.overlaps()} pasted={state.pasted.clone()}
                        connection={state.connection.clone()} />
                }
            </Kept>
            <Kept shown={matches!(state.route, Route::Pulls { .. })}>
                if let Some(pulls) = &state.pulls {
                    <Pulls pulls={pulls.clone()} selection={state.selection.clone()}
                        has_token={state.connection.has_token()} />
                }
            </Kept>
        </>
    }
}

fn page(state: &State, dispatch: &Callback<Action>) -> Html {
    match &state.route {
        Route::Review(position) if let Load::Ready(reviewed) = &state.review => {
            viewer(position, reviewed, dispatch)
        }
        Route::Review(_) | Route::Pulls { .. } => Html::default(),
        Route::Paste => {
            html! { <PasteForm form={state.form.clone()} last={state.pasted.clone()} /> }
        }
        Route::Rules { rule } => html! { <Rules rule={rule.clone()} /> },
        Route::Unknown => html! {
            <>
                <h1>{ "No such page" }</h1>
                { status::empty("A review's address looks like `#/owner/name/pull/123`.") }
            </>
        },
    }
}

fn title(state: &State) -> String {
    let subject = match (&state.route, state.route.source(), &state.review) {
        (_, Some(_), Load::Ready(reviewed)) if let Some(pull) = reviewed.pull() => {
            format!("#{} {}", pull.number, pull.title)
        }
        (_, Some(Source::Pull(pull)), _) => pull.to_string(),
        (_, Some(Source::Pasted), _) => "Pasted diff".to_owned(),
        (Route::Pulls { .. }, ..) => "Open pull requests".to_owned(),
        (Route::Paste, ..) => "Paste a diff".to_owned(),
        (Route::Rules { .. }, ..) => "Rules".to_owned(),
        _ => return "sweepcheck".to_owned(),
    };
    format!("{subject} · sweepcheck")
}
