//! A finding in the style of a compiler's message.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Padding, Renderer, Snippet};
use sweepcheck_core::{Finding, Place, Report, Severity};

use super::escape::plain;

/// Related places past this many are named without their lines.
const SHOWN_PLACES: usize = 4;
const NAMED_PLACES: usize = 20;
const SHOWN_COLUMNS: usize = 100;

pub fn render(report: &Report, finding: &Finding) -> String {
    let level = match finding.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let mut group = Group::with_title(
        level
            .primary_title(plain(&finding.message))
            .id(&finding.rule),
    );
    let (shown, rest) = finding
        .related
        .split_at(finding.related.len().min(SHOWN_PLACES));
    let related = shown.iter().map(|trace| {
        (
            &trace.place,
            AnnotationKind::Context,
            Some(plain(&trace.message)),
        )
    });
    let mut notes = Vec::new();
    for (place, kind, label) in [(&finding.place, AnnotationKind::Primary, None)]
        .into_iter()
        .chain(related)
    {
        let source = report
            .line_at(place)
            .map(|line| clipped(plain(line), place));
        match (source, label) {
            (Some(source), label) => {
                let annotation = kind.span(span(&source, place)).label(label);
                let snippet = Snippet::source(source)
                    .line_start(place.line as usize)
                    .path(plain(&place.path));
                group = group.element(snippet.annotation(annotation));
            }
            (None, None) => {
                group = group
                    .element(Origin::path(plain(&place.to_string())))
                    .element(Padding)
            }
            (None, Some(label)) => notes.push(("also", format!("{place}: {label}"))),
        }
    }
    notes.extend(
        rest.iter()
            .take(NAMED_PLACES)
            .map(|trace| ("also", format!("{}: {}", trace.place, trace.message))),
    );
    if rest.len() > NAMED_PLACES {
        notes.push(("also", format!("{} more places", rest.len() - NAMED_PLACES)));
    }
    let age = if finding.preexisting {
        " (the base has this fault too)"
    } else {
        ""
    };
    notes.push((
        "effect",
        format!("{}{age}", finding.effect.prediction(finding.severity)),
    ));
    if let Some(help) = &finding.help {
        notes.push(("help", help.clone()));
    }
    if let Some(fix) = &finding.fix {
        let flag = if fix.safe { "--fix" } else { "--patch" };
        notes.push(("fix", format!("{} ({flag})", fix.title)));
        notes.extend(fix.caveat().map(|caveat| ("note", caveat)));
    }
    let group = group.elements(
        notes
            .into_iter()
            .map(|(name, text)| Level::NOTE.with_name(name).message(plain(&text))),
    );
    Renderer::styled().render(&[group])
}

/// A long line without its end, unless that is where the place begins.
fn clipped(line: String, place: &Place) -> String {
    match line
        .char_indices()
        .nth(SHOWN_COLUMNS.max(place.column.unwrap_or(0) as usize + 20))
    {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}

/// The bytes of the line that a place means.
fn span(line: &str, place: &Place) -> Range<usize> {
    let offset = |column: u32| {
        line.char_indices()
            .nth(column.saturating_sub(1) as usize)
            .map_or(line.len(), |(offset, _)| offset)
    };
    let start = place
        .column
        .map_or(line.len() - line.trim_start().len(), offset);
    start..place.end_column.map_or(line.len(), offset).max(start)
}
