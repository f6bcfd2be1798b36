//! Turns places into evidence, linked to their lines on GitHub where they are in a commit.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::Evidence;
use crate::options::UPSTREAM;
use crate::rules::Context;
use crate::{Place, Setting, words};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.');

/// A line at the head.
pub(super) fn head(cx: &Context, place: &Place, message: impl Into<String>) -> Evidence {
    at(cx, &cx.change.head.name, place, message.into())
}

/// A line at the base branch's tip.
pub(super) fn tip(cx: &Context, place: &Place, message: impl Into<String>) -> Evidence {
    Evidence { at_tip: true, ..at(cx, &cx.change.tip.name, place, message.into()) }
}

pub(super) fn setting(cx: &Context, role: &str, setting: &Setting) -> Evidence {
    head(cx, &setting.place, format!("{role}: `{} = {}`", setting.name, words::clipped(&setting.value)))
}

fn at(cx: &Context, revision: &str, place: &Place, message: String) -> Evidence {
    let is_commit = revision.len() >= 40 && revision.bytes().all(|byte| byte.is_ascii_hexdigit());
    let path = &*place.path;
    let line = place.line;
    // A Markdown file shows its lines only in the plain view.
    let view = if path.ends_with(".md") { "?plain=1" } else { "" };
    let url = format!("{}/blob/{revision}/{}{view}#L{line}", site(cx,), utf8_percent_encode(path, RESERVED));
    let evidence = if is_commit { Evidence::page(message, &url) } else { Evidence::text(message) };
    Evidence { path: Some(path.to_owned()), line: Some(line), ..evidence }
}

/// The repository's page.
fn site(cx: &Context) -> String {
    match cx.options.pull.as_ref().and_then(|pull| pull.url.rsplit_once("/pull/")) {
        Some((site, _)) => site.to_owned(),
        None => format!("https://github.com/{}", cx.options.repository.as_deref().unwrap_or(UPSTREAM)),
    }
}
