//! Links. No address is ever taken from the text of a PR.

use sweepcheck_core::workspace::RevisionName;
use sweepcheck_core::{Place, Trace};
use yew::prelude::*;

use super::Icon;
use super::text::{file_name, prose, short, visible};
use crate::browser::access::{Access, servers};
use crate::model::route::{Position, Route, Source};

#[derive(Properties, PartialEq)]
pub struct Props {
    pub place: Place,
    /// Instead of the file's name and the line.
    #[prop_or_default]
    pub children: Option<Html>,
}

/// Opens a line of a file beside the present view.
#[component]
pub fn PlaceLink(Props { place, children }: &Props) -> Html {
    let position = use_context::<Position>();
    if let Some(revision) = &place.revision {
        return elsewhere(place, revision, position, children.clone());
    }
    let href = position.map(|position| {
        position
            .peeking(Some((place.path.to_string(), place.line)))
            .to_string()
    });
    let name = || html! { { visible(&brief(place)) } };
    html! { <a class="place" {href} title={place.to_string()}>{ children.clone().unwrap_or_else(name) }</a> }
}

/// The file's name, and the line unless the whole file is meant.
fn brief(place: &Place) -> String {
    let name = file_name(&place.path);
    if place.whole_file {
        name.to_owned()
    } else {
        format!("{name}:{}", place.line)
    }
}

/// A place that is not at the head, so that the viewer cannot show it. GitHub can, if it has the revision.
fn elsewhere(
    place: &Place,
    revision: &RevisionName,
    position: Option<Position>,
    label: Option<Html>,
) -> Html {
    let name = format!("{} at {}", brief(place), short(&revision.name));
    let label = label.unwrap_or_else(|| html! { { visible(&name) } });
    let repository = match (
        &revision.repository,
        position.map(|position| position.source),
    ) {
        (Some(other), _) => other.clone(),
        (None, Some(Source::Pull(pull))) => pull.repository.to_string(),
        (None, _) => return html! { <span class="place">{ label }</span> },
    };
    let path = String::from(js_sys::encode_uri(&place.path))
        .replace('#', "%23")
        .replace('?', "%3F");
    external(
        &format!(
            "{}/{repository}/blob/{}/{path}#L{}",
            site(&Access::load().server),
            revision.name,
            place.line
        ),
        "place",
        label,
    )
}

/// The pages of the GitHub server that has this API.
fn site(server: &str) -> &str {
    server
        .strip_suffix("/api/v3")
        .unwrap_or("https://github.com")
}

/// GitHub's form for a token, which by default can only read public repositories.
pub fn new_token(server: &str, class: &'static str) -> Html {
    let form = "settings/personal-access-tokens/new?name=sweepcheck";
    let label = html! { "Make a token" };
    external(&format!("{}/{form}", site(server)), class, label)
}

pub fn place(place: &Place) -> Html {
    html! { <PlaceLink place={place.clone()} /> }
}

pub fn labelled(place: &Place, label: Html) -> Html {
    html! { <PlaceLink place={place.clone()} children={Some(label)} /> }
}

/// A message and where it happens.
pub fn trace(trace: &Trace) -> Html {
    html! { <li class="trace"><span>{ prose(&trace.message) }</span>{ " " }{ place(&trace.place) }</li> }
}

pub fn rule(id: &str) -> Html {
    html! { <a class="rule-id" href={Route::Rules { rule: Some(id.to_owned()) }.to_string()}>{ id }</a> }
}

/// A link to a page of GitHub, which opens in a new tab. Any other address is left as its label.
pub fn external(url: &str, class: &'static str, label: Html) -> Html {
    let on = |server: &String| url.starts_with(&format!("{}/", server.trim_end_matches("/api/v3")));
    if !url.starts_with("https://github.com/") && !servers().iter().any(on) {
        return html! { <span class="place">{ label }</span> };
    }
    let href = url.to_owned();
    html! { <a {class} {href} target="_blank" rel="noreferrer">{ label }{ Icon::External.html() }</a> }
}
