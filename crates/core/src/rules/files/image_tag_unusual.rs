use std::cell::LazyCell;
use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;

use super::{image_tag_mutable, new_images};
use crate::project::Image;
use crate::rules::{Context, Effect, Finding, Output, Rule, RuleId, RuleInfo, Scope};

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::ImageTagUnusual.into_str(),
        summary: "A new tag has an impossible date, or a shape that no other tag of that image has",
        explanation: "A mistyped tag fails only when a GPU runner pulls it. Without asking a registry, this rule compares \
            the tag's shape with the same image's tags at the base: numbers, dates and commits may differ, words may not. \
            An unfamiliar shape is a note, and an image's first tag passes.",
        example: "  image: lmsysorg/sglang:nightly-dev-cu13-20261305-1a2b3c4d  # there is no month 13",
    },
    scope: Scope::Change,
    works_on_hunks: false,
    check,
};

fn check(cx: &Context, out: &mut Output) {
    let base = cx.base.project.masters();
    let known = LazyCell::new(|| {
        let mut tags: HashMap<String, BTreeMap<String, &str>> = HashMap::new();
        for image in base.configs.iter().map(|old| Image::parse(&old.image)) {
            tags.entry(image.repository)
                .or_default()
                .entry(shape(image.tag))
                .or_insert(image.tag);
        }
        tags
    });
    for config in new_images(cx).filter(|config| !image_tag_mutable::is_mutable(&config.image)) {
        let image = Image::parse(&config.image);
        let place = config.field_place("image");
        let tag = image.tag;
        let shape = shape(tag);
        let shapes = known.get(&image.repository);
        if let Some(date) = tag
            .split(['-', '_', '.'])
            .find(|part| is_impossible_date(part))
        {
            let message = format!(
                "`{date}` in the tag `{tag}` is no date, so the image probably does not exist"
            );
            out.report(
                Finding::warning(Effect::Job, &config.image, place, message).key(&config.key),
            );
        } else if let Some(shapes) = shapes
            && !shapes.contains_key(&shape)
            && let Some((_, nearest)) = shapes
                .iter()
                .take(100)
                .min_by_key(|(other, _)| strsim::levenshtein(other, &shape))
        {
            let message = format!(
                "no other tag of `{}` has the shape of `{tag}`",
                image.repository
            );
            let finding =
                Finding::note(Effect::Job, &config.image, place, message).key(&config.key);
            out.report(finding.help(format!(
                "check that it exists; the most similar is `{nearest}`"
            )));
        }
    }
}

fn is_impossible_date(part: &str) -> bool {
    let number = |range| {
        part.get(range)
            .and_then(|digits: &str| digits.parse::<u32>().ok())
            .unwrap_or(0)
    };
    let days = match number(4..6) {
        2 => 28 + u32::from(number(0..4) % 4 == 0),
        4 | 6 | 9 | 11 => 30,
        1..=12 => 31,
        _ => 0,
    };
    let dated = [8, 12].contains(&part.len())
        && part.starts_with("202")
        && part.bytes().all(|byte| byte.is_ascii_digit());
    dated && !(1..=days).contains(&number(6..8))
}

/// The tag with each commit as `h`, each date as `d` and each other number as `9`.
fn shape(tag: &str) -> String {
    let part = |part: &str| match part.len() {
        8 | 12 if part.starts_with("202") && part.bytes().all(|byte| byte.is_ascii_digit()) => {
            "d".to_owned()
        }
        7.. if part.bytes().all(|byte| byte.is_ascii_hexdigit()) => format!("h{}", part.len()),
        _ => {
            let mut marks: Vec<char> = part
                .chars()
                .take(128)
                .map(|c| if c.is_ascii_digit() { '9' } else { c })
                .collect();
            marks.dedup_by(|a, b| (*a, *b) == ('9', '9'));
            marks.into_iter().collect()
        }
    };
    tag.split(['-', '_']).take(32).map(part).join("-")
}

#[cfg(test)]
mod tests {
    use crate::Severity;
    use crate::testing::{Repo, review};

    #[test]
    fn dates_must_exist_and_shapes_be_familiar() {
        let base = Repo::launchers();
        for (new, severity) in [
            ("20260731-99887766", None),
            ("20260631-9f8e7d6c", Some(Severity::Warning)),
            ("2026073-9f8e7d6c", Some(Severity::Note)),
        ] {
            let report = review(
                &base,
                &base.edit("configs/nvidia-master.yaml", "20260705-1a2b3c4d", new),
            );
            assert_eq!(
                report
                    .of("image-tag-unusual")
                    .first()
                    .map(|finding| finding.severity),
                severity,
                "{new}"
            );
            assert!(
                report
                    .not_checked
                    .iter()
                    .any(|item| item.rule.as_deref() == Some("image-missing"))
            );
        }
    }
}
