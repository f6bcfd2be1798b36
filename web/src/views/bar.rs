//! The bar at the top of every page: go to a PR, or to another way of starting.

use sweepcheck_github::{RateLimit, Repository};
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlInputElement};
use yew::prelude::*;

use crate::browser::{self, history};
use crate::model::route::Route;
use crate::model::typed::destination;
use crate::session::Action;
use crate::ui::Icon;
use crate::ui::hooks::{use_dispatch, use_polled, use_window_event};
use crate::ui::text::count;

/// Fewer requests than this may not last for a review and its evidence.
const LOW_QUOTA: u64 = 25;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub route: Route,
    /// The one that a bare number or a search refers to.
    pub repository: Repository,
    pub quota: Option<RateLimit>,
}

#[component]
pub fn Bar(
    Props {
        route,
        repository,
        quota,
    }: &Props,
) -> Html {
    let dispatch = use_dispatch();
    let now = use_polled(browser::now);
    let low_quota = quota.filter(|quota| quota.remaining < LOW_QUOTA && now < quota.reset);
    let settings = dispatch.reform(|_| Action::ShowSettings(true));
    let search = use_node_ref();
    use_window_event("keydown", {
        let search = search.clone();
        move |event| focus_on_slash(event, &search)
    });
    let onsubmit = {
        let search = search.clone();
        let repository = repository.clone();
        let shown = route.source().cloned();
        move |event: SubmitEvent| {
            event.prevent_default();
            if let Some(input) = search.cast::<HtmlInputElement>() {
                let to = destination(&input.value(), &repository);
                if shown.is_some() && to.source() == shown.as_ref() {
                    dispatch.emit(Action::Retry);
                }
                history::go(&to);
                input.set_value("");
            }
        }
    };
    let link = |to: Route, label: &str| {
        let here = std::mem::discriminant(&to) == std::mem::discriminant(route);
        html! { <a href={to.to_string()} aria-current={here.then_some("page")}>{ label }</a> }
    };
    html! {
        <header class="bar">
            <a class="brand" href="#/">
                <img src="icon.svg" alt="" width="22" height="22" />{ "sweepcheck" }
            </a>
            <form class="search" role="search" {onsubmit}>
                { Icon::Search.html() }
                <input ref={search} type="text" aria-label="Go to a pull request" aria-keyshortcuts="/"
                    placeholder="PR number, URL or search" autocomplete="off" spellcheck="false" />
                <kbd aria-hidden="true">{ "/" }</kbd>
            </form>
            <nav aria-label="Main">
                { link(Route::pulls(repository.clone(), ""), "Open PRs") }
                { link(Route::Paste, "Paste a diff") }
                { link(Route::Rules { rule: None }, "Rules") }
            </nav>
            <div class="bar-end">
                if let Some(quota) = low_quota {
                    <button type="button" class="pill caution" onclick={settings.clone()}>
                        { count(quota.remaining as usize, "request") }
                        { " left until " }{ browser::clock_time(quota.reset) }
                    </button>
                }
                <button type="button" class="button quiet" aria-label="Settings" title="Settings"
                    onclick={settings}>
                    { Icon::Settings.html() }
                </button>
            </div>
        </header>
    }
}

fn focus_on_slash(event: &Event, search: &NodeRef) {
    let slash = event
        .dyn_ref::<KeyboardEvent>()
        .is_some_and(|key| key.key() == "/");
    let target = event.target_dyn_into::<Element>();
    let typing =
        target.is_some_and(|target| target.matches("input, textarea, select").unwrap_or(false));
    if slash
        && !typing
        && let Some(input) = search.cast::<HtmlInputElement>()
    {
        event.prevent_default();
        let _ = input.focus();
    }
}
