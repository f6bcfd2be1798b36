//! A git repository made from a fixture, and the binary run on it.
#![allow(
    dead_code,
    clippy::unwrap_used,
    reason = "each test binary uses a part of this, and may panic"
)]

pub mod hub;

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub const AMD: &str = "configs/amd-master.yaml";
pub const KEY: &str = "heron-fp8-mi355x-vllm";
pub const SCRIPT: &str = "benchmarks/single_node/heron_fp8_mi355x.sh";
pub const TRIGGER: &str = "As a PR reviewer and CODEOWNER";

pub struct Checkout(TempDir);

pub struct Outcome {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Checkout {
    /// The fixture, committed on `main`.
    pub fn new(fixture: &str) -> Self {
        let checkout = Self(TempDir::new().unwrap());
        let root = Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("../../tests/fixtures")
            .join(fixture);
        for file in walkdir::WalkDir::new(&root)
            .into_iter()
            .flatten()
            .filter(|entry| entry.file_type().is_file())
        {
            let path = file.path().strip_prefix(&root).unwrap().to_str().unwrap();
            checkout.write(path, &fs::read_to_string(file.path()).unwrap());
        }
        checkout.git(&["init", "--initial-branch=main"]);
        checkout.git(&["config", "user.name", "author-a"]);
        checkout.git(&["config", "user.email", "author-a@example.org"]);
        checkout.commit("Start");
        checkout
    }

    /// The launcher fixture on the branch `change`, which bumps one key's image as PR 42.
    pub fn with_bump() -> Self {
        let checkout = Self::new("launchers");
        checkout.git(&["switch", "--create", "change"]);
        checkout.edit(AMD, "v0.19.0", "v0.20.0");
        let link = "https://github.com/SemiAnalysisAI/InferenceX/pull/42";
        let entry = format!(
            "\n- config-keys:\n    - {KEY}\n  description:\n    - \"Move to a newer image\"\n  pr-link: {link}\n"
        );
        checkout.append("perf-changelog.yaml", &entry);
        checkout.commit("Bump the image");
        checkout
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path().join(path)).unwrap()
    }

    pub fn write(&self, path: &str, text: &str) {
        let path = self.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn append(&self, path: &str, text: &str) {
        self.write(path, &(self.read(path) + text));
    }

    pub fn edit(&self, path: &str, from: &str, to: &str) {
        assert!(self.read(path).contains(from), "{path} lacks {from:?}");
        self.write(path, &self.read(path).replacen(from, to, 1));
    }

    pub fn commit(&self, message: &str) {
        self.git(&["add", "--all"]);
        self.git(&["commit", "-m", message]);
    }

    /// For a command that may stop at a conflict. Gives whether it went through.
    pub fn try_git(&self, args: &[&str]) -> bool {
        Outcome::of(self.command("git").args(args).env("GIT_EDITOR", "true")).status == Some(0)
    }

    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        let outcome = Outcome::of(self.command("git").args(args));
        assert_eq!(outcome.status, Some(0), "git {args:?}: {}", outcome.stderr);
        outcome.stdout.trim_end().to_owned()
    }

    /// The binary, on a fixed day. Until `GITHUB_API_URL` is set again it refuses to reach any server.
    pub fn sweepcheck(&self, args: &[&str]) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_sweepcheck"));
        command
            .args(["--date", "2026-08-01"])
            .args(args)
            .env("GITHUB_API_URL", "none");
        command
            .env("SWEEPCHECK_REGISTRY_MIRROR", "none")
            .env("SWEEPCHECK_CACHE", self.path().join(".git/cache"));
        command
    }

    /// No token, proxy, workflow or git setting of the machine's gets through.
    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.path())
            .env_clear()
            .env("GIT_CONFIG_NOSYSTEM", "1");
        command.envs(
            std::env::vars_os().filter(|(name, _)| name == "PATH" || name == "LLVM_PROFILE_FILE"),
        );
        command
    }
}

impl Outcome {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self {
            status: output.status.code(),
            stdout,
            stderr,
        }
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error}: {}", self.stderr))
    }

    /// It could not review, printed no result, and named the cause.
    #[track_caller]
    pub fn assert_refused(&self, cause: &str) {
        assert!(self.stderr.contains(cause), "{}", self.stderr);
        assert_eq!((self.status, self.stdout.as_str()), (Some(2), ""));
    }
}
