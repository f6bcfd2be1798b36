//! Why GitHub did not give a complete answer.

/// `what` is the thing that was asked for, in words. No message holds the token.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An address, name or token is malformed; nothing was sent.
    #[error("{0}")]
    BadInput(String),
    #[error("GitHub cannot find {what} {}", why_not_found(.reason.as_deref(), *.anonymous))]
    NotFound {
        what: String,
        /// Without one, the repository may be hidden from us.
        reason: Option<String>,
        anonymous: bool,
    },
    /// The API's limit.
    #[error(
        "GitHub's rate limit is used up; {}{}",
        when_to_retry(*.retry_after, *.reset),
        if *.anonymous { ", and a token raises it" } else { "" }
    )]
    RateLimited {
        /// When the quota returns, in seconds since 1970.
        reset: Option<u64>,
        /// How many seconds GitHub asks to be left alone; this overrides `reset`.
        retry_after: Option<u64>,
        anonymous: bool,
    },
    /// The limit on raw URLs, where the API could not take their place.
    #[error(
        "GitHub limits the files that one address may read; {}{}",
        when_to_retry(Some(*.retry_after), None),
        if *.api_would_do { ", or give a token, with which they are read through the API" } else { "" }
    )]
    FilesLimited {
        /// In seconds.
        retry_after: u64,
        /// There is no token, and with one the API would serve this file.
        api_would_do: bool,
    },
    /// Any other status, with GitHub's own message.
    #[error("{}", refusal(.what, *.status, .message))]
    Refused {
        what: String,
        status: u16,
        message: String,
    },
    /// No response arrived whole, on two tries.
    #[error("the connection failed while fetching {what}: {cause}")]
    Connection { what: String, cause: String },
    /// The answer is not what GitHub documents, or cannot be had whole.
    #[error("cannot use GitHub's answer for {what}: {cause}")]
    BadAnswer { what: String, cause: String },
}

impl Error {
    /// Whether the next pull request would meet it too, so that a queue should halt.
    pub fn would_recur(&self) -> bool {
        matches!(
            self,
            Self::RateLimited { .. }
                | Self::FilesLimited { .. }
                | Self::Refused { status: 401, .. }
        )
    }
}

fn why_not_found(reason: Option<&str>, anonymous: bool) -> String {
    match reason {
        Some(reason) => format!("(404: {reason})"),
        None if anonymous => "(404); a private repository needs a token".to_owned(),
        None => "(404); a private repository needs a token that can read it".to_owned(),
    }
}

fn when_to_retry(retry_after: Option<u64>, reset: Option<u64>) -> String {
    match (retry_after, reset) {
        (Some(1), _) => "try again in a second".to_owned(),
        (Some(seconds), _) => format!("try again in {seconds} seconds"),
        (None, Some(time)) => {
            format!(
                "it resets at {:02}:{:02}:{:02} UTC",
                time / 3600 % 24,
                time / 60 % 60,
                time % 60
            )
        }
        (None, None) => "try again in a minute".to_owned(),
    }
}

fn refusal(what: &str, status: u16, message: &str) -> String {
    match status {
        401 => format!("GitHub does not accept the token (401: {message})"),
        500.. => format!("GitHub failed to serve {what} ({status}: {message}); try again later"),
        _ => format!("GitHub refused {what} ({status}: {message})"),
    }
}
