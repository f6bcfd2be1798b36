//! The YAML under examination, and what it costs when upstream cannot load it.

use std::rc::Rc;

use crate::Place;
use crate::project::Generation;
use crate::project::paths::is_yaml;
use crate::rules::changelog::of_form;
use crate::rules::{Context, Effect, Severity};
use crate::yaml::{self, Document, Fault};

/// A whole file, or some entries of the changelog.
pub(super) struct Piece {
    pub path: Rc<str>,
    /// The file's lines before the piece.
    skipped: u32,
    pub loaded: Rc<Result<Document, Fault>>,
}

impl Piece {
    pub fn place(&self, place: Place) -> Place {
        Place {
            line: place.line + self.skipped,
            ..place
        }
    }
}

/// Whether a job or the planner reads the file. Templates and notes elsewhere need not load.
fn is_read(cx: &Context, path: &str) -> bool {
    let layout = &cx.project().layout;
    let within = [
        "benchmarks/",
        "configs/",
        "golden_al_distribution/",
        "infx/",
    ]
    .iter()
    .any(|dir| path.starts_with(&layout.path(dir)));
    is_yaml(path)
        && (within || path.starts_with(".github/"))
        && !path.contains("/deprecated/")
        && !path.contains("/tests/")
}

pub(super) fn pieces(cx: &Context) -> Vec<Piece> {
    let snapshot = cx.snapshot();
    let layout = &cx.project().layout;
    let mut paths: Vec<String> = cx
        .files
        .iter()
        .filter(|path| is_read(cx, path))
        .cloned()
        .collect();
    if cx.plan.additions.is_some() {
        paths.extend(
            layout
                .masters()
                .into_iter()
                .chain(layout.runners())
                .filter(|path| !cx.files.contains(path)),
        );
    }
    let whole = paths.into_iter().filter(|path| !snapshot.is_excerpt(path));
    let mut pieces: Vec<Piece> = whole
        .filter_map(|path| {
            Some(Piece {
                loaded: snapshot.yaml(&path)?,
                path: path.into(),
                skipped: 0,
            })
        })
        .collect();
    let Some(additions) = &cx.plan.additions else {
        return pieces;
    };
    if !cx.at_head() {
        return pieces;
    }
    // Neighbouring entries load together, since one's indentation can break the other.
    let known = |block: &&crate::plan::Block| block.new || !cx.change.hunks_only;
    let blocks: Vec<_> = additions
        .blocks
        .iter()
        .filter(known)
        .map(|block| &block.lines)
        .collect();
    for run in blocks.chunk_by(|a, b| a.end == b.start) {
        let indented = additions.new.line(run[0].start).starts_with(' ')
            && run[0].start > 0
            && !cx.change.hunks_only;
        let start = if indented {
            additions.new.block(run[0].start - 1).start
        } else {
            run[0].start
        };
        let loaded = Rc::new(yaml::parse(
            additions.new.slice(start..run[run.len() - 1].end),
        ));
        pieces.push(Piece {
            path: additions.path.clone(),
            skipped: start as u32,
            loaded,
        });
    }
    pieces
}

/// The weight of a file that does not load.
pub(super) fn weight(cx: &Context, path: &str) -> (Severity, Effect) {
    let layout = &cx.project().layout;
    let fragment = layout.generation == Generation::Fragments && path.contains("-recipes/");
    if layout.changelog.as_deref() == Some(path) {
        of_form(cx)
    } else if layout
        .masters()
        .into_iter()
        .chain(layout.runners())
        .any(|own| own == path)
        || (fragment && is_used(cx, path))
    {
        (Severity::Error, Effect::Setup)
    } else if is_used(cx, path) || path.starts_with(".github/workflows/") || cx.change.hunks_only {
        (Severity::Error, Effect::Job)
    } else {
        (Severity::Warning, Effect::Hygiene)
    }
}

fn is_used(cx: &Context, path: &str) -> bool {
    cx.options.all
        || cx
            .plan
            .reached
            .iter()
            .flat_map(|reach| &reach.touches)
            .any(|touch| *touch.path == *path)
}
