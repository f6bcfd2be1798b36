//! The address. It lives in the fragment, so the site works on any static host under any path.
//!
//! It names only what to show. The server and the token are settings, which no link can change.

use std::fmt;

use itertools::Itertools;
use strum::{EnumString, IntoStaticStr, VariantArray};
use sweepcheck_github::{PullRef, Repository};

use super::selection::Selection;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Route {
    Review(Position),
    Pulls {
        repository: Repository,
        selection: Selection,
    },
    Paste,
    Rules {
        rule: Option<String>,
    },
    Unknown,
}

/// Where in a review the reader is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Position {
    pub source: Source,
    pub view: View,
    /// The file and line that are open beside the view.
    pub peek: Option<(String, u32)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    Pull(PullRef),
    Example(Example),
    Pasted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Example {
    Recipes,
    Launchers,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, strum::Display, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum View {
    Findings,
    Files,
    Runs,
    SignOff,
}

impl Example {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl Source {
    pub fn at(&self, view: View) -> Route {
        Route::Review(Position {
            source: self.clone(),
            view,
            peek: None,
        })
    }
}

impl Position {
    pub fn peeking(&self, peek: Option<(String, u32)>) -> Route {
        Route::Review(Self {
            peek,
            ..self.clone()
        })
    }
}

impl Route {
    pub fn pull(repository: &Repository, number: u32) -> Self {
        let repository = repository.clone();
        Source::Pull(PullRef { repository, number }).at(View::Findings)
    }

    pub fn pulls(repository: Repository, words: &str) -> Self {
        Self::Pulls {
            repository,
            selection: Selection {
                words: words.to_owned(),
                ..Selection::default()
            },
        }
    }

    pub fn parse(fragment: &str) -> Self {
        let fragment = fragment.trim_start_matches('#');
        let (path, query) = fragment.split_once('?').unwrap_or((fragment, ""));
        let parts: Vec<&str> = path.split('/').filter(|part| !part.is_empty()).collect();
        Self::from_parts(&parts, query).unwrap_or(Self::Unknown)
    }

    fn from_parts(parts: &[&str], query: &str) -> Option<Self> {
        let field = |name: &str| {
            form_urlencoded::parse(query.as_bytes())
                .find(|pair| pair.0 == name)
                .map(|pair| pair.1.into_owned())
        };
        let (source, rest) = match parts {
            [] => (Source::Example(Example::Recipes), parts),
            [owner, name, "pulls"] => {
                let repository = format!("{owner}/{name}").parse().ok()?;
                return Some(Self::Pulls {
                    repository,
                    selection: Selection::read(field),
                });
            }
            [owner, name, "pull", number, rest @ ..] => {
                let repository = format!("{owner}/{name}").parse().ok()?;
                (
                    Source::Pull(PullRef {
                        repository,
                        number: number.parse().ok()?,
                    }),
                    rest,
                )
            }
            ["paste"] => return Some(Self::Paste),
            ["rules", rule @ ..] => {
                return Some(Self::Rules {
                    rule: rule.first().map(|id| id.to_string()),
                });
            }
            ["example", name, rest @ ..] => (Source::Example(name.parse().ok()?), rest),
            ["pasted", rest @ ..] => (Source::Pasted, rest),
            _ => return None,
        };
        let view = match rest {
            [name] => name.parse().unwrap_or(View::Findings),
            _ => View::Findings,
        };
        let line = field("line")
            .and_then(|line| line.parse().ok())
            .unwrap_or(1);
        let peek = field("file").map(|path| (path, line));
        Some(Self::Review(Position { source, view, peek }))
    }

    pub fn source(&self) -> Option<&Source> {
        match self {
            Self::Review(position) => Some(&position.source),
            _ => None,
        }
    }

    pub fn shows_file(&self) -> bool {
        matches!(self, Self::Review(Position { peek: Some(_), .. }))
    }

    pub fn repository(&self) -> Option<&Repository> {
        match (self, self.source()) {
            (Self::Pulls { repository, .. }, _)
            | (_, Some(Source::Pull(PullRef { repository, .. }))) => Some(repository),
            _ => None,
        }
    }
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Review(position) => write!(f, "#/{position}"),
            Self::Pulls {
                repository,
                selection,
            } => {
                let fields = selection.fields();
                let mark = if fields.is_empty() { "" } else { "?" };
                let pair = |(name, value): &(&str, String)| format!("{name}={}", escaped(value));
                write!(
                    f,
                    "#/{repository}/pulls{mark}{}",
                    fields.iter().map(pair).join("&")
                )
            }
            Self::Paste => f.write_str("#/paste"),
            Self::Rules { rule: None } => f.write_str("#/rules"),
            Self::Rules { rule: Some(rule) } => write!(f, "#/rules/{rule}"),
            Self::Unknown => f.write_str("#/"),
        }
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.source {
            Source::Pull(PullRef { repository, number }) => {
                write!(f, "{repository}/pull/{number}")?
            }
            Source::Example(example) => write!(f, "example/{}", example.name())?,
            Source::Pasted => f.write_str("pasted")?,
        }
        if self.view != View::Findings {
            write!(f, "/{}", self.view)?;
        }
        let Some((path, line)) = &self.peek else {
            return Ok(());
        };
        write!(f, "?file={}&line={line}", escaped(path))
    }
}

fn escaped(text: &str) -> String {
    form_urlencoded::byte_serialize(text.as_bytes())
        .collect::<String>()
        .replace("%2F", "/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn published_addresses_keep_their_meaning() {
        for address in [
            "#/owner-a/fork/pull/12",
            "#/owner-a/fork/pull/12/sign-off",
            "#/owner-a/fork/pull/12/runs?file=docs/a+%26+%E6%96%87.md&line=7",
            "#/owner-a/fork/pulls",
            "#/rules/fork/pulls?q=b200+mtp",
            "#/a/b/pulls?q=mtp&needs=me&only=at-risk&sort=gpu-hours&reverse=1",
            "#/example/launchers/files",
            "#/pasted",
            "#/paste",
            "#/rules",
            "#/rules/target-missing",
        ] {
            assert_eq!(Route::parse(address).to_string(), address);
        }
    }

    #[test]
    fn no_address_is_the_example() {
        assert_eq!(
            Route::parse(""),
            Source::Example(Example::Recipes).at(View::Findings)
        );
    }

    #[test]
    fn a_repository_cannot_lead_to_another_path_of_the_api() {
        for address in [
            "#/../user/pulls",
            "#/a/%2e%2e/pull/1",
            "#/a@b/c/pull/1",
            "#/a/b/pull/x",
        ] {
            assert_eq!(Route::parse(address), Route::Unknown, "{address}");
        }
    }
}
