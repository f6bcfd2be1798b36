//! What a sign-off needs from GitHub. It is fetched on demand, as it costs more than the review.

use sweepcheck_core::{Activity, Comment, CommitChecks, Pull, PullState, recipe_pulls};

use crate::names::escaped;
use crate::pulls::add_commits;
use crate::{Client, Error, PullRef, Repository, Transport, wire};

/// How far back to look for the sweep without a token, or for a row of the queue, at a request or
/// more for each commit. The checklist says when commits were left out.
const RECENT_COMMITS: usize = 12;
/// Links looked up in one text.
const LINKS: usize = 8;

impl<T: Transport> Client<T> {
    /// Adds the discussion, the check runs back to the newest green sweep, where its scores are, and
    /// the states of the recipe links in the description. Review again with the pull request so filled in.
    pub async fn evidence(&self, repository: &Repository, pull: &mut Pull) -> Result<(), Error> {
        let commits = if self.server.has_token() {
            usize::MAX
        } else {
            RECENT_COMMITS
        };
        self.activity_on(commits, repository, pull).await?;
        let activity = pull.activity.get_or_insert_default();
        if let Some(checks) = activity.checks.last()
            && checks.is_green()
            && checks.commit != pull.head
        {
            let [tree] = self.trees(repository, [&checks.commit]).await?;
            activity.swept = Some(tree);
        }
        if let Some(run) = pull.evaluated_run() {
            let artifact = self.find_artifact(repository, run).await;
            pull.activity.get_or_insert_default().artifact = artifact;
        }
        self.look_up_links(pull, &pull.body.clone()).await
    }

    /// Adds only the discussion and the recent check runs, which is all that the queue needs. The
    /// pull request may be one from a list, which names no commits.
    pub async fn activity(&self, repository: &Repository, pull: &mut Pull) -> Result<(), Error> {
        self.activity_on(RECENT_COMMITS, repository, pull).await
    }

    async fn activity_on(
        &self,
        commits: usize,
        repository: &Repository,
        pull: &mut Pull,
    ) -> Result<(), Error> {
        let number = pull.number;
        let mut activity = Activity::default();
        for (kind, list) in [
            ("issues", "comments"),
            ("pulls", "reviews"),
            ("pulls", "comments"),
        ] {
            let found = self
                .comments(repository, &format!("{kind}/{number}/{list}"))
                .await?;
            let posted = found
                .into_iter()
                .filter(|found| found.state.as_deref() != Some("PENDING"));
            activity
                .comments
                .extend(posted.map(|found| comment(found, kind == "issues")));
        }
        let at_head = self.checks(repository, &pull.head).await?;
        if pull.commits.is_empty() && !at_head.is_green() {
            let repository = repository.clone();
            let wanted = PullRef { repository, number };
            let comparison = self.compare(&wanted, &pull.base_branch, &pull.head).await?;
            add_commits(pull, comparison);
        }
        activity.checks.push(at_head);
        let earlier = pull.commits.iter().rev();
        for commit in earlier
            .filter(|commit| **commit != pull.head)
            .take(commits - 1)
        {
            if activity.checks.last().is_some_and(CommitChecks::is_green) {
                break;
            }
            activity.checks.push(self.checks(repository, commit).await?);
        }
        pull.activity = Some(activity);
        Ok(())
    }

    /// Records the state of each recipe pull request that the text links and that is not known to
    /// be merged, at a request each.
    pub async fn look_up_links(&self, pull: &mut Pull, text: &str) -> Result<(), Error> {
        let mut names = recipe_pulls(text);
        names.retain(|name| pull.linked.get(name) != Some(&PullState::Merged));
        for name in names.into_iter().take(LINKS) {
            let state = match self
                .pull(&PullRef::parse(&name, &Repository::default())?)
                .await
            {
                Err(Error::NotFound { .. }) if self.server.is_public() => PullState::Missing,
                // The recipe repositories are on github.com, so another server's answer proves nothing.
                Err(Error::NotFound { .. }) => continue,
                found => found?.state(),
            };
            pull.linked.insert(name, state);
        }
        Ok(())
    }

    pub(crate) async fn comments(
        &self,
        repository: &Repository,
        path: &str,
    ) -> Result<Vec<wire::Comment>, Error> {
        let call = self.api(
            "the pull request's discussion",
            repository,
            &format!("{path}?per_page=100"),
        );
        Ok(self
            .pages::<Vec<_>>(call)
            .await?
            .into_iter()
            .flatten()
            .collect())
    }

    async fn checks(&self, repository: &Repository, commit: &str) -> Result<CommitChecks, Error> {
        let path = format!("commits/{}/check-runs?per_page=100", escaped(commit));
        let pages: Vec<wire::CheckRuns> = self
            .pages(self.api(
                format!("the check runs of commit {commit}"),
                repository,
                &path,
            ))
            .await?;
        let mut checks = CommitChecks::default();
        checks.commit = commit.to_owned();
        checks.runs = pages.into_iter().flat_map(|page| page.check_runs).collect();
        Ok(checks)
    }
}

fn comment(found: wire::Comment, in_conversation: bool) -> Comment {
    let user = found.user.unwrap_or_default();
    let mut comment = Comment::default();
    comment.bot = user.kind == "Bot";
    comment.author = user.login;
    comment.association = found.author_association;
    comment.in_conversation = in_conversation;
    comment.body = found.body.unwrap_or_default();
    comment.url = found.html_url;
    comment
}
