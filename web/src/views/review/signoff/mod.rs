//! The sign-off: the checklist with its evidence, beside the comment that it yields.

mod evidence;
mod item;
mod outcome;
mod scores;
mod signer;

use std::rc::Rc;

use sweepcheck_core::State;
use wasm_bindgen::JsCast;
use web_sys::StorageEvent;
use yew::prelude::*;

use self::evidence::{use_evidence, way_to_pull};
use self::item::Sheet;
use self::outcome::Comment;
use crate::browser::drafts;
use crate::browser::storage::{LOGIN, Storage, stored_as};
use crate::model::draft::Draft;
use crate::session::{Connection, Pasted, Reviewed};
use crate::ui::hooks::{use_window_event, value};
use crate::ui::status::{self, Tone};
use crate::ui::text::count;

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
    /// The draft has changed.
    pub onedit: Callback<()>,
}

#[component]
pub fn SignOff(
    Props {
        reviewed,
        pasted,
        connection,
        onedit,
    }: &Props,
) -> Html {
    let key = reviewed.draft_key.clone();
    let kept = use_state(|| drafts::load(&key));
    let shared = use_state_eq(|| false);
    let login = use_state(|| Storage::Lasting.get(LOGIN).unwrap_or_default());
    let other_key = format!("verify:{key}");
    let other = use_state(|| Storage::Tab.get(&other_key).unwrap_or_default());
    let verifying = use_state(|| false);
    let wanted_anyway = use_state(|| !kept.draft.is_empty());
    use_effect_with(kept.draft.clone(), {
        let onedit = onedit.clone();
        move |_| onedit.emit(())
    });
    use_window_event("storage", {
        let key = key.clone();
        let kept = kept.setter();
        let shared = shared.setter();
        move |event| {
            if event
                .unchecked_ref::<StorageEvent>()
                .key()
                .is_none_or(|changed| changed == stored_as(&key))
            {
                kept.set(drafts::load(&key));
                shared.set(true);
            }
        }
    });
    let assessment = &reviewed.report.assessment;
    let answers = kept.draft.answers(&login, &reviewed.report.subject.head);
    let drafted = assessment.draft(&answers).unwrap_or_default();
    let text = if *verifying { &*other } else { &drafted };
    let is_wanted = *wanted_anyway
        || assessment
            .signoff
            .as_ref()
            .is_some_and(|signoff| signoff.ownership.needed);
    let gathering = use_evidence(reviewed, connection, text, is_wanted);
    let Some(signoff) = &assessment.signoff else {
        return status::empty(
            "There is no review checklist on this change's base, so there is nothing to sign.",
        );
    };
    if !is_wanted {
        return html! {
            <div class="card padded form">
                { Tone::Info.remark(&signoff.ownership.summary) }
                <div class="actions">
                    <button type="button" class="button" onclick={move |_| wanted_anyway.set(true)}>
                        { "Draft one anyway" }
                    </button>
                </div>
            </div>
        };
    }

    let edit = {
        let key = key.clone();
        let kept = kept.setter();
        Callback::from(move |edit| kept.set(drafts::edit(&key, edit)))
    };
    let discard = {
        let kept = kept.setter();
        Callback::from(move |_| {
            if gloo::utils::window().confirm_with_message("Discard your ticks, notes and links?")
                == Ok(true)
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
    let on_other = {
        let other = other.setter();
        Callback::from(move |typed: String| {
            // Without storage it lasts until a reload.
            let _ = Storage::Tab.set(&other_key, &typed);
            other.set(typed);
        })
    };
    let set_verifying = verifying.setter();
    let posted: Vec<_> = reviewed
        .pull()
        .iter()
        .flat_map(|pull| pull.signoffs())
        .cloned()
        .collect();
    let sheet = Sheet {
        report: &reviewed.report,
        signoff,
        draft: &kept.draft,
        answers: &answers,
        edit: &edit,
        give_scores: &gathering.give,
    };
    let subject = &reviewed.report.subject;
    let number = subject.pr_number.or(subject
        .placement
        .as_ref()
        .and_then(|placement| placement.pull));
    let cause = if pasted.is_some() {
        "The diff has changed"
    } else {
        "There is a new push"
    };
    html! {
        <div class="split even">
            <div class="stack">
                <div class="stack tight">
                    if let Some(why) = kept.trouble { { unsaved(why) } }
                    if let Some(pasted) = pasted { { offer(pasted, &kept.draft, &edit) } }
                    { to_confirm(&sheet, cause) }
                    if *shared { { Tone::Info.notice(html! { <p>{ SHARED }</p> }) } }
                </div>
                <section class="card padded form">
                    { signer::signer(signoff, &login, &on_login) }
                    { gathering.status.clone() }
                    if let Some(pasted) = pasted { { way_to_pull(pasted, number) } }
                </section>
                for (state, title) in GROUPS { { group(state, title, &sheet) } }
                { remarks(&kept.draft, &edit, discard) }
            </div>
            <Comment problems={assessment.verify(text)} drafted={drafted.clone()} other={(*other).clone()}
                verifying={*verifying} {posted} onpaste={on_other} onmode={move |to| set_verifying.set(to)} />
        </div>
    }
}

fn unsaved(why: &str) -> Html {
    let text = format!(
        "Your draft is not being saved: {why}. Copy the sign-off before you close this tab."
    );
    Tone::Bad.notice(html! { <p>{ text }</p> })
}

/// Only the reviewer knows whether two diffs are of one PR, so the earlier answers wait for a click.
fn offer(pasted: &Pasted, draft: &Draft, edit: &Callback<Draft>) -> Html {
    let Some(key) = &pasted.earlier_draft else {
        return Html::default();
    };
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

fn to_confirm(sheet: &Sheet, cause: &str) -> Html {
    let stale = sheet
        .report
        .assessment
        .checklist
        .iter()
        .filter_map(|item| sheet.stale(item))
        .count();
    if stale == 0 {
        return Html::default();
    }
    let text = format!(
        "{cause}. Notes are kept; confirm {} again.",
        count(stale, "tick")
    );
    Tone::Caution.notice(html! { <p>{ text }</p> })
}

/// The template's boxes, then what the verifier checks although no box asks for it.
fn group(state: State, title: &str, sheet: &Sheet) -> Html {
    let boxes = sheet
        .report
        .assessment
        .checklist
        .iter()
        .map(|item| (item, true));
    let items = boxes.chain(sheet.signoff.checks.iter().map(|check| (check, false)));
    let rows: Vec<Html> = items
        .filter(|(item, _)| item.state == state)
        .map(|(item, boxed)| sheet.row(item, boxed))
        .collect();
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
    let oninput = edit.reform(|event: InputEvent| Draft {
        remarks: Some(value(&event)),
        ..Draft::default()
    });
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
