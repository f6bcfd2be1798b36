//! The arguments of `signoff` and `verify`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use sweepcheck_core::{Answers, Assessment};

use super::ChangeArgs;

#[derive(Args)]
pub struct SignoffArgs {
    /// Your GitHub login
    #[arg(long, value_name = "LOGIN")]
    reviewer: String,
    /// Tick these items, which you have checked yourself
    #[arg(long, value_name = "ITEM", value_delimiter = ',')]
    confirm: Vec<String>,
    /// Leave these items empty although they hold
    #[arg(long, value_name = "ITEM", value_delimiter = ',')]
    withhold: Vec<String>,
    /// A reason for an item, or the answer to one of its blanks
    #[arg(long, value_name = "ITEM=TEXT", value_parser = pair)]
    note: Vec<(String, String)>,
    /// A link for an item
    #[arg(long, value_name = "ITEM=URL", value_parser = pair)]
    link: Vec<(String, String)>,
    /// Anything else for the detail section
    #[arg(long, value_name = "TEXT")]
    remark: Vec<String>,
    /// The sweep's eval scores: its `eval_results_all` artifact, or the JSON file in that
    #[arg(long, value_name = "FILE")]
    pub evals: Option<PathBuf>,
    #[command(flatten)]
    pub change: ChangeArgs,
}

#[derive(Args)]
pub struct VerifyArgs {
    /// The sign-off's text; `-` is standard input
    pub file: PathBuf,
    /// The sweep's eval scores: its `eval_results_all` artifact, or the JSON file in that
    #[arg(long, value_name = "FILE")]
    pub evals: Option<PathBuf>,
    #[command(flatten)]
    pub change: ChangeArgs,
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    let (id, value) = text
        .split_once('=')
        .ok_or("write the item's id, then `=`, then the text")?;
    Ok((id.to_owned(), value.to_owned()))
}

impl SignoffArgs {
    /// All that the reviewer wrote, in which links may stand.
    pub fn words(&self) -> String {
        let values = self
            .note
            .iter()
            .chain(&self.link)
            .map(|(_, value)| value)
            .chain(&self.remark);
        values.map(|value| format!("{value}\n")).collect()
    }

    /// An id that the checklist lacks is refused, as its text would otherwise be lost.
    pub fn answers(&self, assessment: &Assessment) -> Result<Answers> {
        let boxes: Vec<&str> = assessment
            .checklist
            .iter()
            .map(|item| item.id.as_str())
            .collect();
        let checks = assessment
            .signoff
            .iter()
            .flat_map(|signoff| &signoff.checks)
            .map(|check| check.id.as_str());
        let items: Vec<&str> = boxes.iter().copied().chain(checks).collect();
        let blanks = assessment
            .checklist
            .iter()
            .flat_map(|item| &item.blanks)
            .map(|blank| blank.id.as_str());
        let noted: Vec<&str> = items.iter().copied().chain(blanks).collect();
        let known = |id: &String, ids: &[&str]| {
            ensure!(
                ids.contains(&id.as_str()),
                "the checklist has no item `{id}`; it has {}",
                ids.join(", ")
            );
            Ok(id.clone())
        };
        let mut answers = Answers::default();
        answers.reviewer.clone_from(&self.reviewer);
        answers.remarks = self.remark.join("\n");
        for (ids, ticked) in [(&self.confirm, true), (&self.withhold, false)] {
            for id in ids {
                answers.confirmations.insert(known(id, &boxes)?, ticked);
            }
        }
        for (id, text) in &self.note {
            *answers.notes.entry(known(id, &noted)?).or_default() += &format!("{text}\n");
        }
        for (id, url) in &self.link {
            answers
                .links
                .entry(known(id, &items)?)
                .or_default()
                .push(url.clone());
        }
        Ok(answers)
    }
}
