use sweepcheck_shell::path::base_name;

use super::cluster_file;
use super::stops;
use crate::expand::Row;
use crate::project::{Generation, Image};
use crate::resolve::Route;
use crate::resolve::recipe::{Reference, Value};
use crate::rules::{
    Context, Edit, Effect, Finding, Fix, Output, Rule, RuleId, RuleInfo, Scope, Severity,
};
use crate::{Status, expand, words};

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::RecipeImageMismatch.into_str(),
        summary: "A recipe's container is neither the key's image nor an alias that the launcher registers",
        explanation: "The master's `image` labels the result, and a complete recipe's `model.container` is \
            what runs. After an image bump that misses a recipe, the old image's numbers are published \
            under the new one. `nvcr.io#` for `nvcr.io/` is the same image.\n\n\
            The fix writes the key's image into the recipe. It is applied unasked only when the recipe is \
            the one left behind, and no key with another image uses it.\n\n\
            A fragment cannot state the main container; there the rule looks at a role's own.",
        example: "model:\n  container: lmsysorg/sglang:v0.5.7  # the key's image is now v0.5.8",
    },
    scope: Scope::Side,
    works_on_hunks: false,
    check,
};

const CONTAINER: [&str; 2] = ["model", "container"];

fn check(cx: &Context, out: &mut Output) {
    let project = cx.project();
    for row in stops::rows_and_evals(cx) {
        for route in cx
            .side
            .routes(&row)
            .iter()
            .filter(|route| route.status == Status::Found && route.is_recipe())
        {
            let Ok(recipe) = cx.side.recipes.recipe(project, &row, route) else {
                continue;
            };
            let main = if project.layout.generation < Generation::Fragments {
                main_container(cx, &row, route, &recipe)
            } else {
                None
            };
            for finding in main.into_iter().chain(role_containers(&row, &recipe)) {
                let config = &row.config;
                out.report(
                    finding
                        .related(
                            config.field_place("image"),
                            format!("the image of `{}`", config.key),
                        )
                        .key(&config.key),
                );
            }
        }
    }
}

/// Whether two references name one image. One may be pinned by a digest that the other leaves out.
pub(super) fn same_image(a: &str, b: &str) -> bool {
    let a = Image::parse(a);
    let b = Image::parse(b);
    (a.repository, a.tag) == (b.repository, b.tag)
        && a.digest.zip(b.digest).is_none_or(|(a, b)| a == b)
}

fn is_alias(container: &str) -> bool {
    !container.contains(['/', ':', '#'])
}

/// The names that the launcher maps to imported images in `srtslurm.yaml`, if all are known.
fn registered(cx: &Context, row: &Row, route: &Route) -> Option<Vec<String>> {
    let aliases = cluster_file::aliases(cx, row, route, "containers")?;
    Some(aliases.into_iter().map(|(name, _)| name).collect())
}

fn main_container(cx: &Context, row: &Row, route: &Route, recipe: &Value) -> Option<Finding> {
    let container = recipe.at(&CONTAINER)?;
    let image = &row.config.image;
    let name = container.text()?;
    let registered = registered(cx, row, route);
    if registered.iter().flatten().any(|key| key == name) {
        return None;
    }
    let subject = format!("{} {name} {image}", container.place.path);
    let place = container.place.clone();
    let finding = if same_image(name, image) || is_alias(name) {
        let registered = registered
            .filter(|keys| is_alias(name) || !keys.iter().any(|key| same_image(key, image)))?;
        let launcher = base_name(route.launcher.as_deref()?);
        let message = format!(
            "`{launcher}` does not register the container `{name}`, so the job does not get the image that \
             the launcher imported"
        );
        // A full name can still be pulled from its registry; an alias cannot.
        let severity = if is_alias(name) {
            Severity::Warning
        } else {
            Severity::Note
        };
        Finding::new(severity, Effect::Job, subject, place, message).help(format!(
            "use one that it registers ({}), or register this one",
            words::quoted(registered)
        ))
    } else {
        let message = format!(
            "the recipe runs `{name}`, and the key's image is `{image}`, so results are published under an \
             image that did not produce them"
        );
        Finding::error(Effect::Result, subject, place, message)
            .help("give both the same image")
            .fix(fix(cx, row, recipe, container))
    };
    Some(finding.cause(image))
}

fn fix(cx: &Context, row: &Row, recipe: &Value, container: &Value) -> Option<Fix> {
    let image = &row.config.image;
    let path = &container.place.path;
    let text = cx.snapshot().text(path)?;
    let identity = recipe
        .at(&["identity", "container", "image"])
        .filter(|identity| identity.text() == container.text());
    let edit = |value: &Value| Edit::scalar(path, &text, value.leaf()?.span, image);
    let edits = [container]
        .into_iter()
        .chain(identity)
        .map(edit)
        .collect::<Option<_>>()?;
    let title = format!("Set the recipe's container to `{image}`");
    Some(if is_left_behind(cx, row, container) {
        Fix::safe(title, edits)
    } else {
        Fix::offered(title, edits)
    })
}

/// Whether the master, and not the recipe, evidently has the image that is meant.
fn is_left_behind(cx: &Context, row: &Row, container: &Value) -> bool {
    let project = cx.project();
    let config = &row.config;
    let path = &container.place.path;
    let bumped = cx
        .base
        .project
        .masters()
        .get(&config.key)
        .is_none_or(|old| old.image != config.image);
    let was_there = |old: &str| container.text().is_some_and(|name| old.contains(name));
    let moved = cx
        .base
        .project
        .snapshot
        .text(path)
        .is_some_and(|old| !was_there(&old));
    let masters = project.masters();
    let mut others = masters
        .configs
        .iter()
        .filter(|other| other.multinode && other.image != config.image)
        .flat_map(expand::sample);
    bumped
        && !moved
        && !others.any(|row| Reference::both(project, &row).any(|named| *named.path == **path))
}

/// A role may run an image of its own, which nothing upstream compares with the master's.
fn role_containers(row: &Row, recipe: &Value) -> Vec<Finding> {
    let declared = |name: &str| {
        let settings = row
            .arm
            .workers()
            .into_iter()
            .flat_map(|worker| &worker.settings);
        let mut images = settings
            .filter_map(|item| Some(item.text()?.split_once('=')?.1))
            .chain([row.config.image.as_str()]);
        is_alias(name) || images.any(|image| same_image(image, name))
    };
    let foreign = |(role, block): (&str, &Value)| {
        let container = block.get("container")?;
        let name = container.text().filter(|name| !declared(name))?;
        let message = format!(
            "the `{role}` role runs `{name}`, and its results are published under `{}`",
            row.config.image
        );
        let finding = Finding::warning(
            Effect::Result,
            format!("{} {role} {name}", container.place.path),
            container.place.clone(),
            message,
        );
        Some(
            finding
                .help("remove the role's `container`, or give it the key's image")
                .cause(name),
        )
    };
    recipe
        .get("roles")
        .into_iter()
        .flat_map(Value::fields)
        .filter_map(foreign)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::super::fixtures::launchers::*;
    use super::super::fixtures::today;
    use crate::Fixes;
    use crate::testing::{Repo, fixed, review};

    const ID: &str = super::RULE.info.id;

    #[test]
    fn recipes_left_behind_by_a_bump_are_one_finding_with_a_safe_fix() {
        let second = DISAGG.replace("1p2d", "eval");
        let base = Repo::launchers();
        let base = base.write(&second, base.text(DISAGG)).edit(
            MASTER,
            "heron-1p2d.yaml\"",
            "heron-1p2d.yaml\"\n          - \"EVAL_CONFIG_FILE=recipes/sglang/heron-eval.yaml\"",
        );
        let base = base.edit(
            DISAGG_LAUNCHER,
            "srtctl apply",
            "[[ $EVAL_ONLY == true ]] && CONFIG_FILE=$EVAL_CONFIG_FILE\nsrtctl apply",
        );
        let head = base
            .edit(MASTER, "v0.5.7-cu130-runtime", "v0.5.9-cu130-runtime")
            .entry(DISAGG_KEY);
        assert!(review(&base, &head).only(ID).fix.as_ref().unwrap().safe);

        let mended = fixed(&base, &head, Fixes::Safe);
        review(&base, &mended).assert_quiet(ID);
        assert_eq!(
            mended.text(DISAGG),
            base.text(DISAGG).replace("v0.5.7", "v0.5.9")
        );
    }

    #[test]
    fn a_recipe_that_moved_ahead_is_not_reverted_unasked() {
        let report = edited(DISAGG_KEY, DISAGG, "v0.5.7", "v0.5.9");
        assert!(!report.only(ID).fix.as_ref().unwrap().safe);
    }

    #[test]
    fn an_alias_must_be_one_that_the_launcher_registers() {
        let registers = "cat > srtslurm.yaml <<EOF\ncontainers:\n  engine: /a.sqsh\n  \"$IMAGE\": \
            /a.sqsh\nEOF\nsrtctl apply";
        let base = Repo::launchers().edit(DISAGG_LAUNCHER, "srtctl apply", registers);
        let named = |alias| {
            review(
                &base,
                &base.edit(DISAGG, "lmsysorg/sglang:v0.5.7-cu130-runtime", alias),
            )
        };
        named("engine").assert_quiet(ID);
        assert!(
            named("motor")
                .only(ID)
                .help
                .as_ref()
                .unwrap()
                .contains("`engine`")
        );
    }

    #[test]
    fn enroot_spells_a_registry_with_a_hash() {
        assert!(super::same_image(
            "nvcr.io#nvidia/trt:1.3",
            "nvcr.io/nvidia/trt:1.3"
        ));
        assert!(!super::same_image("a/b:1@sha256:11", "a/b:1@sha256:22"));
    }

    #[test]
    fn a_roles_own_container_is_compared_with_the_image() {
        let report = today::edited(
            today::AGG_KEY,
            today::AGG,
            "nodes: 2",
            "nodes: 2\n    container: vllm/vllm-openai:v0.26.0",
        );
        assert!(report.only(ID).message.contains("the `agg` role runs"));
    }
}
