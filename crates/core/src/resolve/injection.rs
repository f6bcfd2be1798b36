//! What a launcher does to a recipe's simulated acceptance before it submits it for one job.

use sweepcheck_shell::path::base_name;
use sweepcheck_shell::{Command, EventKind};

use super::recipe::{self, Speculation};
use super::{Effective, Revision, Route, Setting};
use crate::Place;
use crate::expand::Row;
use crate::project::Workload;
use crate::upstream::Engine;
use crate::upstream::acceptance::{self as upstream, Knob};

/// vLLM uses a length only with this sampler.
const VLLM_SAMPLER: (&str, &str) = ("speculative-config.rejection_sample_method", "synthetic");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Edit {
    None,
    Certain,
    /// It hangs on the cluster, or is not of the form that we know.
    Unclear,
}

/// What the launcher's commands for this job amount to, given what each would do if it ran.
fn overall(
    side: &Revision,
    row: &Row,
    route: &Route,
    of_command: impl Fn(&Command) -> Edit,
) -> Edit {
    if !route.is_recipe() || route.launcher.is_none() {
        return Edit::None;
    }
    let mut overall = Edit::None;
    side.launchers
        .route_events(&side.project, row, route, |event| {
            let EventKind::Command(command) = &event.kind else {
                return;
            };
            let edit = of_command(command);
            overall = overall.max(if edit == Edit::Certain && !event.certain {
                Edit::Unclear
            } else {
                edit
            });
        });
    overall
}

/// Whether the injector writes the row's length into the recipe that is submitted.
pub(crate) fn injection(side: &Revision, row: &Row, route: &Route) -> Edit {
    let script = side.project.layout.path(upstream::SCRIPT);
    let recipe = base_name(route.target.as_deref().unwrap_or_default());
    overall(side, row, route, |command| {
        let name = |index: usize| {
            command
                .argv
                .get(index)
                .map(|word| base_name(word.text.known_suffix()))
        };
        if !command.program().starts_with("python") || name(1) != Some(base_name(&script)) {
            return Edit::None;
        }
        let Some(source) = side.project.snapshot.text(&script) else {
            return Edit::Unclear;
        };
        let is_kept = |name: &str| match (command.env.get(name), row.arm.setting(name)) {
            (None, _) => true,
            (Some(set), Some((asked, _))) => {
                set.value.as_ref().is_some_and(|value| value.is(asked))
            }
            (Some(_), None) => false,
        };
        if row.eval.is_some() {
            let spares = source
                .lines()
                .any(|line| line.trim() == upstream::SPARES_EVALS);
            return if spares { Edit::None } else { Edit::Unclear };
        }
        let is_as_asked =
            name(2) == Some(recipe) && is_kept(upstream::ASKED) && is_kept(upstream::ASKED_LENGTH);
        if is_as_asked {
            Edit::Certain
        } else {
            Edit::Unclear
        }
    })
}

/// Whether the launcher deletes the recipe's own pin. Any other edit of it is unclear.
pub(crate) fn edit_of(side: &Revision, row: &Row, route: &Route, knob: Knob) -> Edit {
    let name = knob.name.rsplit('.').next().unwrap_or_default();
    overall(side, row, route, |command| {
        let Some(word) = command
            .argv
            .iter()
            .chain(&command.stdin)
            .find(|word| word.text.contains(name))
        else {
            return Edit::None;
        };
        let in_place = command.argv.iter().any(|word| word.text.is("-i"));
        if in_place && word.text.is(&format!("/{name}/d")) {
            Edit::Certain
        } else {
            Edit::Unclear
        }
    })
}

/// Whether the recipe goes through the module that injects the golden length, as it always does
/// without a Bash launcher.
pub(crate) fn uses_injecting_wrapper(side: &Revision, row: &Row, route: &Route) -> bool {
    route.launcher.is_none()
        || side
            .launchers
            .handed(&side.project, row, route, "-m")
            .is_some_and(|module| module.value.starts_with(upstream::WRAPPER))
}

/// Makes a recipe's settings those that the launcher submits.
pub(super) fn apply(side: &Revision, row: &Row, route: &Route, effective: &mut Effective) {
    let Some(engine) = Engine::of_framework(&row.config.framework) else {
        return;
    };
    if recipe::is_injected(&side.project) {
        if row.arm.workload != Workload::Video && uses_injecting_wrapper(side, row, route) {
            recipe::inject_golden(&side.project, row, effective);
        }
        return;
    }
    let knob = upstream::knob(engine);
    let own_pin = edit_of(side, row, route, knob);
    let written = written_settings(side, row, route, engine);
    for role in &mut effective.roles {
        let drafts = Speculation::of(engine, role).is_some();
        let settings = if knob.env {
            &mut role.env
        } else {
            &mut role.args
        };
        if own_pin == Edit::Certain {
            settings.retain(|setting| setting.name != knob.name);
        }
        for setting in settings
            .iter_mut()
            .filter(|setting| setting.name == knob.name)
        {
            setting.certain &= own_pin == Edit::None;
        }
        if drafts {
            settings.retain(|setting| written.iter().all(|new| new.name != setting.name));
            settings.extend(written.iter().cloned());
        }
    }
}

/// What the injector writes for a row that asks for simulated acceptance.
fn written_settings(side: &Revision, row: &Row, route: &Route, engine: Engine) -> Vec<Setting> {
    let Some((_, asked)) = row
        .arm
        .setting(upstream::ASKED)
        .filter(|(value, _)| value.eq_ignore_ascii_case("true"))
    else {
        return Vec::new();
    };
    let edit = injection(side, row, route);
    if edit == Edit::None {
        return Vec::new();
    }
    let setting = |name: &str, value: &str, place: Place| {
        let mut setting = Setting::new(name, value, place);
        setting.certain = edit == Edit::Certain;
        setting
    };
    let knob = upstream::knob(engine);
    let length = match row.arm.setting(upstream::ASKED_LENGTH) {
        Some((length, item)) => setting(knob.name, length, row.config.place_of(item)),
        // The injector then looks the length up, in a table that is not read.
        None => Setting {
            certain: false,
            ..setting(
                knob.name,
                "$SYNTHETIC_ACCEPTANCE_LENGTH",
                row.config.place_of(asked),
            )
        },
    };
    let companions = if engine == Engine::Vllm {
        &[VLLM_SAMPLER]
    } else {
        knob.companions
    };
    let companions = companions
        .iter()
        .map(|(name, value)| setting(name, value, row.config.place_of(asked)));
    companions.chain([length]).collect()
}
