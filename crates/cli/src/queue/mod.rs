//! The `queue` command.

mod fetched;
mod memory;
mod origin;
mod progress;
mod remote;
mod worker;

use std::num::NonZero;
use std::path::Path;
use std::sync::mpsc::channel;
use std::sync::{Mutex, OnceLock};
use std::thread;

use anyhow::{Result, ensure};
use itertools::Itertools;
use sweepcheck_core::Report;
use sweepcheck_core::queue::{Digest, Queue, Row};

use crate::args::{Cli, Format, QueueArgs};
use crate::outside::WithOutside;
use crate::source::Git;
use crate::{render, stdio};
use fetched::Fetched;
use memory::Memory;
use origin::{Listed, Origin};
use progress::Progress;
use remote::Remote;
use worker::{Done, Shift};

/// Each has a workspace of its own, so more would cost more memory than they save time.
const WORKERS: usize = 2;
/// As the main thread's, for which the core's limits on depth are set.
const STACK_BYTES: usize = 8 << 20;

/// False if a pull request that is shown has an error, or could not be reviewed.
pub fn run(cli: &Cli, args: &QueueArgs) -> Result<bool> {
    ensure!(
        matches!(cli.format, Format::Text | Format::Concise | Format::Json),
        "`queue` prints `--format text`, `concise` or `json`"
    );
    // A bad `--with` is the command's fault, and not each row's.
    WithOutside::new(Box::new(Git::new(&cli.repo)), false, &cli.outside)?;
    let numbers = args.numbers.iter().copied().unique().collect_vec();
    let queue = if args.base.is_some() || cli.repo != Path::new(".") {
        gather(
            cli,
            &Fetched::new(&cli.repo, args.base.as_deref())?,
            &numbers,
        )?
    } else {
        gather(cli, &Remote::new(None)?, &numbers)?
    };
    let shown = queue.view(&(&args.filter).into(), args.sort, args.reverse);
    match cli.format {
        Format::Json => stdio::print_json(&shown)?,
        format => stdio::print(&render::queue::table(
            &shown,
            &queue,
            format == Format::Text,
        ))?,
    }
    let has_errors = |row: &Row| row.digest.as_ref().is_some_and(|digest| digest.errors > 0);
    Ok(!shown
        .rows()
        .iter()
        .any(|row| row.failure.is_some() || has_errors(row)))
}

fn gather(cli: &Cli, origin: &impl Origin, numbers: &[u32]) -> Result<Queue> {
    let mut listed = origin.list(numbers)?;
    let memory = Memory::new(&origin.name());
    let mut queue = Queue::new(listed.iter().map(Listed::row));
    if numbers.is_empty() {
        memory.forget_all_but(&queue);
    }
    let may_review = origin.is_free() || !numbers.is_empty();
    // Neighbours tend to share their merge base, and much of their files.
    listed.sort_by_key(|listed| listed.pull.number);
    let mut progress = Progress::new(listed.len());
    let shift = Shift {
        cli,
        origin,
        memory: &memory,
        setting: memory::setting(cli),
        may_review,
        halt: OnceLock::new(),
        waiting: Mutex::new(listed.into_iter()),
    };
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    thread::scope(|scope| {
        let (sender, results) = channel();
        for _ in 0..cores.min(WORKERS) {
            let (shift, sender) = (&shift, sender.clone());
            let builder = thread::Builder::new().stack_size(STACK_BYTES);
            builder.spawn_scoped(scope, move || shift.work(&sender))?;
        }
        drop(sender);
        for Done { pull, outcome } in results {
            progress.advance(pull.number, &outcome);
            queue.record(pull.number, outcome);
            queue.record_activity(&pull);
        }
        anyhow::Ok(())
    })?;
    progress.finish();
    if queue.rows().iter().any(|row| row.digest.is_none()) && !may_review {
        stdio::tell(
            "note",
            "without a token, only the PRs that you name are reviewed, as in `sweepcheck queue N...`; set `GH_TOKEN` for all",
        );
    }
    Ok(queue)
}

/// Tells which pull requests of a remembered queue share keys with this one.
pub fn mention_overlaps(cli: &Cli, report: &Report) {
    let Some(number) = report.subject.pr_number else {
        return;
    };
    let remote = report
        .subject
        .repository
        .as_deref()
        .and_then(|name| Remote::new(Some(name)).ok());
    let names = remote
        .iter()
        .map(Remote::name)
        .chain([fetched::name(&cli.repo)]);
    let mut queues = names.map(|name| Memory::new(&name).queue());
    let Some(queue) = queues.find(|queue| !queue.rows().is_empty()) else {
        return;
    };
    for overlap in queue.overlaps(Some(number), &Digest::of(report)) {
        stdio::tell("from the queue", &overlap.sentence());
    }
}
