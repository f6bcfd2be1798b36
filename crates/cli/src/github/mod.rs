//! The binary's side of GitHub: the server and token of the environment, and blocking calls.

mod agent;
mod http;
pub mod list;

use anyhow::{Context, Result};
use pollster::block_on;
use sweepcheck_core::Options;
use sweepcheck_core::workspace::{Need, Supply};
use sweepcheck_github::{Client, Opened, Posted, PullRef, Repository, Server, Summary};

use crate::stdio;
pub use agent::agent;
pub use http::Http;

/// Fewer requests than this will not see a sign-off through.
const LOW_QUOTA: u64 = 10;

/// One repository on GitHub.
pub struct GitHub {
    pub client: Client<Http>,
    pub repository: Repository,
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

impl GitHub {
    /// Without a name it is `GH_REPO`, a workflow's own repository, or else upstream.
    pub fn new(repository: Option<&str>) -> Result<Self> {
        let token = variable("GH_TOKEN").or_else(|| variable("GITHUB_TOKEN"));
        let server = Server::new(variable("GITHUB_API_URL").as_deref(), token.as_deref())?;
        let name = repository
            .map(str::to_owned)
            .or_else(|| variable("GH_REPO"))
            .or_else(|| variable("GITHUB_REPOSITORY"));
        let repository = name
            .map(|name| name.parse())
            .transpose()?
            .unwrap_or_default();
        Ok(Self {
            client: Client::new(Http, server),
            repository,
        })
    }

    pub fn list(&self) -> Result<Vec<Summary>> {
        Ok(block_on(self.client.list(&self.repository))?)
    }

    /// Opens a pull request by its number or address, and moves to its repository.
    pub fn open(&mut self, pull: &str) -> Result<Opened> {
        let opened = block_on(self.client.open(&PullRef::parse(pull, &self.repository)?))?;
        self.repository = opened.repository.clone();
        if let Some(quota) = self
            .client
            .rate_limit()
            .filter(|quota| quota.remaining < LOW_QUOTA)
        {
            stdio::tell(
                "note",
                &format!(
                    "{} of GitHub's {} requests an hour are left",
                    quota.remaining, quota.limit
                ),
            );
        }
        Ok(opened)
    }

    pub fn answer(&self, needs: &[Need]) -> Result<Vec<Supply>> {
        Ok(block_on(self.client.answer(&self.repository, needs))?)
    }
}

/// If the change came from GitHub, adds its sign-off evidence and the states of the recipe links
/// in the text.
pub fn add_evidence(options: &mut Options, text: &str) -> Result<()> {
    let Some(pull) = &mut options.pull else {
        return Ok(());
    };
    let GitHub { client, repository } = GitHub::new(options.repository.as_deref())?;
    block_on(client.evidence(&repository, pull))?;
    if options.scores.is_none() {
        block_on(client.download_scores(&repository, pull));
    }
    Ok(block_on(client.look_up_links(pull, text))?)
}

/// Puts the Markdown in the pull request's one sweepcheck comment.
pub fn comment(options: &Options, markdown: &str) -> Result<()> {
    let number = options
        .pr_number
        .context("`--comment` needs a pull request: name one, or give `--pr-number`")?;
    let GitHub { client, repository } = GitHub::new(options.repository.as_deref())?;
    let outcome = match block_on(client.comment(&PullRef { repository, number }, markdown))? {
        Posted::Created(url) => format!("posted {url}"),
        Posted::Updated(url) => format!("updated {url}"),
        Posted::Unchanged(url) => format!("{url} is up to date"),
        Posted::ReadOnly => {
            "no comment was posted: the token is read-only, as it is for a fork's PR".to_owned()
        }
    };
    stdio::tell("note", &outcome);
    Ok(())
}
