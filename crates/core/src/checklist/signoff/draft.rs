//! Fills in the template. Its own words are carried over unchanged.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use sweepcheck_shell::path::base_name;

use super::{COMMIT, UNCONFIRMED, UNFILLED};
use crate::checklist::template::{self, PLACEHOLDER, UNSIGNED};
use crate::checklist::topic::Topic;
use crate::checklist::trigger::TRIGGER;
use crate::checklist::{Assessment, Evidence, Item, Signoff, State};
use crate::markup::{code, plain, prose};
use crate::words;

/// Lines of evidence quoted for one item, and targets listed. The report has them all.
const EVIDENCE_SHOWN: usize = 4;
const TARGETS_SHOWN: usize = 20;

/// What the reviewer adds to the review. Start from `Answers::default()`. Keys are item ids.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(default)]
#[non_exhaustive]
pub struct Answers {
    /// The reviewer's GitHub login.
    pub reviewer: String,
    /// `true` ticks a box; `false` leaves it empty even though it holds.
    pub confirmations: BTreeMap<String, bool>,
    /// By the id of an item or of a blank.
    pub notes: BTreeMap<String, String>,
    pub links: BTreeMap<String, Vec<String>>,
    /// Anything else for the detail section.
    pub remarks: String,
}

impl Answers {
    pub(in crate::checklist) fn note(&self, id: &str) -> Option<&str> {
        self.notes
            .get(id)
            .map(|note| note.trim())
            .filter(|note| !note.is_empty())
    }

    fn links_of(&self, id: &str) -> impl Iterator<Item = &str> {
        self.links
            .get(id)
            .into_iter()
            .flatten()
            .map(|link| link.trim())
            .filter(|link| !link.is_empty())
    }
}

pub(in crate::checklist) fn is_ticked(
    assessment: &Assessment,
    item: &Item,
    answers: &Answers,
) -> bool {
    let explained = |other: &Item| {
        other.topic() == Some(Topic::Reasons)
            || other.state == State::NotApplicable
            || answers.note(&other.id).is_some()
            || is_ticked(assessment, other, answers)
    };
    answers
        .confirmations
        .get(&item.id)
        .copied()
        .unwrap_or_else(|| match item.topic() {
            Some(Topic::Reasons) => assessment.checklist.iter().all(explained),
            _ => item.state == State::Holds,
        })
}

pub(in crate::checklist) fn draft(assessment: &Assessment, answers: &Answers) -> Option<String> {
    let signoff = assessment.signoff.as_ref()?;
    let text = signoff.template.join(TRIGGER);
    let mut lines: Vec<String> = text.lines().map(str::to_owned).collect();
    let boxes = template::checkboxes(&text);
    for (checkbox, item) in boxes.iter().zip(&assessment.checklist) {
        let mark = if is_ticked(assessment, item, answers) {
            "x"
        } else {
            " "
        };
        lines[checkbox.line].replace_range(checkbox.mark.clone(), mark);
    }
    let reviewer = answers.reviewer.trim().trim_start_matches('@');
    let signature = lines.iter().rposition(|line| line.contains(UNSIGNED));
    if let Some(index) = signature
        && !reviewer.is_empty()
    {
        lines[index] = lines[index].replace(UNSIGNED, reviewer);
    }
    let details = details(assessment, signoff, answers).join("\n");
    let heading = lines
        .iter()
        .position(|line| template::is_detail_heading(line));
    match (
        lines.iter().position(|line| line.contains(PLACEHOLDER)),
        heading,
    ) {
        (Some(index), _) => lines[index] = details,
        (None, Some(index)) => lines.insert(index + 1, details),
        (None, None) => {
            let section = format!("\n### Additional detail section:\n{details}\n");
            lines.insert(signature.unwrap_or(lines.len()), section);
        }
    }
    Some(lines.join("\n") + "\n")
}

fn details(assessment: &Assessment, signoff: &Signoff, answers: &Answers) -> Vec<String> {
    let bullet = |item: &Item| item_details(item, is_ticked(assessment, item, answers), answers);
    let leads = |item: &&Item| matches!(item.topic(), Some(Topic::Validation | Topic::Evals));
    let (leading, others): (Vec<&Item>, Vec<&Item>) = assessment.checklist.iter().partition(leads);
    let mut lines = Vec::new();
    if let Some(scope) = &signoff.scope {
        lines.push(format!("- **Scope**: {}", prose(scope)));
    }
    lines.extend(leading.into_iter().flat_map(bullet));
    lines.push(match &signoff.applied_to {
        Some(base) => format!(
            "- {COMMIT}: none. The change was read as a diff against {}.",
            plain(base)
        ),
        None => format!("- {COMMIT}: {}", plain(&signoff.commit)),
    });
    lines.extend(others.into_iter().flat_map(bullet));
    for check in &signoff.checks {
        if answers.note(&check.id).is_some() || answers.links_of(&check.id).next().is_some() {
            lines.extend(item_details(check, true, answers));
        }
    }
    for group in &signoff.ownership.groups {
        let paths = words::listed(group.paths.iter().map(|path| code(path)));
        let owners = words::listed(group.owners.iter().map(|owner| code(owner)));
        lines.push(format!("- **Owners** of {paths}: {owners}"));
    }
    if !signoff.targets.is_empty() {
        lines.push("- **What runs**".to_owned());
        lines.extend(quoted_evidence(&signoff.targets, TARGETS_SHOWN));
    }
    let remarks = answers.remarks.trim();
    if !remarks.is_empty() {
        lines.push(format!("- {}", indented(remarks)));
    }
    lines
}

/// An item's bullet: why its box is as it is, then its links, facts and evidence.
fn item_details(item: &Item, ticked: bool, answers: &Answers) -> Vec<String> {
    let note = answers.note(&item.id);
    let summary = prose(&item.summary);
    let ours = match (item.state, ticked, note) {
        _ if item.topic() == Some(Topic::Reasons) => None,
        (State::NotApplicable, ..) => Some(format!("Not applicable. {summary}")),
        (State::Holds, true, _) => Some(summary),
        (State::Holds, false, None) => Some(UNCONFIRMED.to_owned()),
        (_, false, None) => Some(format!("{UNCONFIRMED} {summary}")),
        _ => None,
    };
    let links = answers.links_of(&item.id).map(plain);
    let said: Vec<String> = ours
        .into_iter()
        .chain(note.map(indented))
        .chain(links)
        .collect();
    let mut below = Vec::new();
    for blank in &item.blanks {
        let answer = match answers.note(&blank.id) {
            Some(answer) => answer,
            None if ticked => UNFILLED,
            None => continue,
        };
        below.push(format!("  - {}: {}", plain(&blank.label), indented(answer)));
    }
    if ticked && item.state == State::Holds && item.topic() != Some(Topic::Template) {
        let most = if item.topic() == Some(Topic::Evals) {
            usize::MAX
        } else {
            EVIDENCE_SHOWN
        };
        below.extend(quoted_evidence(&item.evidence, most));
    } else {
        below.extend(quoted_evidence(
            item.evidence
                .iter()
                .filter(|evidence| evidence.must_be_cited()),
            usize::MAX,
        ));
    }
    if said.is_empty() && below.is_empty() {
        return below;
    }
    let bullet = format!("- **{}**: {}", plain(&item.title), said.join(" "));
    std::iter::once(bullet.trim_end().to_owned())
        .chain(below)
        .collect()
}

fn quoted_evidence<'a>(
    evidence: impl IntoIterator<Item = &'a Evidence>,
    most: usize,
) -> Vec<String> {
    let quote = |evidence: &Evidence| {
        let source = match (&evidence.path, evidence.line, &evidence.url) {
            (Some(_), None, Some(url)) => format!(" ([file]({url}))"),
            (Some(path), Some(line), Some(url)) => {
                format!(
                    " ([{}]({url}))",
                    code(&format!("{}:{line}", base_name(path)))
                )
            }
            (Some(path), Some(line), None) => format!(" ({})", code(&format!("{path}:{line}"))),
            (None, _, Some(url)) => format!(": {url}"),
            _ => String::new(),
        };
        format!(
            "  - {}{}",
            prose(evidence.message.trim_end_matches('.')),
            plain(&source)
        )
    };
    let mut evidence = evidence.into_iter();
    let mut lines: Vec<String> = evidence.by_ref().take(most).map(quote).collect();
    let more = evidence.count();
    if more > 0 {
        lines.push(format!("  - and {more} more"));
    }
    lines
}

/// Keeps the reviewer's further lines inside their bullet.
fn indented(text: &str) -> String {
    text.lines().join("\n    ")
}
