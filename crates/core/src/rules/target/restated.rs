//! The part of `recipe-metadata-mismatch` that compares what a recipe repeats of its key.

use sweepcheck_shell::path::base_name;

use super::recipe_image_mismatch::same_image;
use super::recipe_metadata_mismatch::DYNAMO_SOURCES;
use crate::project::Image;
use crate::resolve::{RoleKind, launcher};
use crate::rules::{Context, Effect, Finding, FollowedJob, Severity};
use crate::upstream::recipes::{PACKAGES, SETUP_SCRIPTS};
use crate::{Place, Role, Setting};

pub(super) fn stale(cx: &Context, job: &FollowedJob) -> Vec<Finding> {
    let mut found: Vec<Finding> = ["router", "kv-offload-backend"]
        .into_iter()
        .filter_map(|field| package(cx, job, field))
        .collect();
    if let Some(recipe) = job.effective.role(RoleKind::Recipe) {
        let checks = [
            gpu_type,
            precision,
            identity_image,
            identity_model,
            engine_version,
            dynamo_version,
            router_image,
        ];
        found.extend(checks.iter().filter_map(|check| check(job, recipe)));
        found.extend(served_names(job));
    }
    found
}

/// A recipe's copy of one of its key's fields.
fn copy(
    job: &FollowedJob,
    severity: Severity,
    setting: &Setting,
    field: &str,
    value: &str,
) -> Finding {
    let message = format!(
        "the recipe's `{}` is `{}`, and the key's `{field}` says `{value}`",
        setting.name, setting.value
    );
    let subject = format!(
        "{} {} {} {value}",
        setting.place.path, setting.name, setting.value
    );
    Finding::new(
        severity,
        Effect::Hygiene,
        subject,
        setting.place.clone(),
        message,
    )
    .related(job.row.field_place(field), format!("the key's `{field}`"))
    .help("bring the one that was left behind up to date")
    .cause(format!("{} {value}", setting.name))
}

fn gpu_type(job: &FollowedJob, recipe: &Role) -> Option<Finding> {
    let sku = job.row.config.sku();
    let stated = recipe
        .arg(&["resources.gpu_type"])
        .filter(|stated| !stated.value.eq_ignore_ascii_case(sku))?;
    let is_mixed = job
        .row
        .arm
        .workers()
        .iter()
        .any(|worker| worker.node.get("hardware").is_some());
    if is_mixed || !sku.contains(|c: char| c.is_ascii_digit()) {
        return None;
    }
    Some(copy(job, Severity::Warning, stated, "runner", sku))
}

fn precision(job: &FollowedJob, recipe: &Role) -> Option<Finding> {
    let label = &job.row.config.precision;
    let stated = recipe
        .arg(&["model.precision"])
        .filter(|stated| !stated.value.to_lowercase().contains(label))?;
    Some(copy(job, Severity::Note, stated, "precision", label))
}

fn identity_image(job: &FollowedJob, recipe: &Role) -> Option<Finding> {
    let image = &job.row.config.image;
    let stated = recipe
        .arg(&["identity.container.image"])
        .filter(|stated| !same_image(&stated.value, image))?;
    // A container that is stale too is `recipe-image-mismatch`'s, whose fix mends both.
    if recipe
        .arg(&["model.container"])
        .is_some_and(|container| container.value == stated.value)
    {
        return None;
    }
    Some(copy(job, Severity::Warning, stated, "image", image))
}

fn identity_model(job: &FollowedJob, recipe: &Role) -> Option<Finding> {
    let model = &job.row.config.model;
    let stated = recipe.arg(&["identity.model.repo"])?;
    if !model.contains('/') || stated.value.eq_ignore_ascii_case(model) {
        return None;
    }
    Some(copy(job, Severity::Warning, stated, "model", model))
}

/// The three numbers of a release, from `v0.5.9-cu130` or `0.5.9.post1`.
fn release(text: &str) -> Option<Vec<&str>> {
    let text = text.trim_start_matches('v');
    let end = text
        .find(|c: char| !c.is_ascii_digit() && c != '.')
        .unwrap_or(text.len());
    let numbers: Vec<&str> = text[..end]
        .split('.')
        .filter(|number| !number.is_empty())
        .take(3)
        .collect();
    if numbers.len() == 3 {
        Some(numbers)
    } else {
        None
    }
}

fn engine_version(job: &FollowedJob, recipe: &Role) -> Option<Finding> {
    let config = &job.row.config;
    let engine = config.open_engine()?;
    let image = Image::parse(&config.image);
    let stated = recipe.arg(&[&format!("identity.frameworks.{engine}")])?;
    // Only the engine's own images are tagged with its release, and a development build has none.
    let is_own = ["vllm/", "lmsysorg/"]
        .iter()
        .any(|owner| image.repository.starts_with(owner));
    if !is_own || stated.value.contains("dev") || release(&stated.value)? == release(image.tag)? {
        return None;
    }
    Some(copy(job, Severity::Warning, stated, "image", image.tag))
}

/// The `version` of the row's `router` or `kv-offload-backend`, with the component's name.
fn component<'a>(job: &'a FollowedJob, field: &str) -> Option<(&'a str, &'a str)> {
    let block = job.row.field(field)?;
    Some((block.get("name")?.text()?, block.get("version")?.text()?))
}

fn dynamo_version(job: &FollowedJob, recipe: &Role) -> Option<Finding> {
    let (name, version) = component(job, "router")?;
    let stated = recipe.arg(&["identity.frameworks.dynamo"])?;
    // If it is also the version that the recipe installs, that is the finding.
    let is_installed = recipe
        .arg(&DYNAMO_SOURCES)
        .is_some_and(|source| source.value == stated.value)
        && recipe
            .arg(&["dynamo.install"])
            .is_none_or(|install| !install.is_off());
    if name != "dynamo-router" || is_installed || release(&stated.value)? == release(version)? {
        return None;
    }
    Some(copy(job, Severity::Warning, stated, "router", version))
}

fn router_image(job: &FollowedJob, recipe: &Role) -> Option<Finding> {
    let (name, version) = component(job, "router")?;
    let stated = recipe.arg(&["frontend.container_image"])?;
    let image = Image::parse(&stated.value);
    if !base_name(&image.repository).starts_with(name) || release(image.tag)? == release(version)? {
        return None;
    }
    Some(mislabelled(
        job,
        "router",
        version,
        image.tag,
        stated.place.clone(),
    ))
}

fn mislabelled(
    job: &FollowedJob,
    field: &str,
    declared: &str,
    used: &str,
    place: Place,
) -> Finding {
    let message = format!(
        "the key's `{field}` says `{declared}`, and the job runs `{used}`, so results carry the wrong label"
    );
    Finding::warning(
        Effect::Result,
        format!("{} {field} {declared} {used}", place.path),
        job.row.field_place(field),
        message,
    )
    .related(place, format!("this chooses `{used}`"))
    .help("give both the same version")
    .cause(format!("{field} {declared}"))
}

/// A component that the job installs with pip, at another version than the key's.
fn package(cx: &Context, job: &FollowedJob, field: &str) -> Option<Finding> {
    let (name, version) = component(job, field)?;
    let (_, package) = PACKAGES.iter().find(|(component, _)| *component == name)?;
    let pinned = |(word, place): (String, Place)| {
        let (named, pin) = word.trim_matches(['"', '\'']).split_once("==")?;
        let is_pin = named.replace('_', "-").starts_with(package)
            && release(pin).is_some()
            && !pin.contains('$');
        if is_pin {
            Some((pin.to_owned(), place))
        } else {
            None
        }
    };
    let pins: Vec<(String, Place)> = install_words(cx, job)
        .into_iter()
        .filter_map(pinned)
        .collect();
    let public = |version: &str| {
        version
            .trim_start_matches('v')
            .split('+')
            .next()
            .map(str::to_owned)
    };
    if release(version).is_none() || pins.iter().any(|(pin, _)| public(pin) == public(version)) {
        return None;
    }
    let (pin, place) = pins.into_iter().next_back()?;
    Some(mislabelled(job, field, version, &pin, place))
}

/// The words with `==` among what the job's script runs, or in its recipe's set-up script.
fn install_words(cx: &Context, job: &FollowedJob) -> Vec<(String, Place)> {
    let project = cx.project();
    let mut words = Vec::new();
    if let Some(run) = cx.side.launchers.run(project, &job.row, &job.route) {
        for word in run
            .transcript
            .commands()
            .flat_map(|(_, command)| command.argv.iter())
        {
            if let Some(text) = word.known().filter(|text| text.contains("==")) {
                words.push((text.to_owned(), launcher::place(&word.origin)));
            }
        }
    }
    if let Some(script) = job
        .effective
        .role(RoleKind::Recipe)
        .and_then(|recipe| recipe.arg(&["setup_script"]))
    {
        let path = project
            .layout
            .path(&format!("{SETUP_SCRIPTS}{}", script.value));
        let text = project.snapshot.text(&path).unwrap_or_default();
        for (number, line) in (1..)
            .zip(text.lines())
            .filter(|(_, line)| !line.trim_start().starts_with('#'))
        {
            let pins = line.split_whitespace().filter(|word| word.contains("=="));
            words.extend(pins.map(|word| (word.to_owned(), Place::line(path.as_str(), number))));
        }
    }
    words
}

/// The workers and the client must all use one name for the model.
fn served_names(job: &FollowedJob) -> Option<Finding> {
    let served = job.effective.decoder()?.arg(&["served-model-name"])?;
    let of_servers = job
        .effective
        .servers()
        .filter_map(|server| server.arg(&["served-model-name"]));
    let asked = job
        .effective
        .role(RoleKind::Client)
        .and_then(|client| client.var("SERVED_MODEL_NAME"));
    let is_one_name = |setting: &Setting| !setting.value.contains([' ', '[', '$', '{']);
    let other = of_servers
        .chain(asked)
        .find(|other| is_one_name(other) && other.value != served.value)?;
    if !is_one_name(served) {
        return None;
    }
    let message = format!(
        "`{}` is `{}` here, and the workers that decode serve `{}`, so requests may not reach them",
        other.name, other.value, served.value
    );
    let subject = format!("{} {} {}", other.place.path, other.value, served.value);
    let finding = Finding::warning(Effect::Job, subject, other.place.clone(), message);
    Some(
        finding
            .related(served.place.clone(), "the name that they serve")
            .help("use one name")
            .cause(&served.value),
    )
}

#[cfg(test)]
mod tests {
    use super::super::fixtures::{launchers, today};
    use crate::Effect;
    use crate::testing::{Repo, review};

    const ID: &str = "recipe-metadata-mismatch";

    #[test]
    fn a_complete_recipes_identity_follows_its_key() {
        let with = |identity: &str| {
            launchers::edited(
                launchers::DISAGG_KEY,
                launchers::DISAGG,
                "backend:",
                &format!("identity: {identity}\nbackend:"),
            )
        };
        for (stale, current, name) in [
            (
                "{ frameworks: { sglang: 0.5.6 } }",
                "{ frameworks: { sglang: 0.5.7.post1 } }",
                "sglang",
            ),
            (
                "{ model: { repo: example-org/Heron-FP8 } }",
                "{ model: { repo: example-org/Heron-FP4 } }",
                "repo",
            ),
            (
                "{ container: { image: 'lmsysorg/sglang:v1' } }",
                "{ container: {} }",
                "image",
            ),
        ] {
            assert!(
                with(stale)
                    .only(ID)
                    .message
                    .contains(&format!(".{name}` is")),
                "{stale}"
            );
            with(current).assert_quiet(ID);
        }
    }

    #[test]
    fn the_gpu_type_the_precision_and_dynamos_identity_follow_the_key() {
        for (report, name) in [
            (
                today::edited(
                    today::AGG_KEY,
                    today::AGG,
                    "gpu_type: gb200",
                    "gpu_type: gb300",
                ),
                "gpu_type",
            ),
            (
                launchers::edited(
                    launchers::DISAGG_KEY,
                    launchers::DISAGG,
                    "precision: fp4",
                    "precision: fp8",
                ),
                "precision",
            ),
            (
                today::edited(
                    today::DISAGG_KEY,
                    today::DISAGG,
                    "  engine:",
                    "  identity: { frameworks: { dynamo: 1.2.0 } }\n  engine:",
                ),
                "dynamo",
            ),
        ] {
            assert!(
                report.only(ID).message.contains(&format!(".{name}` is")),
                "{name}"
            );
        }
    }

    #[test]
    fn a_routers_image_has_the_keys_version() {
        let with = |tag: &str| {
            let frontend =
                format!("type: vllm-router\n  container_image: example/vllm-router:{tag}");
            today::edited(today::AGG_KEY, today::AGG, "type: vllm-router", &frontend)
        };
        assert_eq!(with("v0.1.0").only(ID).effect, Effect::Result);
        with("v0.2.0").assert_quiet(ID);
    }

    #[test]
    fn a_script_installs_the_version_that_its_row_declares() {
        let router = "kv-offloading: none, router: { name: vllm-router, version: 0.1.14 }";
        let base = Repo::launchers().edit(launchers::MASTER, "kv-offloading: none", router);
        let installing = |version: &str| {
            let line = format!("V={version}\npip install \"vllm-router==$V\"\npython3 -m");
            review(&base, &base.edit(launchers::AGENTIC, "python3 -m", &line))
        };
        assert!(
            installing("0.1.15")
                .only(ID)
                .message
                .contains("the job runs `0.1.15`")
        );
        installing("0.1.14").assert_quiet(ID);
    }

    #[test]
    fn the_roles_serve_one_name() {
        let report = today::edited(
            today::DISAGG_KEY,
            today::DISAGG,
            "example-org/Atlas-400B-NVFP4",
            "atlas",
        );
        assert_eq!(report.only(ID).effect, Effect::Job);
    }
}
