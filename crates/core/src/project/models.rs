//! MODELS.md: which models and scenarios are active on a day. Its cells are prose, so whatever
//! is not plainly one or the other is unclear.

use std::rc::Rc;

use super::{Arm, Config};
use crate::Place;

const MONTHS: [&str; 12] = [
    "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec",
];
const PRECISIONS: [&str; 6] = ["bf16", "fp16", "fp8", "fp4", "int8", "int4"];

/// Words with which the active cell can name a scenario that is not active.
const DENIALS: [&str; 6] = ["no", "not", "except", "deprecated", "retired", "removed"];
const POSTPONEMENTS: [&str; 4] = ["paused", "suspended", "planned", "upcoming"];

#[derive(Default)]
pub(crate) struct Models {
    pub path: Rc<str>,
    rows: Vec<ModelRow>,
    /// Scenarios that are deprecated for every model: the name, the status, and the line.
    scenarios: Vec<(String, String, u32)>,
    notices: Vec<Notice>,
}

/// A row of the support matrix. Links are reduced to their text.
pub(crate) struct ModelRow {
    prefixes: Vec<String>,
    pub added: String,
    active: String,
    deprecated: String,
    pub line: u32,
}

/// A row of a dated notice's table.
struct Notice {
    prefixes: Vec<String>,
    subject: String,
    last_day: String,
    line: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Standing {
    Active,
    Deprecated,
    Unclear,
}

/// A standing, the line that it rests on, and what that line says.
pub(crate) struct Ruling {
    pub standing: Standing,
    pub place: Place,
    pub says: String,
}

impl Models {
    pub(super) fn read(path: &Rc<str>, text: &str) -> Self {
        let mut models = Self {
            path: path.clone(),
            ..Self::default()
        };
        let mut header = Vec::new();
        let mut last_day = None;
        let mut in_comment = false;
        for (line, text) in (1..).zip(text.lines()) {
            in_comment |= text.trim_start().starts_with("<!--");
            if in_comment {
                in_comment = !text.contains("-->");
                continue;
            }
            let Some(row) = text.trim().strip_prefix('|') else {
                header.clear();
                if text.starts_with('#') {
                    last_day = spelt_date(text);
                }
                continue;
            };
            let cells: Vec<String> = row.split('|').map(unlinked).collect();
            if header.is_empty() {
                header = cells.iter().map(|cell| cell.to_lowercase()).collect();
                continue;
            }
            let cell = |name: &str| {
                Some(
                    cells
                        .get(header.iter().position(|own| own == name)?)?
                        .clone(),
                )
            };
            let prefixes = |cell: String| {
                cell.split('`')
                    .skip(1)
                    .step_by(2)
                    .map(str::to_owned)
                    .collect()
            };
            if let (Some(names), Some(active)) = (cell("prefix"), cell("active scenarios")) {
                let added = cell("date added").unwrap_or_default();
                let deprecated = cell("deprecated scenarios").unwrap_or_default();
                models.rows.push(ModelRow {
                    prefixes: prefixes(names),
                    added,
                    active,
                    deprecated,
                    line,
                });
            } else if let (Some(name), Some(status)) = (cell("scenario"), cell("status")) {
                if status.starts_with("Deprecated") {
                    models.scenarios.push((name, status, line));
                }
            } else if let (Some(names), Some(subject), Some(last_day)) =
                (cell("model"), cell("deprecated"), last_day.clone())
            {
                models.notices.push(Notice {
                    prefixes: prefixes(names),
                    subject,
                    last_day,
                    line,
                });
            }
        }
        models
    }

    pub fn row(&self, prefix: &str) -> Option<&ModelRow> {
        self.rows
            .iter()
            .find(|row| row.prefixes.iter().any(|own| own == prefix))
    }

    /// How one arm of a config stands on a day, given as `YYYY-MM-DD`.
    pub fn ruling(&self, config: &Config, arm: &Arm, day: &str) -> Ruling {
        let prefix = &config.model_prefix;
        let scenario = arm.workload.label();
        let ruling = |standing, line, says| Ruling {
            standing,
            place: Place::line(self.path.clone(), line),
            says,
        };
        let concerns =
            |subject: &str| has_word(subject, &scenario) || has_word(subject, &config.precision);
        let mut notices = self
            .notices
            .iter()
            .filter(|notice| notice.prefixes.contains(prefix));
        if let Some(notice) =
            notices.find(|notice| *notice.last_day < *day && concerns(&notice.subject))
        {
            let says = format!(
                "the last day for \"{}\" on `{prefix}` was {}",
                notice.subject, notice.last_day
            );
            return ruling(Standing::Deprecated, notice.line, says);
        }
        let row = self.row(prefix);
        let listed = row.is_some_and(|row| clause(&row.active, &scenario).is_some());
        let retired = self
            .scenarios
            .iter()
            .find(|(name, status, _)| has_word(name, &scenario) && has_begun(status, day));
        match (row, retired) {
            (_, Some((name, status, line))) if !listed => {
                let since = date(status)
                    .map(|since| format!(" since {since}"))
                    .unwrap_or_default();
                ruling(
                    Standing::Deprecated,
                    *line,
                    format!("\"{name}\" is deprecated for all models{since}"),
                )
            }
            (Some(row), _) => ruling(
                row.standing(config, arm, day),
                row.line,
                row.describe(prefix),
            ),
            (None, _) => {
                let says = format!("the support matrix has no row for `{prefix}`");
                Ruling {
                    standing: Standing::Unclear,
                    place: Place::file(self.path.clone()),
                    says,
                }
            }
        }
    }
}

impl ModelRow {
    fn standing(&self, config: &Config, arm: &Arm, day: &str) -> Standing {
        let scenario = arm.workload.label();
        let from = |text: &str| {
            if has_begun(text, day) {
                Standing::Deprecated
            } else {
                Standing::Unclear
            }
        };
        let withdrawn = clause(&self.deprecated, &scenario);
        let Some(active) = clause(&self.active, &scenario) else {
            let is_retired = self.active.starts_with(['—', '-']) || self.active.starts_with("None");
            if is_retired && self.active.contains("retired") {
                return from(&self.active);
            }
            return withdrawn.map_or(Standing::Unclear, from);
        };
        if active
            .split_once("until ")
            .and_then(|(_, rest)| date(rest))
            .is_some_and(|last| last < day)
        {
            return Standing::Deprecated;
        }
        if let Some(dropped) =
            clause(&self.deprecated, &config.precision).filter(|clause| clause.starts_with("all "))
        {
            return from(dropped);
        }
        let is_limited = PRECISIONS
            .iter()
            .any(|precision| has_word(&outside_brackets(&self.active), precision));
        let allows = |part: &str| has_word(part, &config.precision) && !part.contains("retired");
        // An arm that is deprecated while its scenario is active is the one that does not draft.
        let needs_draft =
            withdrawn.is_some() || active.contains(" only") && !active.contains("-only");
        let is_denied = active.contains("~~")
            || DENIALS
                .iter()
                .any(|word| has_word(&outside_brackets(active), word))
            || POSTPONEMENTS.iter().any(|word| has_word(active, word))
            || (!active.contains("until ") && !has_begun(active, day));
        if is_denied
            || (is_limited && !self.active.split('—').any(allows))
            || (needs_draft && !arm.speculates())
        {
            Standing::Unclear
        } else {
            Standing::Active
        }
    }

    fn describe(&self, prefix: &str) -> String {
        let deprecated = if self.deprecated.is_empty() {
            "nothing"
        } else {
            &self.deprecated
        };
        format!(
            "`{prefix}` has as active \"{}\", and as deprecated \"{deprecated}\"",
            self.active
        )
    }
}

/// The part of a list, with its brackets, that has the word outside brackets.
fn clause<'a>(cell: &'a str, word: &str) -> Option<&'a str> {
    let mut depth = 0_u32;
    let parts = cell.split(|c| {
        depth = match c {
            '(' => depth + 1,
            ')' => depth.saturating_sub(1),
            _ => depth,
        };
        depth == 0 && [',', ';'].contains(&c)
    });
    parts
        .map(str::trim)
        .find(|part| has_word(&outside_brackets(part), word))
}

fn outside_brackets(text: &str) -> String {
    let mut parts = text.split('(');
    let first = parts.next();
    first
        .into_iter()
        .chain(parts.filter_map(|part| Some(part.rsplit_once(')')?.1)))
        .collect()
}

fn has_word(text: &str, word: &str) -> bool {
    text.split(|c: char| !c.is_alphanumeric())
        .any(|own| own.eq_ignore_ascii_case(word))
        && !word.is_empty()
}

/// Whether the text's first date has come, or it has none.
fn has_begun(text: &str, day: &str) -> bool {
    date(text).is_none_or(|date| date <= day)
}

/// The first `YYYY-MM-DD`.
fn date(text: &str) -> Option<&str> {
    let shape = |word: &&str| word.split('-').map(str::len).eq([4, 2, 2]);
    text.split(|c: char| !c.is_ascii_digit() && c != '-')
        .find(shape)
}

/// `2026-08-03`, from a heading that ends in `August 3, 2026`.
fn spelt_date(heading: &str) -> Option<String> {
    let mut words = heading
        .split([' ', ','])
        .filter(|word| !word.is_empty())
        .rev();
    let (year, day): (u16, u8) = (words.next()?.parse().ok()?, words.next()?.parse().ok()?);
    let month = words.next()?.to_lowercase();
    Some(format!(
        "{year}-{:02}-{day:02}",
        MONTHS.iter().position(|own| month.starts_with(own))? + 1
    ))
}

/// A cell without its links' addresses and its bold marks.
fn unlinked(cell: &str) -> String {
    crate::words::without_addresses(cell)
        .replace("**", "")
        .replace('[', "")
        .trim()
        .to_owned()
}
