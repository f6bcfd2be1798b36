//! One item of the checklist: its state and evidence, and the reviewer's tick, note and links.

use std::rc::Rc;

use sweepcheck_core::signoff::Score;
use sweepcheck_core::{Answers, Blank, Evidence, Item, KeyStatus, Place, Report, Signoff, State};
use yew::prelude::*;

use super::scores::Scores;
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
const EVALS: &str = "evals";

/// What every row is drawn from.
pub struct Sheet<'a> {
    pub report: &'a Rc<Report>,
    pub signoff: &'a Signoff,
    pub draft: &'a Draft,
    pub answers: &'a Answers,
    pub edit: &'a Callback<Draft>,
    pub give_scores: &'a Callback<Vec<Score>>,
}

impl Sheet<'_> {
    /// The earlier commit at which the box was ticked, unless it is ticked now.
    pub fn stale(&self, item: &Item) -> Option<&str> {
        if self.report.assessment.is_ticked(item, self.answers) {
            return None;
        }
        self.draft.stale(&item.id, &self.signoff.commit)
    }

    /// What needs the reviewer is laid out; the rest is a line, with its evidence folded.
    pub fn row(&self, item: &Item, boxed: bool) -> Html {
        let stale = self.stale(item);
        let title = html! { <b>{ visible(&item.title) }</b> };
        let laid_out = item.state == State::Fails || boxed && item.state == State::Reviewer;
        let details = self.details(item, boxed);
        let wording = html! { <blockquote>{ prose(&item.text) }</blockquote> };
        let (summary, folded) = if laid_out {
            ("Wording", wording)
        } else {
            ("Details", html! { <>{ wording }{ details.clone() }</> })
        };
        let summary = html! { <>{ summary }<span class="unseen">{ " of " }{ visible(&item.title) }</span></> };
        html! {
            <li key={item.id.clone()} id={format!("item-{}", item.id)} class="item">
                <div class="item-head">
                    if boxed { <label class="choice">{ self.checkbox(item) }{ title }</label> } else {
                        <span class="choice">{ Tone::from(item.state).icon() }{ title }</span>
                        <span class="hint">{ "checked by the verifier; it has no box" }</span>
                    }
                    if let Some(commit) = stale {
                        { Tone::Caution.pill(&format!("ticked at {}: confirm again", short(commit))) }
                    }
                </div>
                <p>{ prose(&item.summary) }</p>
                if item.id == EVALS && laid_out {
                    <Scores artifact={self.signoff.artifact.clone()} give={self.give_scores.clone()} />
                }
                <Fold class="inline" {summary} body={move |()| folded.clone()}
                    open={!laid_out && !self.note(&item.id).is_empty()} />
                if laid_out { { details } }
            </li>
        }
    }

    fn checkbox(&self, item: &Item) -> Html {
        let id = item.id.clone();
        let commit = self.signoff.commit.clone();
        let onchange = self.edit.reform(move |event: Event| {
            let tick = Tick {
                ticked: checked(&event),
                commit: commit.clone(),
            };
            Draft {
                ticks: [(id.clone(), tick)].into(),
                ..Draft::default()
            }
        });
        html! {
            <input type="checkbox" checked={self.report.assessment.is_ticked(item, self.answers)}
                {onchange} />
        }
    }

    fn details(&self, item: &Item, boxed: bool) -> Html {
        let items: Vec<Html> = item.evidence.iter().map(evidence).collect();
        let hint = if boxed {
            "Note, or why it stays empty"
        } else {
            "Note"
        };
        html! {
            <div class="item-details">
                if !items.is_empty() { <Capped class="evidence" {items} limit={EVIDENCE_SHOWN} /> }
                if item.id == RECIPE && item.state != State::NotApplicable {
                    for key in &self.report.keys { { runs::cookbook_tables(self.report, key) } }
                    { self.effective_settings() }
                }
                { self.links(item) }
                <div class="pair">for blank in &item.blanks { { self.blank(blank) } }</div>
                <textarea rows="1" aria-label={format!("Note on {}", item.title)} placeholder={hint}
                    value={self.note(&item.id)} oninput={self.on_note(&item.id)} />
            </div>
        }
    }

    fn effective_settings(&self) -> Html {
        let report = self.report.clone();
        let body = move |()| {
            let keys = report
                .keys
                .iter()
                .filter(|key| !key.shared_only && key.status != KeyStatus::Removed);
            html! {
                <div class="stack tight">
                    for key in keys {
                        <div>
                            <b class="mono">{ visible(&key.config_key) }</b>{ runs::settings(&report, key) }
                        </div>
                    }
                </div>
            }
        };
        html! { <Fold class="inline" summary={html! { "Every setting, by key and row" }} {body} /> }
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
        let recipes = match self.answers.links.get(&item.id) {
            Some(links) if is_recipe => links.as_slice(),
            _ => &[],
        };
        html! {
            <>
                <label class="field">
                    <span>{ prose(&capitalised(item.wants_link.as_deref().unwrap_or("links"))) }</span>
                    <input type="text" inputmode="url" spellcheck="false" placeholder="https://…"
                        value={typed.cloned().unwrap_or_default()} {oninput} />
                </label>
                { for item.offered_links.iter().filter(|url| !recipes.contains(url)).map(|url| self.offer(item, url)) }
                <div role="status">
                    for (state, why) in recipes.iter().map(|url| self.signoff.recipe_link(url)) {
                        { Tone::from(state).remark(&why) }
                    }
                </div>
            </>
        }
    }

    /// Adds the link to those that are typed.
    fn offer(&self, item: &Item, url: &str) -> Html {
        let typed = self.draft.links.get(&item.id).map_or("", String::as_str);
        let links = format!("{typed} {url}").trim().to_owned();
        let edit = Draft {
            links: [(item.id.clone(), links)].into(),
            ..Draft::default()
        };
        html! {
            <button type="button" class="link" onclick={self.edit.reform(move |_| edit.clone())}>
                { "Use: " }{ visible(url) }
            </button>
        }
    }

    fn blank(&self, blank: &Blank) -> Html {
        let hint = if self.note(&blank.id).is_empty() {
            blank.hint.clone()
        } else {
            None
        };
        let accept = |hint: String| {
            let id = blank.id.clone();
            let label = prose(&hint);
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
        self.edit
            .reform(move |event: InputEvent| note(&id, value(&event)))
    }
}

fn note(id: &str, text: String) -> Draft {
    Draft {
        notes: [(id.to_owned(), text)].into(),
        ..Draft::default()
    }
}

/// A line of the head opens in the page; one of the base branch, or a run or comment, on GitHub.
pub fn evidence(evidence: &Evidence) -> Html {
    let label = |path: &str| match evidence.line {
        Some(line) => format!("{}:{line}", visible(file_name(path))),
        None => visible(file_name(path)),
    };
    let source = match (&evidence.path, &evidence.url) {
        (Some(path), _) if !evidence.at_tip => link::labelled(
            &Place::line(path.as_str(), evidence.line.unwrap_or(1)),
            label(path).into(),
        ),
        (Some(path), url) => {
            let label = format!("{} on the base", label(path));
            link::external(url.as_deref().unwrap_or_default(), "place", label.into())
        }
        (None, Some(url)) => link::external(url, "place", html! { "GitHub" }),
        (None, None) => Html::default(),
    };
    html! { <li>{ prose(&capitalised(&evidence.message)) }{ " " }{ source }</li> }
}
