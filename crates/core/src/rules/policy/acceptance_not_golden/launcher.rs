//! What a Bash launcher does to a recipe's simulated acceptance before it submits it for one job.

use sweepcheck_shell::path::base_name;
use sweepcheck_shell::{Command, EventKind};

use crate::expand::Row;
use crate::resolve::Route;
use crate::rules::Context;
use crate::upstream::acceptance::{self as upstream, Knob};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Edit {
    None,
    Certain,
    /// It hangs on the cluster, or is not of the form that we know.
    Unclear,
}

/// What the launcher's commands for this job amount to, given what each would do if it ran.
fn overall(cx: &Context, row: &Row, route: &Route, of_command: impl Fn(&Command) -> Edit) -> Edit {
    if !route.is_recipe() || route.launcher.is_none() {
        return Edit::None;
    }
    let mut overall = Edit::None;
    cx.side.launchers.route_events(cx.project(), row, route, |event| {
        let EventKind::Command(command) = &event.kind else { return };
        let edit = of_command(command);
        overall = overall.max(if edit == Edit::Certain && !event.certain { Edit::Unclear } else { edit });
    });
    overall
}

/// Whether the injector writes the row's length into the recipe that is submitted.
pub(super) fn injection(cx: &Context, row: &Row, route: &Route) -> Edit {
    let script = cx.project().layout.path(upstream::SCRIPT);
    let recipe = base_name(route.target.as_deref().unwrap_or_default());
    overall(cx, row, route, |command| {
        let name = |index: usize| command.argv.get(index).map(|word| base_name(word.text.known_suffix()));
        if !command.program().starts_with("python") || name(1) != Some(base_name(&script)) {
            return Edit::None;
        }
        let Some(source) = cx.snapshot().text(&script) else { return Edit::Unclear };
        let is_kept = |name: &str| match (command.env.get(name), row.arm.setting(name)) {
            (None, _) => true,
            (Some(set), Some((asked, _))) => set.value.as_ref().is_some_and(|value| value.is(asked)),
            (Some(_), None) => false,
        };
        if row.eval.is_some() {
            let spares = source.lines().any(|line| line.trim() == upstream::SPARES_EVALS);
            return if spares && cx.change.file(&script).is_none() { Edit::None } else { Edit::Unclear };
        }
        let is_as_asked =
            name(2) == Some(recipe) && is_kept(upstream::ASKED) && is_kept(upstream::ASKED_LENGTH);
        if is_as_asked && cx.change.file(&script).is_none() { Edit::Certain } else { Edit::Unclear }
    })
}

/// Whether the launcher deletes the recipe's own pin. Any other edit of it is unclear.
pub(super) fn edit_of(cx: &Context, row: &Row, route: &Route, knob: Knob) -> Edit {
    let name = knob.name.rsplit('.').next().unwrap_or_default();
    overall(cx, row, route, |command| {
        let Some(word) = command.argv.iter().chain(&command.stdin).find(|word| word.text.contains(name))
        else {
            return Edit::None;
        };
        let in_place = command.argv.iter().any(|word| word.text.is("-i"));
        if in_place && word.text.is(&format!("/{name}/d")) { Edit::Certain } else { Edit::Unclear }
    })
}

/// Whether the recipe goes through the module that injects the golden length, as it always does
/// without a Bash launcher.
pub(super) fn uses_injecting_wrapper(cx: &Context, row: &Row, route: &Route) -> bool {
    route.launcher.is_none()
        || cx
            .side
            .launchers
            .handed(cx.project(), row, route, "-m")
            .is_some_and(|module| module.value.starts_with(upstream::WRAPPER))
}
