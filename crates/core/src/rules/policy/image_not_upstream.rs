use super::{Submission, submission};
use crate::project::{Config, Image, Policy};
use crate::rules::{
    Context, Effect, Finding, FollowedJob, Output, Rule, RuleId, RuleInfo, Scope, Severity,
};
use crate::{Place, Setting};

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::ImageNotUpstream.into_str(),
        summary: "vLLM or SGLang runs from an image that the engine's own project does not publish",
        explanation: "On established hardware the checklist wants the image from the Docker Hub \
            organisations that it names, not a vendor's fork. The sign-off can document an exception for \
            a new model architecture, so this is a warning.\n\n\
            It is only a note on hardware that the verifier's prompt does not list as established, and \
            for a deployment layer such as Dynamo, which the prompt does not name.",
        example: "framework: sglang\nrunner: mi355x\nimage: vendor/sgl-dev:v1  # not under lmsysorg/",
    },
    scope: Scope::Side,
    works_on_hunks: false,
    check,
};

fn check(cx: &Context, out: &mut Output) {
    let configs: Vec<_> = submission::submitted(cx)
        .filter(|config| config.open_engine().is_some())
        .cloned()
        .collect();
    if configs.is_empty() || !super::applies(cx, out, Policy::UPSTREAM_IMAGE) {
        return;
    }
    let first_word = |text: &String| {
        text.split(|c: char| !c.is_alphanumeric() && c != '-' && c != '_')
            .next()
            .map(str::to_owned)
    };
    let publishers: Vec<String> = cx
        .tip
        .terms(Policy::UPSTREAM_IMAGE)
        .iter()
        .filter_map(first_word)
        .collect();
    for submission in submission::submissions(&Context {
        configs: &configs,
        ..*cx
    }) {
        let config = &submission.config;
        let Some(engine) = config.open_engine() else {
            continue;
        };
        let mut images = images(&submission);
        images.retain(|(image, _)| {
            !publishers.iter().any(|name| {
                Image::parse(image)
                    .repository
                    .starts_with(&format!("{name}/"))
            })
        });
        if !images.is_empty() && !cx.tip.states(Policy::ESTABLISHED_HARDWARE) {
            super::skip_if_mentioned(cx, out, Policy::ESTABLISHED_HARDWARE);
        }
        // Only a recipe can name an image of its own.
        let is_read = submission.shows_every_server() || !config.multinode;
        if images.is_empty() && is_read && !submission.jobs().any(|job| may_run_another(cx, job)) {
            out.verify(
                Some(&config.key),
                config.field_place("image"),
                format!("`{}` is named as an upstream image", config.image),
            );
        }
        // A bare word, such as `TBD`, stands in for an image and has no publisher to judge.
        for (image, place) in images
            .into_iter()
            .filter(|(image, _)| image.contains(['/', ':', '#', '.']))
        {
            let severity = if config.framework == engine.name() && is_established(cx, config) {
                Severity::Warning
            } else {
                Severity::Note
            };
            let message = format!("`{image}` is not published by the {engine} project");
            out.report(
                Finding::new(
                    severity,
                    Effect::Policy,
                    format!("{} {image}", config.key),
                    place,
                    message,
                )
                .help("use the project's own image, or document the exception in the sign-off")
                .cause(image)
                .key(&config.key),
            );
        }
    }
}

/// The key's image, and any other that its recipes give a server.
fn images(submission: &Submission) -> Vec<(&str, Place)> {
    let config = &submission.config;
    let others = submission.jobs().flat_map(containers).filter(|setting| {
        let value = setting.value.replace('#', "/");
        value.contains('/')
            && !value.starts_with(['/', '$'])
            && value != config.image.replace('#', "/")
    });
    let mut images = vec![(config.image.as_str(), config.field_place("image"))];
    images.extend(others.map(|setting| (setting.value.as_str(), setting.place.clone())));
    images
}

/// What a job's recipe gives its servers as their container.
fn containers(job: &FollowedJob) -> impl Iterator<Item = &Setting> {
    let names_container = |field: &str| {
        field == "model.container" || (field.starts_with("roles.") && field.ends_with(".container"))
    };
    job.effective
        .roles
        .iter()
        .flat_map(|role| &role.args)
        .filter(move |setting| names_container(&setting.name))
}

/// Whether the job's container is a file on the cluster, or its launcher names another image than the key.
fn may_run_another(cx: &Context, job: &FollowedJob) -> bool {
    if job.route.is_recipe() {
        return containers(job).any(|container| container.value.starts_with(['/', '$']));
    }
    let given = cx
        .side
        .launchers
        .run(cx.project(), &job.row, &job.route)
        .and_then(|run| run.input("IMAGE"));
    let own = Image::parse(&job.row.config.image).repository;
    given.is_some_and(|image| {
        image
            .known()
            .is_none_or(|image| Image::parse(image).repository != own)
    })
}

pub(super) fn is_established(cx: &Context, config: &Config) -> bool {
    let lists = cx.tip.terms(Policy::ESTABLISHED_HARDWARE);
    lists
        .iter()
        .flat_map(|list| list.split(|c: char| !c.is_alphanumeric()))
        .any(|word| word == config.sku())
}

#[cfg(test)]
mod tests {
    use crate::Severity;
    use crate::testing::{Repo, review};

    const ID: &str = "image-not-upstream";
    const AMD: &str = "configs/amd-master.yaml";

    fn with_image(base: &Repo, image: &str) -> crate::Report {
        review(
            base,
            &base
                .edit(AMD, "vllm/vllm-openai-rocm:v0.19.0", image)
                .entry("heron-fp8-mi355x-vllm"),
        )
    }

    #[test]
    fn a_fork_is_reported_however_it_is_spelt() {
        for image in [
            "vendor/vllm-dev:v1",
            "ghcr.io#vllm/vllm-openai:v1",
            "vllm-fork/vllm:v1",
        ] {
            assert_eq!(
                with_image(&Repo::launchers(), image).only(ID).severity,
                Severity::Warning,
                "{image}"
            );
        }
    }

    #[test]
    fn upstream_images_pass() {
        for image in [
            "vllm/vllm-openai-rocm:v2@sha256:00ff",
            "docker.io#vllm/vllm-openai-rocm:v2",
        ] {
            with_image(&Repo::launchers(), image).assert_quiet(ID);
        }
        with_image(&Repo::launchers().without_policy(), "vendor/vllm-dev:v1").assert_quiet(ID);
    }

    #[test]
    fn new_hardware_gets_a_note() {
        let base = Repo::launchers().edit(
            ".github/codeowner-signoff-verify-prompt.md",
            " and MI355X",
            "",
        );
        assert_eq!(
            with_image(&base, "vendor/vllm-dev:v1").only(ID).severity,
            Severity::Note
        );
    }

    #[test]
    fn a_placeholder_has_no_publisher_to_judge() {
        let report = with_image(&Repo::launchers(), "TBD");
        report.assert_quiet(ID);
        assert!(
            !report
                .verified
                .iter()
                .any(|line| line.contains("upstream image"))
        );
    }
}
