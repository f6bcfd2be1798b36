//! The comment as it stands and what would get it rejected; or the same for one that is pasted.

use sweepcheck_core::{Problem, Severity};
use yew::prelude::*;

use crate::browser;
use crate::ui::hooks::{some, value};
use crate::ui::status::Tone;
use crate::ui::text::{count, prose, visible};
use crate::ui::{Capped, CopyButton};

const PROBLEMS_SHOWN: usize = 5;

#[derive(Properties, PartialEq)]
pub struct Props {
    /// Of `pasted`, if there is such a text.
    pub problems: Vec<Problem>,
    pub drafted: String,
    pub pasted: Option<String>,
    pub onpaste: Callback<Option<String>>,
}

#[component]
pub fn Outcome(Props { problems, drafted, pasted, onpaste }: &Props) -> Html {
    let mode = |label: &str, to: Option<String>| {
        let pressed = to.is_some() == pasted.is_some();
        let onclick = some(onpaste, move |_| (!pressed).then(|| to.clone()));
        html! { <button type="button" aria-pressed={pressed.to_string()} {onclick}>{ label }</button> }
    };
    html! {
        <section class="card outcome" aria-label="The comment">
            <div class="card-head">
                <div class="segments">
                    { mode("Your draft", None) }{ mode("Verify another", Some(String::new())) }
                </div>
                if pasted.is_none() {
                    <CopyButton class="primary" label="Copy sign-off" text={drafted.clone()} />
                }
            </div>
            if pasted.as_ref().is_none_or(|text| !text.trim().is_empty()) {
                { judgement(problems, pasted.is_some()) }
            }
            if let Some(text) = pasted {
                <textarea class="preview" aria-label="Sign-off to verify" spellcheck="false"
                    value={text.clone()}
                    placeholder="Paste a sign-off to see what would get it rejected"
                    oninput={onpaste.reform(|event: InputEvent| Some(value(&event)))} />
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
    let number = |severity| problems.iter().filter(|problem| problem.severity == severity).count();
    let (tone, headline) = match (number(Severity::Error), number(Severity::Warning)) {
        (0, 0) => (Tone::Good, "Nothing found that would get it rejected".to_owned()),
        (0, doubts) => (Tone::Caution, format!("It may be rejected: {}", count(doubts, "doubt"))),
        (errors, _) => (Tone::Bad, format!("It would be rejected, for {}", count(errors, "reason"))),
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
    html! {
        <li class="remark">
            { Tone::from(problem.severity).icon() }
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
