//! The links in a sign-off, and which of them count as upstream documentation of a recipe.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::State;
use crate::PullState;

const RECIPE_REPOSITORIES: [&str; 2] = ["vllm-project/recipes", "sgl-project/sglang"];
const RECIPE_SITES: [&str; 2] = ["recipes.vllm.ai/", "docs.sglang.io/cookbook/"];

/// The web addresses in a text, without the punctuation or Markdown around them.
pub(super) fn urls(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| c.is_whitespace() || "<>()[]\"`，。".contains(c));
    words.filter_map(|word| {
        let start = word.find("https://").or_else(|| word.find("http://"))?;
        Some(word[start..].trim_end_matches(['.', ',', ';', ':', '*']))
    })
}

/// The address without its scheme, in lower case.
fn bare(url: &str) -> String {
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
    rest.trim_start_matches("www.").to_lowercase()
}

/// `owner/name#number`, if this is a pull request in one of the recipe repositories.
fn recipe_pull(url: &str) -> Option<String> {
    let url = bare(url);
    let (repository, rest) = url.strip_prefix("github.com/")?.split_once("/pull/")?;
    let number: u32 = rest.split(['/', '#', '?']).next()?.parse().ok()?;
    RECIPE_REPOSITORIES.contains(&repository).then(|| format!("{repository}#{number}"))
}

/// The pull requests of the recipe repositories that a text links, as `owner/name#number`.
/// Their states belong in [`crate::Pull::linked`].
pub fn recipe_pulls(text: &str) -> Vec<String> {
    urls(text).filter_map(recipe_pull).sorted().dedup().collect()
}

/// Whether the link is of a kind that the verifier takes; `None` if it is not a recipe's at all.
pub(super) fn judge(url: &str, linked: &BTreeMap<String, PullState>) -> Option<(State, String)> {
    let Some(pull) = recipe_pull(url) else {
        let address = bare(url) + "/";
        let page = RECIPE_SITES.iter().find_map(|site| address.strip_prefix(site))?;
        let page = page.split(['?', '#']).next().unwrap_or_default().trim_matches('/');
        if page.is_empty() || page == "intro" {
            return Some((
                State::Reviewer,
                "This is the site's front page, and not one recipe's.".to_owned(),
            ));
        }
        return Some((State::Holds, "This address is on a site of published recipes.".to_owned()));
    };
    let (state, clause) = match linked.get(&pull) {
        Some(PullState::Merged) => (State::Holds, "is merged"),
        Some(PullState::Open) => (State::Fails, "is still open"),
        Some(PullState::Draft) => (State::Fails, "is still a draft"),
        Some(PullState::Closed) => (State::Fails, "was closed without merging"),
        Some(PullState::Missing) => (State::Fails, "does not exist"),
        None => (State::Reviewer, "must be merged, and its state has not been looked up"),
    };
    Some((state, format!("`{pull}` {clause}.")))
}

pub(super) fn accepted() -> String {
    let [vllm, sglang] = RECIPE_REPOSITORIES;
    let [recipes, cookbook] = RECIPE_SITES;
    format!("a merged PR in `{vllm}` or `{sglang}`, or a page under `{recipes}` or `{cookbook}`")
}
