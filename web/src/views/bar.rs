//! The bar at the top of every page: go to a PR, or to another way of starting.

use sweepcheck_github::{PullRef, RateLimit, Repository};
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlInputElement};
use yew::prelude::*;

use crate::browser;
use crate::model::route::{Route, Source, View};
use crate::session::Action;
use crate::ui::Icon;
use crate::ui::hooks::{use_dispatch, use_window_event};
use crate::ui::text::count;

/// Fewer requests than this may not last for a review and its evidence.
const LOW_QUOTA: u64 = 25;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub route: Route,
    pub quota: Option<RateLimit>,
}

#[component]
pub fn Bar(Props { route, quota }: &Props) -> Html {
    let settings = use_dispatch().reform(|_| Action::ShowSettings(true));
    let search = use_node_ref();
    use_window_event("keydown", {
        let search = search.clone();
        move |event| focus_on_slash(event, &search)
    });
    let onsubmit = {
        let search = search.clone();
        let repository = route.repository();
        move |event: SubmitEvent| {
            event.prevent_default();
            if let Some(input) = search.cast::<HtmlInputElement>() {
                browser::go(&destination(input.value().trim(), &repository));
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
                { link(Route::Pulls { repository: route.repository(), query: String::new() }, "Open PRs") }
                { link(Route::Paste, "Paste a diff") }
                { link(Route::Rules { rule: None }, "Rules") }
            </nav>
            <div class="bar-end">
                if let Some(quota) = quota.filter(|quota| quota.remaining < LOW_QUOTA) {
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

/// A PR if the text names one, a repository's list if it names that, and otherwise a search.
fn destination(text: &str, repository: &Repository) -> Route {
    match (PullRef::parse(text, repository), text.parse()) {
        (Ok(pull), _) => Source::Pull(pull).at(View::Findings),
        (_, Ok(repository)) => Route::Pulls {
            repository,
            query: String::new(),
        },
        _ => Route::Pulls {
            repository: repository.clone(),
            query: text.to_owned(),
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn typed_text_leads_to_a_pull_request_a_list_or_a_search() {
        let go = |text| destination(text, &"a/b".parse().unwrap()).to_string();
        assert_eq!(go("#12"), "#/a/b/pull/12");
        assert_eq!(go("https://github.com/c/d/pull/7/files"), "#/c/d/pull/7");
        assert_eq!(go("c/d"), "#/c/d/pulls");
        assert_eq!(go("b200 mtp"), "#/a/b/pulls?q=b200+mtp");
    }
}
