//! The queue's filters.

use strum::VariantArray;
use yew::prelude::*;

use crate::model::selection::{Only, Selection};
use crate::ui::Icon;
use crate::ui::hooks::{checked, value};

/// `me` is the reader's login and teams.
pub fn controls(
    selection: &Selection,
    select: &Callback<Selection>,
    me: &str,
    on_me: &Callback<String>,
) -> Html {
    let edit = |change: fn(&mut Selection, &Event)| {
        let selection = selection.clone();
        select.reform(move |event: Event| {
            let mut edited = selection.clone();
            change(&mut edited, &event);
            edited
        })
    };
    let on_words = edit(|selection, event| selection.words = value(event));
    let on_only = edit(|selection, event| selection.only = value(event).parse().ok());
    let on_needs = edit(|selection, event| selection.needs_me = checked(event));
    html! {
        <div class="filters">
            <div class="search">
                { Icon::Search.html() }
                <input type="text" aria-label="Filter pull requests" value={selection.words.clone()}
                    placeholder="Title, number, author, branch, label or key" oninput={on_words.reform(Into::into)} />
            </div>
            // An option that the reader has touched ignores its `selected`, so each choice has new ones.
            <select aria-label="Show only" onchange={on_only}>
                for only in [None].into_iter().chain(Only::VARIANTS.iter().copied().map(Some)) {
                    <option key={format!("{only:?} {:?}", selection.only)} selected={only == selection.only}
                        value={only.map(|only| only.to_string()).unwrap_or_default()}>{ label(only) }</option>
                }
            </select>
            <label class="choice">
                <input type="checkbox" checked={selection.needs_me} onchange={on_needs} />{ "Needs me" }
            </label>
            <input type="text" class="me" aria-label="Your login and teams" value={me.to_owned()}
                placeholder="Your login, and any org/team" spellcheck="false" autocapitalize="off"
                oninput={on_me.reform(|event: InputEvent| value(&event))} />
            if selection.needs_me && me.trim().is_empty() {
                <p class="hint" role="status">{ "Type your GitHub login to see what you must sign." }</p>
            }
        </div>
    }
}

fn label(only: Option<Only>) -> &'static str {
    match only {
        None => "Any state",
        Some(Only::Blocked) => "Blocked",
        Some(Only::AtRisk) => "At risk",
        Some(Only::Clear) => "Clear",
        Some(Only::Conflicting) => "With conflicts",
        Some(Only::Overlapping) => "Sharing keys",
    }
}
