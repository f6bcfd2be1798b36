//! The time and memory of whole processes.

use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Result, ensure};
use wait4::Wait4;

/// The median wall-clock time and the largest resident size, as a table's cells.
pub fn measure(command: &mut Command, runs: usize) -> Result<String> {
    let mut times = Vec::new();
    let mut peak = 0;
    // The first run only warms the caches.
    for _ in 0..=runs {
        let started = Instant::now();
        let ended = command.stdout(Stdio::null()).spawn()?.wait4()?;
        times.push(started.elapsed());
        ensure!(
            matches!(ended.status.code(), Some(0 | 1)),
            "{command:?} failed ({})",
            ended.status
        );
        peak = peak.max(ended.rusage.maxrss);
    }
    times[1..].sort();
    let median = times[times.len() / 2].as_secs_f64() * 1000.0;
    Ok(format!(
        "{median:.0} ms | {:.0} MiB",
        peak as f64 / f64::from(1 << 20)
    ))
}
