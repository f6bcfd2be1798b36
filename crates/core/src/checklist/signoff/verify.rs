//! Lists what would get a sign-off rejected.

use itertools::Itertools;

use super::details::{Details, Said};
use super::matching::{self, Wording};
use super::{COMMIT, Problem, UNFILLED};
use crate::checklist::template::{self, Checkbox, PLACEHOLDER, UNSIGNED};
use crate::checklist::topic::Topic;
use crate::checklist::trigger::TRIGGER;
use crate::checklist::{Assessment, Item, Signoff, State, links};
use crate::pull::workflow_run;
use crate::{Severity, group, words};

/// An item, and its box if the sign-off has one.
type Pair<'a> = (&'a Item, Option<&'a Checkbox<'a>>);

pub(in crate::checklist) fn verify(assessment: &Assessment, text: &str) -> Vec<Problem> {
    let Some(signoff) = &assessment.signoff else {
        let message = "There is no checklist template to compare the sign-off with.".to_owned();
        return vec![Problem {
            severity: Severity::Error,
            item: None,
            line: None,
            message,
            to_do: false,
        }];
    };
    // The workflow looks for the phrase byte for byte; the rest is read as a person would.
    let starts = signoff.template.len() == 1 || text.contains(TRIGGER);
    let text = &text.replace('\u{a0}', " ");
    let items = &assessment.checklist;
    let boxes = template::checkboxes(text);
    let lines = template::unboxed(text);
    let rendered = boxes.is_empty()
        && 2 * matching::pair(items, &lines).iter().flatten().count() > items.len();
    let pairs: Vec<Pair> = items
        .iter()
        .zip(matching::pair(
            items,
            if rendered { &lines } else { &boxes },
        ))
        .collect();
    let details = Details::new(text, &boxes);
    let mut reading = Reading {
        text,
        signoff,
        details,
        rendered,
        problems: Vec::new(),
    };
    if !starts {
        let message =
            "The template's opening line is missing or altered, so the verifier will not start.";
        reading.add(Severity::Error, None, None, message);
    }
    if rendered {
        let message = "The ticks did not survive the copy, so they were not checked. \
            Copy the comment's Markdown, from Edit or Quote reply.";
        reading.add(Severity::Warning, None, None, message);
    }
    let checks = signoff.checks.iter().map(|check| (check, None));
    reading.against_evidence(pairs.iter().copied().chain(checks));
    reading.template(&pairs);
    for (item, checkbox) in &pairs {
        match checkbox {
            Some(checkbox) if checkbox.ticked => reading.ticked(item, checkbox),
            Some(checkbox) if !rendered => reading.empty(item, checkbox),
            _ => {}
        }
    }
    reading.recipe_link(assessment);
    reading.run_links(assessment);
    reading.signature();
    reading.leftovers();
    reading
        .problems
        .sort_by_key(|problem| (problem.severity, problem.to_do));
    reading.problems
}

struct Reading<'a> {
    text: &'a str,
    signoff: &'a Signoff,
    details: Details,
    /// It was copied from the rendered comment, and so has no ticks, and no addresses behind its links.
    rendered: bool,
    problems: Vec<Problem>,
}

impl<'a> Reading<'a> {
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
        self.problems.push(Problem {
            severity,
            item,
            line,
            message,
            to_do: false,
        });
    }

    /// Posting the draft so would get it rejected, but it is only unfinished.
    fn unfinished(&mut self, item: Option<&Item>, line: Option<usize>, message: impl Into<String>) {
        self.add(Severity::Error, item, line, message);
        if let Some(problem) = self.problems.last_mut() {
            problem.to_do = true;
        }
    }

    fn about(&mut self, severity: Severity, item: &Item, checkbox: &Checkbox, clause: &str) {
        self.add(
            severity,
            Some(item),
            Some(checkbox.line),
            format!("\"{}\" {clause}", item.title),
        );
    }

    fn line_with(&self, needle: &str) -> Option<usize> {
        self.text.lines().position(|line| line.contains(needle))
    }

    /// What the review has against the items. Those with one cause are named together.
    fn against_evidence<'p>(&mut self, pairs: impl Iterator<Item = Pair<'p>>) {
        let judged = pairs.filter_map(|(item, checkbox)| {
            let (severity, stance) = self.objection(item, checkbox)?;
            Some((item, checkbox, severity, stance))
        });
        for alike in group::as_met(judged, |(item, _, severity, _)| {
            (*severity, item.summary.clone())
        }) {
            let (item, checkbox, severity, stance) = alike[0];
            let summary = &item.summary;
            let titles =
                words::listed(alike.iter().map(|(item, ..)| format!("\"{}\"", item.title)));
            let message = match alike.len() {
                1 => format!("{titles} {stance}. {summary}"),
                _ => format!("{titles}: {summary}"),
            };
            self.add(
                severity,
                Some(item),
                checkbox.map(|checkbox| checkbox.line),
                message,
            );
        }
    }

    /// A reason waives nothing, except where the checklist itself allows exceptions.
    fn objection(
        &self,
        item: &Item,
        checkbox: Option<&Checkbox>,
    ) -> Option<(Severity, &'static str)> {
        let said = self.details.said_of(item);
        let ticked = checkbox.is_some_and(|checkbox| checkbox.ticked);
        let topic = item.topic();
        if item.state == State::Fails {
            let excusable = item.objection.is_some()
                || matches!(topic, Some(Topic::UpstreamImage | Topic::EngineOrder));
            return Some(if excusable && said == Said::Reason {
                (Severity::Warning, "needs its exception accepted")
            } else if ticked {
                (Severity::Error, "is ticked against the evidence")
            } else {
                (Severity::Error, "fails")
            });
        }
        // An empty box is reported as such.
        if checkbox.is_some() && !ticked && !self.rendered {
            return None;
        }
        let severity = item.objection?;
        if said == Said::Reason && matches!(topic, Some(Topic::Architecture | Topic::Recipe)) {
            return Some((Severity::Note, "rests on your note"));
        }
        Some((severity, "is not settled"))
    }

    /// The verifier forgives abridging. But other words in a copy that is otherwise verbatim come
    /// from another version of the template, and so does any difference in one that was drafted here.
    fn template(&mut self, pairs: &[(&Item, Option<&Checkbox>)]) {
        let mut verbatim = 0;
        let mut differing = Vec::new();
        let drafted = self.text.contains(COMMIT);
        let has_links = |item: &Item, checkbox: &Checkbox| {
            links::urls(&item.text).all(|url| checkbox.text.contains(url))
        };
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
                    let message = format!(
                        "\"{}\" is missing: this is not the current template.",
                        item.title
                    );
                    self.add(Severity::Error, Some(item), None, message);
                }
            }
        }
        if !drafted && verbatim < 2 * differing.len() {
            let count = words::count(differing.len(), "item");
            let message = format!(
                "The wording of {count} is not the template's, so a stale copy cannot be ruled out."
            );
            return self.add(Severity::Warning, None, None, message);
        }
        for (item, checkbox, wording) in differing {
            let (severity, clause) = match wording {
                Wording::Reworded => (Severity::Error, "is not worded as in the current template."),
                _ => (
                    Severity::Warning,
                    "lacks some of the current template's words.",
                ),
            };
            self.about(severity, item, checkbox, clause);
        }
    }

    fn recipe_link(&mut self, assessment: &Assessment) {
        let item = assessment
            .item("recipe-link")
            .or_else(|| assessment.item("recipe"));
        let Some(item) = item.filter(|item| item.wants_link.is_some()) else {
            return;
        };
        let judged = |text: &str| -> Vec<_> {
            links::urls(text)
                .filter_map(|url| links::judge(url, &self.signoff.linked, &self.signoff.served))
                .unique()
                .collect()
        };
        let found = judged(&self.details.lines.join("\n"));
        let in_template = judged(&self.signoff.template.concat());
        let elsewhere = judged(self.text)
            .iter()
            .any(|link| !in_template.contains(link));
        if found.is_empty() {
            let missing = format!(
                "The detail section links no recipe. It needs {}.",
                links::accepted()
            );
            if self.rendered {
                self.add(
                    Severity::Warning,
                    Some(item),
                    None,
                    format!("{missing} The copy may have lost it."),
                );
            } else if elsewhere {
                self.add(
                    Severity::Error,
                    Some(item),
                    None,
                    "The recipe's link counts only in the detail section.",
                );
            } else if self.details.said_of(item) != Said::Unconfirmed {
                self.add(Severity::Error, Some(item), None, missing);
            }
        }
        // One good link is enough, so any other may be a passing mention.
        let has = |state| found.iter().any(|(own, _)| *own == state);
        let severity = if has(State::Holds) {
            Severity::Note
        } else if has(State::Reviewer) {
            Severity::Warning
        } else {
            Severity::Error
        };
        for (_, message) in found.iter().filter(|(state, _)| *state != State::Holds) {
            self.add(severity, Some(item), None, message);
        }
    }

    fn run_links(&mut self, assessment: &Assessment) {
        let Some(green) = &self.signoff.run else {
            return;
        };
        let linked: Vec<&str> = links::urls(self.text)
            .filter_map(workflow_run)
            .map(|(id, _)| id)
            .unique()
            .collect();
        let others: Vec<&&str> = linked.iter().filter(|id| *id != green).collect();
        if others.is_empty() {
            return;
        }
        let severity = if others.len() < linked.len() {
            Severity::Note
        } else {
            Severity::Warning
        };
        let message = format!(
            "It links run {}, but the newest green sweep is run {green}.",
            words::listed(others)
        );
        self.add(severity, assessment.item("validation"), None, message);
    }

    fn ticked(&mut self, item: &Item, checkbox: &Checkbox) {
        if matches!(item.topic(), Some(Topic::Validation | Topic::Evals))
            && item.state != State::NotApplicable
            && !links::urls(self.text).any(|url| workflow_run(url).is_some())
        {
            self.about(
                Severity::Warning,
                item,
                checkbox,
                "asks for a link to the workflow run, and there is none.",
            );
        }
        for waiver in item
            .evidence
            .iter()
            .filter_map(|evidence| evidence.waiver())
        {
            if !self.details.lines.iter().any(|line| line.contains(waiver)) {
                let clause =
                    format!("rests on `docs/{waiver}`, which the detail section must link.");
                self.about(Severity::Error, item, checkbox, &clause);
            }
        }
        let unfilled = |label: &str| self.text.contains(&format!("{label}: {UNFILLED}"));
        let silent = !self.details.mentions(item);
        let missing = item
            .blanks
            .iter()
            .filter(|blank| silent || unfilled(&blank.label));
        let labels: Vec<String> = missing.map(|blank| blank.label.to_lowercase()).collect();
        if !labels.is_empty() {
            // The verifier demands only these two items' facts.
            let severity = if matches!(
                item.topic(),
                Some(Topic::DraftPrecision | Topic::DynamoMetrics)
            ) {
                Severity::Error
            } else {
                Severity::Warning
            };
            let clause = format!(
                "is ticked, and the detail section does not give: {}.",
                labels.join("; ")
            );
            self.about(severity, item, checkbox, &clause);
        }
    }

    fn empty(&mut self, item: &Item, checkbox: &Checkbox) {
        if item.state == State::Fails || item.topic() == Some(Topic::Reasons) {
            return;
        }
        let has_more_words =
            matching::words(checkbox.text).len() > matching::words(&item.text).len();
        let (severity, clause) = match self.details.said_of(item) {
            Said::Reason if item.state == State::NotApplicable => return,
            Said::Reason => (
                Severity::Warning,
                "applies and is left empty; the verifier may not accept the reason.",
            ),
            Said::Perhaps => (
                Severity::Warning,
                "is left empty, and no sentence plainly gives the reason for this item.",
            ),
            Said::Unconfirmed => {
                let message = format!("\"{}\" is neither confirmed nor explained.", item.title);
                return self.unfinished(Some(item), Some(checkbox.line), message);
            }
            Said::Nothing
                if has_more_words && matching::wording(item, checkbox) == Wording::Verbatim =>
            {
                (
                    Severity::Warning,
                    "has its reason beside the box; the verifier looks in the detail section.",
                )
            }
            Said::Nothing => (
                Severity::Error,
                "is left empty, and the detail section gives no reason.",
            ),
        };
        self.about(severity, item, checkbox, clause);
    }

    fn signature(&mut self) {
        let signed = |(index, line): (usize, &'a str)| {
            let rest = line
                .trim_start_matches(|c: char| !c.is_alphanumeric())
                .strip_prefix("Signed")?;
            Some((index, login(rest.split_once(':')?.1)?))
        };
        match self.text.lines().enumerate().filter_map(signed).last() {
            Some((line, UNSIGNED)) => {
                self.unfinished(None, Some(line), "The sign-off is not signed.")
            }
            Some((line, login)) => match self.signoff.ownership.may_sign(login) {
                (State::Fails, why) => self.add(Severity::Error, None, Some(line), why),
                (State::Reviewer, why) => self.add(Severity::Warning, None, Some(line), why),
                _ => {}
            },
            None => {
                let message = "No `Signed:` line gives the reviewer's login, so their ownership was not checked.";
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
            && self.signoff.applied_to.is_none()
            && !self.text.contains(commit.as_str())
        {
            let message =
                format!("The sign-off is for another commit; the head is now `{commit}`.");
            self.add(Severity::Warning, None, Some(line), message);
        }
        let is_open = |check: &&Item| check.state == State::Reviewer && check.objection.is_none();
        for check in self.signoff.checks.iter().filter(is_open) {
            self.add(
                Severity::Note,
                Some(check),
                None,
                format!("{}: {}", check.title, check.summary),
            );
        }
    }
}

/// The login in a signature: what follows an `@`, stands in backticks or brackets, or is all that there is.
fn login(signature: &str) -> Option<&str> {
    let names = |text| {
        str::split(text, |c: char| !(c.is_alphanumeric() || "-_".contains(c)))
            .filter(|word| !word.is_empty())
    };
    let mention = signature
        .split([' ', '(', '`', '['])
        .find_map(|word| word.strip_prefix('@'));
    let marked = mention.or_else(|| signature.split('`').nth(1));
    let bare = signature
        .split(['(', ','])
        .find_map(|part| names(part).exactly_one().ok());
    marked.and_then(|text| names(text).next()).or(bare)
}
