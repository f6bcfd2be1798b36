//! Reviews of a change whose base branch has moved on.

use crate::testing::{Repo, options, review, review_behind};
use crate::{Report, Severity};

const CHANGELOG: &str = "perf-changelog.yaml";
const AMD: &str = "configs/amd-master.yaml";
const NVIDIA: &str = "configs/nvidia-master.yaml";
const KEY: &str = "heron-fp8-mi355x-vllm";
const SCRIPT: &str = "benchmarks/single_node/heron_fp8_mi355x.sh";
const LAUNCHER: &str = "runners/launch_mi355x-lab.sh";

fn behind(base: &Repo, head: &Repo, tip: &Repo) -> Report {
    review_behind(base, head, tip, options())
}

fn rules(report: &Report) -> Vec<&str> {
    report
        .findings
        .iter()
        .map(|finding| finding.rule.as_str())
        .collect()
}

/// Adds a key, whose new script is a copy of another.
fn with_new_key(base: &Repo) -> Repo {
    let config = base.text(AMD).replace("fp8", "fp4").replace("FP8", "FP4");
    let script = base.text(SCRIPT);
    base.append(AMD, &format!("\n{config}"))
        .write(&SCRIPT.replace("fp8", "fp4"), script)
        .entry("heron-fp4-mi355x-vllm")
}

/// Moves the AMD script to a folder of its own.
fn with_script_moved(base: &Repo) -> Repo {
    base.rename(SCRIPT, &SCRIPT.replace("single_node/", "single_node/amd/"))
        .edit(LAUNCHER, "single_node/", "single_node/amd/")
}

#[test]
fn what_only_the_merge_breaks_is_reported_at_the_heads_lines() {
    let base = Repo::launchers();
    let head = with_new_key(&base);
    review(&base, &head).assert_quiet("target-missing");
    let tip = with_script_moved(&base).edit(AMD, "heron", "# Three\n# more\n# lines\nheron");
    let report = behind(&base, &head, &tip);
    let finding = report.only("target-missing");
    assert_eq!(
        (finding.only_in_merge, finding.severity),
        (true, Severity::Error)
    );
    assert_eq!(
        (&*finding.place.path, &finding.place.revision),
        (AMD, &None)
    );
    assert!(
        head.text(AMD)
            .lines()
            .nth(finding.place.line as usize - 1)
            .is_some()
    );
    assert_eq!(
        report.keys[0].place.line,
        head.line_of(AMD, "heron-fp4-mi355x-vllm")
    );
}

#[test]
fn a_setting_that_only_the_base_branch_has_is_placed_there() {
    let base = Repo::launchers();
    let tip = base
        .edit(SCRIPT, "0.9", "0.95")
        .edit(SCRIPT, "\n\n", "\n# A remark\n\n");
    let report = behind(&base, &base.entry(KEY), &tip);
    let server = &report.resolutions[0].effective[0].effective.roles[0];
    let place = &server
        .args
        .iter()
        .find(|setting| setting.value == "0.95")
        .unwrap()
        .place;
    assert_eq!(
        (place.line, &*place.revision.as_ref().unwrap().name),
        (tip.line_of(SCRIPT, "0.95"), "tip")
    );
}

#[test]
fn an_edit_follows_its_file_through_a_rename_on_either_side() {
    let base = Repo::launchers();
    let renamed = base
        .rename(SCRIPT, &SCRIPT.replace(".sh", "_v2.sh"))
        .append(&SCRIPT.replace(".sh", "_v2.sh"), "# Renamed\n")
        .edit(LAUNCHER, "mi355x.sh", "mi355x_v2.sh");
    let edited = base.edit(SCRIPT, "0.9", "0.95");
    for (head, tip) in [(&edited, &renamed), (&renamed, &edited)] {
        let report = behind(&base, &head.entry(KEY), tip);
        assert_eq!(rules(&report), [""; 0]);
        let server = &report.resolutions[0].effective[0].effective.roles[0];
        assert!(server.args.iter().any(|setting| setting.value == "0.95"));
    }
}

#[test]
fn the_jobs_are_the_merges_and_only_of_this_changes_entries() {
    let base = Repo::launchers();
    let head =
        base.edit(AMD, "v0.19.0", "v0.20.0")
            .entry(KEY)
            .edit(CHANGELOG, "the server", "the image");
    let tip = base
        .edit(AMD, "conc-end: 48", "conc-end: 16")
        .entry("heron-fp8-h200-sglang")
        .edit(CHANGELOG, "/42", "/40");
    let report = behind(&base, &head, &tip);
    assert_eq!(rules(&report), ["changelog-behind-base"]);
    assert_eq!(
        report.jobs,
        review(&tip, &tip.edit(AMD, "v0.19.0", "v0.20.0").entry(KEY)).jobs
    );
    assert_eq!(report.subject.merge.unwrap().conflicts, [CHANGELOG]);
}

#[test]
fn what_the_merge_mends_is_not_reported_but_the_changelogs_form_is() {
    let base = Repo::launchers();
    let head = with_new_key(&base)
        .remove(&SCRIPT.replace("fp8", "fp4"))
        .append(CHANGELOG, "\n");
    assert_eq!(
        rules(&review(&base, &head)),
        ["target-missing", "changelog-whitespace"]
    );
    let tip = base.write(&SCRIPT.replace("fp8", "fp4"), base.text(SCRIPT));
    assert_eq!(rules(&behind(&base, &head, &tip)), ["changelog-whitespace"]);
}

#[test]
fn conflicts_are_listed_and_a_masters_leaves_the_jobs_to_the_head() {
    let base = Repo::launchers().write("NOTES.md", "Notes\n");
    let head = base
        .edit(AMD, "v0.19.0", "v0.20.0")
        .append("NOTES.md", "More\n")
        .entry(KEY);
    let tip = base
        .edit(AMD, "v0.19.0", "v0.21.0")
        .edit(AMD, "conc-end: 48", "conc-end: 16")
        .remove("NOTES.md");
    let report = behind(&base, &head, &tip);
    assert_eq!(
        report.only("merge-conflict").related[0].place.line,
        head.line_of(AMD, "v0.20.0")
    );
    assert_eq!(report.jobs, review(&base, &head).jobs);
    let merge = report.subject.merge.unwrap();
    assert_eq!(
        (merge.conflicts, merge.gives_jobs),
        (vec!["NOTES.md".to_owned(), AMD.to_owned()], false)
    );
}

#[test]
fn a_change_that_the_base_branch_has_already_is_reviewed_at_its_head() {
    let base = Repo::launchers();
    let head = base.edit(AMD, "v0.19.0", "latest").entry(KEY);
    let report = behind(&base, &head, &head.edit(NVIDIA, "v0.5.9", "v0.5.10"));
    assert_eq!(
        (&report.jobs, &report.subject.merge),
        (&review(&base, &head).jobs, &None)
    );
}
