//! Ties the state to the address, to the review in progress and to the views.

use gloo::utils::{document, window};
use yew::prelude::*;

use crate::browser::access::Access;
use crate::browser::{self, drafts};
use crate::model::route::{Route, Source};
use crate::session::{self, Action, Connection, Load, Outside, Pasted, State};
use crate::ui::hooks::{spawn_scoped, use_window_event};
use crate::ui::status;
use crate::views::{Bar, PasteForm, Pulls, ReviewPage, Rules, Settings};

#[component]
pub fn App() -> Html {
    let state = use_reducer(|| {
        State::new(
            browser::route(),
            Pasted::load(),
            Connection::new(Access::load()),
        )
    });
    let dispatcher = state.dispatcher();
    let dispatch = use_callback((), move |action, ()| dispatcher.dispatch(action));

    let navigate = dispatch.clone();
    use_window_event("hashchange", move |_| {
        navigate.emit(Action::Navigate(browser::route()))
    });
    use_window_event("beforeunload", |leaving| {
        if drafts::any_unsaved() {
            leaving.prevent_default();
        }
    });
    let reviewing = review(State::clone(&state), dispatch.clone());
    use_effect_with(state.attempt, |_| spawn_scoped(reviewing));
    use_effect_with(title(&state), |title| document().set_title(title));
    use_effect_with(
        (std::mem::discriminant(&state.route), state.source.clone()),
        |_| {
            window().scroll_to_with_x_and_y(0.0, 0.0);
        },
    );

    let connection = state.connection.clone();
    html! {
        <ContextProvider<Callback<Action>> context={dispatch}>
            <Bar route={state.route.clone()} quota={connection.rate_limit()} />
            <main id="main">{ page(&state) }</main>
            if state.settings_open { <Settings quota={connection.rate_limit()} access={connection.access} /> }
        </ContextProvider<Callback<Action>>>
    }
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

fn page(state: &State) -> Html {
    let connection = state.connection.clone();
    match &state.route {
        Route::Review(position) => {
            html! {
                <ReviewPage position={position.clone()} review={state.review.clone()}
                    pasted={state.pasted.clone()} {connection} />
            }
        }
        Route::Pulls { repository, query } => {
            html! { <Pulls repository={repository.clone()} query={query.clone()} {connection} /> }
        }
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
