//! Seeded property tests, with git as the oracle.

mod common;

use std::collections::BTreeSet;
use std::fs;

use common::{AMD, Checkout, Outcome, SCRIPT};
use fastrand::Rng;
use sweepcheck_core::{Entry, Input, Mode, Options, Review, Step, Tree};

const NAMES: [&str; 6] = [
    "a.txt",
    "b.sh",
    "dir/c.yaml",
    "dir/two words.txt",
    "目录/文件.txt",
    "dir/deep/\"quoted\".txt",
];
/// Lines that repeat, and lines that look like parts of a diff.
const LINES: [&str; 11] = [
    "",
    "same",
    "same",
    "  indented",
    "-- a/x",
    "++ b/x",
    "@@ -1 +1 @@",
    "\\ text",
    "ends in CR\r",
    "中文",
    "diff --git a/x b/x",
];

fn text(rng: &mut Rng, from: &str) -> String {
    let mut lines: Vec<&str> = from.split_terminator('\n').collect();
    for _ in 0..rng.usize(1..if lines.is_empty() { 40 } else { 5 }) {
        let at = rng.usize(..=lines.len());
        let end = lines.len().min(at + rng.usize(..2));
        lines.splice(
            at..end,
            (0..rng.usize(..4)).map(|_| LINES[rng.usize(..LINES.len())]),
        );
    }
    lines.join("\n") + if rng.u8(..4) > 0 { "\n" } else { "" }
}

fn shuffle_files(rng: &mut Rng, checkout: &Checkout) {
    for name in NAMES {
        let old = fs::read_to_string(checkout.path().join(name)).ok();
        match (rng.u8(..5), old) {
            (0, Some(old)) => {
                assert!(fs::remove_file(checkout.path().join(name)).is_ok());
                checkout.write(NAMES[rng.usize(..NAMES.len())], &old);
            }
            (0 | 1, _) => {}
            (_, old) => checkout.write(name, &text(rng, &old.unwrap_or_default())),
        }
    }
    checkout.write("counter", &rng.u64(..).to_string());
    checkout.commit("Shuffle");
}

#[test]
fn applying_a_diff_gives_the_head() {
    let checkout = Checkout::new("launchers");
    for seed in 0..40 {
        let mut rng = Rng::with_seed(seed);
        let paths = || NAMES.into_iter().chain(["perf-changelog.yaml", "counter"]);
        let read = || {
            paths()
                .map(|path| fs::read_to_string(checkout.path().join(path)).ok())
                .collect::<Vec<_>>()
        };
        let (base, before) = (checkout.git(&["rev-parse", "HEAD"]), read());
        (0..rng.u8(1..3)).for_each(|_| shuffle_files(&mut rng, &checkout));
        let form = [
            ["diff", "-M"],
            ["diff", "-U0"],
            ["diff", "--no-prefix"],
            ["format-patch", "--stdout"],
            ["diff", "-C"],
        ][seed as usize % 5];
        let output = checkout.path().join(".git/change.diff");
        checkout.git(&[
            form[0],
            if form[0] == "diff" { form[1] } else { "-M" },
            "--output",
            output.to_str().unwrap(),
            &base,
        ]);
        let diff = fs::read_to_string(output).unwrap();

        let present = || {
            paths()
                .zip(&before)
                .filter_map(|(path, text)| Some((path, text.as_ref()?)))
        };
        let entries = present()
            .map(|(path, _)| Entry {
                path: path.into(),
                mode: Mode::File,
                id: path.into(),
            })
            .collect();
        let mut review = Review::new(
            Input::Diff {
                diff: diff.clone(),
                base: Some(Tree {
                    name: base,
                    entries,
                }),
            },
            Options::default(),
        );
        present().for_each(|(path, text)| review.supply(path, text.as_bytes()));
        for (path, expected) in paths().zip(read()) {
            assert_eq!(
                review.file(path),
                Ok(Step::Done(expected)),
                "seed {seed}, {path}:\n{diff}"
            );
        }
    }
}

#[test]
fn line_shifts_change_no_findings_identity() {
    let checkout = Checkout::new("launchers");
    checkout.edit(AMD, "runner: mi355x", "runner: mi355x\n  precision: fp8");
    checkout.edit(
        SCRIPT,
        "    --port \"$PORT\" \\\n",
        "    --port \"$PORT\" \\\n    --port 9000 \\\n",
    );
    checkout.commit("Old faults");
    checkout.git(&["switch", "--create", "change"]);
    checkout.edit(AMD, "v0.19.0", "latest");
    checkout.edit(SCRIPT, "    --model", "    --verbose \\\n    --model");
    let identities = || {
        let report =
            Outcome::of(&mut checkout.sweepcheck(&["check", "--all", "--format", "json"])).json();
        let findings = report["findings"].as_array().cloned().unwrap_or_default();
        findings
            .iter()
            .map(|finding| {
                format!(
                    "{} {} {}",
                    finding["rule"], finding["fingerprint"], finding["preexisting"]
                )
            })
            .collect::<BTreeSet<_>>()
    };
    let expected = identities();
    assert!(
        ["true", "false"].iter().all(|age| expected
            .iter()
            .filter(|identity| identity.ends_with(age))
            .count()
            >= 2),
        "{expected:?}"
    );
    for seed in 0..12 {
        let mut rng = Rng::with_seed(seed);
        for path in [
            AMD,
            SCRIPT,
            "benchmarks/benchmark_lib.sh",
            "runners/launch_mi355x-lab.sh",
        ] {
            let text = checkout.read(path);
            let gaps: Vec<usize> = text
                .match_indices('\n')
                .map(|(at, _)| at + 1)
                .filter(|at| !text[..*at].ends_with("\\\n"))
                .collect();
            let (above, below) = text.split_at(gaps[rng.usize(..gaps.len())]);
            checkout.write(
                path,
                &format!(
                    "{above}{}{below}",
                    ["\n", "# A remark\n"][rng.usize(..2)].repeat(rng.usize(1..4))
                ),
            );
        }
        assert_eq!(identities(), expected, "seed {seed}");
    }
}
