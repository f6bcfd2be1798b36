use itertools::Itertools;

use super::Doubts;
use crate::Place;
use crate::project::{Config, Image};
use crate::resolve::RoleKind;
use crate::rules::{Context, Effect, Finding, FollowedJob, Output, Rule, RuleId, RuleInfo, Scope};
use crate::store::Lack;

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::ImageMissing.into_str(),
        summary: "The registry has no image of this tag or digest",
        explanation: "Tags get mistyped, and registries delete old nightlies, so every image of the keys under review \
            is looked up, changed or not. It is a warning, since a cluster may have the image cached. Only the \
            binary asks, with `--online`, and only a 404 counts as missing.",
        example: "image: vllm/vllm-openai:v0.20.9  # there is no such release",
    },
    scope: Scope::Change,
    works_on_hunks: false,
    check,
};

const DOCKER_HUB: &str = "docker.io";

fn check(cx: &Context, out: &mut Output) {
    let mut doubts = Doubts::default();
    let jobs = super::jobs(cx);
    for config in cx.configs.iter().filter(|config| cx.is_direct(&config.key)) {
        let before = cx
            .plan
            .reach(&config.key)
            .and_then(|reach| reach.before.as_ref());
        let of_recipes = jobs
            .iter()
            .filter(|job| job.row.config.key == config.key)
            .flat_map(of_recipe);
        for (reference, place) in of_master(config)
            .into_iter()
            .chain(of_recipes)
            .unique_by(|(image, _)| image.clone())
        {
            let image = Image::parse(&reference);
            let Some(version) = image
                .digest
                .or(Some(image.tag))
                .filter(|version| !version.is_empty())
            else {
                continue;
            };
            let (registry, name) = registry_and_name(&image.repository);
            match cx.project().store().image(registry, &name, version) {
                Ok(()) => out.verify(
                    Some(&config.key),
                    place,
                    format!("{registry} has `{reference}`"),
                ),
                Err(Lack::Absent) => {
                    let message = format!(
                        "{registry} has no `{reference}`, so the jobs fail unless the cluster has it cached"
                    );
                    let mut finding = Finding::warning(Effect::Job, &reference, place, message)
                        .help("name an image that is published");
                    finding.preexisting = before.is_some_and(|before| before.image == reference);
                    out.report(finding.key(&config.key));
                }
                Err(Lack::Unavailable(why)) => doubts.add(&config.key, why),
                Err(Lack::Pending) => {}
            }
        }
    }
    doubts.report(out, "whether a registry has the images of");
}

/// The key's image, and any that an additional setting such as `PREFILL_IMAGE` names.
fn of_master(config: &Config) -> Vec<(String, Place)> {
    let mut images = vec![(config.image.clone(), config.field_place("image"))];
    for setting in config
        .arms
        .iter()
        .flat_map(|arm| arm.workers())
        .flat_map(|worker| &worker.settings)
    {
        if let Some((_, image)) = setting.text().and_then(|text| text.split_once("_IMAGE=")) {
            images.push((image.to_owned(), config.place_of(setting)));
        }
    }
    images
}

/// The images of a recipe's router and services. Its `model.container` stands for the key's image.
fn of_recipe(job: &FollowedJob) -> impl Iterator<Item = (String, Place)> {
    let settings = job
        .effective
        .role(RoleKind::Recipe)
        .into_iter()
        .flat_map(|recipe| &recipe.args);
    let images = settings
        .filter(|own| own.name.ends_with("container") || own.name.ends_with("container_image"));
    images
        .filter(|own| own.name != "model.container" && !own.value.contains('$'))
        .map(|own| (own.value.clone(), own.place.clone()))
}

fn registry_and_name(repository: &str) -> (&str, String) {
    match repository.split_once('/') {
        Some((host, name)) if host.contains(['.', ':']) || host == "localhost" => {
            (host, name.to_owned())
        }
        Some(_) => (DOCKER_HUB, repository.to_owned()),
        None => (DOCKER_HUB, format!("library/{repository}")),
    }
}

#[cfg(test)]
mod tests {
    use super::registry_and_name;

    #[test]
    fn a_name_without_a_host_is_on_docker_hub() {
        assert_eq!(
            registry_and_name("nginx"),
            ("docker.io", "library/nginx".into())
        );
        assert_eq!(
            registry_and_name("lab/engine"),
            ("docker.io", "lab/engine".into())
        );
        assert_eq!(
            registry_and_name("nvcr.io/lab/a/b"),
            ("nvcr.io", "lab/a/b".into())
        );
    }
}
