//! The `queue` command, over a git directory and over the stand-in.
#![allow(clippy::unwrap_used)]

mod common;

use common::hub::{Hub, TOKEN};
use common::{KEY, Outcome, TRIGGER};
use serde_json::{Value, json};

/// Besides #42, which is blocked and behind: #43 sweeps the same key, and #44 edits only notes.
fn hub() -> Hub {
    let hub = Hub::plain();
    let entry = format!(
        "\n- config-keys:\n    - {KEY}\n  description:\n    - \"Run again\"\n  pr-link: https://github.com/SemiAnalysisAI/InferenceX/pull/43\n"
    );
    for (number, path, text) in [
        (43, "perf-changelog.yaml", entry.as_str()),
        (44, "MODELS.md", "A note.\n"),
    ] {
        hub.checkout.git(&["switch", "--detach", "main"]);
        hub.checkout.append(path, text);
        hub.checkout.commit(&format!("Change {number} \x1b[31m"));
        hub.checkout
            .git(&["update-ref", &format!("refs/pull/{number}/head"), "HEAD"]);
    }
    hub.checkout.git(&["switch", "main"]);
    hub
}

/// The rows, by rising number.
fn rows(hub: &Hub, token: &str, args: &[&str]) -> Vec<Value> {
    let args = [
        &["queue", "--format=json", "--sort=number", "--reverse"],
        args,
    ]
    .concat();
    let json = hub.run(token, &args).json();
    assert_eq!(json["schema_version"], 1);
    json["pulls"].as_array().unwrap().clone()
}

fn column(rows: &[Value], name: &str) -> Value {
    rows.iter().map(|row| row[name].clone()).collect()
}

#[track_caller]
fn assert_equals_its_review(row: &Value, review: &dyn Fn(&str) -> Outcome) {
    let report = review("json").json();
    let findings = report["findings"].as_array().unwrap();
    let errors = findings
        .iter()
        .filter(|finding| finding["severity"] == "error");
    assert_eq!(row["errors"], errors.count());
    assert_eq!(row["worst"]["message"], report["findings"][0]["message"]);
    assert_eq!(row["jobs"], report["jobs"].as_array().unwrap().len());
    assert_eq!(
        row["verdict"],
        review("text").stdout.lines().last().unwrap()
    );
}

#[test]
fn each_row_of_a_git_directory_is_that_prs_own_review() {
    let hub = hub();
    let rows = rows(&hub, "", &["--base", "main"]);
    assert_eq!(
        column(&rows, "freshness"),
        json!(["changelog-conflicts", "up-to-date", "up-to-date"])
    );
    let shared = |number| json!([{ "number": number, "keys": [KEY] }]);
    assert_eq!(
        column(&rows, "overlaps"),
        json!([shared(43), shared(42), []])
    );
    assert_eq!(
        column(&rows, "sweep"),
        json!(["not-fetched", "not-fetched", "not-needed"])
    );
    for row in &rows {
        let number = row["number"].to_string();
        let head = format!("refs/pull/{number}/head");
        let args = [
            "check",
            "--base",
            "main",
            "--head",
            &head,
            "--pr-number",
            &number,
            "--format",
        ];
        assert_equals_its_review(row, &|format| hub.run("", &[&args[..], &[format]].concat()));
    }
    assert_eq!(hub.standin.requests().len(), 0);
}

#[test]
fn the_table_is_filtered_and_says_how_far_it_is() {
    let hub = hub();
    let outcome = hub.run("", &["queue", "--base", "main", "--sort", "number"]);
    insta::assert_snapshot!("table", outcome.stdout);
    assert!(outcome.stderr.contains("[3/3] #") && outcome.status == Some(1));

    let numbers = |filter: &[&str]| {
        column(
            &rows(&hub, "", &[&["--base", "main"], filter].concat()),
            "number",
        )
    };
    assert_eq!(numbers(&["--needs", "owner-a"]), json!([42]));
    assert_eq!(
        numbers(&["--overlapping", "--search", "change"]),
        json!([43])
    );
    assert_eq!(numbers(&["--verdict", "clear,at-risk"]), json!([43, 44]));
    assert_eq!(
        hub.run("", &["queue", "--base", "main", "#44"]).status,
        Some(0)
    );
}

#[test]
fn bad_input_is_refused() {
    let hub = hub();
    hub.run("", &["queue", "--base", "absent"])
        .assert_refused("unknown revision `absent`");
    hub.run("", &["queue", "heron"])
        .assert_refused("`--search` looks for words");
    hub.run("", &["queue", "--format", "sarif"])
        .assert_refused("`queue` prints");
    hub.run("", &["queue", "--with", "a/b=absent"])
        .assert_refused("is not a git directory");
    let bare = common::Checkout::new("launchers");
    Outcome::of(&mut bare.sweepcheck(&["queue", "--base", "main"]))
        .assert_refused("has no `refs/pull/N/head`");
}

#[test]
fn with_a_token_each_row_has_its_review_and_its_stages() {
    let hub = hub();
    let member = |body: &str| json!({ "author": "owner-a", "association": "MEMBER", "body": body });
    let comments = [
        member(&format!("{TRIGGER}\n- [x] All")),
        member("/reuse-sweep-run 7"),
    ];
    let names = [
        "canary / 8",
        "single-node / 16",
        "single-node / 32",
        "single-node / 48",
        "eval / 32",
        "eval / 48",
    ];
    let green = names.map(|name| json!({ "name": name, "conclusion": "success", "run": 7 }));
    let pulls = json!({ "42": { "comments": comments }, "43": {}, "44": {} });
    hub.standin
        .stage(json!({ "pulls": pulls, "check_runs": { "change~": green } }))
        .unwrap();
    let rows = rows(&hub, TOKEN, &[]);
    assert_eq!(hub.count("/raw/SemiAnalysisAI/"), 0);
    assert_eq!(
        column(&rows, "sweep"),
        json!(["green-earlier", "not-found", "not-needed"])
    );
    assert_eq!(
        column(&rows, "signoff"),
        json!(["posted", "not-needed", "not-needed"])
    );
    assert_eq!(
        column(&rows, "reuse"),
        json!(["posted", "missing", "not-needed"])
    );
    for row in &rows {
        let number = row["number"].to_string();
        assert_equals_its_review(row, &|format| {
            hub.run(TOKEN, &["check", &number, "--format", format])
        });
    }
}

#[test]
fn a_row_is_remembered_until_its_head_its_base_or_its_description_changes() {
    let hub = hub();
    let reviews_after = |body: &str| {
        hub.standin
            .stage(json!({ "pulls": { "42": {}, "43": {}, "44": { "body": body } } }))
            .unwrap();
        let rows = rows(&hub, TOKEN, &[]);
        assert!(rows.iter().all(|row| row["errors"].is_u64()));
        hub.count("/compare/")
    };
    assert_eq!([reviews_after(""), reviews_after("")], [3, 0]);
    hub.checkout
        .git(&["update-ref", "refs/pull/42/head", "change~"]);
    assert_eq!([reviews_after(""), reviews_after("Edited")], [1, 1]);
    hub.checkout.append("MODELS.md", "Later.\n");
    hub.checkout.commit("Move on again");
    assert_eq!(reviews_after("Edited"), 3);

    let files = walkdir::WalkDir::new(hub.checkout.path().join(".git/cache"));
    for file in files
        .into_iter()
        .flatten()
        .filter(|file| file.file_type().is_file())
    {
        std::fs::write(file.path(), "{").unwrap();
    }
    assert_eq!(reviews_after("Edited"), 3);
}

#[test]
fn a_review_that_met_an_outage_is_made_again() {
    let hub = hub();
    let outage = json!({ "faults": [{ "path": "/vllm-project/", "status": 503 }] });
    for scene in [outage, json!({})] {
        hub.standin.stage(scene).unwrap();
        rows(&hub, TOKEN, &["42"]);
        assert_eq!(hub.count("/compare/"), 1);
    }
}

#[test]
fn without_a_token_only_the_prs_named_are_reviewed() {
    let hub = hub();
    let outcome = hub.run("", &["queue"]);
    assert!(
        outcome.stdout.ends_with("3 PRs: 3 not reviewed\n"),
        "{}",
        outcome.stdout
    );
    assert!(outcome.stderr.contains("only the PRs that you name"));
    assert_eq!((hub.standin.requests().len(), outcome.status), (1, Some(0)));

    assert_eq!(
        column(&rows(&hub, "", &["42"]), "sweep"),
        json!(["not-fetched"])
    );
    hub.standin.stage(json!({})).unwrap();
    assert_eq!(
        column(&rows(&hub, "", &[]), "standing"),
        json!(["blocked", null, null])
    );
    assert_eq!(hub.standin.requests().len(), 2);
}

#[test]
fn one_failure_is_that_rows_alone() {
    let hub = hub();
    let faults =
        json!([{ "path": "/pulls/43", "status": 503 }, { "path": "/issues/42/", "status": 503 }]);
    hub.standin.stage(json!({ "faults": faults })).unwrap();
    let remote = rows(&hub, TOKEN, &["42", "43", "44", "99"]);
    assert_eq!(
        column(&remote, "standing"),
        json!(["blocked", null, "clear", null])
    );
    assert_eq!(remote[0]["signoff"], "not-fetched");
    assert!(remote[1]["failure"].as_str().unwrap().contains("503"));
    assert!(
        remote[3]["failure"]
            .as_str()
            .unwrap()
            .contains("no pull request with that number")
    );

    let orphan = hub
        .checkout
        .git(&["commit-tree", "-m", "Unrelated", "main^{tree}"]);
    hub.checkout
        .git(&["update-ref", "refs/pull/43/head", &orphan]);
    let local = rows(&hub, "", &["--base", "main", "42", "43", "44", "99"]);
    assert_eq!(column(&local, "standing"), column(&remote, "standing"));
    assert!(
        local[1]["failure"]
            .as_str()
            .unwrap()
            .contains("no common ancestor")
    );
}

#[test]
fn once_the_quota_is_spent_github_is_left_alone() {
    let hub = hub();
    let pulls: serde_json::Map<_, _> = (1..=20)
        .map(|number| (number.to_string(), json!({ "head": "change" })))
        .collect();
    hub.standin
        .stage(json!({ "pulls": pulls, "quota": 1 }))
        .unwrap();
    let rows = rows(&hub, TOKEN, &[]);
    assert!(
        rows.iter()
            .all(|row| row["failure"].as_str().unwrap().contains("rate limit"))
    );
    assert!(rows.len() == 20 && hub.standin.requests().len() < 10);
}

#[test]
fn a_prs_own_review_names_its_overlaps_once_the_queue_is_known() {
    let hub = hub();
    let sentence = format!("#43 also sweeps or edits `{KEY}`.");
    let mentions = |args: &[&str]| hub.run(TOKEN, args).stderr.contains(&sentence);
    assert!(!mentions(&["check", "42"]));
    rows(&hub, TOKEN, &[]);
    assert!(mentions(&["check", "42"]) && !mentions(&["check", "43"]));

    hub.standin
        .stage(json!({ "pulls": { "42": {}, "43": { "state": "closed" } } }))
        .unwrap();
    rows(&hub, TOKEN, &[]);
    assert!(!mentions(&["check", "42"]));

    rows(&hub, "", &["--base", "main"]);
    assert!(mentions(&[
        "check",
        "--head",
        "change",
        "--pr-number",
        "42"
    ]));
}
