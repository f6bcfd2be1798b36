//! The `list` command.

use anyhow::{Result, bail};
use serde_json::{Value, json};
use sweepcheck_github::Summary;

use super::GitHub;
use crate::args::Format;
use crate::render::plain;
use crate::stdio;

pub fn run(format: Format, words: &[String]) -> Result<()> {
    let print = match format {
        Format::Text => {
            |pulls: &[Summary]| stdio::print(&pulls.iter().map(line).collect::<String>())
        }
        Format::Json => {
            |pulls: &[Summary]| stdio::print_json(&pulls.iter().map(object).collect::<Value>())
        }
        _ => bail!("`list` prints `--format text` or `json`"),
    };
    let (mut pulls, query) = (GitHub::new(None)?.list()?, words.join(" "));
    pulls.retain(|pull| pull.matches(&query));
    if pulls.is_empty() {
        stdio::tell("note", "no open pull request matches");
    }
    print(&pulls)
}

fn line(pull: &Summary) -> String {
    let draft = if pull.draft { ", draft" } else { "" };
    plain(&format!(
        "#{:<5} {} ({}{draft})",
        pull.number, pull.title, pull.author
    )) + "\n"
}

fn object(pull: &Summary) -> Value {
    let Summary {
        number,
        title,
        author,
        labels,
        draft,
        ..
    } = pull;
    json!({ "number": number, "title": title, "author": author, "labels": labels, "draft": draft })
}
