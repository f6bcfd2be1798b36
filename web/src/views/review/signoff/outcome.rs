//! The comment as it stands and what would get it rejected; or the same for one that is pasted.

use sweepcheck_core::signoff::Outcome;
use sweepcheck_core::{Problem, Severity};
use yew::prelude::*;

use crate::browser;
use crate::ui::hooks::value;
use crate::ui::status::Tone;
use crate::ui::text::{count, prose, visible};
use crate::ui::{Capped, CopyButton};

const PROBLEMS_SHOWN: usize = 5;

#[derive(Properties, PartialEq)]
pub struct Props {
    /// Of `other` while `verifying`, and otherwise of `drafted`.
    pub problems: Vec<Problem>,
    pub drafted: String,
    pub other: String,
    pub verifying: bool,
    /// The PR's sign-offs.
    pub posted: Vec<sweepcheck_core::Comment>,
    pub onpaste: Callback<String>,
    pub onmode: Callback<bool>,
}

#[component]
pub fn Comment(
    Props {
        problems,
        drafted,
        other,
        verifying,
        posted,
        onpaste,
        onmode,
    }: &Props,
) -> Html {
    let mode = |label: &str, to: bool| {
        let pressed = (to == *verifying).to_string();
        html! { <button type="button" aria-pressed={pressed} onclick={onmode.reform(move |_| to)}>{ label }</button> }
    };
    let offer = |posted: &sweepcheck_core::Comment| {
        let body = posted.body.clone();
        html! {
            <button type="button" class="link" onclick={onpaste.reform(move |_| body.clone())}>
                { visible(&format!("Use the one that {} posted", posted.author)) }
            </button>
        }
    };
    html! {
        <section class="card outcome" aria-label="The comment">
            <div class="card-head">
                <div class="segments">
                    { mode("Your draft", false) }{ mode("Verify another", true) }
                </div>
                if !verifying {
                    <CopyButton class="primary" label="Copy sign-off" text={drafted.clone()} />
                }
            </div>
            if !verifying || !other.trim().is_empty() { { judgement(problems, *verifying) } }
            if *verifying {
                if !posted.is_empty() { <div class="actions problems">{ for posted.iter().map(offer) }</div> }
                <textarea class="preview" aria-label="Sign-off to verify" spellcheck="false"
                    value={other.clone()}
                    placeholder="Paste a sign-off to see what would get it rejected"
                    oninput={onpaste.reform(|event: InputEvent| value(&event))} />
            } else {
                <pre class="preview" tabindex="0" role="group" aria-label="Preview">
                    { for drafted.split_inclusive('\n').map(preview_line) }
                </pre>
                <p class="hint foot">
                    { "It is your own statement: post it yourself, as a comment on the PR." }
                </p>
            }
        </section>
    }
}

fn preview_line(line: &str) -> Html {
    let (indent, rest) = line.split_at(line.len() - line.trim_start_matches(' ').len());
    match rest.split_at_checked("- [x]".len()) {
        Some((mark @ ("- [x]" | "- [ ]"), text)) => html! {
            <span class={classes!("box", (mark == "- [x]").then_some("ticked"))}>
                { indent }<b>{ mark }</b>{ visible(text) }
            </span>
        },
        _ => html! { { visible(line) } },
    }
}

fn judgement(problems: &[Problem], pasted: bool) -> Html {
    let is_to_do = |problem: &&Problem| problem.to_do && !pasted;
    let to_do = problems.iter().filter(is_to_do).count();
    let number = |severity| {
        problems
            .iter()
            .filter(|problem| problem.severity == severity)
            .count()
    };
    let reasons = number(Severity::Error) - to_do;
    let (tone, headline) = match Outcome::of(problems) {
        Outcome::Rejected if reasons == 0 => {
            (Tone::Open, format!("{} left to do", count(to_do, "thing")))
        }
        Outcome::Rejected => (
            Tone::Bad,
            format!("It would be rejected, for {}", count(reasons, "reason")),
        ),
        Outcome::NothingFound => (
            Tone::Good,
            "Nothing found that would get it rejected".to_owned(),
        ),
        _ => (
            Tone::Caution,
            format!(
                "Cannot tell yet: {} to check",
                count(number(Severity::Warning), "thing")
            ),
        ),
    };
    let items: Vec<Html> = problems.iter().map(|each| problem(each, pasted)).collect();
    html! {
        <div class="problems">
            <p class={classes!("toned", tone.class())} role="status"><b>{ headline }</b></p>
            <Capped class="stack tight" {items} limit={PROBLEMS_SHOWN} />
        </div>
    }
}

fn problem(problem: &Problem, pasted: bool) -> Html {
    let go_to = |id: &String| {
        let id = format!("item-{id}");
        html! {
            <button type="button" class="link" onclick={move |_| browser::reveal(&id)}>
                { "Go to item" }
            </button>
        }
    };
    let line = if pasted { problem.line } else { None };
    let tone = if problem.to_do && !pasted {
        Tone::Open
    } else {
        Tone::from(problem.severity)
    };
    html! {
        <li class="remark">
            { tone.icon() }
            <span>
                { prose(&problem.message) }{ " " }
                if let Some(line) = line {
                    <span class="hint">{ format!("line {line} ") }</span>
                }
                { problem.item.as_ref().map(go_to) }
            </span>
        </li>
    }
}
