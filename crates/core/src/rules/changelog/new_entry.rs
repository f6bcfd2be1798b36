//! Writes the entry that a change needs. Every bullet is read from the comparison.

use std::rc::Rc;

use itertools::Itertools;

use super::differences::{self, Curves, SettingEdit};
use super::{append_only_possible, own_link};
use crate::change::changelog;
use crate::plan::Reach;
use crate::project::{Config, Scenario};
use crate::resolve::RoleKind;
use crate::rules::{Context, Edit, Fix, NewEntry};
use crate::{expand, group, words};

/// Settings and curves that get a bullet each. More are summed up in one.
const DETAILED: usize = 5;
/// The longest value that a bullet quotes.
const VALUE_CHARS: usize = 48;

/// Appends an entry for these keys, as `append-only` if the change only adds points.
pub(super) fn fix(cx: &Context, keys: &[&Reach]) -> Option<Fix> {
    let path: Rc<str> = cx.head.project.layout.changelog.as_deref()?.into();
    let text = cx.change.head.text(&path)?;
    let gap = changelog::separator(&text);
    let mut entry = entry(cx, keys);
    let mut title = "append this entry".to_owned();
    let appending = format!("{entry}{}", append_only_possible::SWITCH);
    let whole = format!("{text}{gap}{entry}");
    let saving = append_only_possible::saving(cx, &whole, &format!("{text}{gap}{appending}"));
    if let Some(saving) = &saving {
        title = format!("append this entry, which as `append-only` runs {saving}");
        entry = appending;
    }
    let edit = Edit::new(&path, text.len()..text.len(), format!("{gap}{entry}"));
    Some(Fix {
        entry: Some(NewEntry {
            text: entry,
            saving,
        }),
        ..Fix::offered(title, vec![edit])
    })
}

fn entry(cx: &Context, keys: &[&Reach]) -> String {
    let mut lines = vec!["- config-keys:".to_owned()];
    lines.extend(
        keys.iter()
            .map(|reach| format!("    - {}", scalar(&reach.config.key))),
    );
    let arms = keys.iter().flat_map(|reach| &reach.config.arms);
    let scenarios: Vec<Scenario> = arms
        .map(|arm| arm.workload.scenario())
        .sorted()
        .dedup()
        .collect();
    if scenarios
        .iter()
        .any(|scenario| *scenario != Scenario::Fixed)
        && accepts_scenarios(cx)
    {
        lines.push("  scenario-type:".into());
        lines.extend(
            scenarios
                .iter()
                .map(|scenario| format!("    - {}", scenario.name())),
        );
    }
    lines.push("  description:".into());
    lines.extend(
        description(cx, keys)
            .iter()
            .map(|bullet| format!("    - {}", quoted(bullet))),
    );
    lines.push(format!("  pr-link: {}", own_link(cx)));
    lines.join("\n") + "\n"
}

fn accepts_scenarios(cx: &Context) -> bool {
    append_only_possible::is_valid(
        cx,
        "config-keys: [key]\nscenario-type: [agentic-coding]\ndescription: [text]\npr-link: XXX",
    )
}

/// A JSON string is a YAML one too.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

fn scalar(key: &str) -> String {
    let is_plain = key.starts_with(char::is_alphabetic)
        && key.contains('-')
        && key
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-._".contains(c));
    if is_plain {
        key.to_owned()
    } else {
        quoted(key)
    }
}

/// A bullet that holds for only some of the keys names them.
fn description(cx: &Context, keys: &[&Reach]) -> Vec<String> {
    let mut said = Vec::new();
    for reach in keys {
        said.extend(
            bullets(cx, reach)
                .into_iter()
                .unique()
                .map(|bullet| (bullet, &*reach.config.key)),
        );
    }
    let bullet = |same: Vec<(String, &str)>| {
        let text = &same[0].0;
        if same.len() == keys.len() {
            return text.clone();
        }
        format!("{}: {text}", same.iter().map(|(_, key)| key).join(", "))
    };
    group::as_met(said, |(bullet, _)| bullet.clone())
        .into_iter()
        .map(bullet)
        .collect()
}

fn bullets(cx: &Context, reach: &Reach) -> Vec<String> {
    let config = &reach.config;
    let curves = differences::curves(&expand::rows(config));
    let Some(before) = &reach.before else {
        let Config {
            model,
            precision,
            runner,
            framework,
            image,
            ..
        } = &**config;
        let mut bullets = vec![
            format!("Add {model} ({precision}) on {runner} with {framework}"),
            format!("Image: {image}"),
        ];
        bullets.extend(points("Sweep", "for", &curves));
        return bullets;
    };
    let fields = differences::fields(before, config);
    let mut bullets: Vec<String> = fields
        .iter()
        .map(|field| changed(field.name, field.before.as_deref(), field.after.as_deref()))
        .collect();
    let old_curves = differences::curves(&expand::rows(before));
    bullets.extend(points(
        "Add",
        "to",
        &differences::without(&curves, &old_curves),
    ));
    bullets.extend(points(
        "Remove",
        "from",
        &differences::without(&old_curves, &curves),
    ));

    let mut settings = differences::settings(cx, config);
    // A recipe repeats its key's image and model.
    settings.retain(|edit| {
        let after = &edit.changes[0].after;
        after.is_none() || fields.iter().all(|field| field.after != *after)
    });
    bullets.extend(settings.iter().take(DETAILED).map(setting));
    if let Some(rest) = settings.get(DETAILED..).filter(|rest| !rest.is_empty()) {
        bullets.push(format!(
            "Also change {}",
            words::listed(rest.iter().map(|edit| &edit.changes[0].name))
        ));
    }
    if settings.is_empty() {
        // Files can change what no setting shows, such as a step before the server starts.
        let edited = reach.touches.iter().filter(|touch| {
            !touch.is_shared()
                && cx.change.base.is_file(&touch.path)
                && cx.comparison.is_material(&touch.path)
        });
        let names: Vec<&str> = edited
            .map(|touch| sweepcheck_shell::path::base_name(&touch.path))
            .collect();
        if !names.is_empty() {
            bullets.push(format!("Update {}", words::listed(names)));
        }
    }
    if bullets.is_empty() {
        bullets.push("Update the search space's settings".into());
    }
    bullets
}

fn points(verb: &str, preposition: &str, curves: &Curves) -> Vec<String> {
    if curves.len() > DETAILED {
        let count = curves.values().map(|levels| levels.len()).sum();
        return vec![format!(
            "{verb} {} across {} topologies",
            words::count(count, "point"),
            curves.len()
        )];
    }
    let bullet = |(name, levels)| {
        format!(
            "{verb} concurrency {} {preposition} {name}",
            words::all_listed(levels)
        )
    };
    curves.iter().map(bullet).collect()
}

fn changed(name: &str, before: Option<&str>, after: Option<&str>) -> String {
    match (before, after) {
        (Some(before), Some(after)) => format!("Update {name} from {before} to {after}"),
        (None, Some("true")) => format!("Enable {name}"),
        (None, Some(after)) => format!("Set {name} to {after}"),
        (_, None) => format!("Remove {name}"),
    }
}

fn setting(edit: &SettingEdit) -> String {
    let first = &edit.changes[0];
    let mut roles = edit
        .changes
        .iter()
        .filter_map(|change| change.role.parse::<RoleKind>().ok());
    let name = match roles.all_equal_value() {
        Ok(role @ (RoleKind::Prefill | RoleKind::Decode | RoleKind::Router | RoleKind::Client)) => {
            format!("{role} {}", first.name)
        }
        _ => first.name.clone(),
    };
    let is_uniform = edit
        .changes
        .iter()
        .all(|change| change.before == first.before && change.after == first.after);
    let is_short = first
        .before
        .iter()
        .chain(&first.after)
        .all(|value| value.chars().count() <= VALUE_CHARS);
    let text = if is_uniform && is_short {
        changed(&name, first.before.as_deref(), first.after.as_deref())
    } else {
        format!("Change {name}")
    };
    if edit.is_everywhere {
        text
    } else {
        format!("{text} for some points")
    }
}

#[cfg(test)]
mod tests {
    use super::super::fixture::*;
    use crate::Fixes;
    use crate::testing::{LINK, Repo, fixed, review};

    const SCRIPT: &str = "benchmarks/single_node/heron_fp8_h200.sh";

    /// The entry, of which it is checked that it leaves the changelog's rules nothing to say.
    fn written(head: &Repo) -> String {
        let base = Repo::launchers();
        let entry = review(&base, head)
            .only("changelog-entry-missing")
            .fix
            .clone()
            .unwrap()
            .entry
            .unwrap()
            .text;
        let fixed = fixed(&base, head, Fixes::All);
        assert_eq!(
            fixed.text(CHANGELOG),
            format!("{}\n{entry}", base.text(CHANGELOG))
        );
        let findings = review(&base, &fixed).findings;
        assert!(
            findings
                .iter()
                .all(|finding| *finding.place.path != *CHANGELOG),
            "{findings:#?}"
        );
        entry
    }

    fn bullets(entry: &str) -> Vec<&str> {
        entry
            .lines()
            .filter_map(|line| line.strip_prefix("    - \"")?.strip_suffix('"'))
            .collect()
    }

    #[test]
    fn the_bullets_say_what_changed() {
        let head = Repo::launchers()
            .edit(NVIDIA, "v0.5.9", "v0.5.10")
            .edit(NVIDIA, "[128, 256]", "[128, 512]")
            .edit(SCRIPT, "0.85", "0.8");
        let entry = written(&head);
        assert!(entry.starts_with(&format!("- config-keys:\n    - {KEY}\n  description:\n")));
        assert!(entry.ends_with(&format!("  pr-link: {LINK}\n")));
        assert_eq!(
            bullets(&entry),
            [
                "Update image from lmsysorg/sglang:v0.5.9-cu130 to lmsysorg/sglang:v0.5.10-cu130",
                "Add concurrency 512 to 8k1k TP8 EP8",
                "Remove concurrency 256 from 8k1k TP8 EP8",
                "Update mem-fraction-static from 0.85 to 0.8",
            ]
        );
    }

    #[test]
    fn a_bullet_says_when_it_holds_for_only_some_keys_or_points() {
        let head = Repo::launchers()
            .edit(SCRIPT, "0.85", "0.$((CONC > 128 ? 70 : 85))")
            .edit("configs/amd-master.yaml", "v0.19.0", "v0.20.0");
        let entry = written(&head);
        assert!(bullets(&entry)[0].starts_with("heron-fp8-mi355x-vllm: Update image from"));
        assert_eq!(
            bullets(&entry)[1],
            format!("{KEY}: Update mem-fraction-static from 0.85 to 0.70 for some points")
        );
    }

    #[test]
    fn only_a_change_that_just_adds_points_is_append_only() {
        let grown = Repo::launchers().edit(NVIDIA, "[128, 256]", "[128, 256, 512]");
        assert!(written(&grown).ends_with("  append-only: true\n"));
        let patched = written(&grown.edit(SCRIPT, "\n\n", "\npip install other-kernels\n\n"));
        assert!(!patched.contains("append-only"));
        assert_eq!(bullets(&patched)[1], "Update heron_fp8_h200.sh");
    }
}
