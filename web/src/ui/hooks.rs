//! Hooks and event helpers.

use futures::FutureExt;
use futures::future::abortable;
use gloo::events::{EventListener, EventListenerOptions};
use gloo::timers::callback::Interval;
use wasm_bindgen_futures::spawn_local;
use web_sys::HtmlInputElement;
use yew::prelude::*;

use crate::session::Action;

const POLL_MS: u32 = 500;

/// Runs the future until it ends or the result is called.
pub fn spawn_scoped(future: impl Future<Output = ()> + 'static) -> impl FnOnce() {
    let (task, handle) = abortable(future);
    spawn_local(task.map(drop));
    move || handle.abort()
}

/// The answer for these inputs once it has come, and a way to ask again. An answer for earlier
/// inputs is never given.
#[hook]
pub fn use_answer<D, T, F>(
    inputs: D,
    ask: impl FnOnce(D) -> F + 'static,
) -> (Option<T>, Callback<()>)
where
    D: Clone + PartialEq + 'static,
    T: Clone + 'static,
    F: Future<Output = T> + 'static,
{
    let attempt = use_state(|| 0);
    let answered = use_state(|| None);
    let question = (inputs, *attempt);
    let setter = answered.setter();
    use_effect_with(question.clone(), move |question| {
        let answer = ask(question.0.clone());
        let question = question.clone();
        spawn_scoped(async move { setter.set(Some((question, answer.await))) })
    });
    let current = answered.as_ref().filter(|(asked, _)| *asked == question);
    (
        current.map(|(_, answer)| answer.clone()),
        Callback::from(move |()| attempt.set(*attempt + 1)),
    )
}

/// Listens on the window while the component is shown. `listener` is the first render's.
#[hook]
pub fn use_window_event(name: &'static str, listener: impl Fn(&Event) + 'static) {
    use_effect_with((), move |()| {
        let options = EventListenerOptions::enable_prevent_default();
        let listening =
            EventListener::new_with_options(&gloo::utils::window(), name, options, listener);
        move || drop(listening)
    });
}

/// Something that changes with time alone. `read` is the first render's.
#[hook]
pub fn use_polled<T: Copy + PartialEq + 'static>(read: impl Fn() -> T + 'static) -> T {
    let value = use_state_eq(&read);
    let setter = value.setter();
    use_effect_with((), move |()| {
        let polling = Interval::new(POLL_MS, move || setter.set(read()));
        move || drop(polling)
    });
    *value
}

#[hook]
pub fn use_dispatch() -> Callback<Action> {
    use_context().unwrap_or_default()
}

/// The text of the `input`, `textarea` or `select` that an event came from.
pub fn value(event: &Event) -> String {
    let target = event
        .target()
        .unwrap_or_else(|| gloo::utils::window().into());
    js_sys::Reflect::get(&target, &"value".into())
        .ok()
        .and_then(|text| text.as_string())
        .unwrap_or_default()
}

pub fn checked(event: &Event) -> bool {
    event.target_unchecked_into::<HtmlInputElement>().checked()
}

/// A handler that passes on only the events that `pick` makes something of.
pub fn some<E, T: 'static>(
    to: &Callback<T>,
    pick: impl Fn(E) -> Option<T> + 'static,
) -> Callback<E> {
    let to = to.clone();
    Callback::from(move |event| {
        if let Some(picked) = pick(event) {
            to.emit(picked);
        }
    })
}
