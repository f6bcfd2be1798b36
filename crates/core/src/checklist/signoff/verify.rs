//! Lists what would get a sign-off rejected.

use serde::{Deserialize, Serialize};

use super::matching::{self, Wording};
use super::{COMMIT, UNCONFIRMED, UNFILLED};
use crate::checklist::template::{self, Checkbox, PLACEHOLDER, UNSIGNED};
use crate::checklist::topic::{self, Topic};
use crate::checklist::trigger::TRIGGER;
use crate::checklist::{Assessment, Item, Signoff, State, links};
use crate::{Severity, words};

/// Something in a sign-off, or missing from it. An error would get it rejected; a warning may.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Problem {
    pub severity: Severity,
    /// The id of the item that it concerns.
    pub item: Option<String>,
    /// The line of the sign-off, from 1.
    pub line: Option<u32>,
    pub message: String,
}

pub(in crate::checklist) fn verify(assessment: &Assessment, text: &str) -> Vec<Problem> {
    let Some(signoff) = &assessment.signoff else {
        let message = "There is no checklist template to compare the sign-off with.".to_owned();
        return vec![Problem { severity: Severity::Error, item: None, line: None, message }];
    };
    // The workflow looks for the phrase byte for byte; the rest is read as a person would.
    let starts = signoff.template.len() == 1 || text.contains(TRIGGER);
    let text = &text.replace('\u{a0}', " ");
    let boxes = template::checkboxes(text);
    let mut reading = Reading::new(text, &boxes, signoff);
    let pairs: Vec<_> =
        assessment.checklist.iter().zip(matching::pair(&assessment.checklist, &boxes)).collect();
    if !starts {
        let message = "The template's opening line is missing or altered, so the verifier will not start.";
        reading.add(Severity::Error, None, None, message);
    }
    for check in signoff.checks.iter().filter(|check| check.state == State::Fails) {
        reading.add(Severity::Error, Some(check), None, format!("{}: {}", check.title, check.summary));
    }
    for (item, checkbox) in &pairs {
        reading.against_evidence(item, *checkbox);
    }
    reading.template(&pairs);
    reading.recipe_link(assessment);
    for (item, checkbox) in pairs.iter().filter_map(|(item, checkbox)| Some((item, (*checkbox)?))) {
        if checkbox.ticked { reading.ticked(item, checkbox) } else { reading.empty(item, checkbox) }
    }
    reading.signature();
    reading.leftovers();
    reading.problems.sort_by_key(|problem| problem.severity);
    reading.problems
}

struct Reading<'a> {
    text: &'a str,
    signoff: &'a Signoff,
    /// The detail section's lines, in lower case.
    details: Vec<String>,
    problems: Vec<Problem>,
}

impl<'a> Reading<'a> {
    fn new(text: &'a str, boxes: &[Checkbox], signoff: &'a Signoff) -> Self {
        let heading = text.lines().position(template::is_detail_heading);
        let start = heading.or(boxes.last().map(|last| last.line + 1)).unwrap_or(0);
        let details = text.lines().skip(start).map(str::to_lowercase).collect();
        Self { text, signoff, details, problems: Vec::new() }
    }

    fn add(
        &mut self,
        severity: Severity,
        item: Option<&Item>,
        line: Option<usize>,
        message: impl Into<String>,
    ) {
        let message = crate::defuse(&message.into()).into_owned();
        let item = item.map(|item| item.id.clone());
        let line = line.map(|line| line as u32 + 1);
        self.problems.push(Problem { severity, item, line, message });
    }

    fn about(&mut self, severity: Severity, item: &Item, checkbox: &Checkbox, clause: &str) {
        self.add(severity, Some(item), Some(checkbox.line), format!("\"{}\" {clause}", item.title));
    }

    fn line_with(&self, needle: &str) -> Option<usize> {
        self.text.lines().position(|line| line.contains(needle))
    }

    /// The detail section's lines on this item: its own bullet, as we draft it, or else any
    /// line of the reviewer's that speaks of its subject.
    fn remarks(&self, item: &Item) -> Vec<&str> {
        let lines = self.details.iter().map(String::as_str);
        let title = item.title.to_lowercase();
        let own: Vec<&str> = lines.clone().filter(|line| line.contains(&format!("**{title}**"))).collect();
        if !own.is_empty() {
            return own;
        }
        let longest = matching::words(&item.text).into_iter().filter(|word| word.len() > 8);
        let mentions: Vec<String> = match topic::by_id(&item.id) {
            Some(known) => known.mentions.iter().map(|word| (*word).to_owned()).chain([title]).collect(),
            None => longest.collect(),
        };
        let is_ours = |line: &str| line.contains("**: not applicable. ") || line.contains("**owners** of ");
        lines.filter(|line| !is_ours(line) && mentions.iter().any(|word| line.contains(word))).collect()
    }

    fn is_explained(&self, item: &Item) -> bool {
        self.remarks(item).iter().any(|line| !line.contains(&UNCONFIRMED.to_lowercase()))
    }

    /// A reason waives nothing, except where the checklist itself allows exceptions.
    fn against_evidence(&mut self, item: &Item, checkbox: Option<&Checkbox>) {
        if item.state != State::Fails {
            return;
        }
        let excusable = matches!(item.topic(), Some(Topic::UpstreamImage | Topic::EngineOrder));
        let (severity, stance) = match checkbox {
            _ if excusable && self.is_explained(item) => (Severity::Warning, "needs its exception accepted"),
            Some(checkbox) if checkbox.ticked => (Severity::Error, "is ticked against the evidence"),
            _ => (Severity::Error, "fails"),
        };
        let message = format!("\"{}\" {stance}. {}", item.title, item.summary);
        self.add(severity, Some(item), checkbox.map(|checkbox| checkbox.line), message);
    }

    /// The verifier forgives abridging. But other words in a copy that is otherwise verbatim come
    /// from another version of the template, and so does any difference in one that was drafted here.
    fn template(&mut self, pairs: &[(&Item, Option<&Checkbox>)]) {
        let mut verbatim = 0;
        let mut differing = Vec::new();
        let drafted = self.text.contains(COMMIT);
        let has_links =
            |item: &Item, checkbox: &Checkbox| links::urls(&item.text).all(|url| checkbox.text.contains(url));
        for (item, checkbox) in pairs {
            match checkbox.map(|checkbox| (checkbox, matching::wording(item, checkbox))) {
                Some((checkbox, wording))
                    if drafted && (wording != Wording::Verbatim || !has_links(item, checkbox)) =>
                {
                    differing.push((*item, checkbox, Wording::Reworded))
                }
                Some((_, Wording::Verbatim)) => verbatim += 1,
                Some((checkbox, wording)) => differing.push((*item, checkbox, wording)),
                None => {
                    let message = format!("\"{}\" is missing: this is not the current template.", item.title);
                    self.add(Severity::Error, Some(item), None, message);
                }
            }
        }
        if !drafted && verbatim < 2 * differing.len() {
            let count = words::count(differing.len(), "item");
            let message =
                format!("The wording of {count} is not the template's, so a stale copy cannot be ruled out.");
            return self.add(Severity::Warning, None, None, message);
        }
        for (item, checkbox, wording) in differing {
            let (severity, clause) = match wording {
                Wording::Reworded => (Severity::Error, "is not worded as in the current template."),
                _ => (Severity::Warning, "lacks some of the current template's words."),
            };
            self.about(severity, item, checkbox, clause);
        }
    }

    fn recipe_link(&mut self, assessment: &Assessment) {
        let item = assessment.item("recipe-link").or_else(|| assessment.item("recipe"));
        if item.is_none_or(|item| item.wants_link.is_none()) {
            return;
        }
        let judged = |text: &str| -> Vec<_> {
            links::urls(text).filter_map(|url| links::judge(url, &self.signoff.linked)).collect()
        };
        let found = judged(&self.details.join("\n"));
        let template = self.signoff.template.concat();
        let elsewhere = judged(self.text).len() > judged(&template).len();
        if found.is_empty() {
            let message = if elsewhere {
                "The recipe's link counts only in the detail section.".to_owned()
            } else {
                format!("The detail section links no recipe. It needs {}.", links::accepted())
            };
            self.add(Severity::Error, item, None, message);
        }
        for (state, message) in found {
            match state {
                State::Fails => self.add(Severity::Error, item, None, message),
                State::Reviewer => self.add(Severity::Warning, item, None, message),
                _ => {}
            }
        }
    }

    fn ticked(&mut self, item: &Item, checkbox: &Checkbox) {
        let is_run = |url: &str| url.contains("/actions/runs/");
        if matches!(item.topic(), Some(Topic::Validation | Topic::Evals))
            && item.state != State::NotApplicable
            && !links::urls(self.text).any(is_run)
        {
            self.about(
                Severity::Warning,
                item,
                checkbox,
                "asks for a link to the workflow run, and there is none.",
            );
        }
        for waiver in item.evidence.iter().filter_map(|evidence| evidence.waiver()) {
            if !self.details.iter().any(|line| line.contains(waiver)) {
                let clause = format!("rests on `docs/{waiver}`, which the detail section must link.");
                self.about(Severity::Error, item, checkbox, &clause);
            }
        }
        let unfilled = |label: &str| self.text.contains(&format!("{label}: {UNFILLED}"));
        let silent = self.remarks(item).is_empty();
        let missing = item.blanks.iter().filter(|blank| silent || unfilled(&blank.label));
        let labels: Vec<String> = missing.map(|blank| blank.label.to_lowercase()).collect();
        if !labels.is_empty() {
            // The verifier demands only these two items' facts.
            let severity = if matches!(item.topic(), Some(Topic::DraftPrecision | Topic::DynamoMetrics)) {
                Severity::Error
            } else {
                Severity::Warning
            };
            let clause = format!("is ticked, and the detail section does not give: {}.", labels.join("; "));
            self.about(severity, item, checkbox, &clause);
        }
    }

    fn empty(&mut self, item: &Item, checkbox: &Checkbox) {
        if item.state == State::Fails || item.topic() == Some(Topic::Reasons) {
            return;
        }
        let has_more_words = matching::words(checkbox.text).len() > matching::words(&item.text).len();
        let explained = self.is_explained(item);
        if explained && item.state == State::NotApplicable {
            return;
        }
        let (severity, clause) = if explained {
            (Severity::Warning, "applies and is left empty; the verifier may not accept the reason.")
        } else if !self.remarks(item).is_empty() {
            (Severity::Error, "is neither confirmed nor explained.")
        } else if has_more_words && matching::wording(item, checkbox) == Wording::Verbatim {
            (Severity::Warning, "has its reason beside the box; the verifier looks in the detail section.")
        } else {
            (Severity::Error, "is left empty, and the detail section gives no reason.")
        };
        self.about(severity, item, checkbox, clause);
    }

    fn signature(&mut self) {
        let login = |(index, line): (usize, &'a str)| {
            let rest = line.trim_start_matches(|c: char| !c.is_alphanumeric()).strip_prefix("Signed")?;
            let name = rest.split_once(':')?.1.split(|c: char| !(c.is_alphanumeric() || "-_".contains(c)));
            Some((index, name.into_iter().find(|word| !word.is_empty())?))
        };
        match self.text.lines().enumerate().filter_map(login).last() {
            Some((line, UNSIGNED)) => {
                self.add(Severity::Error, None, Some(line), "The sign-off is not signed.")
            }
            Some((line, login)) => match self.signoff.ownership.may_sign(login) {
                (State::Fails, why) => self.add(Severity::Error, None, Some(line), why),
                (State::Reviewer, why) => self.add(Severity::Warning, None, Some(line), why),
                _ => {}
            },
            None => {
                let message = "No `Signed:` line names the reviewer, so their ownership was not checked.";
                self.add(Severity::Warning, None, None, message);
            }
        }
    }

    fn leftovers(&mut self) {
        if let Some(line) = self.line_with(PLACEHOLDER) {
            self.add(
                Severity::Warning,
                None,
                Some(line),
                "The template's placeholder bullet is still there.",
            );
        }
        let commit = &self.signoff.commit;
        if let Some(line) = self.line_with(COMMIT)
            && !self.text.contains(commit.as_str())
        {
            let message = format!("The sign-off is for another commit; the head is now `{commit}`.");
            self.add(Severity::Warning, None, Some(line), message);
        }
        for check in self.signoff.checks.iter().filter(|check| check.state == State::Reviewer) {
            self.add(Severity::Note, Some(check), None, format!("{}: {}", check.title, check.summary));
        }
    }
}
