//! The form for a diff and its base.

use std::rc::Rc;

use gloo::file::futures::read_as_bytes;
use sweepcheck_core::limits::DIFF_BYTES;
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::spawn_local;
use web_sys::{ClipboardEvent, FileList, HtmlInputElement};
use yew::prelude::*;

use crate::browser::history;
use crate::model::route::{Source, View};
use crate::session::{Action, Base, Edit, Folder, Form, Pasted};
use crate::ui::hooks::{some, use_dispatch, use_window_event, value};
use crate::ui::status::Tone;
use crate::ui::text::count;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub form: Rc<Form>,
    /// What was last reviewed.
    pub last: Rc<Pasted>,
}

#[component]
pub fn PasteForm(Props { form, last }: &Props) -> Html {
    let dispatch = use_dispatch();
    let edit = dispatch.reform(Action::EditForm);
    use_window_event("dragover", Event::prevent_default);
    use_window_event("drop", {
        let edit = edit.clone();
        move |event| {
            let files = event
                .unchecked_ref::<DragEvent>()
                .data_transfer()
                .and_then(|data| data.files());
            if read_diff(files, &edit) {
                event.prevent_default();
            }
        }
    });
    let onsubmit = {
        let form = form.clone();
        let last = last.clone();
        move |event: SubmitEvent| {
            event.prevent_default();
            let mut pasted = form.entered.clone();
            pasted.follow(&last);
            pasted.save();
            dispatch.emit(Action::Paste(pasted));
            history::go(&Source::Pasted.at(View::Findings));
        }
    };
    let pasted = &form.entered;
    html! {
        <form class="narrow form" {onsubmit}>
            <div>
                <h1>{ "Paste a diff" }</h1>
                <p class="lede">{ "It is reviewed in this browser and sent nowhere." }</p>
            </div>
            { diff_field(&pasted.diff, &edit) }
            if let Some(why) = &form.trouble { { Tone::Bad.notice(html! { <p>{ why }</p> }) } }
            if form.can_restore() { { cleared(&edit) } }
            { base_fields(pasted, &edit) }
            <label class="field short">
                <span>
                    { "PR number" }<span class="hint">{ " to check the changelog's links, if known" }</span>
                </span>
                <input type="number" min="1" max="999999999"
                    value={pasted.number.map(|number| number.to_string())}
                    oninput={typed(&edit, Edit::Number)} />
            </label>
            <div class="actions"><button class="button primary">{ "Review the diff" }</button></div>
        </form>
    }
}

fn cleared(edit: &Callback<Edit>) -> Html {
    Tone::Info.notice(html! {
        <>
            <p>{ "This is another diff, so the last one's PR number and base were cleared." }</p>
            <button type="button" class="button" onclick={edit.reform(|_| Edit::Restore)}>
                { "Put them back" }
            </button>
        </>
    })
}

fn diff_field(diff: &str, edit: &Callback<Edit>) -> Html {
    // A textarea turns CR LF into LF, and a CR that a change adds to the changelog is a finding.
    let onpaste = some(edit, |event: Event| {
        let text = event
            .unchecked_ref::<ClipboardEvent>()
            .clipboard_data()?
            .get_data("text/plain")
            .ok()?;
        let area = event.target_unchecked_into::<web_sys::HtmlTextAreaElement>();
        let selected = area.selection_end().ok()?? - area.selection_start().ok()??;
        if selected != area.text_length() {
            return None;
        }
        event.prevent_default();
        Some(Edit::Diff(text))
    });
    let reader = edit.clone();
    let onchange = move |event: Event| {
        read_diff(chosen(&event), &reader);
    };
    html! {
        <div class="field">
            <label for="diff">{ "Diff" }</label>
            <textarea id="diff" class="mono" rows="14" required=true spellcheck="false" wrap="off"
                placeholder="Paste the output of git diff or gh pr diff, or drop a .diff or .patch file here"
                value={diff.to_owned()} oninput={typed(edit, Edit::Diff)} {onpaste} />
            <label class="choice hint">{ "Or open a file" }<input type="file" {onchange} /></label>
        </div>
    }
}

fn base_fields(pasted: &Pasted, edit: &Callback<Edit>) -> Html {
    let option = |base: Base, label: &str| {
        html! {
            <label class="choice">
                <input type="radio" name="base" checked={pasted.base == base}
                    onchange={edit.reform(move |_| Edit::Base(base))} />
                { label }
            </label>
        }
    };
    html! {
        <fieldset class="form">
            <legend>{ "It applies to" }</legend>
            <div class="actions">
                { option(Base::GitHub, "A branch or commit on GitHub") }
                { option(Base::Folder, "A folder on this computer") }
                { option(Base::None, "No base") }
            </div>
            { match pasted.base {
                Base::GitHub => github_fields(pasted, edit),
                Base::Folder => folder_field(pasted.folder.as_deref(), edit),
                Base::None => html! {
                    <p class="hint">
                        { "Only the hunks are checked. The review lists what that leaves out." }
                    </p>
                },
            } }
        </fieldset>
    }
}

fn github_fields(pasted: &Pasted, edit: &Callback<Edit>) -> Html {
    html! {
        <div class="pair">
            <label class="field">
                <span>{ "Repository" }</span>
                <input type="text" required=true spellcheck="false" value={pasted.repository.clone()}
                    oninput={typed(edit, Edit::Repository)} />
            </label>
            <label class="field">
                <span>{ "Branch or commit" }</span>
                <input type="text" placeholder="the default branch" spellcheck="false"
                    value={pasted.revision.clone()} oninput={typed(edit, Edit::Revision)} />
            </label>
        </div>
    }
}

fn folder_field(folder: Option<&Folder>, edit: &Callback<Edit>) -> Html {
    let onchange = edit.reform(|event: Event| {
        let files = chosen(&event).into_iter();
        Edit::Folder(Folder::new(files.flat_map(|list| {
            (0..list.length()).filter_map(move |at| list.get(at))
        })))
    });
    let hint = match folder {
        Some(folder) => format!("{}: {}", folder.name, count(folder.files.len(), "file")),
        None => "Choose a checkout from before the change. Your browser may call this an upload; \
                 nothing leaves this computer."
            .to_owned(),
    };
    html! {
        <div class="field">
            <input type="file" aria-label="Base folder" webkitdirectory=true required={folder.is_none()}
                {onchange} />
            <p class="hint" role="status">{ hint }</p>
        </div>
    }
}

fn typed(edit: &Callback<Edit>, field: fn(String) -> Edit) -> Callback<InputEvent> {
    edit.reform(move |event: InputEvent| field(value(&event)))
}

fn chosen(event: &Event) -> Option<FileList> {
    event.target_unchecked_into::<HtmlInputElement>().files()
}

/// Starts to read the first file as the diff, and says whether there was one.
fn read_diff(files: Option<FileList>, edit: &Callback<Edit>) -> bool {
    let Some(file) = files
        .and_then(|files| files.get(0))
        .map(gloo::file::File::from)
    else {
        return false;
    };
    let edit = edit.clone();
    spawn_local(async move {
        if file.size() > DIFF_BYTES as u64 {
            return edit.emit(Edit::Trouble(format!(
                "{} is over {} MiB.",
                file.name(),
                DIFF_BYTES >> 20
            )));
        }
        edit.emit(match read_as_bytes(&file).await {
            Ok(bytes) => Edit::Diff(String::from_utf8_lossy(&bytes).into_owned()),
            Err(why) => Edit::Trouble(format!("Cannot read {}: {why}", file.name())),
        });
    });
    true
}
