//! Whole reviews, the first three modelled on real pull requests.

use crate::testing::{LINK, Repo, Session, fixed, options, review, review_with};
use crate::{Effect, Error, Fixes, JobKind, Movement, Options, Report, Review, Severity};

const CHANGELOG: &str = "perf-changelog.yaml";
const NVIDIA: &str = "configs/nvidia-master.yaml";
const AGENTIC: &str = "osprey-fp4-b300-sglang-agentic";

fn rules(report: &Report) -> Vec<&str> {
    report
        .findings
        .iter()
        .map(|finding| finding.rule.as_str())
        .collect()
}

fn jobs(report: &Report, kind: JobKind) -> Vec<String> {
    let jobs = report.jobs.iter().filter(|job| job.kind == kind);
    jobs.map(|job| {
        format!(
            "{} {}",
            job.row["exp-name"].as_str().unwrap(),
            job.row.get("eval-conc").unwrap_or(&job.row["conc"])
        )
    })
    .collect()
}

#[test]
fn an_old_entry_pasted_again_with_its_link_swapped() {
    let base = Repo::launchers();
    let copy = "\n- config-keys:\n    - heron-fp8-mi355x-vllm\n  description:\n    - \"Add Heron FP8 on MI355X with vLLM\"\n  pr-link: https://github.com/SemiAnalysisAI/InferenceX/pull/23\n";
    let head = base
        .edit(CHANGELOG, "pull/23", "pull/19")
        .append(CHANGELOG, copy);
    let report = review(&base, &head);
    assert_eq!(
        rules(&report),
        [
            "changelog-history-edited",
            "changelog-bad-pr-link",
            "changelog-copied-description"
        ]
    );
    let last = head.text(CHANGELOG).lines().count() as u32;
    let copied = report.only("changelog-copied-description");
    assert_eq!(
        (
            report.only("changelog-bad-pr-link").place.line,
            copied.place.line
        ),
        (last, last - 1)
    );
    assert_eq!(
        copied.related[0].place.line,
        head.line_of(CHANGELOG, "on MI355X")
    );
    let right = fixed(&base, &head, Fixes::All);
    assert!(right.text(CHANGELOG).ends_with(&format!(
        "- \"Retrigger the sweep with no config change\"\n  pr-link: {LINK}\n"
    )));
    assert_eq!(rules(&review(&base, &right)), [""; 0]);
}

#[test]
fn a_launcher_that_gains_a_framework_suffix_with_a_fallback() {
    let (launcher, dir) = ("runners/launch_h200-lab.sh", "benchmarks/single_node");
    let base = Repo::launchers();
    let choice = "stem=\"benchmarks/single_node/${MODEL_PREFIX}_${PRECISION}_h200\"\nscript=\"${stem}_${FRAMEWORK}${suffix}.sh\"\n[[ -f \"$script\" ]] || script=\"${stem}${suffix}.sh\"\nsrun";
    let head = base
        .edit(
            launcher,
            "\"benchmarks/single_node/${MODEL_PREFIX}_${PRECISION}_h200${suffix}.sh\"",
            "\"$script\"",
        )
        .edit(launcher, "srun", choice)
        .rename(
            &format!("{dir}/heron_fp8_h200.sh"),
            &format!("{dir}/heron_fp8_h200_sglang.sh"),
        )
        .write(
            &format!("{dir}/heron_fp8_h200_vllm.sh"),
            &base.text(&format!("{dir}/heron_fp8_mi355x.sh")).replacen(
                "\n\n",
                "\n# Mirrors heron_fp8_h200_mtp.sh.\n\n",
                1,
            ),
        );
    let report = review(&base, &head);
    let ways: Vec<_> = report
        .resolutions
        .iter()
        .map(|way| {
            (
                way.target.as_deref().unwrap().rsplit('/').next().unwrap(),
                way.movement.unwrap(),
            )
        })
        .collect();
    assert_eq!(
        ways,
        [
            ("heron_fp8_h200_sglang.sh", Movement::Moved),
            ("heron_fp8_h200_mtp.sh", Movement::Same)
        ]
    );
    assert_eq!(
        report.resolutions[0].moved_from,
        [format!("{dir}/heron_fp8_h200.sh")]
    );
    assert!(
        report.resolutions[1]
            .steps
            .iter()
            .any(|step| step.message.contains("heron_fp8_h200_sglang_mtp.sh"))
    );
    assert!(
        report
            .only("file-unreferenced")
            .place
            .path
            .ends_with("_vllm.sh")
    );
    assert!(
        report
            .only("comment-wrong-reference")
            .place
            .path
            .ends_with("_vllm.sh")
    );
}

#[test]
fn a_nightly_bump_that_moves_off_a_removed_cluster() {
    let base = Repo::launchers().edit(NVIDIA, "cluster:b300-east", "cluster:b300-west");
    let bumped = base.edit(NVIDIA, "20260705-1a2b3c4d", "20260801-5e6f7a8b");
    let moved = bumped.edit(NVIDIA, "cluster:b300-west", "cluster:b300-east");
    let report = review(
        &base,
        &moved
            .entry(AGENTIC)
            .edit(CHANGELOG, LINK, "PRLINK_PLACEHOLDER"),
    );
    assert_eq!(
        rules(&report),
        ["changelog-bad-pr-link", "changelog-change-omitted"]
    );
    for fact in ["1 runner for the label `cluster:b300-east`", "whole curve"] {
        assert!(
            report.verified.iter().any(|line| line.contains(fact)),
            "{fact}: {:#?}",
            report.verified
        );
    }
    assert_eq!(
        rules(&review(
            &base,
            &moved.entry(AGENTIC).edit(CHANGELOG, LINK, "XXX")
        )),
        ["changelog-change-omitted"]
    );
    let stayed = review(&base, &bumped.entry(AGENTIC));
    assert_eq!(
        stayed.only("runner-label-unknown").severity,
        Severity::Error
    );
    assert_eq!(
        rules(&review(
            &base,
            &moved.entry_with(AGENTIC, "  append-only: true\n")
        )),
        ["append-only-violated", "changelog-change-omitted"]
    );
}

#[test]
fn new_options_are_judged_afresh() {
    let base = Repo::launchers();
    let head = base.entry("heron-fp8-mi355x-vllm");
    let mut session = Session::new(&base, &head, &base, options());
    session
        .finish(Review::check)
        .unwrap()
        .assert_quiet("changelog-bad-pr-link");
    for options in [
        Options {
            pr_number: Some(7),
            ..options()
        },
        Options {
            all: true,
            ..options()
        },
    ] {
        session.review.set_options(options.clone());
        let report = session.finish(Review::check).unwrap();
        assert_eq!(
            report.of("changelog-bad-pr-link").len(),
            usize::from(!options.all)
        );
        assert_eq!(report, review_with(&base, &head, options));
    }
}

#[test]
fn files_that_come_one_at_a_time_give_the_same_report_as_files_at_hand() {
    let (script, helper) = (
        "benchmarks/single_node/heron_fp8_h200.sh",
        "benchmarks/helpers/serve.sh",
    );
    // Only the last link of this chain shows which key the helper belongs to.
    let chained = Repo::launchers()
        .append(script, "sbatch benchmarks/jobs/job.slurm\n")
        .write("benchmarks/jobs/job.slurm", &format!("srun {helper}\n"))
        .write(helper, "true\n");
    let launchers = [
        Repo::launchers(),
        Repo::launchers().remove(script).entry("heron-*"),
    ];
    let cases = [
        (&chained, &chained.append(helper, "if true\n")),
        (&launchers[0], &launchers[1]),
    ];
    let mut sessions: Vec<_> = cases
        .iter()
        .map(|(base, head)| [(); 2].map(|()| Session::new(base, head, base, options())))
        .collect();
    let recipes = Repo::recipes();
    let diff = include_str!("../../../../web/examples/recipes.diff");
    sessions.push([(); 2].map(|()| Session::of_diff(Some(&recipes), diff)));
    for [mut slow, mut quick] in sessions {
        quick.keep_at_hand();
        slow.largest_batch = 1;
        let expected = quick.finish(Review::check).unwrap();
        assert!(
            quick.batches == 0 && !expected.findings.is_empty() && !expected.resolutions.is_empty()
        );
        assert_eq!(slow.finish(Review::check).unwrap(), expected);
    }
}

#[test]
fn workflows_come_with_the_masters_and_the_library_with_the_launcher() {
    let base = Repo::launchers();
    let head = base.entry("heron-fp8-h200-sglang");
    let mut session = Session::new(&base, &head, &base, options());
    session.finish(Review::check).unwrap();
    // The masters, the launcher, and its script.
    assert_eq!(session.batches, 3);
}

#[test]
fn entries_start_throughput_and_eval_jobs() {
    let base = Repo::launchers();
    let report = review(
        &base,
        &base
            .entry("heron-fp8-mi355x-vllm")
            .entry("*-dynamo-*")
            .entry("heron-*-vllm"),
    );
    assert_eq!(
        jobs(&report, JobKind::Throughput),
        ["8", "16", "32", "48", "[8,32,96]"].map(|conc| format!("heron_8k1k {conc}"))
    );
    assert_eq!(
        jobs(&report, JobKind::Eval),
        ["32", "48", "96"].map(|conc| format!("heron_8k1k {conc}"))
    );
}

#[test]
fn modifiers_and_scenario_filters_narrow_the_jobs() {
    let base = Repo::launchers();
    for (key, lines, counts) in [
        ("heron-fp8-h200-sglang", "", (10, 2)),
        ("heron-fp8-h200-sglang", "  evals-only: true\n", (0, 2)),
        ("heron-fp8-h200-sglang", "  all-evals: true\n", (0, 7)),
        ("heron-fp8-h200-sglang", "  no-evals: true\n", (10, 0)),
        ("*-dynamo-*", "  eval-min-prefill-ep: 2\n", (1, 0)),
        ("*", "  scenario-type: [agentic-coding]\n", (3, 1)),
    ] {
        let report = review(&base, &base.entry_with(key, lines));
        assert_eq!(
            (
                jobs(&report, JobKind::Throughput).len(),
                jobs(&report, JobKind::Eval).len()
            ),
            counts,
            "{lines}"
        );
    }
}

#[test]
fn a_recipe_that_the_change_removes_is_missing_and_not_external() {
    let base = Repo::launchers();
    let report = review(
        &base,
        &base.remove("benchmarks/multi_node/srt-slurm-recipes/sglang/heron-1p2d.yaml"),
    );
    assert_eq!(
        (
            report.resolutions[0].status,
            report.only("target-missing").severity
        ),
        (crate::Status::Missing, Severity::Error)
    );
}

#[test]
fn a_change_may_cross_layouts() {
    let head = Repo::launchers();
    let base =
        ["amd-master", "nvidia-master", "runners"]
            .iter()
            .fold(head.clone(), |repo, name| {
                repo.rename(
                    &format!("configs/{name}.yaml"),
                    &format!(".github/configs/{name}.yaml"),
                )
            });
    let report = review(&base, &head.entry(AGENTIC));
    assert_eq!(
        (rules(&report), report.keys.len(), report.jobs.len()),
        (vec![], 1, 4)
    );
}

#[test]
fn both_fixtures_are_sound_throughout() {
    for repo in [Repo::launchers(), Repo::recipes()] {
        let report = review_with(
            &repo,
            &repo,
            Options {
                all: true,
                ..options()
            },
        );
        assert_eq!(
            report.count(Severity::Error) + report.count(Severity::Warning),
            0,
            "{:#?}",
            report.findings
        );
    }
}

#[test]
fn without_a_base_the_hunks_are_checked_and_the_rest_is_listed() {
    let base = Repo::launchers();
    let diff = crate::report::unified(
        CHANGELOG,
        base.text(CHANGELOG),
        &base.entry(AGENTIC).text(CHANGELOG).replace(LINK, "TBD"),
    );
    let report = Session::of_diff(None, &diff).finish(Review::check).unwrap();
    assert_eq!(
        (rules(&report), report.findings[0].effect),
        (vec!["changelog-bad-pr-link"], Effect::Merge)
    );
    assert!(
        report
            .not_checked
            .iter()
            .any(|item| item.what.contains("`changelog-unknown-key`"))
    );
}

#[test]
fn another_project_is_refused() {
    let repo = Repo::default().write("README.md", "");
    let result = Session::new(&repo, &repo, &repo, options()).finish(Review::check);
    assert!(matches!(result, Err(Error::NotInferenceX(_))));
}
