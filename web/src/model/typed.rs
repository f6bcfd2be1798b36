//! Where the text that is typed in the bar leads.

use sweepcheck_github::{PullRef, Repository};

use super::route::{Route, Source, View};

/// The page that the text names, or else a search of the open PRs of `here`.
pub fn destination(text: &str, here: &Repository) -> Route {
    let text = text.trim();
    if let Some(route) = own_link(text) {
        return route;
    }
    if let Some(pull) = pull(text, here) {
        return Source::Pull(pull).at(View::Findings);
    }
    match repository(text, here) {
        Some(repository) => Route::pulls(repository, ""),
        None => Route::pulls(here.clone(), text),
    }
}

fn own_link(text: &str) -> Option<Route> {
    let (_, fragment) = text.split_once("#/")?;
    Some(Route::parse(fragment)).filter(|route| *route != Route::Unknown)
}

fn pull(text: &str, here: &Repository) -> Option<PullRef> {
    let before_number = text.trim_end_matches(|letter: char| letter.is_ascii_digit());
    let word = before_number.trim_matches([' ', '#', '/']);
    let means_here = ["pr", "pull", "pull request", &name(here)]
        .iter()
        .any(|known| known.eq_ignore_ascii_case(word));
    let start = if means_here { before_number.len() } else { 0 };
    PullRef::parse(&text[start..], here).ok()
}

/// A branch looks like `owner/name` too, so that is a repository only if it is named as `here` is.
fn repository(text: &str, here: &Repository) -> Option<Repository> {
    let repository = text.parse().ok()?;
    let is_address = text.contains("://") || text.starts_with("github.com/");
    let is_fork = [here, &Repository::default()]
        .iter()
        .any(|known| name(known).eq_ignore_ascii_case(&name(&repository)));
    (is_address || is_fork).then_some(repository)
}

fn name(repository: &Repository) -> String {
    let whole = repository.to_string();
    whole.rsplit('/').next().unwrap_or_default().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn go(text: &str) -> String {
        destination(text, &"a/InferenceX".parse().unwrap()).to_string()
    }

    #[test]
    fn a_pull_request_is_named_as_people_write_it() {
        for text in [
            "12",
            " #12",
            "PR 12",
            "pr #12",
            "inferencex#12",
            "pull/12",
            "/pull/12",
        ] {
            assert_eq!(go(text), "#/a/InferenceX/pull/12", "{text}");
        }
        for text in ["c/d#7", "https://github.com/c/d/pull/7/files"] {
            assert_eq!(go(text), "#/c/d/pull/7", "{text}");
        }
    }

    #[test]
    fn a_link_to_this_page_leads_where_it_would_in_the_address_bar() {
        let fragment = "#/c/d/pull/7/runs?file=a.sh&line=3";
        assert_eq!(
            go(&format!("https://c.example/sweepcheck/{fragment}")),
            fragment
        );
    }

    #[test]
    fn only_an_address_or_a_fork_is_a_repository() {
        assert_eq!(go("c/inferencex"), "#/c/inferencex/pulls");
        assert_eq!(go("https://github.com/c/d"), "#/c/d/pulls");
        assert_eq!(go("amd/kimi-k3"), "#/a/InferenceX/pulls?q=amd/kimi-k3");
        assert_eq!(go("b200 mtp"), "#/a/InferenceX/pulls?q=b200+mtp");
        assert_eq!(go("pr"), "#/a/InferenceX/pulls?q=pr");
    }
}
