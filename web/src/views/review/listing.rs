//! A whole file at the head, with its findings and the lines that the change adds.

use std::collections::HashSet;
use std::rc::Rc;

use sweepcheck_core::Report;
use web_sys::HtmlElement;
use yew::prelude::*;

use super::finding;
use crate::browser::history;
use crate::model::syntax::Language;
use crate::session::Reviewed;
use crate::ui::code::{Line, Tone};
use crate::ui::hooks::use_answer;
use crate::ui::status::{self, Failed};

/// Lines built on each side of the one in question, and for each press of a button. A master
/// config has ten thousand.
const WINDOW: u32 = 200;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub reviewed: Reviewed,
    pub path: String,
    /// The line to scroll to.
    #[prop_or_default]
    pub line: Option<u32>,
}

#[component]
pub fn Listing(
    Props {
        reviewed,
        path,
        line,
    }: &Props,
) -> Html {
    let file = (reviewed.reviewer.clone(), path.clone());
    let (text, retry) = use_answer(file.clone(), |(reviewer, path)| async move {
        let text = reviewer.file(&path).await;
        text.map(|text| text.map(Rc::<str>::from))
    });
    let (added, _) = use_answer(file, {
        let reviewed = reviewed.clone();
        |(_, path)| async move { added_lines(&reviewed, &path).await }
    });
    let centre = line.or(first_fault(&reviewed.report, path)).unwrap_or(1);
    let window = use_state(|| (centre.saturating_sub(WINDOW), centre.saturating_add(WINDOW)));
    let node = use_node_ref();
    let is_sent_to_line = line.is_some();
    use_effect_with((node.clone(), text.is_some()), move |(node, _)| {
        if is_sent_to_line && let Some(listing) = node.cast::<HtmlElement>() {
            enter(&listing);
        }
    });
    let text = match text {
        None => return status::working("Reading the file"),
        Some(Err(failure)) => return html! { <Failed {failure} {retry} /> },
        Some(Ok(None)) => return status::empty("The head of this change has no such file."),
        Some(Ok(Some(text))) => text,
    };

    let (first, last) = *window;
    let findings = finding::concerning(&reviewed.report, path);
    let row = |(number, text): (u32, &str)| {
        let is_added = added.as_ref().is_some_and(|added| added.contains(&number));
        let tone = if is_added { Tone::Added } else { Tone::Plain };
        let row = Line {
            numbers: &[Some(number)],
            text,
            tone,
            current: *line == Some(number),
            mark: None,
        };
        html! { <>{ row.html(Language::of(path)) }{ finding::annotations(&findings, path, number) }</> }
    };
    let widen = |label: &str, to: (u32, u32)| {
        let window = window.setter();
        html! { <button type="button" class="gap" onclick={move |_| window.set(to)}>{ label }</button> }
    };
    let lines = (1..).zip(text.split_terminator('\n'));
    html! {
        <div class="code listing" ref={node} tabindex="0" role="group" aria-label={path.clone()}>
            if reviewed.report.subject.hunks_only {
                <div class="gap">{ "Lines outside the diff's hunks are not known, and are left blank." }</div>
            }
            if first > 1 { { widen("Show earlier lines", (first.saturating_sub(WINDOW), last)) } }
            { for lines.clone().filter(|(number, _)| (first..=last).contains(number)).map(row) }
            if lines.count() > last as usize { { widen("Show later lines", (first, last + WINDOW)) } }
        </div>
    }
}

/// Shows the line in question, and gives the listing the arrow keys.
fn enter(listing: &HtmlElement) {
    if let Ok(Some(current)) = listing.query_selector(".current") {
        current.scroll_into_view();
    }
    history::focus_in_place(listing);
}

fn first_fault(report: &Report, path: &str) -> Option<u32> {
    report
        .findings
        .iter()
        .find(|finding| *finding.place.path == *path)
        .map(|finding| finding.place.line)
}

/// They only tint the listing, so it does without them if the diff cannot be had.
async fn added_lines(reviewed: &Reviewed, path: &str) -> Rc<HashSet<u32>> {
    if reviewed.report.files.iter().all(|file| file.path != path) {
        return Rc::default();
    }
    let diffs = reviewed.reviewer.diff().await.unwrap_or_default();
    let hunks = diffs
        .iter()
        .filter(|diff| diff.file.path == path)
        .flat_map(|diff| &diff.hunks);
    Rc::new(
        hunks
            .flat_map(|hunk| &hunk.lines)
            .filter(|line| line.old.is_none())
            .flat_map(|line| line.new)
            .collect(),
    )
}
