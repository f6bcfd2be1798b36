//! Coverage-guided fuzzing with libFuzzer, on the stable compiler.

use std::fs;

use anyhow::{Context, Result};

use crate::process::{command, output, root, run, target};

const INSTRUMENT: &str = "-Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=3 \
    -Cllvm-args=-sanitizer-coverage-inline-8bit-counters -Cllvm-args=-sanitizer-coverage-pc-table \
    -Cllvm-args=-sanitizer-coverage-trace-compares -Coverflow-checks -Copt-level=1";

/// An input that crashes, hangs or passes 1 GiB is written among the inputs that tests replay.
pub fn fuzz(reader: &str, seconds: u32) -> Result<()> {
    // Naming the target keeps the instrumentation out of build scripts.
    let host = output(&mut command("rustc", "--print host-tuple")).context("cannot run rustc")?;
    let build = format!("build --package sweepcheck-fuzz --features libfuzzer-sys --target {host}");
    run(command("cargo", &build).env("RUSTFLAGS", INSTRUMENT))?;
    let kept = root().join("crates/fuzz/inputs").join(reader);
    let grown = target().join("fuzz").join(reader);
    fs::create_dir_all(&grown)?;
    let longest = if reader == "yaml-alone" { 256 } else { 4096 };
    let limits =
        format!("-max_total_time={seconds} -timeout=20 -rss_limit_mb=1024 -max_len={longest}");
    let mut fuzzer = command(target().join(host).join("debug/fuzz"), &limits);
    fuzzer
        .env("SWEEPCHECK_READER", reader)
        .arg(format!("-artifact_prefix={}/", kept.display()))
        .args([grown, kept]);
    if reader == "yaml" || reader == "shell" {
        fuzzer.arg(root().join("tests/fixtures"));
    }
    run(&mut fuzzer)
}
