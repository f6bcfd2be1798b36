//! Adds to a batch of needs the files that usually come next. Each batch saved is a round trip, and
//! a pass over every row that would only find one more file.

use sweepcheck_shell::path::dir_name;

use crate::project::Project;
use crate::project::paths::{FileKind, is_benchmark, is_launcher, is_library, is_script, is_yaml};
use crate::resolve::launcher::is_of_the_sweep;
use crate::store::Entry;

/// A folder with more scripts and YAML files than this holds targets, and not helpers.
const MOST_HELPERS: usize = 24;

pub(super) fn ask_ahead(head: &Project, tip: &Project) {
    let asked = head.store().asked_paths();
    let masters = head.layout.masters();
    if asked
        .iter()
        .any(|path| masters.contains(path) || is_of_the_sweep(path))
    {
        ask_for_documents(tip);
        let workflows = head.snapshot.starting_with(".github/");
        ask(
            head,
            workflows
                .iter()
                .filter(|entry| is_of_the_sweep(&entry.path)),
        );
    }
    if asked.iter().any(|path| is_launcher(path)) {
        let beside = head.snapshot.files_in(&head.layout.path("runners/"));
        ask(
            head,
            beside.filter(|entry| is_script(&entry.path) && !is_launcher(&entry.path)),
        );
        let libraries = head.snapshot.files_in(&head.layout.path("benchmarks/"));
        ask(head, libraries.filter(|entry| is_library(&entry.path)));
    }
    // The helpers in a small folder name one another in a chain.
    for script in asked
        .iter()
        .filter(|path| is_script(path) && is_benchmark(path))
    {
        let folder = head
            .snapshot
            .starting_with(&format!("{}/", dir_name(script)));
        let helpers = folder.iter().filter(|entry| is_helper(&entry.path));
        if helpers.clone().nth(MOST_HELPERS).is_none() {
            ask(head, helpers);
        }
    }
}

fn is_helper(path: &str) -> bool {
    is_script(path) || (is_yaml(path) && FileKind::of(path) != FileKind::Recipe)
}

fn ask_for_documents(tip: &Project) {
    tip.owners();
    tip.models();
    tip.policy_documents().count();
}

fn ask<'a>(project: &Project, entries: impl Iterator<Item = &'a Entry>) {
    for entry in entries {
        project.snapshot.text(&entry.path);
    }
}
