//! One change: what it is, the verdict, and four views of its review.

mod files;
mod finding;
mod findings;
mod heading;
mod listing;
mod runs;
mod signoff;
mod viewer;

use std::rc::Rc;

use strum::VariantArray;
use sweepcheck_core::queue::Overlap;
use sweepcheck_core::{Report, Severity};
use yew::prelude::*;

use self::files::Files;
use self::findings::Findings;
use self::runs::Runs;
use self::signoff::SignOff;
pub use self::viewer::viewer;
use crate::browser::drafts;
use crate::model::route::{Position, Route, Source, View};
use crate::session::{Action, Connection, Failure, Load, Outside, Pasted, Reviewed};
use crate::ui::hooks::use_dispatch;
use crate::ui::status::{self, Failed, Tone};
use crate::ui::text::prose;
use crate::ui::{Capped, Kept};

const OVERLAPS_SHOWN: usize = 2;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub source: Source,
    pub view: View,
    pub review: Load,
    /// The open pull requests that are known to share a key with it.
    pub overlaps: Vec<Overlap>,
    pub pasted: Rc<Pasted>,
    pub connection: Connection,
}

#[component]
pub fn ReviewPage(props: &Props) -> Html {
    let Props { source, review, .. } = props;
    let dispatch = use_dispatch();
    let reviewed = match review {
        Load::Ready(reviewed) => Some(reviewed),
        _ => None,
    };
    // The tabs count what the draft leaves to do, and the files of the diff once that is read.
    let redraw = use_force_update();
    let onchange = use_callback((), move |(), ()| redraw.force_update());
    html! {
        <>
            { heading::heading(source, reviewed, &dispatch) }
            { match review {
                Load::Working(step) => status::working(if step.is_empty() { "Reviewing" } else { step }),
                Load::Failed(failure) => failed(failure, source, &dispatch),
                Load::Ready(reviewed) => ready(props, reviewed, &onchange),
            } }
        </>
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

fn ready(props: &Props, reviewed: &Reviewed, onchange: &Callback<()>) -> Html {
    html! {
        <>
            { verdict(&reviewed.report) }
            { outside(&reviewed.outside) }
            { overlaps(&props.source, &props.overlaps) }
            <nav class="tabs" aria-label="Review">
                for view in View::VARIANTS { { tab(*view, props, reviewed) } }
            </nav>
            for view in View::VARIANTS { { pane(*view, props, reviewed.clone(), onchange.clone()) } }
        </>
    }
}

fn pane(view: View, props: &Props, reviewed: Reviewed, onchange: Callback<()>) -> Html {
    let position = Position {
        source: props.source.clone(),
        view,
        peek: None,
    };
    let pasted = (props.source == Source::Pasted).then(|| props.pasted.clone());
    let connection = props.connection.clone();
    html! {
        <Kept shown={view == props.view}>
            <ContextProvider<Position> context={position}>
                { match view {
                    View::Findings => html! { <Findings {reviewed} /> },
                    View::Files => html! { <Files {reviewed} onread={onchange} /> },
                    View::Runs => html! { <Runs {reviewed} /> },
                    View::SignOff => html! { <SignOff {reviewed} {pasted} {connection} onedit={onchange} /> },
                } }
            </ContextProvider<Position>>
        </Kept>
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

fn overlaps(source: &Source, overlaps: &[Overlap]) -> Html {
    let (Source::Pull(pull), [_, ..]) = (source, overlaps) else {
        return Html::default();
    };
    let item = |overlap: &Overlap| {
        let other = Route::pull(&pull.repository, overlap.number);
        html! {
            <li class="remark">
                { Tone::Info.icon() }
                <span>
                    { prose(&overlap.sentence()) }{ " " }
                    <a href={other.to_string()}>{ format!("Open #{}", overlap.number) }</a>
                </span>
            </li>
        }
    };
    let items: Vec<Html> = overlaps.iter().map(item).collect();
    html! { <Capped class="overlaps" {items} limit={OVERLAPS_SHOWN} /> }
}

fn tab(view: View, props: &Props, reviewed: &Reviewed) -> Html {
    let report = &reviewed.report;
    let (label, number, of) = match view {
        View::Findings => ("Findings", report.findings.len(), "findings"),
        View::Files => (
            "Diff",
            files::number(reviewed).unwrap_or(0),
            "changed files",
        ),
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
        <a href={props.source.at(view).to_string()}
            aria-current={(props.view == view).then_some("page")}>
            { label }
            if number > 0 { <span class="counter" title={of}>{ number }</span> }
        </a>
    }
}
