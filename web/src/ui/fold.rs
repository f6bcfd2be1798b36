//! A disclosure whose contents are built only while it is open, so that a big PR stays quick.

use web_sys::Element;
use yew::prelude::*;

use super::Icon;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub summary: Html,
    pub body: Callback<(), Html>,
    #[prop_or_default]
    pub open: bool,
    #[prop_or_default]
    pub class: Classes,
    #[prop_or_default]
    pub id: Option<AttrValue>,
}

#[component]
pub fn Fold(props: &Props) -> Html {
    let open = use_state_eq(|| props.open);
    let setter = open.setter();
    let ontoggle = move |event: Event| {
        setter.set(
            event
                .target_unchecked_into::<Element>()
                .has_attribute("open"),
        )
    };
    html! {
        <details class={classes!("fold", props.class.clone())} id={props.id.clone()} open={*open} {ontoggle}>
            <summary>{ Icon::Chevron.html() }{ props.summary.clone() }</summary>
            if *open { { props.body.emit(()) } }
        </details>
    }
}
