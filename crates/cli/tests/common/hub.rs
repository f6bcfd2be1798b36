//! A pull request on the stand-in, and the binary pointed at it.

use std::process::Command;

use serde_json::{Value, json};
use sweepcheck_standin::Standin;

use super::{Checkout, Outcome, SCRIPT};

pub const TOKEN: &str = "ghp_not-a-real-token";

pub struct Hub {
    pub checkout: Checkout,
    pub standin: Standin,
}

impl Hub {
    /// PR 42 is the branch `change`, which `alter` adds to. Meanwhile `main` has moved on.
    pub fn new(alter: impl FnOnce(&Checkout)) -> Self {
        let checkout = Checkout::with_bump();
        alter(&checkout);
        checkout.append(SCRIPT, "git apply fix.diff\n");
        checkout.commit("Patch the engine");
        checkout.git(&["update-ref", "refs/pull/42/head", "change"]);
        checkout.git(&["switch", "main"]);
        checkout.edit("configs/nvidia-master.yaml", "v0.5.9", "v0.6.0");
        checkout.append(
            "perf-changelog.yaml",
            "\n- config-keys: [heron-fp8-h200-sglang]\n  description: [Bump]\n  pr-link: XXX\n",
        );
        checkout.append("MODELS.md", "More notes.\n");
        checkout.commit("Move on");
        let standin = Standin::start(checkout.path(), json!({})).unwrap();
        Self { checkout, standin }
    }

    pub fn plain() -> Self {
        Self::new(|_| {})
    }

    pub fn command(&self, token: &str, args: &[&str]) -> Command {
        let mut command = self.checkout.sweepcheck(args);
        command
            .env("GITHUB_API_URL", self.standin.url())
            .env("GH_TOKEN", token);
        command
    }

    pub fn run(&self, token: &str, args: &[&str]) -> Outcome {
        Outcome::of(&mut self.command(token, args))
    }

    /// With an empty cache.
    pub fn check(&self, scene: Value, token: &str) -> Outcome {
        // There is none before the first review.
        let _ = std::fs::remove_dir_all(self.checkout.path().join(".git/cache"));
        self.standin.stage(scene).unwrap();
        self.run(token, &["check", "42", "--format", "json"])
    }

    /// The requests that have this in their address.
    pub fn count(&self, part: &str) -> usize {
        let requests = self.standin.requests();
        requests
            .iter()
            .filter(|request| request.target.contains(part))
            .count()
    }

    /// Those for the repository under review.
    pub fn api_requests(&self) -> usize {
        let requests = self.standin.requests();
        requests
            .iter()
            .filter(|request| request.api && request.target.contains("InferenceX"))
            .count()
    }

    #[track_caller]
    pub fn assert_same_as_git(&self, scene: Value, token: &str) {
        let mut remote = self.check(scene, token).json();
        let local = self.run(
            "",
            &[
                "check",
                "--base",
                "main",
                "--head",
                "change",
                "--pr-number",
                "42",
                "--format",
                "json",
            ],
        );
        let mut local = local.json();
        // Only the review of the PR looks for other repositories, so it has other reasons to do without them.
        for report in [&mut remote, &mut local] {
            let outside = [
                "engine-flag-unknown",
                "cookbook-differs",
                "recipe-field-unknown",
            ];
            let lines = report["not_checked"].as_array_mut().unwrap();
            lines.retain(|line| !outside.iter().any(|rule| line["rule"] == *rule));
        }
        assert!(local["findings"][0].is_object() && local["jobs"][0].is_object());
        for field in [
            "files",
            "findings",
            "jobs",
            "keys",
            "resolutions",
            "verified",
            "not_checked",
            "excerpts",
        ] {
            assert_eq!(remote[field], local[field], "{field}");
        }
        for side in ["base", "head", "tip"] {
            assert_eq!(remote["subject"][side], local["subject"][side]);
        }
    }
}

pub fn fault(fault: Value) -> Value {
    json!({ "faults": [fault] })
}
