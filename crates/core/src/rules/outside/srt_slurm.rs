//! What the rules of other families need of the srt-slurm checkout.

use std::rc::Rc;

use itertools::Itertools;

use crate::expand::Row;
use crate::resolve::Route;
use crate::resolve::launcher::ScriptRun;
use crate::resolve::recipe::Checkout;
use crate::rules::{Context, Effect, Finding, FollowedJob, Severity, policy};
use crate::store::{RemoteFile, Snapshot};
use crate::upstream::recipes::SETUP_SCRIPTS;
use crate::{Entry, Mode, Place, Trace, Tree, revisions};

/// A set-up script that this repository lacks, as the route's checkout has it.
pub(crate) enum SetupScript {
    Found(RemoteFile),
    Absent(Rc<Checkout>),
    Unread,
}

impl SetupScript {
    pub fn find(cx: &Context, row: &Row, route: &Route, name: &str) -> Self {
        if !cx.is_direct(&row.config.key) {
            return Self::Unread;
        }
        let Some(checkout) = Checkout::of(cx.project(), route) else {
            return Self::Unread;
        };
        match checkout.setup_script(cx.project(), name) {
            Ok(Some(file)) => Self::Found(file),
            Ok(None) => Self::Absent(checkout),
            Err(_) => Self::Unread,
        }
    }
}

/// What a script of another repository does, followed on its own.
pub(crate) fn explore(cx: &Context, file: &RemoteFile) -> Option<Rc<ScriptRun>> {
    let store = &cx.snapshot().store;
    let entry = Entry {
        path: file.place.path.to_string(),
        mode: Mode::File,
        id: store.add(file.text()),
    };
    let alone = revisions::made(Snapshot::new(
        Tree {
            name: "srt-slurm".into(),
            entries: vec![entry],
        },
        store,
    ));
    alone.launchers.explore(&alone.project, &file.place.path)
}

/// That neither repository has a file. A branch may have it by the time that the job runs.
pub(crate) fn absent(cx: &Context, checkout: &Checkout, name: &str, place: Place) -> Finding {
    let remote = checkout.remote(cx.project());
    let severity = if remote.is_fixed() && !checkout.patched {
        Severity::Error
    } else {
        Severity::Warning
    };
    let message = format!("the job gets `{name}` neither from this repository nor from {remote}");
    Finding::new(severity, Effect::Job, name, place, message)
        .related(checkout.place.clone(), "this chooses the revision")
}

/// The set-up scripts of these jobs that only srt-slurm has, each with the line that names it.
pub(crate) fn setup_scripts(cx: &Context, jobs: &[FollowedJob]) -> Vec<(Place, RemoteFile)> {
    let mut found = Vec::new();
    for job in jobs {
        for named in policy::setup_scripts(cx, job) {
            let is_ours = cx.snapshot().is_file(
                &cx.project()
                    .layout
                    .path(&format!("{SETUP_SCRIPTS}{}", named.value)),
            );
            if !is_ours
                && let SetupScript::Found(file) =
                    SetupScript::find(cx, &job.row, &job.route, &named.value)
            {
                found.push((named.place, file));
            }
        }
    }
    found
        .into_iter()
        .unique_by(|(_, file)| file.place.clone())
        .collect()
}

/// Moves a finding about a line of another repository to its key, where the author can act on it.
pub(crate) fn bring_home(cx: &Context, finding: &mut Finding) {
    if finding
        .place
        .revision
        .as_ref()
        .is_none_or(|revision| revision.repository.is_none())
    {
        return;
    }
    let masters = cx.project().masters();
    let Some(config) = finding.config_keys.first().and_then(|key| masters.get(key)) else {
        return;
    };
    let line = std::mem::replace(&mut finding.place, config.place.clone());
    finding
        .related
        .insert(0, Trace::new(line, "the line, in srt-slurm"));
    finding.fix = None;
}
