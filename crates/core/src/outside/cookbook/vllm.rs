//! vLLM's recipes: one YAML file for each family of models, from which its site composes a command.

use itertools::Itertools;

use super::spelling::{self, Stated};
use super::{Published, mentions, names};
use crate::Role;
use crate::project::Config;
use crate::resolve::RoleKind;
use crate::store::{Remote, RemoteFile, Store};
use crate::upstream::Engine;
use crate::yaml::Node;

const REPOSITORY: &str = "vllm-project/recipes";
const DISAGGREGATED: &str = "pd_cluster";
const ARGUMENTS: [&str; 4] = ["base_args", "extra_args", "vllm_args", "args"];
const VARIABLES: [&str; 3] = ["base_env", "extra_env", "env"];

pub(super) fn strategy(config: &Config, server: &Role) -> String {
    if matches!(server.kind(), Some(RoleKind::Prefill | RoleKind::Decode)) {
        return DISAGGREGATED.to_owned();
    }
    let is_on = |names: &[&str]| {
        server
            .arg(names)
            .is_some_and(|arg| !spelling::is_default(&arg.value))
    };
    let parallelism = if is_on(&["data-parallel-size", "dp"]) {
        "dep"
    } else if is_on(&["enable-expert-parallel", "ep"]) {
        "tep"
    } else {
        "tp"
    };
    format!(
        "{}_node_{parallelism}",
        if config.multinode { "multi" } else { "single" }
    )
}

pub(super) fn published(
    store: &Store,
    config: &Config,
    server: &Role,
) -> Result<Published, String> {
    let default_branch = Remote::new(store, REPOSITORY, Remote::DEFAULT_BRANCH);
    let listing = default_branch.listing()?;
    let remote = Remote::new(store, REPOSITORY, &listing.name);
    let paths = listing.entries.iter().map(|entry| entry.path.as_str());
    let paths = paths.filter(|path| path.starts_with("models/") && path.ends_with(".yaml"));
    let strategy = strategy(config, server);
    let taxonomy = remote.file("taxonomy.yaml");
    let strategy_file = remote.find(&format!("strategies/{strategy}.yaml"));
    let candidates = remote.find_all(names::like(&config.model, paths))?;
    let (file, variant_name) = recipe_for(remote, config, &candidates)?;
    let recipe = remote.yaml(file)?;
    let taxonomy = remote.yaml(&taxonomy?)?;
    let hardware = Hardware::of(&taxonomy, config.sku())
        .ok_or_else(|| format!("{REPOSITORY} knows no hardware `{}`", config.sku()))?;
    let variant = variant_name
        .as_deref()
        .and_then(|name| recipe.at(&["variants", name]));
    let overrides = recipe.at(&["strategy_overrides", &strategy]);
    let role = if strategy == DISAGGREGATED {
        Some(server.name.as_str())
    } else {
        None
    };

    let mut written = settings_of(
        file,
        [
            recipe.get("model"),
            variant,
            variant.and_then(|own| hardware.exact(own)),
        ],
    );
    if let Some(strategy_file) = strategy_file? {
        written.extend(settings_of(
            &strategy_file,
            [for_role(Some(&*remote.yaml(&strategy_file)?), role)],
        ));
    }
    let mut blocks = vec![for_role(overrides, role)];
    match overrides.and_then(|own| hardware.generation(own)) {
        Some(block) => blocks.push(Some(block)),
        None => blocks.extend([
            hardware.generation(&recipe),
            variant.and_then(|own| hardware.generation(own)),
        ]),
    }
    blocks.extend([overrides, for_role(overrides, role)].map(|own| hardware.exact(own?)));
    written.extend(settings_of(file, blocks));
    // A later option replaces an earlier one.
    let command = normalised(
        written
            .into_iter()
            .rev()
            .unique_by(|own| own.name.replace('_', "-")),
    );

    let mut optional = settings_of(
        file,
        features(&recipe, &hardware, &strategy, variant_name.as_deref()),
    );
    if role.is_some() {
        // Each pool of a disaggregated deployment may be expert-parallel.
        optional.extend(mentions::read("--enable-expert-parallel", None));
    }
    let checkpoint = match &variant_name {
        Some(name) => format!("variant `{name}`"),
        None => format!("no variant of which is `{}`", config.model),
    };
    Ok(Published {
        title: format!(
            "vLLM's recipe for {}, {checkpoint}, on `{}` as `{strategy}`",
            names::stem(&file.place.path),
            hardware.id
        ),
        source: Some(file.line(variant.map_or(1, |own| own.span.line))),
        page: page(&file.place.path),
        command,
        optional: normalised(optional),
        text: normalised(guide(file, &recipe)),
        elsewhere: normalised(settings_of(file, mappings(&recipe).into_iter().map(Some))),
        code: None,
        left_open: &["tensor-parallel-size", "data-parallel-size"],
    })
}

fn page(path: &str) -> Option<String> {
    Some(format!(
        "https://recipes.vllm.ai/{}",
        path.strip_prefix("models/")?.strip_suffix(".yaml")?
    ))
}

fn normalised(written: impl IntoIterator<Item = Stated>) -> Vec<Stated> {
    spelling::normalised(Engine::Vllm, written)
}

/// The file with a variant for the key's checkpoint, and that variant; or else the file of its family.
fn recipe_for<'a>(
    remote: Remote,
    config: &Config,
    candidates: &'a [RemoteFile],
) -> Result<(&'a RemoteFile, Option<String>), String> {
    for file in candidates {
        let Ok(recipe) = remote.yaml(file) else {
            continue;
        };
        let is_ours = |(_, variant): &(&str, &Node)| {
            let model = variant
                .get("model_id")
                .or(recipe.at(&["model", "model_id"]));
            model
                .and_then(Node::text)
                .is_some_and(|model| model.eq_ignore_ascii_case(&config.model))
        };
        let unfit = |(_, variant): &(&str, &Node)| {
            let precision = variant
                .get("precision")
                .and_then(Node::text)
                .unwrap_or_default();
            (
                !allows(variant, "supported_hardware", Some(config.sku())),
                !precision.contains(&config.precision),
            )
        };
        let variants = recipe.get("variants").into_iter().flat_map(Node::fields);
        if let Some((name, _)) = variants.filter(is_ours).min_by_key(unfit) {
            return Ok((file, Some(name.to_owned())));
        }
    }
    let family = candidates
        .iter()
        .find(|file| names::is_family(names::stem(&file.place.path), &config.model));
    Ok((
        family.ok_or_else(|| {
            format!(
                "{REPOSITORY} has no recipe that is named for `{}`",
                config.model
            )
        })?,
        None,
    ))
}

fn for_role<'a>(block: Option<&'a Node>, role: Option<&str>) -> Option<&'a Node> {
    match role {
        Some(role) => block?.get(role),
        None => block,
    }
}

/// Whether a block's list under this key has the name. Without a list, it allows all.
fn allows(block: &Node, key: &str, name: Option<&str>) -> bool {
    let listed = block.get(key).map(Node::items).unwrap_or_default();
    listed.is_empty() || listed.iter().any(|item| item.text() == name)
}

struct Hardware<'a> {
    id: &'a str,
    generation: &'a str,
    brand: String,
}

impl<'a> Hardware<'a> {
    fn of(taxonomy: &'a Node, id: &'a str) -> Option<Self> {
        let profile = taxonomy.at(&["hardware_profiles", id])?;
        let generation = profile.get("generation")?;
        let generation = generation.items().first().unwrap_or(generation).text()?;
        Some(Self {
            id,
            generation,
            brand: profile.get("brand")?.text()?.to_lowercase(),
        })
    }

    fn exact<'b>(&self, block: &'b Node) -> Option<&'b Node> {
        block.at(&["hardware_overrides", self.id])
    }

    fn generation<'b>(&self, block: &'b Node) -> Option<&'b Node> {
        block
            .at(&["hardware_overrides", self.generation])
            .or(block.at(&["hardware_overrides", &self.brand]))
    }
}

/// The block of each feature, and of each of its modes, that can be chosen here.
fn features<'a>(
    recipe: &'a Node,
    hardware: &Hardware,
    strategy: &str,
    variant: Option<&str>,
) -> Vec<Option<&'a Node>> {
    let mut blocks = Vec::new();
    let features = recipe.get("features").into_iter().flat_map(Node::fields);
    for (_, feature) in
        features.filter(|(_, feature)| allows(feature, "strategies", Some(strategy)))
    {
        let modes: Vec<&Node> = match feature.get("modes") {
            Some(modes) => modes.fields().map(|(_, mode)| mode).collect(),
            None => vec![feature],
        };
        for mode in modes {
            let is_unsupported = |name: &&str| {
                mode.at(&["hardware", name]).and_then(Node::text) == Some("unsupported")
            };
            if allows(mode, "variants", variant)
                && ![hardware.id, hardware.generation]
                    .iter()
                    .any(is_unsupported)
            {
                let own = hardware.exact(mode).or(hardware.generation(mode));
                let replaces_arguments = own.is_some_and(|own| own.get("args").is_some());
                blocks.push(own);
                if !replaces_arguments {
                    blocks.push(Some(mode));
                }
            }
        }
    }
    blocks
}

/// Every mapping, at any depth.
fn mappings(node: &Node) -> Vec<&Node> {
    let inner = node
        .fields()
        .filter(|(_, value)| value.is_map())
        .flat_map(|(_, value)| mappings(value));
    std::iter::once(node).chain(inner).collect()
}

/// The arguments and variables that these blocks list, as they are written.
fn settings_of<'a>(
    file: &RemoteFile,
    blocks: impl IntoIterator<Item = Option<&'a Node>>,
) -> Vec<Stated> {
    let mut settings = Vec::new();
    for block in blocks.into_iter().flatten() {
        for list in ARGUMENTS.iter().filter_map(|key| block.get(key)) {
            let is_value = |word: &Node| !word.text().is_some_and(mentions::is_option);
            for words in list.items().chunk_by(|_, next| is_value(next)) {
                let place = file.line(words[0].span.line);
                let mut own = mentions::read(words[0].text().unwrap_or_default(), Some(&place));
                if let (Some(option), [_, _, ..]) = (own.first_mut(), words) {
                    option.value = words[1..].iter().filter_map(Node::text).join(" ");
                }
                settings.extend(own);
            }
        }
        for (name, value) in VARIABLES
            .iter()
            .filter_map(|key| block.get(key))
            .flat_map(Node::fields)
        {
            let place = Some(file.line(value.span.line));
            settings.push(Stated {
                name: name.into(),
                env: true,
                value: value.text().unwrap_or_default().into(),
                place,
            });
        }
    }
    settings
}

fn guide(file: &RemoteFile, recipe: &Node) -> Vec<Stated> {
    let Some(guide) = recipe.get("guide") else {
        return Vec::new();
    };
    let written = file
        .text()
        .get(guide.span.start as usize..guide.span.end as usize)
        .unwrap_or_default();
    mentions::read(written, Some(&file.line(guide.span.line)))
}
