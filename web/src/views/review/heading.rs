//! Says which change is on show.

use sweepcheck_core::{Pull, PullState, Subject};
use yew::prelude::*;

use crate::model::route::{Example, Route, Source, View};
use crate::session::{Action, Reviewed};
use crate::ui::status::Tone;
use crate::ui::text::{count, prose, short, visible};
use crate::ui::{Fold, Icon, link};

pub fn heading(source: &Source, reviewed: Option<&Reviewed>, dispatch: &Callback<Action>) -> Html {
    let subject = reviewed.map(|reviewed| &reviewed.report.subject);
    match (source, reviewed.and_then(Reviewed::pull)) {
        (Source::Pull(wanted), Some(pull)) => {
            of_pull(pull, &wanted.repository.to_string(), dispatch)
        }
        (Source::Pull(wanted), None) => {
            html! { <div class="heading"><h1>{ wanted.to_string() }</h1></div> }
        }
        (Source::Example(example), _) => of_example(*example),
        (Source::Pasted, _) => of_diff(subject),
    }
}

fn of_pull(pull: &Pull, repository: &str, dispatch: &Callback<Action>) -> Html {
    let state = match pull.state {
        PullState::Open => Tone::Good.pill("Open"),
        PullState::Draft => Tone::Muted.pill("Draft"),
        PullState::Merged => Tone::Open.pill("Merged"),
        PullState::Closed | PullState::Missing => Tone::Bad.pill("Closed"),
    };
    let description = visible(&pull.body.replace("\r\n", "\n"));
    let body = move |()| html! { <p class="description">{ &description }</p> };
    html! {
        <div class="heading">
            <h1>
                <bdi>{ visible(&pull.title) }</bdi><span
                    class="recede">{ format!(" #{}", pull.number) }</span>
            </h1>
            <div class="actions">
                <button type="button" class="button" onclick={dispatch.reform(|_| Action::Retry)}>
                    { Icon::Refresh.html() }{ "Refresh" }
                </button>
                { link::external(&pull.url, "button", html! { "GitHub" }) }
            </div>
            <p class="meta">
                { state }
                <span>
                    <b>{ &pull.author }</b>{ format!(" · {} into ", count(pull.commit_count, "commit")) }
                    <code>{ format!("{repository}:{}", visible(&pull.base_branch)) }</code>
                    { " · reviewed at " }<code>{ short(&pull.head) }</code>
                </span>
                for label in &pull.labels { { Tone::Info.pill(&visible(label)) } }
            </p>
            if !pull.body.trim().is_empty() {
                <Fold class="inline" summary={html! { "Description" }} {body} />
            }
        </div>
    }
}

fn of_example(example: Example) -> Html {
    let (title, generation, other, other_name) = match example {
        Example::Recipes => (
            "Retune Atlas on H200 and draft deeper on B200",
            "today's layout, where each job is a recipe",
            Example::Launchers,
            "Bash launchers",
        ),
        Example::Launchers => (
            "Update Heron's SGLang image and add FP4 on H200",
            "the earlier layout, where Bash launchers pick each script",
            Example::Recipes,
            "recipes",
        ),
    };
    let pulls = Route::pulls(Default::default(), "");
    html! {
        <>
            <section class="welcome" aria-label="Start">
                <p>
                    <b>{ "Review an InferenceX pull request without running any of it:" }</b>
                    { " what is wrong, what will run, and a sign-off with its evidence." }
                </p>
                <div class="actions">
                    <a class="button primary" href={pulls.to_string()}>
                        { Icon::Pull.html() }{ "Choose a PR" }
                    </a>
                    <a class="button" href={Route::Paste.to_string()}>{ "Paste a diff" }</a>
                </div>
            </section>
            <div class="heading">
                <h1>{ title }</h1>
                <p class="meta">
                    { Tone::Open.pill("Example") }
                    <span>
                        { format!("A made-up PR in {generation}. There is also ") }
                        <a href={Source::Example(other).at(View::Findings).to_string()}>
                            { format!("one with {other_name}") }
                        </a>
                        { "." }
                    </span>
                </p>
            </div>
        </>
    }
}

fn of_diff(subject: Option<&Subject>) -> Html {
    html! {
        <div class="heading">
            <h1>{ "Pasted diff" }</h1>
            <div class="actions"><a class="button" href={Route::Paste.to_string()}>{ "Edit" }</a></div>
            if let Some(subject) = subject {
                <p class="meta">
                    if subject.hunks_only {
                        { "It has no base, so only its hunks were checked." }
                    } else if let Some(note) = subject.placement_note() {
                        <span>{ prose(&note) }</span>
                    }
                </p>
            }
        </div>
    }
}
