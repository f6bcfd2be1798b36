//! Ties the state to the address, to the review in progress and to the views.

mod queue_work;

use gloo::utils::{document, window};
use yew::prelude::*;

use self::queue_work::use_queue_work;
use crate::browser::access::Access;
use crate::browser::{drafts, history};
use crate::model::route::{Route, Source};
use crate::session::{self, Action, Connection, Load, Outside, Pasted, State};
use crate::ui::hooks::{spawn_scoped, use_window_event};
use crate::ui::{Kept, Waiting, status};
use crate::views::{Bar, PasteForm, Pulls, ReviewPage, Rules, Settings, viewer};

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
