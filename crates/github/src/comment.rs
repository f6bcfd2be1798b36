//! The one comment that holds the review, edited in place.

use sweepcheck_core::defuse;

use crate::client::Call;
use crate::{Client, Error, PullRef, Transport, wire};

const MARKER: &str = "<!-- sweepcheck -->";
/// Who a workflow's `GITHUB_TOKEN` writes as.
const WORKFLOW_LOGIN: &str = "github-actions[bot]";
/// GitHub refuses more than 65,536 characters.
const BODY_BYTES: usize = 65_000;

/// What became of the comment, with its address.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Posted {
    Created(String),
    Updated(String),
    Unchanged(String),
    /// The token cannot write, as on a pull request from a fork.
    ReadOnly,
}

impl<T: Transport> Client<T> {
    /// Posts the Markdown, or puts it in place of what this token's owner posted before. Someone
    /// else's comment is left alone even if it has the marker. The text cannot be a sign-off.
    pub async fn comment(&self, pull: &PullRef, markdown: &str) -> Result<Posted, Error> {
        if !self.server.has_token() {
            return Err(Error::BadInput("a comment needs a token".to_owned()));
        }
        let login = self.login().await?;
        let body = body(markdown);
        let thread = format!("issues/{}/comments", pull.number);
        let is_ours = |comment: &wire::Comment| {
            comment
                .user
                .as_ref()
                .is_some_and(|user| user.login == login)
                && comment
                    .body
                    .as_ref()
                    .is_some_and(|body| body.starts_with(MARKER))
        };
        let (method, path, posted): (_, _, fn(String) -> Posted) = match self
            .comments(&pull.repository, &thread)
            .await?
            .into_iter()
            .find(is_ours)
        {
            Some(old) if old.body.as_ref() == Some(&body) => {
                return Ok(Posted::Unchanged(old.html_url));
            }
            Some(old) => (
                "PATCH",
                format!("issues/comments/{}", old.id),
                Posted::Updated,
            ),
            None => ("POST", thread, Posted::Created),
        };
        let call = self
            .api(format!("the comment on {pull}"), &pull.repository, &path)
            .sending(method, &serde_json::json!({ "body": body }));
        match self.json::<wire::Comment>(call).await {
            Ok(comment) => Ok(posted(comment.html_url)),
            Err(Error::Refused { status: 403, .. }) => Ok(Posted::ReadOnly),
            Err(error) => Err(error),
        }
    }

    /// An App's token, of which a workflow's is one, may not ask the REST API whose it is.
    async fn login(&self) -> Result<String, Error> {
        let call = Call::get("the token's owner", format!("{}/user", self.server.api));
        match self.json::<wire::User>(call).await {
            Ok(user) => Ok(user.login),
            Err(Error::Refused { status: 403, .. }) => match self.bot_login().await {
                Err(Error::Refused { status: 403, .. } | Error::NotFound { .. }) => {
                    Ok(WORKFLOW_LOGIN.to_owned())
                }
                login => login,
            },
            Err(error) => Err(error),
        }
    }
}

/// The notice of a cut goes first, since the cut may fall inside a fence or a folded section.
fn body(markdown: &str) -> String {
    let markdown = defuse(markdown.trim_end());
    if markdown.len() <= BODY_BYTES {
        return format!("{MARKER}\n{markdown}");
    }
    let fitting = &markdown[..markdown.floor_char_boundary(BODY_BYTES)];
    let whole_lines = fitting
        .rsplit_once('\n')
        .map_or(fitting, |(lines, _)| lines);
    format!(
        "{MARKER}\n*This review is too long for a comment and is cut short. The job's log has all of it.*\n\n{whole_lines}"
    )
}
