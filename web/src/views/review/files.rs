//! The diff with findings on their lines, then the unchanged files that the review rests on.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::slice;

use sweepcheck_core::{DiffLine, FileDiff, FileStatus, Finding, Hunk, Mode, Place, Report, Status};
use yew::prelude::*;

use super::finding;
use super::listing::Listing;
use crate::browser;
use crate::model::syntax::{self, Language};
use crate::session::Reviewed;
use crate::ui::code::{self, Line};
use crate::ui::hooks::use_answer;
use crate::ui::status::{self, Failed, Tone};
use crate::ui::text::{self, count, file_name, visible};
use crate::ui::{Fold, link};

/// Files start open until this many lines are on show.
const LINES_OPEN: usize = 1200;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub reviewed: Reviewed,
    /// The diff has been read.
    pub onread: Callback<()>,
}

/// How many files the diff has. If some may be renamed, only reading it tells.
pub fn number(reviewed: &Reviewed) -> Option<usize> {
    if let Some(diff) = reviewed.reviewer.diff_if_read() {
        return Some(diff.len());
    }
    let files = &reviewed.report.files;
    let has = |status| files.iter().any(|file| file.status == status);
    let may_differ =
        has(FileStatus::Renamed) || (has(FileStatus::Added) && has(FileStatus::Removed));
    (!may_differ).then_some(files.len())
}

#[component]
pub fn Files(Props { reviewed, onread }: &Props) -> Html {
    let onread = onread.clone();
    let (diffs, retry) = use_answer(reviewed.reviewer.clone(), |reviewer| async move {
        reviewer.diff().await.inspect(|_| onread.emit(()))
    });
    let diffs = match diffs {
        None => return status::working("Reading the changed files"),
        Some(Err(failure)) => return html! { <Failed {failure} {retry} /> },
        Some(Ok(diffs)) => diffs,
    };
    let report = &reviewed.report;
    let unchanged = unchanged(report);
    let open = opened(&diffs, report);
    html! {
        <div class="split reverse">
            <nav class="index" aria-label="Changed files">
                <h2 class="section">{ count(diffs.len(), "changed file") }{ tally(&diffs) }</h2>
                for (index, diff) in diffs.iter().enumerate() {
                    { index_entry(index, diff, &diffs[..index], report) }
                }
            </nav>
            <div class="stack tight">
                for (index, diff) in diffs.iter().enumerate() {
                    { changed(index, diff, report, open[index]) }
                }
                if !unchanged.is_empty() { <h2 class="section later">{ "Unchanged files that matter" }</h2> }
                for (path, why) in unchanged { { unchanged_file(path, why, reviewed) } }
            </div>
        </div>
    }
}

/// Files with findings get the room first, then the smallest; removed ones get none.
fn opened(diffs: &[Rc<FileDiff>], report: &Report) -> Vec<bool> {
    let rank = |(index, diff): (usize, &Rc<FileDiff>)| {
        (
            worst(report, &diff.file.path).is_none(),
            lines(diff).count(),
            index,
        )
    };
    let mut ranked: Vec<_> = diffs.iter().enumerate().map(rank).collect();
    ranked.sort();
    let mut open = vec![false; diffs.len()];
    let mut shown = 0;
    for (_, size, index) in ranked {
        open[index] = shown + size <= LINES_OPEN && diffs[index].file.status != FileStatus::Removed;
        if open[index] {
            shown += size;
        }
    }
    open
}

fn lines(diff: &FileDiff) -> impl Iterator<Item = &DiffLine> {
    diff.hunks.iter().flat_map(|hunk| &hunk.lines)
}

fn worst(report: &Report, path: &str) -> Option<Tone> {
    finding::concerning(report, path)
        .iter()
        .map(|finding| finding.severity)
        .min()
        .map(Tone::from)
}

fn index_entry(
    index: usize,
    diff: &Rc<FileDiff>,
    earlier: &[Rc<FileDiff>],
    report: &Report,
) -> Html {
    let path = &diff.file.path;
    let folder_of = |path: &str| {
        path.rsplit_once('/')
            .map_or("/", |(folder, _)| folder)
            .to_owned()
    };
    let folder = folder_of(path);
    html! {
        <>
            if earlier.last().is_none_or(|last| folder_of(&last.file.path) != folder) {
                <p class="folder" title={folder.clone()}><bdi>{ visible(&folder) }</bdi></p>
            }
            <button type="button" title={path.clone()}
                onclick={move |_| browser::reveal(&format!("file-{index}"))}>
                <span class="name">{ visible(file_name(path)) }</span>
                { worst(report, path).map(Tone::icon) }
                { tally(slice::from_ref(diff)) }
            </button>
        </>
    }
}

fn tally(diffs: &[Rc<FileDiff>]) -> Html {
    let all = || diffs.iter().flat_map(|diff| lines(diff));
    let added = all().filter(|line| line.old.is_none()).count();
    let removed = all().filter(|line| line.new.is_none()).count();
    html! {
        <span class="tally">
            if added > 0 { <span class="toned good">{ format!("+{added}") }</span> }
            if removed > 0 { <span class="toned bad">{ format!("−{removed}") }</span> }
        </span>
    }
}

fn changed(index: usize, diff: &Rc<FileDiff>, report: &Rc<Report>, open: bool) -> Html {
    let file = &diff.file;
    let summary = html! {
        <>
            { text::path(&file.path) }
            { match file.status {
                FileStatus::Added => Tone::Good.pill("added"),
                FileStatus::Removed => Tone::Bad.pill("removed"),
                FileStatus::Renamed => Tone::Info.pill("renamed"),
                FileStatus::Modified => Html::default(),
            } }
            if diff.modes.is_some() { { Tone::Info.pill("mode changed") } }
            { worst(report, &file.path).map(Tone::icon) }
            { tally(slice::from_ref(diff)) }
        </>
    };
    let diff = diff.clone();
    let report = report.clone();
    let body = move |()| hunks(&diff, &report);
    html! { <Fold class="card file" id={format!("file-{index}")} {summary} {body} {open} /> }
}

fn hunks(diff: &FileDiff, report: &Report) -> Html {
    let path = diff.file.path.as_str();
    let findings = finding::concerning(report, path);
    let off_the_diff = findings.iter().filter(|finding| {
        *finding.place.path == *path && lines(diff).all(|line| line.new != Some(finding.place.line))
    });
    html! {
        <div class="code">
            if let Some(old) = &diff.file.old_path {
                <div class="gap">{ format!("Was {}", visible(old)) }</div>
            }
            if let Some((old, new)) = diff.modes {
                <div class="gap">{ format!("Was {}, and is now {}", kind(old), kind(new)) }</div>
            }
            for finding in off_the_diff {
                <div class="annotation">{ finding::card(finding, Some(report)) }</div>
            }
            for each in &diff.hunks { { hunk(each, path, &findings) } }
            if diff.binary || (diff.hunks.is_empty() && diff.modes.is_none()) {
                { status::empty(if diff.binary { "Its contents are not text." } else { "No line changed." }) }
            }
        </div>
    }
}

fn kind(mode: Mode) -> &'static str {
    match mode {
        Mode::File => "a plain file (100644)",
        Mode::Executable => "executable (100755)",
        Mode::Symlink => "a symbolic link",
        Mode::Submodule => "a submodule",
    }
}

fn hunk(hunk: &Hunk, path: &str, findings: &[&Finding]) -> Html {
    let row = |line: &DiffLine, counterpart: Option<&DiffLine>| {
        let text = line.text.trim_end_matches('\n');
        let tone = match (line.old, line.new) {
            (None, _) => code::Tone::Added,
            (_, None) => code::Tone::Removed,
            _ => code::Tone::Plain,
        };
        let numbers = &[line.old, line.new];
        let mark = counterpart
            .and_then(|other| syntax::difference(text, other.text.trim_end_matches('\n')));
        html! {
            <>
                { Line { numbers, text, tone, current: false, mark }.html(Language::of(path)) }
                if text == line.text { <div class="gap">{ "No newline at the end of the file" }</div> }
                { line.new.map(|number| finding::annotations(findings, path, number)) }
            </>
        }
    };
    // Where as many lines come as go, each is compared with the one that it replaces.
    let is_change = |line: &DiffLine| line.old.is_none() || line.new.is_none();
    let rows = hunk
        .lines
        .chunk_by(|a, b| is_change(a) && is_change(b))
        .flat_map(|run| {
            let removed = run.iter().filter(|line| line.new.is_none()).count();
            let counterpart = move |at: usize| {
                (removed * 2 == run.len()).then(|| &run[(at + removed) % run.len()])
            };
            run.iter()
                .enumerate()
                .map(move |(at, line)| row(line, counterpart(at)))
        });
    let start = hunk.lines.iter().find_map(|line| line.new);
    html! {
        <>
            if let Some(start) = start.filter(|start| *start > 1) {
                <div class="gap">
                    { link::labelled(&Place::line(path, start), format!("Open at line {start}").into()) }
                </div>
            }
            { for rows }
        </>
    }
}

/// By path, with the part that each plays.
fn unchanged(report: &Report) -> Vec<(&str, &'static str)> {
    let mut paths = BTreeMap::new();
    for key in report.keys.iter().filter(|key| !key.shared_only) {
        for resolution in report.resolutions_of(key) {
            if let Some(launcher) = &resolution.launcher {
                paths.insert(launcher.as_str(), "launcher");
            }
            for golden in resolution
                .effective
                .iter()
                .filter_map(|settings| settings.golden.as_ref())
            {
                paths.insert(&*golden.place.path, "golden curve");
            }
            if resolution.status == Status::Found
                && let Some(target) = &resolution.target
            {
                paths.insert(target.as_str(), "runs");
            }
        }
    }
    paths.extend(
        report
            .findings
            .iter()
            .map(|finding| (&*finding.place.path, "has a finding")),
    );
    paths
        .into_iter()
        .filter(|(path, _)| report.files.iter().all(|file| file.path != *path))
        .collect()
}

fn unchanged_file(path: &str, why: &str, reviewed: &Reviewed) -> Html {
    let summary = html! {
        <>{ text::path(path) }{ Tone::Muted.pill(why) }{ worst(&reviewed.report, path).map(Tone::icon) }</>
    };
    let reviewed = reviewed.clone();
    let path = path.to_owned();
    let body = move |()| html! { <Listing reviewed={reviewed.clone()} path={path.clone()} /> };
    html! { <Fold class="card file" {summary} {body} /> }
}
