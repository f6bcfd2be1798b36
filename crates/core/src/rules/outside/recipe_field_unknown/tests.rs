//! Also of all else that is read from srt-slurm.

use serde_json::json;

use super::super::testing::{other, reasons, review};
use crate::rules::target::fixtures::launchers::{DISAGG, DISAGG_KEY, DISAGG_LAUNCHER};
use crate::rules::target::fixtures::today;
use crate::store::git_id;
use crate::testing::Repo;
use crate::{Mode, Report, Severity, Status};

const ID: &str = super::RULE.info.id;
const SRT: &str = "NVIDIA/srt-slurm";
const THEIRS: &str = "recipes/sglang/heron-1p2d.yaml";

fn pinned(commands: &str) -> Repo {
    Repo::launchers().edit(
        DISAGG_LAUNCHER,
        "mkdir -p",
        &format!("{commands}\nmkdir -p"),
    )
}

fn at_release(base: &Repo, head: &Repo, srt: Repo) -> Report {
    review(base, &head.entry(DISAGG_KEY), &[(SRT, "v1.0.5", srt)])
}

#[test]
fn a_field_is_held_against_the_dataclasses_at_the_launchers_revision() {
    let base = pinned("git checkout v1.0.5");
    let sound = at_release(&base, &base, other("srt-slurm"));
    assert_eq!((sound.of(ID).len(), reasons(&sound, ID).len()), (0, 0));
    for (from, to, name) in [
        ("  isl:", "  isls:", "`benchmark.isls`"),
        (
            "  sglang_config:",
            "  x: 1\n  sglang_config:",
            "`backend.x`",
        ),
    ] {
        let report = at_release(&base, &base.edit(DISAGG, from, to), other("srt-slurm"));
        assert_eq!(
            (report.only(ID).severity, &*report.only(ID).place.path),
            (Severity::Error, DISAGG)
        );
        assert!(report.only(ID).message.contains(name));
    }
}

#[test]
fn a_branch_or_a_patched_checkout_warns_and_an_unknown_revision_is_not_checked() {
    let others = [
        (SRT, "v1.0.5", other("srt-slurm")),
        (SRT, "team/topic", other("srt-slurm")),
    ];
    for (commands, expected) in [
        (
            "git fetch origin v1.0.5\ngit checkout -q FETCH_HEAD",
            Some(Severity::Error),
        ),
        ("git checkout origin/team/topic", Some(Severity::Warning)),
        (
            "git checkout v1.0.5\ngit cherry-pick abc",
            Some(Severity::Warning),
        ),
        ("git checkout \"$(cat /etc/ref)\"", None),
        ("if [ -f /etc/old ]; then git checkout v1.0.5; fi", None),
        ("git checkout ../../x", None),
    ] {
        let base = pinned(commands);
        let report = review(
            &base,
            &base.edit(DISAGG, "name:", "title:").entry(DISAGG_KEY),
            &others,
        );
        assert_eq!(
            report.of(ID).first().map(|finding| finding.severity),
            expected,
            "{commands}"
        );
        assert_eq!(
            reasons(&report, ID).len(),
            usize::from(expected.is_none()),
            "{commands}"
        );
    }
}

#[test]
fn a_recipe_of_srt_slurm_is_followed_and_judged() {
    let ours = pinned("git checkout v1.0.5");
    let base = ours.rename(DISAGG, &DISAGG.replace("heron-1p2d", "another"));
    let srt =
        other("srt-slurm").write(THEIRS, &ours.text(DISAGG).replace("isl: 8192", "isl: 1024"));
    let report = at_release(&base, &base, srt);
    let resolution = &report.resolutions[0];
    assert_eq!(
        (resolution.status, resolution.target.as_deref()),
        (Status::Found, Some(THEIRS))
    );
    let setting = &resolution.effective[0].effective.roles[0].args[0];
    assert_eq!(
        setting.place.to_string(),
        format!("{THEIRS}:16 at {SRT}@v1.0.5")
    );
    assert_eq!(report.only("recipe-workload-mismatch").place.revision, None);

    let report = at_release(&base, &base, other("srt-slurm"));
    assert_eq!(
        (
            report.resolutions[0].status,
            report.only("target-missing").severity
        ),
        (Status::Missing, Severity::Error)
    );
    assert_eq!(
        at_release(&base, &base, Repo::default()).resolutions[0].status,
        Status::External
    );
}

#[test]
fn a_setup_script_of_srt_slurm_is_looked_for_and_its_patches_are_found() {
    let base = pinned("git checkout v1.0.5");
    let head = base.append(DISAGG, "setup_script: fix.sh\n");
    assert_eq!(
        at_release(&base, &head, other("srt-slurm"))
            .only("target-missing")
            .severity,
        Severity::Error
    );
    let report = at_release(
        &base,
        &head,
        other("srt-slurm").write("configs/fix.sh", "true\ngit apply fix.diff\n"),
    );
    report.assert_quiet("target-missing");
    let patch = report.only("engine-patch-without-waiver");
    assert_eq!(&*patch.place.path, DISAGG);
    assert!(
        patch
            .related
            .iter()
            .any(|trace| trace.place.to_string() == format!("configs/fix.sh:2 at {SRT}@v1.0.5"))
    );
}

#[test]
fn the_submodules_published_schema_judges_each_merged_variant() {
    let path = "inferencex-e2e/utils/srt-slurm";
    let modules = format!(
        "[submodule \"a\"]\n\tpath = a\n\turl = x\n[submodule \"b\"]\n\tpath = {path}\n\turl = https://github.com/fork/srt.git\n"
    );
    let mut base = Repo::recipes().write(".gitmodules", &modules);
    base.files
        .insert(path.into(), (Mode::Submodule, "pin".into()));
    let role = json!({ "additionalProperties": false, "properties": { "nodes": {}, "env": {}, "args": {}, "workers": {}, "gpus": {} } });
    let roles = json!({ "additionalProperties": { "anyOf": [{ "$ref": "#/$defs/Role" }, { "type": "null" }] } });
    let schema = json!({ "else": { "$ref": "#/$defs/Recipe" }, "$defs": { "Role": role, "Recipe": { "properties": { "model": {}, "roles": roles } } } });
    let commit = git_id("pin");
    let others = [(
        "fork/srt",
        commit.as_str(),
        Repo::default().write("docs/schema/recipe.schema.json", &schema.to_string()),
    )];
    let head = base
        .edit(
            today::DISAGG,
            "      nodes: [1, 3]",
            "      nodes: [1, 3]\n      arg: {a: 1}",
        )
        .entry(today::DISAGG_KEY);
    let report = review(&base, &head, &others);
    assert_eq!(
        (report.only(ID).severity, report.only(ID).help.as_deref()),
        (Severity::Error, Some("did you mean `args`?"))
    );
    assert_eq!(
        review(&base, &head, &[]).only(ID).severity,
        Severity::Warning
    );
    review(&base, &base.entry(today::DISAGG_KEY), &others).assert_quiet(ID);
}
