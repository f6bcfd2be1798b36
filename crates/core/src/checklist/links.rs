//! The links in a sign-off, and which of them count as upstream documentation of a recipe.

use std::collections::BTreeMap;

use itertools::Itertools;

use serde::{Deserialize, Serialize};

use super::State;
use crate::outside::cookbook::is_family;
use crate::{PullState, words};

/// Where an engine publishes its recipes.
struct Cookbook {
    engine: &'static str,
    repository: &'static str,
    site: &'static str,
    /// The folders of the repository that the site is made from.
    folders: &'static [&'static str],
}

const COOKBOOKS: [Cookbook; 2] = [
    Cookbook {
        engine: "vllm",
        repository: "vllm-project/recipes",
        site: "recipes.vllm.ai/",
        folders: &["models/"],
    },
    Cookbook {
        engine: "sglang",
        repository: "sgl-project/sglang",
        site: "docs.sglang.io/cookbook/",
        folders: &["docs/cookbook/", "docs_new/cookbook/"],
    },
];

/// A model that the change serves with vLLM or SGLang.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Served {
    pub engine: String,
    pub model: String,
    /// Its page in the engine's cookbook, if that was read and has one.
    pub page: Option<String>,
}

/// The web addresses in a text, without the punctuation or Markdown around them. A recipe's needs no scheme.
pub(super) fn urls(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| c.is_whitespace() || "<>()[]\"`，。".contains(c));
    words.filter_map(|word| {
        let is_recipes = |cookbook: &Cookbook| {
            word.starts_with(cookbook.site)
                || word
                    .strip_prefix("github.com/")
                    .is_some_and(|path| path.starts_with(cookbook.repository))
        };
        let start = if COOKBOOKS.iter().any(is_recipes) {
            0
        } else {
            word.find("https://").or_else(|| word.find("http://"))?
        };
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
    COOKBOOKS
        .iter()
        .any(|cookbook| cookbook.repository == repository)
        .then(|| format!("{repository}#{number}"))
}

/// The pull requests of the recipe repositories that a text links, as `owner/name#number`.
/// Their states belong in [`crate::Pull::linked`].
pub fn recipe_pulls(text: &str) -> Vec<String> {
    urls(text)
        .filter_map(recipe_pull)
        .sorted()
        .dedup()
        .collect()
}

/// Whether the link is one that the verifier takes; `None` if it is not a recipe's at all.
pub(super) fn judge(
    url: &str,
    linked: &BTreeMap<String, PullState>,
    served: &[Served],
) -> Option<(State, String)> {
    let address = bare(url);
    let address = format!(
        "{}/",
        address.split(['?', '#']).next()?.trim_end_matches('/')
    );
    let pull = recipe_pull(url);
    let (cookbook, page) = COOKBOOKS.iter().find_map(|cookbook| {
        let is_its_pull = pull
            .as_ref()
            .is_some_and(|pull| pull.starts_with(cookbook.repository));
        Some((
            cookbook,
            if is_its_pull {
                ""
            } else {
                cookbook.page(&address)?
            },
        ))
    })?;
    let own: Vec<&Served> = served
        .iter()
        .filter(|served| served.engine == cookbook.engine)
        .collect();
    if own.is_empty() && !served.is_empty() {
        let engine = cookbook.engine;
        return Some((
            State::Fails,
            format!("That is a recipe for `{engine}`, which the PR does not run."),
        ));
    }
    Some(match pull {
        Some(pull) => judge_pull(&pull, linked),
        None => judge_page(cookbook, page, &own),
    })
}

impl Cookbook {
    /// The page that an address names, on the site or as its file on the default branch.
    fn page<'a>(&self, address: &'a str) -> Option<&'a str> {
        if let Some(page) = address.strip_prefix(self.site) {
            return Some(page.trim_end_matches('/'));
        }
        let path = address.strip_prefix(&format!("github.com/{}/blob/main/", self.repository))?;
        let file = self
            .folders
            .iter()
            .find_map(|folder| path.strip_prefix(folder))?;
        Some(file.rsplit_once('.')?.0)
    }
}

fn judge_page(cookbook: &Cookbook, page: &str, served: &[&Served]) -> (State, String) {
    if page.is_empty() || page == "intro" {
        return (
            State::Fails,
            "This is the site's front page, and not one recipe's.".to_owned(),
        );
    }
    if served.is_empty() {
        return (
            State::Reviewer,
            "This is on a site of recipes; check that it is the model's page.".to_owned(),
        );
    }
    let address = format!("{}{page}", cookbook.site);
    let name = page.rsplit('/').next().unwrap_or(page);
    for Served { model, page, .. } in served {
        match page {
            Some(page) if bare(page) == address => {
                return (
                    State::Holds,
                    format!("This is the cookbook's page for `{model}`."),
                );
            }
            None if is_family(name, model) => {
                return (
                    State::Holds,
                    format!("This address is on a site of recipes, and is named for `{model}`."),
                );
            }
            _ => {}
        }
    }
    // The letters that a model's name starts with, which its whole series shares.
    let series = |path: &str| {
        let name = path.rsplit('/').next().unwrap_or(path);
        name.chars()
            .take_while(char::is_ascii_alphabetic)
            .collect::<String>()
            .to_lowercase()
    };
    let Some(related) = served
        .iter()
        .find(|served| series(&served.model) == series(name))
    else {
        let models = words::quoted(served.iter().map(|served| &served.model).unique());
        return (
            State::Fails,
            format!("`{name}` is not a page for {models}."),
        );
    };
    let known = related
        .page
        .as_ref()
        .map(|page| format!(", which is {page}"))
        .unwrap_or_default();
    (
        State::Reviewer,
        format!(
            "`{name}` may not be the page for `{}`{known}.",
            related.model
        ),
    )
}

fn judge_pull(pull: &str, linked: &BTreeMap<String, PullState>) -> (State, String) {
    let (state, clause) = match linked.get(pull) {
        Some(PullState::Merged) => (State::Holds, "is merged"),
        Some(PullState::Open) => (State::Fails, "is still open"),
        Some(PullState::Draft) => (State::Fails, "is still a draft"),
        Some(PullState::Closed) => (State::Fails, "was closed without merging"),
        Some(PullState::Missing) => (State::Fails, "does not exist"),
        None => (
            State::Reviewer,
            "must be merged, and its state has not been looked up",
        ),
    };
    (state, format!("`{pull}` {clause}."))
}

pub(super) fn accepted() -> String {
    let [vllm, sglang] = COOKBOOKS.map(|cookbook| cookbook.repository);
    let [recipes, cookbook] = COOKBOOKS.map(|cookbook| cookbook.site);
    format!("a merged PR in `{vllm}` or `{sglang}`, or a page under `{recipes}` or `{cookbook}`")
}
