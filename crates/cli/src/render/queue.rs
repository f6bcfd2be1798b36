//! The queue for a terminal.

use anstyle::Style;
use itertools::Itertools;
use sweepcheck_core::queue::{Digest, Freshness, Queue, Row, Standing};

use super::style::{BOLD, DIM, GREEN, RED, YELLOW, paint};

const TITLE_CHARS: usize = 56;
const DETAIL_CHARS: usize = 140;
/// Other pull requests that are named on a row's line of overlaps.
const OVERLAPS: usize = 8;

struct Column {
    heading: &'static str,
    is_number: bool,
    cell: fn(&Row) -> Option<(Style, String)>,
}

/// They stand before the title. One that is empty in every row is left out.
#[rustfmt::skip]
const COLUMNS: [Column; 9] = [
    Column { heading: "PR", is_number: false, cell: |row| Some((BOLD, format!("#{}", row.number))) },
    Column { heading: "Verdict", is_number: false, cell: |row| Some(verdict(row)) },
    Column { heading: "Branch", is_number: false, cell: |row| row.digest.as_ref().map(freshness) },
    Column { heading: "Sweep", is_number: false, cell: |row| known(row, |_| row.stages.sweep.label()) },
    Column { heading: "Sign-off", is_number: false, cell: |row| known(row, |_| row.stages.signoff.label()) },
    Column { heading: "Reuse", is_number: false, cell: |row| known(row, |_| row.stages.reuse.label()) },
    Column { heading: "Jobs", is_number: true, cell: |row| known(row, |digest| digest.jobs) },
    Column { heading: "GPU-h", is_number: true, cell: |row| Some((Style::new(), format!("{:.0}", row.digest.as_ref()?.gpu_hours?))) },
    Column { heading: "Overlaps", is_number: true, cell: |row| known(row, |_| row.overlaps.len()) },
];

/// `shown` is a view of `whole`. With `detail`, each row is followed by its worst finding, its owners and its overlaps.
pub fn table(shown: &Queue, whole: &Queue, detail: bool) -> String {
    let rows = shown.rows();
    let mut heading = String::new();
    let mut lines = vec![String::new(); rows.len()];
    for column in &COLUMNS {
        let cells = rows.iter().map(column.cell).collect_vec();
        let Some(widest) = cells.iter().flatten().map(|(_, text)| text.len()).max() else {
            continue;
        };
        let width = widest.max(column.heading.len());
        let padded = |style, text: &str| {
            let text = if column.is_number {
                format!("{text:>width$}")
            } else {
                format!("{text:<width$}")
            };
            paint(style, &text) + "  "
        };
        heading += &padded(BOLD, column.heading);
        for (line, cell) in lines.iter_mut().zip(cells) {
            let (style, text) = cell.unwrap_or_default();
            *line += &padded(style, &text);
        }
    }
    let mut text = String::new();
    if !rows.is_empty() {
        text = format!("{heading}{}\n", paint(BOLD, "Title"));
    }
    for (row, line) in rows.iter().zip(lines) {
        text += &format!("{line}{}\n", title(row));
        let failure = row.failure.iter().map(|why| paint(RED, why));
        for note in failure.chain(details(row).into_iter().filter(|_| detail)) {
            text += &format!("       {note}\n");
        }
    }
    text + &paint(BOLD, &totals(shown, whole)) + "\n"
}

fn known<T: ToString>(row: &Row, value: impl Fn(&Digest) -> T) -> Option<(Style, String)> {
    Some((Style::new(), value(row.digest.as_ref()?).to_string()))
}

fn verdict(row: &Row) -> (Style, String) {
    let (style, label) = match row.digest.as_ref().map(|digest| digest.standing) {
        Some(standing @ Standing::Blocked) => (RED, standing.label()),
        Some(standing @ Standing::Clear) => (GREEN, standing.label()),
        Some(standing) => (YELLOW, standing.label()),
        None if row.failure.is_some() => (RED, "failed"),
        None => (DIM, "not reviewed"),
    };
    (style, label.to_owned())
}

fn freshness(digest: &Digest) -> (Style, String) {
    let style = if digest.freshness == Freshness::Conflicts {
        RED
    } else {
        Style::new()
    };
    (style, digest.freshness.label().to_owned())
}

fn title(row: &Row) -> String {
    let title = paint(Style::new(), &shortened(&row.title, TITLE_CHARS));
    if row.author.is_empty() {
        return title;
    }
    let draft = if row.draft { ", draft" } else { "" };
    format!(
        "{title} {}",
        paint(DIM, &format!("({}{draft})", row.author))
    )
}

fn details(row: &Row) -> Vec<String> {
    let Some(digest) = &row.digest else {
        return Vec::new();
    };
    let mut lines = Vec::new();
    if let Some(worst) = &digest.worst {
        lines.push(format!(
            "{}[{}]: {}",
            worst.severity.name(),
            worst.rule,
            worst.message
        ));
    }
    let signers = digest.signers.iter();
    lines.extend(signers.map(|owners| format!("one must sign: {}", owners.join(" "))));
    if !row.overlaps.is_empty() {
        let mut others = row
            .overlaps
            .iter()
            .take(OVERLAPS)
            .map(|overlap| format!("#{}", overlap.number));
        let more = if row.overlaps.len() > OVERLAPS {
            " …"
        } else {
            ""
        };
        let mut keys = row
            .overlaps
            .iter()
            .flat_map(|overlap| &overlap.keys)
            .unique();
        lines.push(format!(
            "shares with {}{more}: {}",
            others.join(" "),
            keys.join(", ")
        ));
    }
    lines
        .iter()
        .map(|line| paint(DIM, &shortened(line, DETAIL_CHARS)))
        .collect()
}

fn shortened(text: &str, most: usize) -> String {
    if text.chars().count() <= most {
        return text.to_owned();
    }
    text.chars().take(most - 1).chain(['…']).collect()
}

/// `3 of 60 PRs: 2 at risk, 1 blocked`.
fn totals(shown: &Queue, whole: &Queue) -> String {
    let (count, all) = (shown.rows().len(), whole.rows().len());
    let noun = if all == 1 { "PR" } else { "PRs" };
    let part = if count == all {
        String::new()
    } else {
        format!("{count} of ")
    };
    let verdicts = shown
        .rows()
        .iter()
        .map(|row| verdict(row).1)
        .sorted()
        .dedup_with_count();
    let verdicts = verdicts
        .map(|(count, label)| format!("{count} {label}"))
        .join(", ");
    let colon = if count > 0 { ": " } else { "" };
    format!("{part}{all} {noun}{colon}{verdicts}")
}
