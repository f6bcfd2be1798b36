//! Reviews that are given other repositories, and small engines to give them.

use crate::testing::{Repo, options};
use crate::workspace::{ChangeReview, Need, Progress, Supply, Workspace};
use crate::{Error, Input, Options, Report};

/// Each with its name and its revision. A repository that is not among them is unavailable.
pub(super) type Others<'a> = [(&'a str, &'a str, Repo)];

pub(super) struct Session<'a> {
    pub review: ChangeReview,
    base: &'a Repo,
    head: &'a Repo,
    others: &'a Others<'a>,
    /// What it has asked of other repositories.
    pub asked: Vec<Need>,
}

impl<'a> Session<'a> {
    pub fn new(base: &'a Repo, head: &'a Repo, others: &'a Others<'a>, options: Options) -> Self {
        let input = Input::Trees {
            base: base.tree("base"),
            head: head.tree("head"),
            tip: None,
        };
        Self {
            review: Workspace::new().review(input, options),
            base,
            head,
            others,
            asked: Vec::new(),
        }
    }

    pub fn finish<T>(
        &mut self,
        ask: impl Fn(&mut ChangeReview) -> Result<Progress<T>, Error>,
    ) -> T {
        loop {
            let needs = match ask(&mut self.review).unwrap() {
                Progress::Done(value) => return value,
                Progress::Needs(needs) => needs,
            };
            for need in needs {
                self.review.supply(&need, self.answer(&need));
                if need.other_repository().is_some() {
                    self.asked.push(need);
                }
            }
        }
    }

    fn answer(&self, need: &Need) -> Supply {
        let (Need::File { revision, .. } | Need::Listing { revision, .. }) = need else {
            return Supply::Unavailable("there is no registry".into());
        };
        let repo = match need.other_repository() {
            None if revision == "base" => Some(self.base),
            None => Some(self.head),
            Some(name) if self.others.iter().all(|(own, ..)| *own != name) => {
                return Supply::Unavailable("it was not given".into());
            }
            Some(name) => self
                .others
                .iter()
                .find(|(own, at, _)| *own == name && at == revision)
                .map(|(.., repo)| repo),
        };
        match (need, repo) {
            (Need::Listing { .. }, Some(repo)) => Supply::Listing(repo.tree(revision)),
            (Need::File { path, .. }, Some(repo)) if repo.files.contains_key(path) => {
                Supply::Contents(repo.text(path).into())
            }
            _ => Supply::Absent,
        }
    }
}

pub(super) fn review(base: &Repo, head: &Repo, others: &Others) -> Report {
    Session::new(base, head, others, options()).finish(ChangeReview::check)
}

/// One of the made-up repositories in `tests/fixtures/outside`.
pub(super) fn other(name: &str) -> Repo {
    Repo::fixture(&format!("outside/{name}"))
}

/// Why the rule left something unchecked.
pub(super) fn reasons<'a>(report: &'a Report, rule: &str) -> Vec<&'a str> {
    report
        .not_checked
        .iter()
        .filter(|line| line.rule.as_deref() == Some(rule))
        .map(|line| line.why.as_str())
        .collect()
}
