//! A button that puts text on the clipboard, and says whether that worked.

use gloo::timers::callback::Timeout;
use wasm_bindgen_futures::spawn_local;
use yew::prelude::*;

use super::Icon;
use crate::browser;

const CONFIRMATION_MS: u32 = 2500;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub text: AttrValue,
    pub label: AttrValue,
    #[prop_or_default]
    pub class: Classes,
}

#[component]
pub fn CopyButton(props: &Props) -> Html {
    let copied = use_state(|| None);
    use_effect_with(*copied, {
        let copied = copied.setter();
        move |now| {
            let reset = (*now == Some(true))
                .then(|| Timeout::new(CONFIRMATION_MS, move || copied.set(None)));
            move || drop(reset)
        }
    });
    let text = props.text.clone();
    let setter = copied.setter();
    let onclick = move |_| {
        let text = text.clone();
        let setter = setter.clone();
        spawn_local(async move { setter.set(Some(browser::copy(&text).await)) });
    };
    let (icon, label) = match *copied {
        None => (Icon::Copy, props.label.as_str()),
        Some(true) => (Icon::Tick, "Copied"),
        Some(false) => (Icon::Warning, "Clipboard refused: copy by hand"),
    };
    html! {
        <button type="button" class={classes!("button", props.class.clone())} {onclick} aria-live="polite">
            { icon.html() }{ label }
        </button>
    }
}
