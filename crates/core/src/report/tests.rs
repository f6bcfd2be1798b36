//! What the report says that each job is given, and what the change did to that.

use crate::overview::Overview;
use crate::testing::{Repo, review};
use crate::{Report, Settings};

const AMD: &str = "configs/amd-master.yaml";
const KEY: &str = "heron-fp8-mi355x-vllm";
const SCRIPT: &str = "benchmarks/single_node/heron_fp8_mi355x.sh";

fn settings(report: &Report) -> impl Iterator<Item = &Settings> {
    report
        .resolutions
        .iter()
        .flat_map(|resolution| &resolution.effective)
}

/// Each change of the first key, and its jobs.
fn changes(report: &Report) -> Vec<String> {
    let mut lines = Vec::new();
    for held in Overview::new(report.resolutions_of(&report.keys[0])).changes() {
        for change in held.value {
            let [before, after] =
                [&change.before, &change.after].map(|value| value.as_deref().unwrap_or("unset"));
            lines.push(format!(
                "{} {before} to {after} for {}",
                change.name, held.jobs
            ));
        }
    }
    lines
}

/// The script, with arguments that some lines work out first.
fn with_extra(repo: &Repo, lines: &str) -> Repo {
    repo.edit(
        SCRIPT,
        "vllm serve \"$MODEL\"",
        &format!("extra=()\n{lines}\nvllm serve \"$MODEL\" \"${{extra[@]}}\""),
    )
}

#[test]
fn every_job_is_among_the_rows_of_some_settings() {
    for repo in [Repo::launchers(), Repo::recipes()] {
        let report = review(&repo, &repo.entry("*"));
        assert!(report.jobs.len() > 20);
        for job in &report.jobs {
            assert!(
                settings(&report).any(|settings| settings.rows.contains(&job.row)),
                "{job:?}"
            );
        }
    }
}

#[test]
fn a_change_names_the_concurrencies_that_it_holds_for() {
    let base = Repo::launchers();
    let head = with_extra(
        &base,
        "if (( CONC == 16 || CONC == 8 )); then extra=(--swap-space 270); fi",
    );
    assert_eq!(
        changes(&review(&base, &head.entry(KEY))),
        ["swap-space unset to 270 for 8k1k TP4 at concurrency 8 and 16"]
    );
    let head = with_extra(&base, "extra=(--swap-space 4)");
    assert_eq!(
        changes(&review(&base, &head.entry(KEY))),
        ["swap-space unset to 4 for every job"]
    );
}

#[test]
fn a_row_of_another_topology_is_new_and_not_changed() {
    let base = Repo::launchers();
    let report = review(&base, &base.edit(AMD, "tp: 4", "tp: 8").entry(KEY));
    assert_eq!(changes(&report), [""; 0]);
    assert!(
        settings(&report)
            .flat_map(|settings| &settings.jobs)
            .all(|job| job.new)
    );
}

#[test]
fn each_way_of_drafting_names_its_jobs() {
    let base = Repo::launchers();
    let config = r#"--speculative-config "{\"method\":\"mtp\",\"num_speculative_tokens\":$n}""#;
    let head = with_extra(
        &base,
        &format!("n=7; (( CONC < 16 )) || n=3; (( CONC > 16 )) || extra=({config})"),
    );
    let report = review(&base, &head.entry(KEY));
    let overview = Overview::new(&report.resolutions);
    let lines: Vec<_> = overview
        .drafting()
        .into_iter()
        .map(|held| (held.value.length, held.jobs))
        .collect();
    let at = |levels: &str| format!("8k1k TP4 at concurrency {levels}");
    assert_eq!(
        lines,
        [
            (Some(7), at("8")),
            (Some(3), at("16")),
            (Some(0), at("32 and 48"))
        ]
    );
}

#[test]
fn a_field_of_a_scenario_is_among_the_keys_changes() {
    let nvidia = "configs/nvidia-master.yaml";
    let base = Repo::launchers().edit(
        nvidia,
        "agentic-coding:\n    - ",
        "agentic-coding:\n    - duration: 900\n      ",
    );
    let report = review(&base, &base.edit(nvidia, "duration: 900", "duration: 1800"));
    let change = &report.keys[0].changes[0];
    assert_eq!(
        (
            &*change.name,
            change.before.as_deref(),
            change.after.as_deref()
        ),
        ("duration", Some("900"), Some("1800"))
    );
}

#[test]
fn settings_that_cannot_be_read_say_so_and_are_not_shown_as_removed() {
    let base = Repo::launchers();
    let report = review(&base, &base.append(SCRIPT, "if true\n").entry(KEY));
    assert_eq!(changes(&report), [""; 0]);
    assert_eq!(
        Overview::new(&report.resolutions).gaps()[0].jobs,
        "every job"
    );
    assert!(
        report
            .not_checked
            .iter()
            .any(|line| line.what.contains(SCRIPT))
    );
}

#[test]
fn a_removed_setting_is_placed_at_the_base() {
    let head = Repo::launchers();
    let base = with_extra(&head, "extra=(--swap-space 4)");
    let report = review(&base, &head);
    let place = &settings(&report).next().unwrap().changes[0].place;
    assert_eq!(
        (place.line, &*place.revision.as_ref().unwrap().name),
        (base.line_of(SCRIPT, "swap-space"), "base")
    );
}

#[test]
fn a_new_key_is_shown_as_its_differences_from_its_nearest_sibling() {
    let base = Repo::launchers();
    let copy = base
        .text(AMD)
        .replace(KEY, "heron-fp4-mi355x-vllm")
        .replace("precision: fp8", "precision: fp4");
    let script = with_extra(&base, "extra=(--swap-space 4)");
    let head = base
        .append(AMD, &format!("\n{copy}"))
        .write(&SCRIPT.replace("fp8", "fp4"), script.text(SCRIPT));
    let report = review(&base, &head);
    let overview = Overview::new(&report.resolutions);
    let [(key, groups)] = &overview.siblings()[..] else {
        panic!("one sibling was expected")
    };
    let names: Vec<&str> = groups
        .iter()
        .flat_map(|group| &group.value)
        .map(|change| &*change.name)
        .collect();
    assert_eq!(
        (*key, names, &*groups[0].jobs),
        (KEY, vec!["swap-space"], "every job")
    );
}

#[test]
fn a_new_variant_is_set_beside_its_own_key_and_a_new_concurrency_is_not() {
    let base = Repo::launchers();
    let siblings = |from, to| -> Vec<_> {
        settings(&review(&base, &base.edit(AMD, from, to)))
            .filter_map(|settings| settings.sibling.clone())
            .collect()
    };
    let variant = &siblings("tp: 4", "tp: 8")[0];
    let difference = &variant.differences[0];
    assert_eq!((&*variant.config_key, variant.differences.len()), (KEY, 1));
    assert_eq!(
        (difference.before.as_deref(), difference.after.as_deref()),
        (Some("4"), Some("8"))
    );
    assert_eq!(siblings("48", "64"), []);
}
