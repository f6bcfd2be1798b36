//! How severities, states, waits and failures look.

use sweepcheck_core::{Severity, State};
use sweepcheck_github::Error;
use yew::prelude::*;

use super::hooks::use_dispatch;
use super::text::{capitalised, prose};
use super::{Icon, link};
use crate::browser::access::Access;
use crate::session::{Action, Failure};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    Bad,
    Caution,
    Info,
    Good,
    Open,
    Muted,
}

impl Tone {
    pub fn class(self) -> &'static str {
        match self {
            Self::Bad => "bad",
            Self::Caution => "caution",
            Self::Info => "info",
            Self::Good => "good",
            Self::Open => "open",
            Self::Muted => "muted",
        }
    }

    pub fn icon(self) -> Html {
        let icon = match self {
            Self::Bad => Icon::Error,
            Self::Caution => Icon::Warning,
            Self::Info => Icon::Note,
            Self::Good => Icon::Pass,
            Self::Open => Icon::Unknown,
            Self::Muted => Icon::Skip,
        };
        html! { <span class={classes!("toned", self.class())}>{ icon.html() }</span> }
    }

    pub fn pill(self, text: &str) -> Html {
        html! { <span class={classes!("pill", self.class())}>{ text }</span> }
    }

    /// A sentence behind this tone's icon.
    pub fn remark(self, text: &str) -> Html {
        html! { <p class="remark">{ self.icon() }<span>{ prose(text) }</span></p> }
    }

    pub fn notice(self, body: Html) -> Html {
        let role = if self == Self::Bad { "alert" } else { "status" };
        html! { <div class={classes!("notice", self.class())} {role}>{ self.icon() }{ body }</div> }
    }
}

impl From<Severity> for Tone {
    fn from(severity: Severity) -> Self {
        match severity {
            Severity::Error => Self::Bad,
            Severity::Warning => Self::Caution,
            Severity::Note => Self::Info,
        }
    }
}

impl From<State> for Tone {
    fn from(state: State) -> Self {
        match state {
            State::Holds => Self::Good,
            State::Fails => Self::Bad,
            State::NotApplicable => Self::Muted,
            State::Reviewer => Self::Open,
        }
    }
}

pub fn working(what: &str) -> Html {
    html! { <p class="working" role="status"><span class="spinner" />{ what }{ "…" }</p> }
}

pub fn empty(text: &str) -> Html {
    html! { <p class="empty">{ prose(text) }</p> }
}

#[derive(Properties, PartialEq)]
pub struct Props {
    pub failure: Failure,
    pub retry: Callback<()>,
    /// Further things to do about it.
    #[prop_or_default]
    pub children: Html,
}

/// A failure's cause, and the ways on from it.
#[component]
pub fn Failed(
    Props {
        failure,
        retry,
        children,
    }: &Props,
) -> Html {
    let settings = use_dispatch().reform(|_| Action::ShowSettings(true));
    let token = match failure {
        Failure::GitHub(
            Error::RateLimited {
                anonymous: true, ..
            }
            | Error::FilesLimited {
                api_would_do: true, ..
            }
            | Error::NotFound {
                reason: None,
                anonymous: true,
                ..
            },
        ) => Some("Add a token"),
        Failure::GitHub(Error::Refused {
            status: 401 | 403, ..
        }) => Some("Change the token"),
        _ => None,
    };
    Tone::Bad.notice(html! {
        <>
            <p>{ prose(&capitalised(&failure.to_string())) }</p>
            <div class="actions">
                { children.clone() }
                if let Some(label) = token {
                    { link::new_token(&Access::load().server, "button") }
                    <button type="button" class="button" onclick={settings}>{ label }</button>
                }
                <button type="button" class="button" onclick={retry.reform(|_| ())}>{ "Try again" }</button>
            </div>
        </>
    })
}
