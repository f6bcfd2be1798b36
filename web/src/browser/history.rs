//! The tab's history, and where the reader was in each of its entries.

use std::cell::RefCell;
use std::collections::BTreeMap;

use gloo::utils::{document, history, window};
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{FocusOptions, HtmlElement, ScrollRestoration};

use crate::model::route::Route;

/// How the reader came to an address.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Arrival {
    /// By a link, or by typing.
    Anew,
    /// By Back or Forward.
    Again,
}

/// An entry that has been left.
struct Visit {
    route: Route,
    scroll: f64,
    focus: Option<HtmlElement>,
}

/// A browser shows only its present entry, so each holds its own position as its state.
#[derive(Default)]
struct Trail {
    position: u32,
    present: Option<Route>,
    left: BTreeMap<u32, Visit>,
}

thread_local! {
    static TRAIL: RefCell<Trail> = RefCell::default();
}

/// Takes note of the present entry. Call it at the start and whenever the address has changed,
/// while the page still shows the last one.
pub fn arrive() -> (Route, Arrival) {
    let route = Route::parse(&window().location().hash().unwrap_or_default());
    let known = history().state().ok().and_then(|state| state.as_f64());
    let position = TRAIL.with_borrow_mut(|trail| trail.step(&route, known.map(|at| at as u32)));
    // A browser that refuses these only loses the reader's place.
    let _ = history().set_scroll_restoration(ScrollRestoration::Manual);
    let _ = history().replace_state(&JsValue::from(position), "");
    (route, known.map_or(Arrival::Anew, |_| Arrival::Again))
}

impl Trail {
    fn step(&mut self, to: &Route, known: Option<u32>) -> u32 {
        // A link to the present address replaces its entry.
        let adds_entry = self.present.as_ref().is_some_and(|route| route != to);
        if let Some(route) = self.present.replace(to.clone()) {
            let focus = document().active_element();
            let visit = Visit {
                route,
                scroll: window().scroll_y().unwrap_or_default(),
                focus: focus.and_then(|element| element.dyn_into().ok()),
            };
            self.left.insert(self.position, visit);
        }
        self.position = known.unwrap_or(self.position + u32::from(adds_entry));
        if known.is_none() {
            self.left.split_off(&self.position);
        }
        self.position
    }
}

/// Scrolls and focuses as the present entry was left.
pub fn restore_place() {
    let place = TRAIL.with_borrow_mut(|trail| trail.left.remove(&trail.position));
    let Some(Visit { scroll, focus, .. }) = place else {
        return;
    };
    window().scroll_to_with_x_and_y(0.0, scroll);
    focus.iter().for_each(focus_in_place);
}

pub fn focus_in_place(element: &HtmlElement) {
    let options = FocusOptions::new();
    options.set_prevent_scroll(true);
    // An element that is no longer shown takes no focus.
    let _ = element.focus_with_options(&options);
}

pub fn go(route: &Route) {
    // Only a sandbox that forbids navigation refuses, and then no link works either.
    let _ = window().location().set_hash(&route.to_string());
}

/// Changes the address without a step for Back. The caller shows the route.
pub fn replace(route: &Route) {
    let position = TRAIL.with_borrow_mut(|trail| {
        trail.present = Some(route.clone());
        trail.position
    });
    // If the browser refuses, only the address is behind.
    let _ = history().replace_state_with_url(&position.into(), "", Some(&route.to_string()));
}

/// Goes back past the files that were opened over `view`, so that Back does not open them again.
/// It says whether it could: a link from elsewhere may have opened the first.
pub fn return_to(view: &Route) -> bool {
    let steps = TRAIL.with_borrow(|trail| {
        let mut earlier = trail.left.range(..trail.position).rev();
        let (position, visit) = earlier.find(|(_, visit)| !visit.route.shows_file())?;
        (visit.route == *view).then_some(trail.position - position)
    });
    steps.is_some_and(|steps| history().go_with_delta(-(steps as i32)).is_ok())
}
