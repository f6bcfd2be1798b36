//! A list that shows its start, and the rest on request.

use yew::prelude::*;

#[derive(Properties, PartialEq)]
pub struct Props {
    /// `li` elements.
    pub items: Vec<Html>,
    pub limit: usize,
    pub class: Classes,
}

#[component]
pub fn Capped(props: &Props) -> Html {
    let all = use_state(|| false);
    // A button that hides one item saves no room.
    let capped = props.items.len() > props.limit + 1;
    let shown = if capped && !*all {
        props.limit
    } else {
        props.items.len()
    };
    let label = if *all {
        "Show fewer".to_owned()
    } else {
        format!("Show {} more", props.items.len() - shown)
    };
    html! {
        <ul class={props.class.clone()}>
            { for props.items[..shown].iter().cloned() }
            if capped {
                <li class="more">
                    <button type="button" class="link" onclick={move |_| all.set(!*all)}>{ label }</button>
                </li>
            }
        </ul>
    }
}
