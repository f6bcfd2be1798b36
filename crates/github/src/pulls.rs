//! Lists pull requests, and opens one for review.

use itertools::Itertools;
use sweepcheck_core::queue::Row;
use sweepcheck_core::{Input, Options, Pull, PullState};

use crate::client::Call;
use crate::names::escaped;
use crate::{Client, Error, PullRef, Repository, Transport, wire};

/// A pull request in a list.
#[derive(Clone, Debug, PartialEq)]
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
    /// All but its commits and its activity.
    pub pull: Pull,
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
    fn of(found: wire::Pull) -> Self {
        Self {
            number: found.number,
            title: found.title.clone(),
            author: found.author(),
            branch: found.head.name.clone(),
            labels: found.labels(),
            draft: found.draft,
            updated_at: found.updated_at.clone(),
            pull: facts(found),
        }
    }

    /// Its row of the queue, before any review.
    pub fn row(&self) -> Row {
        Row::new(&self.pull, &self.updated_at)
    }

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
        // One that is updated between two pages is on both.
        Ok(pages
            .into_iter()
            .flatten()
            .unique_by(|pull| pull.number)
            .map(Summary::of)
            .collect())
    }

    /// One pull request as a list would give it, open or not, in one request.
    pub async fn summary(&self, wanted: &PullRef) -> Result<Summary, Error> {
        Ok(Summary::of(self.named_pull(wanted).await?))
    }

    /// The pull request's three trees and its facts, normally in four requests.
    pub async fn open(&self, wanted: &PullRef) -> Result<Opened, Error> {
        let found = self.named_pull(wanted).await?;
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
        let mut pull = facts(found);
        add_commits(&mut pull, comparison);
        options.pull = Some(pull);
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

    /// One that a person has named. GitHub answers a mistyped number as it does a hidden repository,
    /// so a second request tells them apart.
    async fn named_pull(&self, wanted: &PullRef) -> Result<wire::Pull, Error> {
        let mut found = self.pull(wanted).await;
        if let Err(Error::NotFound {
            reason: reason @ None,
            ..
        }) = &mut found
        {
            let url = format!("{}/repos/{}", self.server.api, wanted.repository);
            if self.one(Call::get("the repository", url)).await.is_ok() {
                *reason = Some("the repository has no pull request with that number".to_owned());
            }
        }
        found
    }

    pub(crate) async fn pull(&self, wanted: &PullRef) -> Result<wire::Pull, Error> {
        let path = format!("pulls/{}", wanted.number);
        self.json(self.api(format!("pull request {wanted}"), &wanted.repository, &path))
            .await
    }
}

fn facts(found: wire::Pull) -> Pull {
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
    pull
}

pub(crate) fn add_commits(pull: &mut Pull, comparison: wire::Comparison) {
    pull.commit_count = comparison.total_commits;
    pull.commits = comparison
        .commits
        .into_iter()
        .map(|commit| commit.sha)
        .collect();
}
