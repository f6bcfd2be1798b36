//! The sign-off: the checklist with its evidence, beside the comment that it yields.

mod evidence;
mod item;
mod outcome;
mod signer;

use std::rc::Rc;

use sweepcheck_core::State;
use wasm_bindgen::JsCast;
use web_sys::StorageEvent;
use yew::prelude::*;

use self::evidence::FromGitHub;
use self::item::Sheet;
use self::outcome::Outcome;
use crate::browser::drafts;
use crate::browser::storage::{Storage, stored_as};
use crate::model::draft::Draft;
use crate::session::{Connection, Pasted, Reviewed};
use crate::ui::hooks::{use_window_event, value};
use crate::ui::status::{self, Tone};
use crate::ui::text::count;

const LOGIN: &str = "login";
const SHARED: &str = "This draft was also edited in another tab. Both show all edits.";
const GROUPS: [(State, &str); 4] = [
    (State::Fails, "Shown to fail"),
    (State::Reviewer, "Yours to judge"),
    (State::Holds, "Shown to hold"),
    (State::NotApplicable, "Not applicable"),
];

#[derive(Properties, PartialEq)]
pub struct Props {
    pub reviewed: Reviewed,
    /// Present if the review is of a pasted diff.
    pub pasted: Option<Rc<Pasted>>,
    pub connection: Connection,
}

#[component]
pub fn SignOff(Props { reviewed, pasted, connection }: &Props) -> Html {
    let key = reviewed.draft_key.clone();
    let kept = use_state(|| drafts::load(&key));
    let shared = use_state_eq(|| false);
    let login = use_state(|| Storage::Lasting.get(LOGIN).unwrap_or_default());
    let to_verify = use_state(|| None::<String>);
    use_window_event("storage", {
        let key = key.clone();
        let kept = kept.setter();
        let shared = shared.setter();
        move |event| {
            if event.unchecked_ref::<StorageEvent>().key().is_none_or(|changed| changed == stored_as(&key)) {
                kept.set(drafts::load(&key));
                shared.set(true);
            }
        }
    });
    let assessment = &reviewed.report.assessment;
    let Some(signoff) = &assessment.signoff else {
        return status::empty(
            "There is no review checklist on this change's base, so there is nothing to sign.",
        );
    };

    let answers = kept.draft.answers(&login, &signoff.commit);
    let edit = {
        let key = key.clone();
        let kept = kept.setter();
        Callback::from(move |edit| kept.set(drafts::edit(&key, edit)))
    };
    let discard = {
        let kept = kept.setter();
        Callback::from(move |_| {
            if gloo::utils::window().confirm_with_message("Discard your ticks, notes and links?") == Ok(true)
            {
                kept.set(drafts::discard(&key));
            }
        })
    };
    let on_login = {
        let login = login.setter();
        Callback::from(move |typed: String| {
            // The draft's own warning covers storage that does not work.
            let _ = Storage::Lasting.set(LOGIN, &typed);
            login.set(typed);
        })
    };
    let sheet =
        Sheet { report: &reviewed.report, signoff, draft: &kept.draft, answers: &answers, edit: &edit };
    let drafted = assessment.draft(&answers).unwrap_or_default();
    let text = to_verify.as_ref().unwrap_or(&drafted);
    let set_to_verify = to_verify.setter();
    let cause = if pasted.is_some() { "The diff has changed" } else { "There is a new push" };
    html! {
        <div class="split even">
            <div class="stack">
                <div class="stack tight">
                    if let Some(why) = kept.trouble { { unsaved(why) } }
                    if let Some(pasted) = pasted { { offer(pasted, &kept.draft, &edit) } }
                    { to_confirm(&kept.draft, &signoff.commit, cause) }
                    if *shared { { Tone::Info.notice(html! { <p>{ SHARED }</p> }) } }
                </div>
                <section class="card padded form">
                    { signer::signer(signoff, &login, &on_login) }
                    <FromGitHub reviewed={reviewed.clone()} connection={connection.clone()}
                        text={text.clone()} />
                </section>
                for (state, title) in GROUPS { { group(state, title, &sheet) } }
                { remarks(&kept.draft, &edit, discard) }
            </div>
            <Outcome problems={assessment.verify(text)} drafted={drafted.clone()}
                pasted={(*to_verify).clone()}
                onpaste={move |pasted| set_to_verify.set(pasted)} />
        </div>
    }
}

fn unsaved(why: &str) -> Html {
    let text = format!("Your draft is not being saved: {why}. Copy the sign-off before you close this tab.");
    Tone::Bad.notice(html! { <p>{ text }</p> })
}

/// Only the reviewer knows whether two diffs are of one PR, so the earlier answers wait for a click.
fn offer(pasted: &Pasted, draft: &Draft, edit: &Callback<Draft>) -> Html {
    let Some(key) = &pasted.earlier_draft else { return Html::default() };
    let earlier = drafts::load(key).draft;
    if earlier.is_empty() || !draft.is_empty() {
        return Html::default();
    }
    let onclick = edit.reform(move |_| earlier.clone().carried_over());
    Tone::Caution.notice(html! {
        <>
            <p>{ "This draft is empty because the diff has changed. The earlier diff's draft is kept." }</p>
            <button type="button" class="button" {onclick}>{ "Use its answers" }</button>
        </>
    })
}

fn to_confirm(draft: &Draft, head: &str, cause: &str) -> Html {
    let stale = draft.ticks.keys().filter(|id| draft.stale(id, head).is_some()).count();
    if stale == 0 {
        return Html::default();
    }
    let text = format!("{cause}. Notes are kept; confirm {} again.", count(stale, "tick"));
    Tone::Caution.notice(html! { <p>{ text }</p> })
}

/// The template's boxes, then what the verifier checks although no box asks for it.
fn group(state: State, title: &str, sheet: &Sheet) -> Html {
    let boxes = sheet.report.assessment.checklist.iter().map(|item| (item, true));
    let items = boxes.chain(sheet.signoff.checks.iter().map(|check| (check, false)));
    let rows: Vec<Html> =
        items.filter(|(item, _)| item.state == state).map(|(item, boxed)| sheet.row(item, boxed)).collect();
    html! {
        if !rows.is_empty() {
            <section>
                <h2 class="section">
                    { Tone::from(state).icon() }{ title }<span class="counter">{ rows.len() }</span>
                </h2>
                <ul class="card rows">{ rows }</ul>
            </section>
        }
    }
}

fn remarks(draft: &Draft, edit: &Callback<Draft>, discard: Callback<MouseEvent>) -> Html {
    let oninput = edit.reform(|event: InputEvent| Draft { remarks: Some(value(&event)), ..Draft::default() });
    html! {
        <div class="form">
            <label class="field">
                <span>{ "Anything else for the detail section" }</span>
                <textarea rows="2" value={draft.remarks.clone().unwrap_or_default()} {oninput} />
            </label>
            <div class="actions">
                <button type="button" class="button" onclick={discard}>{ "Discard draft" }</button>
                <span class="hint">{ "Drafts are kept in this browser, one for each PR." }</span>
            </div>
        </div>
    }
}
