//! One change: what it is, the verdict, and four views of its review.

mod files;
mod finding;
mod findings;
mod heading;
mod listing;
mod runs;
mod signoff;

use std::rc::Rc;

use strum::VariantArray;
use sweepcheck_core::{Report, Severity};
use yew::prelude::*;

use self::files::Files;
use self::findings::Findings;
use self::listing::Listing;
use self::runs::Runs;
use self::signoff::SignOff;
use crate::browser::{self, drafts};
use crate::model::route::{Position, Route, Source, View};
use crate::session::{Action, Connection, Failure, Load, Outside, Pasted, Reviewed};
use crate::ui::hooks::use_dispatch;
use crate::ui::status::{self, Failed, Tone};
use crate::ui::{Dialog, text};

#[derive(Properties, PartialEq)]
pub struct Props {
    pub position: Position,
    pub review: Load,
    pub pasted: Rc<Pasted>,
    pub connection: Connection,
}

#[component]
pub fn ReviewPage(
    Props {
        position,
        review,
        pasted,
        connection,
    }: &Props,
) -> Html {
    let dispatch = use_dispatch();
    // The sign-off's tab counts what the draft leaves to do.
    let redraw = use_force_update();
    let onedit = Callback::from(move |()| redraw.force_update());
    let reviewed = match review {
        Load::Ready(reviewed) => Some(reviewed),
        _ => None,
    };
    html! {
        <ContextProvider<Position> context={position.clone()}>
            { heading::heading(&position.source, reviewed, &dispatch) }
            { match review {
                Load::Working(step) => status::working(if step.is_empty() { "Reviewing" } else { step }),
                Load::Failed(failure) => failed(failure, &position.source, &dispatch),
                Load::Ready(reviewed) => ready(position, reviewed, pasted, connection, onedit),
            } }
        </ContextProvider<Position>>
    }
}

fn failed(failure: &Failure, source: &Source, dispatch: &Callback<Action>) -> Html {
    html! {
        <Failed failure={failure.clone()} retry={dispatch.reform(|()| Action::Retry)}>
            if *source == Source::Pasted {
                <a class="button" href={Route::Paste.to_string()}>{ "Change the diff or its base" }</a>
                <button type="button" class="button" onclick={dispatch.reform(|_| Action::DropBase)}>
                    { "Check the hunks alone" }
                </button>
            }
        </Failed>
    }
}

fn ready(
    position: &Position,
    reviewed: &Reviewed,
    pasted: &Rc<Pasted>,
    connection: &Connection,
    onedit: Callback<()>,
) -> Html {
    let pasted = (position.source == Source::Pasted).then(|| pasted.clone());
    html! {
        <>
            { verdict(&reviewed.report) }
            { outside(&reviewed.outside) }
            <nav class="tabs" aria-label="Review">
                for view in View::VARIANTS { { tab(*view, position, reviewed) } }
            </nav>
            { match position.view {
                View::Findings => html! { <Findings reviewed={reviewed.clone()} /> },
                View::Files => html! { <Files reviewed={reviewed.clone()} /> },
                View::Runs => html! { <Runs reviewed={reviewed.clone()} /> },
                View::SignOff => Html::default(),
            } }
            <SignOff reviewed={reviewed.clone()} {pasted} connection={connection.clone()}
                shown={position.view == View::SignOff} {onedit} />
            { peek(position, reviewed.clone()) }
        </>
    }
}

fn verdict(report: &Report) -> Html {
    let leaves_files_out = report
        .subject
        .placement
        .as_ref()
        .is_some_and(|placement| !placement.unfit.is_empty());
    let tone = match (
        report.count(Severity::Error),
        report.count(Severity::Warning),
    ) {
        (1.., _) => Tone::Bad,
        (_, 1..) => Tone::Caution,
        _ if report.assessment.failing().next().is_some() => Tone::Caution,
        _ if report.subject.hunks_only || leaves_files_out => Tone::Open,
        _ => Tone::Good,
    };
    let gaps = report.not_checked.len();
    html! {
        <div class={classes!("verdict", tone.class())} role="status">
            { tone.icon() }
            <strong>{ report.verdict() }</strong>
            <span class="verdict-more">
                { format!("Sweep: {}", report.workload(None)) }
                if gaps > 0 { { format!(" · {gaps} not checked") } }
            </span>
        </div>
    }
}

fn outside(outside: &Outside) -> Html {
    match outside {
        Outside::Reading => status::working(
            "Reading the engines, srt-slurm and the cookbooks, which may add findings",
        ),
        Outside::Read => Html::default(),
        Outside::Failed(why) => {
            Tone::Caution.remark(&format!("Other repositories were not checked: {why}"))
        }
    }
}

fn tab(view: View, position: &Position, reviewed: &Reviewed) -> Html {
    let report = &reviewed.report;
    let (label, number, of) = match view {
        View::Findings => ("Findings", report.findings.len(), "findings"),
        View::Files => ("Diff", report.files.len(), "changed files"),
        View::Runs => ("What will run", report.jobs.len(), "jobs"),
        View::SignOff => {
            let answers = drafts::load(&reviewed.draft_key)
                .draft
                .answers("", &report.subject.head);
            (
                "Sign-off",
                report.assessment.left(&answers).len(),
                "items that need you",
            )
        }
    };
    html! {
        <a href={position.source.at(view).to_string()}
            aria-current={(position.view == view).then_some("page")}>
            { label }
            if number > 0 { <span class="counter" title={of}>{ number }</span> }
        </a>
    }
}

fn peek(position: &Position, reviewed: Reviewed) -> Html {
    let Some((path, line)) = position.peek.clone() else {
        return Html::default();
    };
    let closed = position.peeking(None);
    html! {
        <Dialog class="drawer" title={text::path(&path)} onclose={move |()| browser::go(&closed)}>
            <Listing key={format!("{path}:{line}")} {reviewed} path={path.clone()} line={Some(line)} />
        </Dialog>
    }
}
