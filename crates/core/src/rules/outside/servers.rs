//! The options that a job's servers are given, as their parsers see them.

use crate::Place;
use crate::resolve::RoleKind;
use crate::resolve::launcher::{self, Process};
use crate::resolve::recipe::{self, Value};
use crate::rules::{Context, FollowedJob};
use crate::upstream::Engine;

/// A key of a vLLM role that srtctl turns into another option.
const CONNECTOR: &str = "connector";

pub(super) struct Server {
    pub engine: Option<Engine>,
    /// Set if it runs as a Dynamo worker.
    pub dynamo: Option<Dynamo>,
    pub options: Vec<Given>,
}

pub(super) struct Dynamo {
    /// The tag or commit that the recipe installs.
    pub revision: Option<String>,
}

pub(super) struct Given {
    /// With its dashes.
    pub name: String,
    /// `None` if it has none, or one that only the runner knows.
    pub value: Option<String>,
    /// It is given however the runner's conditions come out.
    pub certain: bool,
    pub place: Place,
}

pub(super) fn of(cx: &Context, job: &FollowedJob) -> Vec<Server> {
    if !job.route.is_recipe() {
        let Some(run) = cx.side.launchers.run(cx.project(), &job.row, &job.route) else {
            return Vec::new();
        };
        return run
            .processes()
            .filter(Process::is_server)
            .map(|process| of_process(&process))
            .collect();
    }
    let Ok(recipe) = cx.side.recipes.recipe(cx.project(), &job.row, &job.route) else {
        return Vec::new();
    };
    recipe::arguments(&recipe)
        .into_iter()
        .map(|(role, arguments)| of_role(job, &recipe, role, arguments))
        .collect()
}

fn of_process(process: &Process) -> Server {
    let (before, words) = process.command.argv.split_at(process.first);
    let mut options = Vec::new();
    for flag in launcher::flags(words).1 {
        let name = flag
            .word
            .text
            .split('=')
            .next()
            .and_then(|name| Some(name.known()?.to_owned()));
        let Some(name) = name else { continue };
        let value = flag
            .value()
            .and_then(|value| Some(value.known()?.to_owned()));
        options.push(Given {
            name,
            value,
            certain: flag.word.certain,
            place: launcher::place(&flag.word.origin),
        });
    }
    let is_worker = before
        .last()
        .is_some_and(|program| program.text.known_prefix().starts_with("dynamo."));
    Server {
        engine: process.engine,
        dynamo: if is_worker {
            Some(Dynamo { revision: None })
        } else {
            None
        },
        options,
    }
}

/// srtctl writes a key's underscores as hyphens, and leaves out what is false or null.
fn of_role(job: &FollowedJob, recipe: &Value, role: RoleKind, arguments: &Value) -> Server {
    let mut options = Vec::new();
    for (key, value) in arguments.fields().filter(|(key, _)| *key != CONNECTOR) {
        let is_switch = value.leaf().is_some_and(|leaf| leaf.to_json().is_boolean());
        if value.is_null() || (is_switch && value.switch() == Some(false)) {
            continue;
        }
        options.push(Given {
            name: format!("--{}", key.trim_start_matches('-').replace('_', "-")),
            value: value
                .text()
                .filter(|text| !is_switch && !text.contains(['$', '{', '@']))
                .map(str::to_owned),
            certain: true,
            place: value.place.clone(),
        });
    }
    let is_worker = match recipe.at(&["frontend", "type"]) {
        Some(frontend) => frontend.text() == Some("dynamo"),
        None => job.row.config.framework.starts_with("dynamo"),
    };
    // Another program, or another image, has another parser.
    let is_replaced = recipe.at(&["engine", "vllm_serve_binary"]).is_some()
        || recipe.at(&["roles", role.name(), "container"]).is_some();
    let engine = if is_replaced {
        None
    } else {
        job.effective.engine_of(role).and_then(Engine::named)
    };
    Server {
        engine,
        dynamo: if is_worker {
            Some(dynamo(recipe))
        } else {
            None
        },
        options,
    }
}

fn dynamo(recipe: &Value) -> Dynamo {
    let block = recipe.at(&["dynamo", "source"]).or(recipe.get("dynamo"));
    let field = |names: &[&str]| names.iter().find_map(|name| block?.get(name)?.text());
    let is_the_images = recipe.at(&["dynamo", "install"]).and_then(Value::switch) == Some(false);
    // Development builds have no tag.
    let release = field(&["version", "wheel", "pypi"]).filter(|version| !version.contains("dev"));
    let revision = field(&["hash", "rev"])
        .map(str::to_owned)
        .or(release.map(|version| format!("v{version}")));
    Dynamo {
        revision: if is_the_images { None } else { revision },
    }
}
