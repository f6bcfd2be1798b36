//! Turns places into evidence, linked to their lines on GitHub where they are in a commit.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::Evidence;
use crate::options::UPSTREAM;
use crate::rules::Context;
use crate::{Place, Setting, words};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'-')
    .remove(b'_')
    .remove(b'.');

/// A line or a file, at the head unless the place says otherwise.
pub(super) fn place(cx: &Context, place: &Place, message: impl Into<String>) -> Evidence {
    let revision = place
        .revision
        .as_ref()
        .map_or(&cx.change.head.name, |revision| &revision.name);
    let other = place
        .revision
        .as_ref()
        .and_then(|revision| revision.repository.as_ref());
    let is_commit = words::short(revision) != revision;
    let line = if place.whole_file {
        None
    } else {
        Some(place.line)
    };
    let anchor = match line {
        // A Markdown file shows its lines only in the plain view.
        Some(line) if place.path.ends_with(".md") => format!("?plain=1#L{line}"),
        Some(line) => format!("#L{line}"),
        None => String::new(),
    };
    let site = other.map_or_else(
        || site(cx),
        |repository| format!("https://github.com/{repository}"),
    );
    let url = format!(
        "{site}/blob/{revision}/{}{anchor}",
        utf8_percent_encode(&place.path, RESERVED)
    );
    let evidence = if is_commit {
        Evidence::page(message, &url)
    } else {
        Evidence::text(message)
    };
    Evidence {
        path: Some(place.path.to_string()),
        line,
        at_tip: place.revision.is_some(),
        ..evidence
    }
}

/// A line at the base branch's tip.
pub(super) fn tip(cx: &Context, line: &Place, message: impl Into<String>) -> Evidence {
    place(cx, &cx.tip.snapshot.own(line.clone()), message)
}

pub(super) fn setting(cx: &Context, role: &str, setting: &Setting) -> Evidence {
    place(
        cx,
        &setting.place,
        format!(
            "{role}: `{} = {}`",
            setting.name,
            words::clipped(&setting.value)
        ),
    )
}

/// The repository's page.
fn site(cx: &Context) -> String {
    match cx
        .options
        .pull
        .as_ref()
        .and_then(|pull| pull.url.rsplit_once("/pull/"))
    {
        Some((site, _)) => site.to_owned(),
        None => format!(
            "https://github.com/{}",
            cx.options.repository.as_deref().unwrap_or(UPSTREAM)
        ),
    }
}
