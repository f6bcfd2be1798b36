//! Standard input and output. What a PR wrote passes through here, so this is where it is kept
//! from acting as a workflow command or as the sign-off's trigger.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use sweepcheck_core::limits;

use crate::render::{inert, plain};

/// The text of a file, or of standard input if the path is `-`.
pub fn read(path: &Path) -> Result<String> {
    let cannot = || format!("cannot read {}", path.display());
    let input: Box<dyn Read> = if path == Path::new("-") {
        Box::new(io::stdin())
    } else {
        Box::new(File::open(path).with_context(cannot)?)
    };
    let mut bytes = Vec::new();
    input
        .take(limits::DIFF_BYTES as u64 + 1)
        .read_to_end(&mut bytes)
        .with_context(cannot)?;
    ensure!(
        bytes.len() <= limits::DIFF_BYTES,
        "{} is over the limit of {} MiB",
        path.display(),
        limits::DIFF_BYTES >> 20
    );
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

/// Prints text for people. Its colours are dropped where they are not wanted.
pub fn print(text: &str) -> Result<()> {
    write(anstream::stdout().lock(), &inert(text))
}

/// Prints text of which every byte counts: a patch, workflow commands, the sign-off.
pub fn print_exact(text: &str) -> Result<()> {
    write(io::stdout().lock(), text)
}

pub fn print_json(value: &impl Serialize) -> Result<()> {
    let mut output = InertJson::default();
    let printed = serde_json::to_writer_pretty(&mut output, value)
        .map_err(io::Error::from)
        .and_then(|()| output.write_all(b"\n"))
        .and_then(|()| output.flush());
    unless_reader_has_gone(printed)
}

/// Prints JSON some lines at a time, as that of a large review takes tens of megabytes.
#[derive(Default)]
struct InertJson(Vec<u8>);

impl Write for InertJson {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        const CHUNK: usize = 64 << 10;
        self.0.extend_from_slice(bytes);
        if self.0.len() > CHUNK && bytes.ends_with(b"\n") {
            self.flush()?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        let lines = str::from_utf8(&self.0).map_err(io::Error::other)?;
        // No line of JSON starts as a workflow command does.
        let lines = lines.replace("##[", "#\\u0023[");
        self.0.clear();
        let mut stdout = io::stdout().lock();
        stdout.write_all(sweepcheck_core::defuse(&lines).as_bytes())?;
        stdout.flush()
    }
}

/// A line on standard error.
pub fn tell(label: &str, message: &str) {
    let style = anstyle::Style::new().bold();
    // With standard error closed, there is nobody left to tell.
    let _ = writeln!(
        anstream::stderr(),
        "{style}{label}{style:#}: {}",
        inert(&plain(message))
    );
}

/// Text for people on standard error, beside output that is meant to be piped.
pub fn print_aside(text: &str) {
    let _ = write(anstream::stderr().lock(), &inert(text));
}

fn write(mut stream: impl Write, text: &str) -> Result<()> {
    unless_reader_has_gone(
        stream
            .write_all(text.as_bytes())
            .and_then(|()| stream.flush()),
    )
}

/// A reader that has gone, as `head` does, is not an error.
fn unless_reader_has_gone(written: io::Result<()>) -> Result<()> {
    match written {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(error).context("cannot write the output")
        }
        _ => Ok(()),
    }
}
