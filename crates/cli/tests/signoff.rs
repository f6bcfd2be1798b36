//! The `signoff` and `verify` commands.
#![allow(clippy::unwrap_used)]

mod common;

use common::{Checkout, Outcome, SCRIPT, TRIGGER};
use serde_json::{Value, json};
use sweepcheck_standin::Standin;

const RECIPE: &str = "https://github.com/vllm-project/recipes/pull/5";
const JUDGED: &str = "code-quality,evals,architecture,recipe,recipe-link,patches";

/// PR 42 has a green sweep one commit behind its head, a reuse command and an earlier sign-off.
fn scene(recipe: &str) -> Value {
    let names = [
        "canary / 8",
        "single-node 8k1k / 16",
        "single-node 8k1k / 32",
        "single-node 8k1k / 48",
        "eval / 32",
        "eval / 48",
    ];
    let comments = json!([
        { "author": "owner-b", "body": format!("{TRIGGER}\n- [x] All of it"), "review": true },
        { "author": "owner-a", "body": format!("{TRIGGER}\n- [ ] Not yet"), "review": true, "pending": true },
        { "author": "author-a", "body": "Ready." },
        { "author": "owner-a", "association": "MEMBER", "body": "Good." },
        { "author": "owner-a", "association": "MEMBER", "body": "/reuse-sweep-run 7" },
    ]);
    json!({
        "main": "main",
        "page_size": 2,
        "pulls": { "42": { "head": "change", "labels": ["full-sweep-enabled"], "comments": comments } },
        "check_runs": { "change~": names.map(|name| json!({ "name": name, "conclusion": "success", "run": 7 })) },
        "scores": { "7": scores(0.96) },
        "linked": { "vllm-project/recipes#5": recipe },
    })
}

fn scores(value: f64) -> Value {
    json!([32, 48].map(|conc| json!({
        "model_prefix": "heron", "hw": "MI355X", "framework": "vllm", "precision": "fp8", "task": "gsm8k",
        "conc": conc, "em_strict": value,
    })))
}

fn on_github() -> (Checkout, Standin) {
    let checkout = Checkout::with_bump();
    checkout.write("README.md", "Hello\n");
    checkout.commit("Add a page");
    let standin = Standin::start(checkout.path(), scene("merged")).unwrap();
    (checkout, standin)
}

fn run(checkout: &Checkout, standin: &Standin, args: &[&str]) -> Outcome {
    Outcome::of(
        checkout
            .sweepcheck(args)
            .env("GITHUB_API_URL", standin.url()),
    )
}

#[test]
fn a_sign_off_cites_githubs_evidence_and_passes_verify() {
    let (checkout, standin) = on_github();
    let link = format!("recipe-link={RECIPE}");
    let draft = run(
        &checkout,
        &standin,
        &[
            "signoff",
            "42",
            "--reviewer",
            "owner-a",
            "--confirm",
            JUDGED,
            "--link",
            &link,
        ],
    );
    let (text, site) = (
        &draft.stdout,
        format!("{}/SemiAnalysisAI/InferenceX", standin.url()),
    );
    let head = checkout.git(&["rev-parse", "change"]);
    assert!(
        text.starts_with(TRIGGER)
            && text.contains("- [x] Seen PR validation")
            && text.contains("- [x] Copied"),
        "{text}"
    );
    assert!(
        text.contains(&format!(
            "passed 4 benchmarks, of 4 planned: {site}/actions/runs/7\n"
        )),
        "{text}"
    );
    assert!(
        text.contains(&format!("({site}/blob/{head}/{SCRIPT})")),
        "{text}"
    );
    assert!(
        draft.stderr.contains("`owner-b` has posted a sign-off") && !draft.stderr.contains(TRIGGER)
    );
    assert!(
        !draft.stderr.contains("edit it") && !draft.stderr.contains("`owner-a` has"),
        "{}",
        draft.stderr
    );
    assert!(
        standin
            .requests()
            .iter()
            .all(|request| request.method == "GET")
    );

    checkout.write("signoff.md", text);
    let verify = || run(&checkout, &standin, &["verify", "signoff.md", "42"]);
    let unscored = verify();
    assert_eq!(unscored.status, Some(0));
    assert!(
        unscored.stdout.starts_with("warning[evals]")
            && unscored.stdout.contains("\nCannot tell yet")
    );
    standin.stage(scene("open")).unwrap();
    let rejected = verify();
    assert_eq!(rejected.status, Some(1));
    assert!(
        rejected
            .stdout
            .starts_with("error[recipe-link]: `vllm-project/recipes#5` is still open."),
        "{}",
        rejected.stdout
    );
}

#[test]
fn evidence_is_fetched_only_for_a_sign_off_and_never_in_part() {
    let (checkout, standin) = on_github();
    run(&checkout, &standin, &["check", "42"]);
    // Four for the PR, and one for the listing of its cookbook.
    assert_eq!(
        standin
            .requests()
            .iter()
            .filter(|request| request.api)
            .count(),
        5
    );
    let mut failing = scene("merged");
    failing["faults"] = json!([{ "path": "page=2", "status": 500 }]);
    standin.stage(failing).unwrap();
    run(
        &checkout,
        &standin,
        &["signoff", "42", "--reviewer", "owner-a"],
    )
    .assert_refused("the pull request's discussion");
}

#[test]
fn from_git_the_flags_answer_what_github_would() {
    let checkout = Checkout::with_bump();
    let draft = |flags: &[&str]| {
        Outcome::of(
            checkout
                .sweepcheck(&["signoff", "--reviewer", "@owner-a"])
                .args(flags),
        )
    };
    let bare = draft(&[]);
    assert_eq!(bare.status, Some(0));
    assert!(
        bare.stdout.contains("- [ ] Seen PR validation")
            && bare.stdout.ends_with("Signed: `owner-a`\n")
    );
    assert!(
        bare.stderr.contains("--link recipe-link=")
            && bare
                .stderr
                .ends_with("This draft is not finished: 8 left to do\n")
    );

    let text = draft(&[
        "--withhold",
        "models",
        "--note",
        "models=Retired a=b",
        "--remark",
        "谢谢",
    ])
    .stdout;
    assert!(
        text.contains("- [ ] Checked in MODELS.md")
            && text.contains("**: Retired a=b\n")
            && text.contains("- 谢谢\n")
    );
    draft(&["--note", "model=Fine"])
        .assert_refused("has no item `model`; it has template, code-quality");
    checkout.git(&["switch", "main"]);
    checkout.git(&["rm", "docs/PR_REVIEW_CHECKLIST.md"]);
    checkout.commit("Drop the checklist");
    draft(&[]).assert_refused("has no PR_REVIEW_CHECKLIST.md");
}

#[test]
fn no_other_output_has_the_trigger_even_when_the_pr_does() {
    let (checkout, standin) = on_github();
    checkout.edit(
        "perf-changelog.yaml",
        "https://github.com/SemiAnalysisAI/InferenceX/pull/42",
        TRIGGER,
    );
    checkout.append(SCRIPT, &format!("git apply a.diff # {TRIGGER}\n"));
    checkout.write(&format!("benchmarks/{TRIGGER}.sh"), "true\n");
    checkout.commit(TRIGGER);
    for format in ["text", "json", "markdown", "github", "sarif"] {
        let mut command = checkout.sweepcheck(&["check", "42", "--comment", "--format", format]);
        let outcome = Outcome::of(
            command
                .env("GITHUB_API_URL", standin.url())
                .env("GITHUB_TOKEN", "token"),
        );
        assert_eq!(outcome.status, Some(1), "{}", outcome.stderr);
        let posted = standin.comments(42).pop().unwrap();
        assert!(
            ![outcome.stdout, outcome.stderr, posted]
                .concat()
                .contains(TRIGGER),
            "{format}"
        );
    }
}

#[test]
fn scores_come_with_a_token_or_from_a_file_and_only_they_make_verify_green() {
    let (checkout, standin) = on_github();
    checkout.git(&["switch", "main"]);
    checkout.write("utils/evals/thresholds.yaml", "default:\n  gsm8k: 0.9\n");
    checkout.commit("Set a threshold");
    let with_token = |args: &[&str]| {
        Outcome::of(
            checkout
                .sweepcheck(args)
                .env("GITHUB_API_URL", standin.url())
                .env("GH_TOKEN", "token"),
        )
    };
    let link = format!("recipe-link={RECIPE}");
    let judged = JUDGED.replace("evals,", "");
    let signoff = [
        "signoff",
        "42",
        "--reviewer",
        "owner-a",
        "--confirm",
        &judged,
        "--link",
        &link,
    ];
    let anonymous = run(&checkout, &standin, &signoff);
    assert!(
        anonymous
            .stdout
            .contains("- [ ] Seen that the change passes evals")
    );
    assert!(
        anonymous.stderr.contains("/actions/runs/7/artifacts/7\n"),
        "{}",
        anonymous.stderr
    );

    let text = with_token(&signoff).stdout;
    assert!(
        text.contains("- [x] Seen that the change passes evals"),
        "{text}"
    );
    assert!(
        text.contains("scores 0.9600 on `gsm8k`; the threshold is 0.9"),
        "{text}"
    );
    checkout.write("signoff.md", &text);
    let verified = with_token(&["verify", "signoff.md", "42"]);
    assert_eq!(
        verified.stdout,
        "Nothing found that would get this sign-off rejected\n"
    );

    let verify = || {
        run(
            &checkout,
            &standin,
            &[
                "verify",
                "signoff.md",
                "42",
                "--evals",
                "scores",
                "--format",
                "json",
            ],
        )
    };
    for (value, outcome, status) in [(0.96, "nothing-found", 0), (0.5, "rejected", 1)] {
        checkout.write("scores", &scores(value).to_string());
        let verified = verify();
        assert_eq!(
            serde_json::from_str::<Value>(&verified.stdout).unwrap()["outcome"],
            outcome
        );
        assert_eq!(verified.status, Some(status));
    }
    for (contents, cause) in [
        ("[{}]", "not a list of eval scores"),
        ("PK", "the zip cannot be read"),
    ] {
        checkout.write("scores", contents);
        verify().assert_refused(cause);
    }
}

#[test]
fn where_no_sign_off_is_needed_only_that_is_said() {
    let checkout = Checkout::with_bump();
    checkout.git(&["switch", "-c", "prose", "main"]);
    checkout.write("README.md", "Hello\n");
    checkout.commit("Add a page");
    let said = Outcome::of(&mut checkout.sweepcheck(&["signoff", "--reviewer", "owner-a"])).stderr;
    assert!(
        said.ends_with("so none is asked to sign.\n") && !said.contains("--confirm"),
        "{said}"
    );
}
