//! One pull request of the queue.

use itertools::Itertools;
use sweepcheck_core::queue::{
    Digest, Freshness, Overlap, ReuseState, Row, SignoffState, Stages, Standing, SweepState,
};
use sweepcheck_github::Repository;
use yew::prelude::*;

use crate::browser;
use crate::model::route::Route;
use crate::session::{Action, Failure, QueueEvent};
use crate::ui::hooks::use_dispatch;
use crate::ui::status::Tone;
use crate::ui::text::{capitalised, count, prose, visible};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Work {
    None,
    Waiting,
    UnderWay,
}

#[derive(Properties, PartialEq)]
pub struct Props {
    pub row: Row,
    pub repository: Repository,
    pub needs_me: bool,
    pub review: Work,
    /// Of its comments and CI results.
    pub fetch: Work,
    pub unfetched: Option<Failure>,
}

#[component]
pub fn PullRow(props: &Props) -> Html {
    let Props {
        row, repository, ..
    } = props;
    let tell = use_dispatch().reform(Action::Queue);
    html! {
        <tr>
            <th scope="row">
                <a href={Route::pull(repository, row.number).to_string()}>{ visible(&row.title) }</a>
                <p class="hint">
                    { format!("#{} by {} · {}", row.number, row.author, age(&row.updated_at)) }
                    if row.draft { { Tone::Muted.pill("draft") } }
                    for label in &row.labels { { Tone::Info.pill(&visible(label)) } }
                </p>
            </th>
            if let Some(digest) = &row.digest {
                <td class="wide">{ verdict(digest) }</td>
                { cell("Branch", freshness(digest)) }
                { cell("Must sign", signers(digest, props.needs_me)) }
                { stages(props, &tell) }
                { cell("Jobs", digest.jobs.into()) }
                { cell("GPU-hours", digest.gpu_hours.map(|hours| format!("≥ {hours:.0}")).unwrap_or_default().into()) }
                { cell("Shares keys", row.overlaps.iter().map(|each| overlap(repository, each)).collect()) }
            } else {
                <td class="wide" colspan="9">{ unreviewed(props, &tell) }</td>
            }
        </tr>
    }
}

/// On a narrow screen it shows its `name`, as the headings are not above it.
fn cell(name: &'static str, contents: Html) -> Html {
    html! { <td data-name={name}>{ contents }</td> }
}

fn unreviewed(props: &Props, tell: &Callback<QueueEvent>) -> Html {
    let number = props.row.number;
    let onclick = tell.reform(move |_| QueueEvent::Review(number));
    match props.review {
        Work::UnderWay => {
            html! { <span class="hint busy"><span class="spinner" />{ "Reviewing" }</span> }
        }
        Work::Waiting => html! { <span class="hint">{ "Waiting" }</span> },
        Work::None => html! {
            <div class="actions">
                <button type="button" class="button small" aria-label={format!("Review #{number}")} {onclick}>
                    { "Review" }
                </button>
                if let Some(why) = &props.row.failure { { Tone::Bad.remark(&format!("Not reviewed: {why}")) } }
            </div>
        },
    }
}

fn verdict(digest: &Digest) -> Html {
    let tone = match digest.standing {
        Standing::Blocked => Tone::Bad,
        Standing::Clear => Tone::Good,
        _ => Tone::Caution,
    };
    let counts = [
        (digest.errors, count(digest.errors, "error")),
        (digest.warnings, count(digest.warnings, "warning")),
        (
            digest.not_checked,
            format!("{} not checked", digest.not_checked),
        ),
    ];
    let mut counts = counts
        .into_iter()
        .filter(|(number, _)| *number > 0)
        .map(|(_, words)| words);
    html! {
        <>
            <p title={digest.verdict.clone()}>
                { tone.pill(digest.standing.label()) }{ " " }<span class="hint">{ counts.join(", ") }</span>
            </p>
            if let Some(worst) = &digest.worst {
                <p class="worst" title={visible(&worst.message)}>{ prose(&capitalised(&worst.message)) }</p>
            }
        </>
    }
}

fn freshness(digest: &Digest) -> Html {
    let tone = match digest.freshness {
        Freshness::Conflicts => Tone::Bad,
        Freshness::ChangelogConflicts => Tone::Caution,
        _ => Tone::Muted,
    };
    html! { <span title={digest.conflicts.join("\n")}>{ toned(tone, digest.freshness.label()) }</span> }
}

fn signers(digest: &Digest, needs_me: bool) -> Html {
    html! {
        <>
            if needs_me { { Tone::Open.pill("you") } }
            if digest.signers.is_empty() { { toned(Tone::Muted, "nobody") } }
            for (index, owners) in digest.signers.iter().enumerate() {
                <p class="hint owners" title={visible(&owners.join(" or "))}>
                    if index > 0 { { "and " } }
                    { visible(&owners.join(" or ")) }
                </p>
            }
        </>
    }
}

fn stages(props: &Props, tell: &Callback<QueueEvent>) -> Html {
    let Stages {
        sweep,
        signoff,
        reuse,
        ..
    } = props.row.stages;
    if sweep == SweepState::NotFetched
        || signoff == SignoffState::NotFetched
        || reuse == ReuseState::NotFetched
    {
        return html! { <td class="wide" colspan="3">{ unfetched(props, tell) }</td> };
    }
    let sweep_tone = match sweep {
        SweepState::Green => Tone::Good,
        SweepState::GreenEarlier | SweepState::Partial => Tone::Caution,
        SweepState::Running => Tone::Info,
        SweepState::Failed => Tone::Bad,
        _ => Tone::Muted,
    };
    let signoff_tone = match signoff {
        SignoffState::Posted => Tone::Good,
        SignoffState::Doubtful => Tone::Caution,
        _ => Tone::Muted,
    };
    let reuse_tone = match reuse {
        ReuseState::Posted => Tone::Good,
        ReuseState::Doubtful => Tone::Caution,
        _ => Tone::Muted,
    };
    html! {
        <>
            { cell("Sweep", toned(sweep_tone, sweep.label())) }
            { cell("Sign-off", toned(signoff_tone, signoff.label())) }
            { cell("Reuse", toned(reuse_tone, reuse.label())) }
        </>
    }
}

fn unfetched(props: &Props, tell: &Callback<QueueEvent>) -> Html {
    let number = props.row.number;
    let onclick = tell.reform(move |_| QueueEvent::Fetch(number));
    html! {
        if props.fetch == Work::None {
            if let Some(why) = &props.unfetched { { Tone::Bad.remark(&capitalised(&why.to_string())) } }
            <button type="button" class="link" {onclick}>{ "Fetch CI results and comments" }</button>
        } else {
            <span class="hint">{ "Waiting for CI results and comments" }</span>
        }
    }
}

fn overlap(repository: &Repository, overlap: &Overlap) -> Html {
    let href = Route::pull(repository, overlap.number).to_string();
    let title = visible(&overlap.keys.join("\n"));
    html! { <a class="overlap" {href} {title}>{ format!("#{}", overlap.number) }</a> }
}

fn toned(tone: Tone, text: &str) -> Html {
    html! { <span class={classes!("toned", tone.class())}>{ text }</span> }
}

fn age(iso_time: &str) -> String {
    match browser::minutes_since(iso_time) {
        0 => "just now".to_owned(),
        minutes @ ..60 => format!("{} ago", count(minutes, "minute")),
        minutes @ ..1440 => format!("{} ago", count(minutes / 60, "hour")),
        minutes => format!("{} ago", count(minutes / 1440, "day")),
    }
}
