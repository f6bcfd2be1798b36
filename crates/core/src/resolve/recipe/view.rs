//! A recipe of either schema as effective settings. The newer schema has `roles.<role>.args`; the
//! older has `backend.<engine>_config.<role>`.

use super::value::Value;
use crate::resolve::launcher::json_fields;
use crate::resolve::{GapIn, RoleKind};
use crate::{Effective, Role, Setting};

/// Each server role, under the newer schema's name and the older one's.
const ROLES: [(RoleKind, &str); 3] = [
    (RoleKind::Agg, "aggregated"),
    (RoleKind::Prefill, "prefill"),
    (RoleKind::Decode, "decode"),
];

/// Where a recipe keeps one role's settings.
pub(super) struct RoleBlocks<'a> {
    pub kind: RoleKind,
    pub args: Option<&'a Value>,
    pub env: Option<&'a Value>,
    /// The dotted names of those two blocks.
    paths: [String; 2],
}

/// The engine's name, where the recipe states it.
pub(super) fn engine(recipe: &Value) -> Option<&Value> {
    recipe
        .at(&["engine", "type"])
        .or(recipe.get("engine"))
        .or(recipe.at(&["backend", "type"]))
}

/// The engine that the older schema's block of arguments is named for, and that block.
fn engine_block(recipe: &Value) -> Option<(&str, &Value)> {
    let has_roles = |block: &Value| {
        ROLES
            .iter()
            .any(|(_, old)| block.get(old).is_some_and(Value::is_map))
    };
    let mut blocks = recipe
        .get("backend")?
        .fields()
        .filter(|(name, block)| *name != "kv_events_config" && has_roles(block));
    blocks.find_map(|(name, block)| Some((name.strip_suffix("_config")?, block)))
}

pub(super) fn roles(recipe: &Value) -> Vec<RoleBlocks<'_>> {
    let blocks = |(kind, old): (RoleKind, &str)| {
        if let Some(role) = recipe.at(&["roles", kind.name()]) {
            let paths = [format!("roles.{kind}.args"), format!("roles.{kind}.env")];
            return Some(RoleBlocks {
                kind,
                args: role.get("args"),
                env: role.get("env"),
                paths,
            });
        }
        let (engine, block) = engine_block(recipe)?;
        let env = format!("{old}_environment");
        let paths = [
            format!("backend.{engine}_config.{old}"),
            format!("backend.{env}"),
        ];
        Some(RoleBlocks {
            kind,
            args: Some(block.get(old)?),
            env: recipe.at(&["backend", &env]),
            paths,
        })
    };
    ROLES.into_iter().filter_map(blocks).collect()
}

fn settings(block: Option<&Value>, skipped: &[&str]) -> Vec<Setting> {
    let mut settings = Vec::new();
    let inside = |name: &str, outer: &str| {
        name.strip_prefix(outer)
            .is_some_and(|rest| rest.starts_with('.'))
    };
    if let Some(block) = block.filter(|block| block.is_map()) {
        block.walk("", &mut |name, value| {
            if !value.is_null() && !skipped.iter().any(|outer| inside(name, outer)) {
                settings.push(Setting::new(
                    name.trim_start_matches('-'),
                    value.shown(),
                    value.place.clone(),
                ));
            }
        });
    }
    settings
}

/// A server's arguments. One that is a mapping, or the JSON text of one, gives its fields.
fn arguments(block: Option<&Value>) -> Vec<Setting> {
    let mut arguments = Vec::new();
    for (option, value) in block.into_iter().flat_map(Value::fields) {
        value.walk(option.trim_start_matches('-'), &mut |name, leaf| {
            if !leaf.is_null() {
                let text = leaf.shown();
                let whole = Setting {
                    option: Some(option.to_owned()),
                    ..Setting::new(name, &text, leaf.place.clone())
                };
                arguments.extend(json_fields(whole, &text.into(), true));
            }
        });
    }
    arguments
}

/// A role with these arguments and environments; of a repeated variable, the last stays.
pub(super) fn server(kind: RoleKind, args: Option<&Value>, envs: &[Option<&Value>]) -> Role {
    let mut env: Vec<Setting> = Vec::new();
    for block in envs {
        let variables = settings(*block, &[]);
        env.retain(|old| variables.iter().all(|new| new.name != old.name));
        env.extend(variables);
    }
    Role::new(kind, arguments(args), env)
}

pub(super) fn effective(recipe: &Value) -> Effective {
    let blocks = roles(recipe);
    // srt-slurm applies the recipe's `environment` after a role's own.
    let mut roles: Vec<Role> = blocks
        .iter()
        .map(|role| server(role.kind, role.args, &[role.env, recipe.get("environment")]))
        .collect();
    let client = recipe.get("benchmark");
    let env = settings(recipe.at(&["benchmark", "env"]), &[]);
    roles.push(Role::new(RoleKind::Client, settings(client, &["env"]), env));
    let mut shown: Vec<&str> = blocks
        .iter()
        .flat_map(|role| &role.paths)
        .map(String::as_str)
        .collect();
    shown.push("benchmark");
    if !blocks.is_empty() {
        shown.push("environment");
    }
    roles.push(Role::new(
        RoleKind::Recipe,
        settings(Some(recipe), &shown),
        Vec::new(),
    ));
    let engine = engine(recipe)
        .and_then(Value::text)
        .or(engine_block(recipe).map(|(engine, _)| engine));
    let mut effective = Effective::new(engine, roles);
    if blocks.is_empty() {
        effective.add_gap(
            GapIn::Target,
            "the recipe has no `agg`, `prefill` or `decode` role to read",
        );
    }
    effective
}
