//! Why GitHub did not give a complete answer.

use std::fmt;

/// `what` is the thing that was asked for, in words. No message holds the token.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// An address, name or token is malformed; nothing was sent.
    BadInput(String),
    NotFound {
        what: String,
        anonymous: bool,
    },
    RateLimited {
        /// When the quota returns, in seconds since 1970.
        reset: Option<u64>,
        /// How many seconds GitHub asks to be left alone; this overrides `reset`.
        retry_after: Option<u64>,
        anonymous: bool,
    },
    /// Any other status, with GitHub's own message.
    Refused {
        what: String,
        status: u16,
        message: String,
    },
    /// No response arrived whole, on two tries.
    Connection {
        what: String,
        cause: String,
    },
    /// The answer is not what GitHub documents, or cannot be had whole.
    BadAnswer {
        what: String,
        cause: String,
    },
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BadInput(why) => f.write_str(why),
            Self::NotFound { what, anonymous } => {
                let hint = if *anonymous { "needs a token" } else { "needs a token that can read it" };
                write!(f, "GitHub cannot find {what} (404); a private repository {hint}")
            }
            Self::RateLimited { reset, retry_after, anonymous } => {
                f.write_str("GitHub's rate limit is used up; ")?;
                match (retry_after, reset) {
                    (Some(seconds), _) => write!(f, "try again in {seconds} seconds")?,
                    (None, Some(time)) => {
                        write!(
                            f,
                            "it resets at {:02}:{:02}:{:02} UTC",
                            time / 3600 % 24,
                            time / 60 % 60,
                            time % 60
                        )?;
                    }
                    (None, None) => f.write_str("try again in a minute")?,
                }
                f.write_str(if *anonymous { ", and a token raises it" } else { "" })
            }
            Self::Refused { status: 401, message, .. } => {
                write!(f, "GitHub does not accept the token (401: {message})")
            }
            Self::Refused { what, status: status @ 500.., message } => {
                write!(f, "GitHub failed to serve {what} ({status}: {message}); try again later")
            }
            Self::Refused { what, status, message } => {
                write!(f, "GitHub refused {what} ({status}: {message})")
            }
            Self::Connection { what, cause } => {
                write!(f, "the connection failed while fetching {what}: {cause}")
            }
            Self::BadAnswer { what, cause } => write!(f, "cannot use GitHub's answer for {what}: {cause}"),
        }
    }
}

impl std::error::Error for Error {}
