//! Names of repositories and pull requests, as people type them.

use std::fmt;
use std::str::FromStr;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::Error;

/// `owner/name`. The default is upstream InferenceX.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Repository(String);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PullRef {
    pub repository: Repository,
    pub number: u32,
}

impl Default for Repository {
    fn default() -> Self {
        Self("SemiAnalysisAI/InferenceX".to_owned())
    }
}

impl FromStr for Repository {
    type Err = Error;

    /// Takes `owner/name`, the address of any page of the repository, or that of a git remote.
    fn from_str(text: &str) -> Result<Self, Error> {
        let path = without_host(text.trim());
        let is_name = |name: &&str| {
            !name.bytes().all(|byte| byte == b'.')
                && name
                    .bytes()
                    .all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
        };
        let mut parts = path.split(['/', '#', '?']);
        let name = |part: Option<&'_ str>| {
            part.map(|part| part.trim_end_matches(".git"))
                .filter(is_name)
                .map(str::to_owned)
        };
        match (name(parts.next()), name(parts.next())) {
            (Some(owner), Some(name)) => Ok(Self(format!("{owner}/{name}"))),
            _ => Err(Error::BadInput(format!(
                "{path:?} is not a repository: write `owner/name`"
            ))),
        }
    }
}

impl PullRef {
    /// Takes `123` or `#123`, which are in `default`; `owner/name#123`; or the address of any tab
    /// of a pull request. The address's host is ignored, so it cannot redirect a request.
    pub fn parse(text: &str, default: &Repository) -> Result<Self, Error> {
        let path = without_host(text.trim());
        let (repository, number) = match path.split_once("/pull/") {
            Some((repository, rest)) => (
                repository,
                rest.split(['/', '#', '?', '.']).next().unwrap_or_default(),
            ),
            None => path.split_once('#').unwrap_or(("", path)),
        };
        let number = number
            .parse()
            .ok()
            .filter(|number| *number > 0)
            .ok_or_else(|| {
                Error::BadInput(format!(
                    "{path:?} is not a pull request: give its number or its address"
                ))
            })?;
        Ok(Self {
            repository: if repository.is_empty() {
                default.clone()
            } else {
                repository.parse()?
            },
            number,
        })
    }
}

/// An owner's name has no dot, colon or `@`, so a first part that has one is a host.
fn without_host(text: &str) -> &str {
    if let Some((_, rest)) = text.split_once("://") {
        return rest.split_once('/').map_or("", |(_, path)| path);
    }
    match text.split_once(['/', ':']) {
        Some((host, path)) if host.contains(['.', '@']) => path,
        _ => text,
    }
}

/// A path or a branch's name, fit to stand in a URL.
pub(crate) fn escaped(path: &str) -> impl fmt::Display {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
        .remove(b'/')
        .remove(b'-')
        .remove(b'_')
        .remove(b'.');
    utf8_percent_encode(path, RESERVED)
}

impl fmt::Display for Repository {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl fmt::Display for PullRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}#{}", self.repository, self.number)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pull_request_is_named_in_many_ways() {
        let parse =
            |text| PullRef::parse(text, &"a/b".parse().unwrap()).map(|pull| pull.to_string());
        for text in [
            "7",
            " #7\n",
            "a/b#7",
            "github.com/a/b/pull/7",
            "https://github.com/a/b/pull/7.diff",
        ] {
            assert_eq!(parse(text).as_deref(), Ok("a/b#7"), "{text}");
        }
        assert_eq!(
            parse("https://github.com/c/d.e/pull/7/files#diff-1").as_deref(),
            Ok("c/d.e#7")
        );
        for text in [
            "",
            "0",
            "main",
            "https://github.com/a/b/issues/7",
            "a/..#7",
            "a b/c#7",
            "99999999999",
        ] {
            assert!(parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_remote_names_its_repository() {
        for text in [
            "a/b",
            "git@github.com:a/b.git",
            "https://me:pw@github.com/a/b.git",
            "ssh://git@host:22/a/b",
        ] {
            assert_eq!(
                text.parse::<Repository>().unwrap().to_string(),
                "a/b",
                "{text}"
            );
        }
        assert!("/srv/a/b".parse::<Repository>().is_err());
    }
}
