//! The binary on generated repositories of upstream's size, and of ten times that.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use walkdir::WalkDir;

use super::measure::measure;
use crate::process::{command, root, run, target};

const KEYS: usize = 300;
const TARGETS: usize = 500;
const CHANGELOG_BYTES: usize = 1 << 20;

struct Generation {
    fixture: &'static str,
    project: &'static str,
    /// Words that each copy of the fixture's keys and targets gets a number after.
    numbered: &'static [&'static str],
    key: &'static str,
    shared: (&'static str, &'static str),
}

const GENERATIONS: [Generation; 2] = [
    Generation {
        fixture: "recipes",
        project: "inferencex-e2e",
        numbered: &["atlas-fp", "atlas/"],
        key: "atlas-fp0x8-h200-sglang",
        shared: (
            "configs/srt-recipes/agentic.yaml",
            "environment:\n  BENCH: \"1\"\n",
        ),
    },
    Generation {
        fixture: "launchers",
        project: "",
        numbered: &["heron", "osprey"],
        key: "heron0x-fp8-h200-sglang",
        shared: ("benchmarks/benchmark_lib.sh", "export BENCH=1\n"),
    },
];

pub fn run_all() -> Result<()> {
    run(&mut command("cargo", "build --release"))?;
    println!("| Layout | Size | Change | Time | Memory |\n|---|---|---|---|---|");
    // A child's peak memory starts from this process's, so the large repositories come last.
    for scale in [1, 10] {
        for generation in &GENERATIONS {
            let repo = generation.generate(scale)?;
            for (branch, change) in [
                ("key", "one key and its entry"),
                ("shared", "a shared file"),
            ] {
                let mut check = command(
                    target().join("release/sweepcheck"),
                    &format!("check --base main --head {branch} --repo"),
                );
                println!(
                    "| {} | ×{scale} | {change} | {} |",
                    generation.fixture,
                    measure(check.arg(&repo), 9)?
                );
            }
        }
    }
    Ok(())
}

impl Generation {
    fn generate(&self, scale: usize) -> Result<PathBuf> {
        let source = root().join("tests/fixtures").join(self.fixture);
        let repo = target()
            .join("bench")
            .join(format!("{}-{scale}", self.fixture));
        if repo.exists() {
            fs::remove_dir_all(&repo)?;
        }
        for file in WalkDir::new(&source)
            .into_iter()
            .flatten()
            .filter(|entry| entry.file_type().is_file())
        {
            let path = file.path().strip_prefix(&source)?.to_string_lossy();
            let text = fs::read_to_string(file.path())?;
            let numbered = |text: &str, copy: usize| {
                self.numbered
                    .iter()
                    .fold(text.to_owned(), |text, word| number(&text, word, copy))
            };
            // Each fixture has five or six keys, and a target for each.
            if path.ends_with("-master.yaml") {
                write(
                    &repo.join(&*path),
                    &(0..KEYS * scale / 5)
                        .map(|copy| numbered(&text, copy) + "\n")
                        .collect::<String>(),
                )?;
            } else if path.contains("benchmarks/") && numbered(&path, 0) != path {
                (0..TARGETS * scale / 5).try_for_each(|copy| {
                    write(
                        &repo.join(numbered(&path, copy)),
                        &format!("{text}# Copy {copy}\n"),
                    )
                })?;
            } else if path.ends_with("perf-changelog.yaml") {
                write(
                    &repo.join(&*path),
                    &vec![text.as_str(); CHANGELOG_BYTES * scale / text.len()].join("\n"),
                )?;
            } else {
                write(
                    &repo.join(&*path),
                    &text.replace("    heron-fp4)", "    heron*-fp4)"),
                )?;
            }
        }
        let git = |words: &str| {
            run(command(
                "git",
                "-c user.name=bench -c user.email=bench@example.org -c gc.auto=0",
            )
            .args(words.split(' '))
            .current_dir(&repo))
        };
        let edit = |path: &str, change: &dyn Fn(String) -> String| {
            let path = repo.join(self.project).join(path);
            write(&path, &change(fs::read_to_string(&path)?))
        };
        [
            "init -q -b main",
            "add .",
            "commit -qm base",
            "switch -qc key",
        ]
        .into_iter()
        .try_for_each(git)?;
        edit("configs/nvidia-master.yaml", &|text| {
            text.replacen("sglang:v0.5.", "sglang:v0.6.", 1)
        })?;
        edit("perf-changelog.yaml", &|text| {
            format!(
                "{text}\n- config-keys: [{}]\n  description: [A newer image]\n  pr-link: XXX\n",
                self.key
            )
        })?;
        ["commit -qam key", "switch -qc shared main"]
            .into_iter()
            .try_for_each(git)?;
        edit(self.shared.0, &|text| text + self.shared.1)?;
        ["commit -qam shared", "repack -adq"]
            .into_iter()
            .try_for_each(git)?;
        Ok(repo)
    }
}

fn number(text: &str, word: &str, copy: usize) -> String {
    let stem = word.trim_end_matches('/');
    text.replace(word, &format!("{stem}{copy}x{}", &word[stem.len()..]))
}

fn write(path: &Path, text: &str) -> Result<()> {
    path.parent().map(fs::create_dir_all).transpose()?;
    Ok(fs::write(path, text)?)
}
