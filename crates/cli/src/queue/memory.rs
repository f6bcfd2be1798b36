//! The rows of earlier runs, one file for each pull request. The queue never fails for it.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use sweepcheck_core::Pull;
use sweepcheck_core::queue::{Digest, Queue, Row};

use crate::args::Cli;
use crate::cache;

/// A row that is older than this no longer says what is open.
const RECENT: Duration = Duration::from_secs(7 * 24 * 3600);

pub struct Memory(Option<PathBuf>);

#[derive(Serialize, Deserialize)]
pub struct Remembered {
    /// Its [`memory_key`](sweepcheck_core::queue::memory_key). A review that met an outage has none, so it is made again.
    pub key: Option<String>,
    pub pull: Pull,
    pub digest: Digest,
}

/// What a review depends on besides its pull request.
pub fn setting(cli: &Cli) -> String {
    let build = std::env::current_exe()
        .and_then(fs::metadata)
        .and_then(|own| own.modified());
    format!("{} {:?} {}", cli.day(), build.ok(), cli.outside.setting())
}

impl Memory {
    pub fn new(origin: &str) -> Self {
        let mut hasher = DefaultHasher::new();
        origin.hash(&mut hasher);
        Self(cache::folder(&format!("queue-1/{:016x}", hasher.finish())))
    }

    pub fn recall(&self, number: u32) -> Option<Remembered> {
        read(&self.0.as_ref()?.join(number.to_string()))
    }

    pub fn keep(&self, remembered: &Remembered) {
        if let (Some(folder), Ok(json)) = (&self.0, serde_json::to_vec(remembered)) {
            // What cannot be kept is reviewed again next time.
            let _ = cache::write(folder, &remembered.pull.number.to_string(), &json);
        }
    }

    /// Drops the rows of pull requests that are no longer open.
    pub fn forget_all_but(&self, open: &Queue) {
        for file in self.files() {
            let number = file.file_name().to_str().and_then(|name| name.parse().ok());
            if number.is_some_and(|number| open.row(number).is_none()) {
                // Another run may have removed it.
                let _ = fs::remove_file(file.path());
            }
        }
    }

    /// The open pull requests that were reviewed recently.
    pub fn queue(&self) -> Queue {
        let is_recent = |file: &fs::DirEntry| {
            let written = file.metadata().and_then(|facts| facts.modified());
            written.is_ok_and(|time| time.elapsed().unwrap_or_default() < RECENT)
        };
        let files = self.files().filter(is_recent);
        let mut kept: Vec<Remembered> = files.filter_map(|file| read(&file.path())).collect();
        kept.retain(|kept| kept.pull.is_open());
        let mut queue = Queue::new(kept.iter().map(|kept| Row::new(&kept.pull, "")));
        for Remembered { pull, digest, .. } in kept {
            queue.record(pull.number, Ok(digest));
        }
        queue
    }

    fn files(&self) -> impl Iterator<Item = fs::DirEntry> {
        self.0.iter().flat_map(fs::read_dir).flatten().flatten()
    }
}

/// `None` also if the file is damaged.
fn read(path: &Path) -> Option<Remembered> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}
