//! Says on standard error how far the queue is.

use std::io::{IsTerminal, Write, stderr};

use sweepcheck_core::queue::Digest;

/// On a terminal, each line takes the place of the last.
const ERASE_LINE: &str = "\r\x1b[K";

pub struct Progress {
    done: usize,
    total: usize,
}

impl Progress {
    pub fn new(total: usize) -> Self {
        Self { done: 0, total }
    }

    pub fn advance(&mut self, number: u32, outcome: &Result<Digest, String>) {
        self.done += 1;
        let result = outcome
            .as_ref()
            .map_or("failed", |digest| digest.standing.label());
        let line = format!("[{}/{}] #{number} {result}", self.done, self.total);
        if stderr().is_terminal() {
            // The cursor waits at the start, so that a note covers the line.
            show(&format!("{ERASE_LINE}{line}\r"));
        } else {
            show(&format!("{line}\n"));
        }
    }

    pub fn finish(self) {
        if stderr().is_terminal() {
            show(ERASE_LINE);
        }
    }
}

fn show(text: &str) {
    // With standard error closed, there is nobody left to tell.
    let _ = stderr().write_all(text.as_bytes());
}
