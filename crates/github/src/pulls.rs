//! Lists pull requests, and opens one for review.

use itertools::Itertools;
use sweepcheck_core::{Input, Options, Pull, PullState};

use crate::names::escaped;
use crate::{Client, Error, PullRef, Repository, Transport, wire};

/// A pull request in a list.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    pub number: u32,
    pub title: String,
    pub author: String,
    pub branch: String,
    pub labels: Vec<String>,
    pub draft: bool,
    /// In ISO 8601.
    pub updated_at: String,
}

/// What a review of a pull request starts from.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Opened {
    /// Its present name, which differs from the one asked for after a rename. Fetch contents from it.
    pub repository: Repository,
    pub input: Input,
    /// With the number, the repository and `pull`. The date is the caller's to set.
    pub options: Options,
}

impl Summary {
    /// Whether each word of the query is in the number, title, author, branch or labels.
    /// Searching a list that is already here costs no request.
    pub fn matches(&self, query: &str) -> bool {
        let Self {
            number,
            title,
            author,
            branch,
            labels,
            ..
        } = self;
        let text =
            format!("#{number} {title} @{author} {branch} {}", labels.join(" ")).to_lowercase();
        query
            .to_lowercase()
            .split_whitespace()
            .all(|word| text.contains(word))
    }
}

impl<T: Transport> Client<T> {
    /// Every open pull request, the most recently updated first. It costs a request for each hundred.
    pub async fn list(&self, repository: &Repository) -> Result<Vec<Summary>, Error> {
        let path = "pulls?state=open&sort=updated&direction=desc&per_page=100";
        let call = self.api(
            format!("the pull requests of {repository}"),
            repository,
            path,
        );
        let pages: Vec<Vec<wire::Pull>> = self.pages(call).await?;
        let summary = |pull: wire::Pull| Summary {
            number: pull.number,
            author: pull.author(),
            labels: pull.labels(),
            title: pull.title,
            branch: pull.head.name,
            draft: pull.draft,
            updated_at: pull.updated_at,
        };
        // One that is updated between two pages is on both.
        Ok(pages
            .into_iter()
            .flatten()
            .unique_by(|pull| pull.number)
            .map(summary)
            .collect())
    }

    /// The pull request's three trees and its facts, normally in four requests.
    pub async fn open(&self, wanted: &PullRef) -> Result<Opened, Error> {
        let found = self.pull(wanted).await?;
        let repository = match &found.base.repo {
            Some(repo) => repo.full_name.parse()?,
            None => wanted.repository.clone(),
        };
        // `base.sha` trails the branch, so it serves only once the pull request is over: the branch
        // may by then contain the head, which would leave nothing to review.
        let tip = match found.state() {
            PullState::Open | PullState::Draft => &found.base.name,
            _ => &found.base.sha,
        };
        let pull = PullRef {
            repository: repository.clone(),
            number: wanted.number,
        };
        let comparison = self.compare(&pull, tip, &found.head.sha).await?;
        let input = self
            .sides(&repository, &comparison, &found.head.sha)
            .await?;

        let mut options = Options::default();
        options.pr_number = Some(found.number);
        options.repository = Some(repository.to_string());
        options.pull = Some(facts(found, comparison));
        Ok(Opened {
            repository,
            input,
            options,
        })
    }

    pub(crate) async fn compare(
        &self,
        pull: &PullRef,
        tip: &str,
        head: &str,
    ) -> Result<wire::Comparison, Error> {
        let path = format!("compare/{}...{}", escaped(tip), escaped(head));
        self.json(self.api(
            format!("the comparison of {pull} with `{tip}`"),
            &pull.repository,
            &path,
        ))
        .await
    }

    pub(crate) async fn pull(&self, wanted: &PullRef) -> Result<wire::Pull, Error> {
        let path = format!("pulls/{}", wanted.number);
        self.json(self.api(format!("pull request {wanted}"), &wanted.repository, &path))
            .await
    }
}

fn facts(found: wire::Pull, comparison: wire::Comparison) -> Pull {
    let name = |side: &wire::Branch| side.repo.as_ref().map(|repo| repo.full_name.clone());
    let mut pull = Pull::default();
    pull.number = found.number;
    pull.from_fork = name(&found.base) != name(&found.head);
    pull.state = found.state();
    pull.author = found.author();
    pull.labels = found.labels();
    pull.title = found.title;
    pull.body = found.body.unwrap_or_default();
    pull.url = found.html_url;
    pull.head = found.head.sha;
    pull.base_branch = found.base.name;
    pull.default_branch = found
        .base
        .repo
        .map(|repo| repo.default_branch)
        .unwrap_or_default();
    pull.commit_count = comparison.total_commits;
    pull.commits = comparison
        .commits
        .into_iter()
        .map(|commit| commit.sha)
        .collect();
    pull
}
