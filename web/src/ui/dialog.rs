//! A modal dialog. The browser traps the focus, closes it on Escape and gives the focus back.

use web_sys::HtmlDialogElement;
use yew::prelude::*;

use super::Icon;
use super::hooks::some;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub title: Html,
    pub class: Classes,
    pub onclose: Callback<()>,
    pub children: Html,
}

#[component]
pub fn Dialog(props: &Props) -> Html {
    let node = use_node_ref();
    use_effect_with(node.clone(), |node| {
        // It fails only if the dialog is open already.
        let _ = node
            .cast::<HtmlDialogElement>()
            .map(|dialog| dialog.show_modal());
    });
    let close = {
        let node = node.clone();
        Callback::from(move |_| {
            node.cast::<HtmlDialogElement>()
                .map_or((), |dialog| dialog.close())
        })
    };
    // The dialog's children fill it, so a click on the dialog itself is one on its backdrop.
    let outside = {
        let node = node.clone();
        some(&close, move |click: MouseEvent| {
            (click.target_dyn_into::<web_sys::Node>() == node.get()).then_some(click)
        })
    };
    let onclose = props.onclose.reform(|_| ());
    html! {
        <dialog ref={node} class={props.class.clone()} aria-labelledby="dialog-title" {onclose}
            onclick={outside}>
            <div class="dialog-head">
                <h2 id="dialog-title">{ props.title.clone() }</h2>
                <button type="button" class="button quiet" aria-label="Close" onclick={close}>
                    { Icon::Close.html() }
                </button>
            </div>
            { props.children.clone() }
        </dialog>
    }
}
