//! One item of the checklist: its state and evidence, and the reviewer's tick, note and links.

use std::rc::Rc;

use sweepcheck_core::{Answers, Blank, Evidence, Item, KeyStatus, Place, Report, Signoff, State};
use yew::prelude::*;

use crate::model::draft::{Draft, Tick};
use crate::ui::hooks::{checked, value};
use crate::ui::status::Tone;
use crate::ui::text::{capitalised, file_name, prose, short, visible};
use crate::ui::{Capped, Fold, link};
use crate::views::review::runs;

const EVIDENCE_SHOWN: usize = 3;
/// The item that is judged by comparing the effective settings with upstream's recipe.
const RECIPE: &str = "recipe";
const RECIPE_LINK: &str = "recipe-link";

/// What every row is drawn from.
pub struct Sheet<'a> {
    pub report: &'a Rc<Report>,
    pub signoff: &'a Signoff,
    pub draft: &'a Draft,
    pub answers: &'a Answers,
    pub edit: &'a Callback<Draft>,
}

impl Sheet<'_> {
    pub fn row(&self, item: &Item, boxed: bool) -> Html {
        let stale = self.draft.stale(&item.id, &self.signoff.commit);
        let title = html! { <b>{ visible(&item.title) }</b> };
        let details = html! { <div class="item-details">{ self.details(item, boxed) }</div> };
        html! {
            <li key={item.id.clone()} id={format!("item-{}", item.id)} class="item">
                <div class="item-head">
                    if boxed { <label class="choice">{ self.checkbox(item) }{ title }</label> }
                    else { <span class="choice">{ Tone::from(item.state).icon() }{ title }</span> }
                    if let Some(commit) = stale {
                        { Tone::Caution.pill(&format!("ticked at {}: confirm again", short(commit))) }
                    }
                    { state(item.state) }
                </div>
                <p>{ prose(&item.summary) }</p>
                if self.needs_attention(item, boxed) { { details } } else {
                    <Fold class="inline" summary={html! { "Evidence and note" }} body={move |()| details.clone()}
                        open={self.draft.notes.get(&item.id).is_some_and(|note| !note.is_empty())} />
                }
            </li>
        }
    }

    fn needs_attention(&self, item: &Item, boxed: bool) -> bool {
        item.state == State::Fails || boxed && item.state == State::Reviewer
    }

    fn checkbox(&self, item: &Item) -> Html {
        let (id, commit) = (item.id.clone(), self.signoff.commit.clone());
        let onchange = self.edit.reform(move |event: Event| {
            let tick = Tick { ticked: checked(&event), commit: commit.clone() };
            Draft { ticks: [(id.clone(), tick)].into(), ..Draft::default() }
        });
        html! { <input type="checkbox" checked={self.report.assessment.is_ticked(item, self.answers)} {onchange} /> }
    }

    fn details(&self, item: &Item, boxed: bool) -> Html {
        let items: Vec<Html> = item.evidence.iter().map(evidence).collect();
        let wording = item.text.clone();
        let wording = move |()| html! { <blockquote>{ prose(&wording) }</blockquote> };
        let hint = if boxed { "Note, or your reason for leaving the box empty" } else { "Note" };
        html! {
            <>
                if !items.is_empty() { <Capped class="evidence" {items} limit={EVIDENCE_SHOWN} /> }
                if boxed { <Fold class="inline" summary={html! { "What the box says" }} body={wording} /> }
                if item.id == RECIPE { { self.effective_settings() } }
                { self.links(item) }
                for blank in &item.blanks { { self.blank(blank) } }
                <textarea rows="1" aria-label={format!("Note on {}", item.title)} placeholder={hint}
                    value={self.note(&item.id)} oninput={self.on_note(&item.id)} />
            </>
        }
    }

    fn effective_settings(&self) -> Html {
        let report = self.report.clone();
        let body = move |()| {
            html! {
                <div class="stack tight">
                    for key in report.keys.iter().filter(|key| !key.shared_only && key.status != KeyStatus::Removed) {
                        <div><b class="mono">{ visible(&key.config_key) }</b>{ runs::settings(&report, key) }</div>
                    }
                </div>
            }
        };
        html! { <Fold class="inline" summary={html! { "The settings to compare with the recipe" }} {body} /> }
    }

    fn links(&self, item: &Item) -> Html {
        let typed = self.draft.links.get(&item.id);
        if item.wants_link.is_none() && typed.is_none() {
            return Html::default();
        }
        let id = item.id.clone();
        let oninput = self.edit.reform(move |event: InputEvent| Draft {
            links: [(id.clone(), value(&event))].into(),
            ..Draft::default()
        });
        let is_recipe = [RECIPE, RECIPE_LINK].contains(&item.id.as_str());
        let recipes = self.answers.links.get(&item.id).filter(|_| is_recipe).into_iter().flatten();
        html! {
            <>
                <label class="field">
                    <span>{ prose(&capitalised(item.wants_link.as_deref().unwrap_or("links"))) }</span>
                    <input type="text" inputmode="url" spellcheck="false" placeholder="https://…"
                        value={typed.cloned().unwrap_or_default()} {oninput} />
                </label>
                <div role="status">
                    for (state, why) in recipes.map(|url| self.signoff.recipe_link(url)) {
                        { Tone::from(state).remark(&why) }
                    }
                </div>
            </>
        }
    }

    fn blank(&self, blank: &Blank) -> Html {
        let hint = blank.hint.clone().filter(|_| self.note(&blank.id).is_empty());
        let accept = |hint: String| {
            let (id, label) = (blank.id.clone(), prose(&hint));
            let onclick = self.edit.reform(move |_| note(&id, hint.clone()));
            html! { <button type="button" class="link" {onclick}>{ "Use: " }{ label }</button> }
        };
        html! {
            <div class="field">
                <label class="field">
                    <span>{ prose(&blank.label) }</span>
                    <input type="text" value={self.note(&blank.id)} oninput={self.on_note(&blank.id)} />
                </label>
                { hint.map(accept) }
            </div>
        }
    }

    fn note(&self, id: &str) -> String {
        self.draft.notes.get(id).cloned().unwrap_or_default()
    }

    fn on_note(&self, id: &str) -> Callback<InputEvent> {
        let id = id.to_owned();
        self.edit.reform(move |event: InputEvent| note(&id, value(&event)))
    }
}

fn note(id: &str, text: String) -> Draft {
    Draft { notes: [(id.to_owned(), text)].into(), ..Draft::default() }
}

fn state(state: State) -> Html {
    Tone::from(state).pill(match state {
        State::Holds => "holds",
        State::Fails => "fails",
        State::NotApplicable => "not applicable",
        State::Reviewer => "yours to judge",
    })
}

/// A line of the head opens in the page; one of the base branch, or a run or comment, on GitHub.
pub fn evidence(evidence: &Evidence) -> Html {
    let line = evidence.line.unwrap_or(1);
    let source = match (&evidence.path, &evidence.url) {
        (Some(path), _) if !evidence.at_tip => link::place(&Place::line(path.as_str(), line)),
        (Some(path), url) => {
            let label = format!("{}:{line} on the base", visible(file_name(path)));
            link::external(url.as_deref().unwrap_or_default(), "place", label.into())
        }
        (None, Some(url)) => link::external(url, "place", html! { "GitHub" }),
        (None, None) => Html::default(),
    };
    html! { <li>{ prose(&capitalised(&evidence.message)) }{ " " }{ source }</li> }
}
