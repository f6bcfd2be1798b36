use super::new_images;
use crate::project::Image;
use crate::rules::{Context, Effect, Finding, Output, Rule, RuleId, RuleInfo, Scope, Severity};

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::ImageTagMutable.into_str(),
        summary: "A new image has a `latest`-style tag and no digest",
        explanation: "Such a tag names another image next week, and runners cache images by name, so nobody can tell which \
            build a number came from. A tag made for a model's first day, such as `heron-cu130`, passes. \
            A development tag with no date or commit, such as `dev-heron`, is a note.",
        example: "  image: lmsysorg/sglang:latest",
    },
    scope: Scope::Change,
    works_on_hunks: false,
    check,
};

fn check(cx: &Context, out: &mut Output) {
    for config in new_images(cx) {
        let severity = if is_mutable(&config.image) {
            Severity::Warning
        } else if follows_a_branch(&config.image) {
            Severity::Note
        } else {
            continue;
        };
        let message = if config.image.contains([':', '/', '#']) {
            format!(
                "`{}` names whatever was pushed last, so its results cannot be reproduced",
                config.image
            )
        } else {
            format!(
                "`{}` has neither a publisher nor a tag, and looks like a placeholder",
                config.image
            )
        };
        let finding = Finding::new(
            severity,
            Effect::Result,
            &config.image,
            config.field_place("image"),
            message,
        )
        .key(&config.key);
        out.report(finding.help("use a release or dated tag, or add `@sha256:…`"));
    }
}

/// A tag such as `dev-heron`, which has no date, commit or version to tell its builds apart.
fn follows_a_branch(reference: &str) -> bool {
    let image = Image::parse(reference);
    let Some(("dev" | "nightly", rest)) = image.tag.split_once(['-', '_']) else {
        return false;
    };
    let names_build = |part: &str| {
        let is_made_of = |fewest, is_digit: fn(&u8) -> bool| {
            part.len() >= fewest && part.as_bytes().iter().all(is_digit)
        };
        is_made_of(4, u8::is_ascii_digit)
            || is_made_of(6, u8::is_ascii_hexdigit)
            || (part.starts_with('v') && part.contains('.'))
    };
    image.digest.is_none() && !rest.split(['-', '_']).any(names_build)
}

pub(super) fn is_mutable(reference: &str) -> bool {
    let image = Image::parse(reference);
    let parts: Vec<&str> = image.tag.split(['-', '_', '.']).collect();
    let pinned = parts
        .iter()
        .any(|part| part.len() >= 6 && part.bytes().all(|byte| byte.is_ascii_hexdigit()));
    let platform = |part: &&str| {
        ["cu", "rocm", "x86", "64", "arm", "aarch", "amd"]
            .iter()
            .any(|start| part.starts_with(start))
    };
    let rolling = parts
        .iter()
        .filter(|part| !platform(part))
        .all(|part| ["", "nightly", "dev", "main", "master", "stable"].contains(part));
    let is_file = reference.starts_with('/') || reference.ends_with(".sqsh");
    image.digest.is_none() && !is_file && !pinned && (parts.contains(&"latest") || rolling)
}

#[cfg(test)]
mod tests {
    use crate::testing::{Repo, review};

    #[test]
    fn only_unpinned_rolling_tags_are_reported() {
        let base = Repo::launchers();
        for (tag, findings) in [
            (":latest", 1),
            (":heron-latest", 1),
            (":nightly-cu130", 1),
            ("", 1),
            (":dev-heron41", 1),
            (":dev-heron-0731", 0),
            (":latest@sha256:0a1b", 0),
            (":heron-cu130", 0),
            (":nightly-1a2b3c4d", 0),
        ] {
            let report = review(
                &base,
                &base.edit("configs/amd-master.yaml", ":v0.19.0", tag),
            );
            assert_eq!(report.of("image-tag-mutable").len(), findings, "{tag}");
        }
    }
}
