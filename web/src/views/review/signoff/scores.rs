//! Takes the sweep's eval scores as a file, since a page cannot download an artifact.

use gloo::file::futures::read_as_bytes;
use sweepcheck_core::limits::FILE_BYTES;
use sweepcheck_core::signoff::{Artifact, Score};
use sweepcheck_github::read_scores;
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::spawn_local;
use web_sys::{FileList, HtmlInputElement};
use yew::prelude::*;

use crate::ui::hooks::use_window_event;
use crate::ui::link;
use crate::ui::status::Tone;

#[derive(Properties, PartialEq)]
pub struct Props {
    /// Where the green run's scores can be downloaded.
    pub artifact: Option<String>,
    pub give: Callback<Vec<Score>>,
}

#[component]
pub fn Scores(Props { artifact, give }: &Props) -> Html {
    let trouble = use_state(|| None::<String>);
    let take = {
        let give = give.clone();
        let trouble = trouble.setter();
        Callback::from(move |files: Option<FileList>| {
            let Some(file) = files
                .and_then(|files| files.get(0))
                .map(gloo::file::File::from)
            else {
                return;
            };
            let give = give.clone();
            let trouble = trouble.clone();
            spawn_local(async move {
                match read(&file).await {
                    Ok(scores) => {
                        trouble.set(None);
                        give.emit(scores);
                    }
                    Err(why) => trouble.set(Some(format!("Cannot read {}: {why}.", file.name()))),
                }
            });
        })
    };
    use_window_event("dragover", Event::prevent_default);
    let node = use_node_ref();
    use_window_event("drop", {
        let node = node.clone();
        let take = take.clone();
        move |event| {
            let files = event
                .unchecked_ref::<DragEvent>()
                .data_transfer()
                .and_then(|data| data.files());
            let is_shown = node.get().is_some_and(|node| node.is_connected());
            if is_shown && files.as_ref().is_some_and(|files| files.length() > 0) {
                event.prevent_default();
                take.emit(files);
            }
        }
    });
    let onchange =
        take.reform(|event: Event| event.target_unchecked_into::<HtmlInputElement>().files());
    html! {
        <div class="item-details" ref={node}>
            <div class="actions">
                if let Some(url) = artifact {
                    { link::external(url, "button", format!("Download {}", Artifact::NAME).into()) }
                }
                <label class="choice hint">
                    { "Drop the scores on this page, or open them" }
                    <input type="file" accept=".zip,.json" {onchange} />
                </label>
            </div>
            <div role="status">{ trouble.as_deref().map(|why| Tone::Bad.remark(why)) }</div>
        </div>
    }
}

async fn read(file: &gloo::file::File) -> Result<Vec<Score>, String> {
    if file.size() > FILE_BYTES as u64 {
        return Err(format!("it is over {} MiB", FILE_BYTES >> 20));
    }
    read_scores(&read_as_bytes(file).await.map_err(|why| why.to_string())?)
}
