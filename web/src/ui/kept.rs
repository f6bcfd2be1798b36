//! A part of the page that is set aside while another is shown, and comes back as it was left.

use gloo::utils::document;
use web_sys::Element;
use yew::prelude::*;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub shown: bool,
    pub children: Html,
}

/// Its children are built when it is first shown. After that they keep their state and their
/// elements, which are out of the document while it is not.
#[component]
pub fn Kept(Props { shown, children }: &Props) -> Html {
    let frame = use_node_ref();
    let host = use_memo((), |()| {
        document()
            .create_element("div")
            .expect("`div` is the name of an element")
    });
    let is_built = use_mut_ref(|| false);
    *is_built.borrow_mut() |= *shown;
    use_effect_with(*shown, {
        let frame = frame.clone();
        let host = host.clone();
        move |shown| match frame.cast::<Element>() {
            Some(frame) if *shown => frame.replace_children_with_node_1(&host),
            _ => host.remove(),
        }
    });
    html! {
        <>
            <div ref={frame} />
            if *is_built.borrow() { { create_portal(children.clone(), Element::clone(&host)) } }
        </>
    }
}
