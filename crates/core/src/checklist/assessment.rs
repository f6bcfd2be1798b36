//! What a review says about signing off, as plain data.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::links::{self, Served};
use super::signoff::{self, Answers, Problem};
use super::topic::{self, Topic};
use crate::pull::workflow_run;
use crate::{PullState, Severity};

/// What the review has to say about signing off. Its fields stand at the top of the report.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Assessment {
    /// The template's boxes, in its order.
    pub checklist: Vec<Item>,
    /// Absent when the base branch has no template; `not_checked` then says so.
    pub signoff: Option<Signoff>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Item {
    /// Stays the same when the template rewords or moves the item. That of an item which is not
    /// recognised is made from its text.
    pub id: String,
    /// Its name, in a few words.
    pub title: String,
    /// The template's words.
    pub text: String,
    /// It is indented under the item before it.
    pub nested: bool,
    pub state: State,
    /// Why it has that state, in a sentence. Names and values stand in backticks.
    pub summary: String,
    pub evidence: Vec<Evidence>,
    /// What only the reviewer can supply.
    pub blanks: Vec<Blank>,
    /// The link that the item asks for, if the review has not found it.
    pub wants_link: Option<String>,
    /// Addresses that may be that link. Only the reviewer can say that one is.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(test, ts(as = "Option<Vec<String>>", optional))]
    pub offered_links: Vec<String>,
    /// What `verify` makes of `summary`, even if the box is ticked. A warning means that evidence is
    /// missing or points the other way. An error is a rejection, unless the detail section explains it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub objection: Option<Severity>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, strum::IntoStaticStr)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum State {
    /// Shown to hold for every key concerned.
    Holds,
    Fails,
    NotApplicable,
    /// It needs judgement, or evidence that the review does not have.
    Reviewer,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Evidence {
    pub message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub path: Option<String>,
    /// Absent when the file as a whole is meant.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub line: Option<u32>,
    /// The file is the base branch's, and not the head's.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub at_tip: bool,
    /// The draft quotes it, whoever ticks the box.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub quoted: bool,
    /// The line at its commit, or a page on GitHub. Always `http` or `https`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub url: Option<String>,
}

/// A fact for the detail section. Its answer goes in [`crate::Answers::notes`], under `id`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Blank {
    pub id: String,
    pub label: String,
    /// What the files suggest; never used unless the reviewer enters it.
    pub hint: Option<String>,
}

/// Everything besides the boxes that goes into a sign-off, or decides whether it is accepted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Signoff {
    /// The template's text, in the pieces that lie around the phrase that starts the verifier.
    pub(super) template: Vec<String>,
    /// Where the template stands.
    pub source: Evidence,
    /// The head that the sign-off is for.
    pub commit: String,
    /// The revision that a pasted diff was applied to. The head is then no commit.
    #[serde(default)]
    pub applied_to: Option<String>,
    /// What the change does to the keys that it submits, in a sentence.
    #[serde(default)]
    pub scope: Option<String>,
    /// What a recipe's link can be about.
    #[serde(default)]
    pub served: Vec<Served>,
    /// Where the green sweep's eval scores can be downloaded.
    #[serde(default)]
    pub artifact: Option<String>,
    pub ownership: Ownership,
    /// What the verifier checks although no box asks for it. Their `text` is ours.
    pub checks: Vec<Item>,
    /// The script or recipe that each key runs.
    pub targets: Vec<Evidence>,
    /// Sign-offs already posted.
    pub existing: Vec<Evidence>,
    /// Their authors' logins.
    #[serde(default)]
    pub signed_by: Vec<String>,
    /// The id of the newest green sweep's workflow run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub run: Option<String>,
    /// The verifier takes `/use RUN_ID` as the reuse command too.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub takes_use: bool,
    /// As [`crate::Pull::linked`].
    pub linked: BTreeMap<String, PullState>,
}

/// Who owns the changed paths.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Ownership {
    /// A changed path has an owner other than the repository's default ones.
    pub needed: bool,
    /// Whether a sign-off is needed and who can give it, in a sentence.
    pub summary: String,
    /// The lines of CODEOWNERS that decide some changed path.
    pub groups: Vec<OwnerGroup>,
    /// Every owner that the file names.
    pub everyone: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct OwnerGroup {
    pub pattern: String,
    /// `@login`, `@org/team` or an email address.
    pub owners: Vec<String>,
    pub paths: Vec<String>,
    pub source: Evidence,
}

impl State {
    /// As in the JSON.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl Assessment {
    pub(super) fn item(&self, id: &str) -> Option<&Item> {
        self.checklist.iter().find(|item| item.id == id)
    }

    /// The items, and the checks that have no box, which were shown not to hold.
    pub fn failing(&self) -> impl Iterator<Item = &Item> {
        let checks = self.signoff.iter().flat_map(|signoff| &signoff.checks);
        self.checklist
            .iter()
            .chain(checks)
            .filter(|item| item.state == State::Fails)
    }

    /// Whether the draft ticks this box: the reviewer's word decides, and otherwise only what holds
    /// is ticked. The box that promises reasons holds once every empty box has one.
    pub fn is_ticked(&self, item: &Item, answers: &Answers) -> bool {
        signoff::is_ticked(self, item, answers)
    }

    /// The items and checks that fail, or that wait for the reviewer. None, if no sign-off is needed.
    pub fn left<'a>(&'a self, answers: &Answers) -> Vec<&'a Item> {
        let Some(signoff) = self
            .signoff
            .as_ref()
            .filter(|signoff| signoff.ownership.needed)
        else {
            return Vec::new();
        };
        let waits = |item: &Item| {
            item.state == State::Reviewer
                && item.topic() != Some(Topic::Reasons)
                && !self.is_ticked(item, answers)
                && answers.note(&item.id).is_none()
        };
        let boxes = self
            .checklist
            .iter()
            .filter(|item| item.state == State::Fails || waits(item));
        let checks = signoff
            .checks
            .iter()
            .filter(|check| check.state == State::Fails || check.objection.is_some());
        boxes.chain(checks).collect()
    }

    /// The sign-off, ready to paste; `None` if there is no template. It contains the phrase that
    /// starts upstream's verifier, so only the reviewer may post it.
    pub fn draft(&self, answers: &Answers) -> Option<String> {
        signoff::draft(self, answers)
    }

    /// What would get this text rejected as the change's sign-off, worst first.
    pub fn verify(&self, text: &str) -> Vec<Problem> {
        signoff::verify(self, text)
    }
}

impl Ownership {
    /// Whether this login can sign, and why. Team membership cannot be read, so where it decides
    /// the answer is [`State::Reviewer`]. But the verifier refuses someone whom CODEOWNERS names
    /// only for paths that the change leaves alone.
    pub fn may_sign(&self, login: &str) -> (State, String) {
        let login = login.trim().trim_start_matches('@');
        let is_signer = |owner: &String| {
            owner
                .strip_prefix('@')
                .is_some_and(|name| name.eq_ignore_ascii_case(login))
        };
        let is_opaque = |owner: &&String| owner.contains('/') || !owner.starts_with('@');
        let mut answer = if self.groups.is_empty() {
            (
                State::NotApplicable,
                "No changed path has an owner.".to_owned(),
            )
        } else {
            (
                State::Holds,
                format!("`{login}` can sign for every changed path."),
            )
        };
        let owns_other_paths = self.everyone.iter().any(is_signer)
            && !self
                .groups
                .iter()
                .flat_map(|group| &group.owners)
                .any(is_signer);
        for group in &self.groups {
            let eligible = if group.pattern == "*" {
                &self.everyone
            } else {
                &group.owners
            };
            if eligible.iter().any(is_signer) {
                continue;
            }
            let path = group.paths.first().unwrap_or(&group.pattern);
            match eligible.iter().find(is_opaque) {
                Some(team) if !owns_other_paths => {
                    let why = format!("`{login}` can sign for `{path}` only as part of `{team}`.");
                    answer = (State::Reviewer, why);
                }
                _ => {
                    let owners = crate::words::quoted(&group.owners);
                    let why =
                        format!("`{login}` does not own `{path}`, which belongs to {owners}.");
                    return (State::Fails, why);
                }
            }
        }
        answer
    }
}

impl Item {
    pub(super) fn topic(&self) -> Option<Topic> {
        topic::by_id(&self.id).map(|known| known.topic)
    }
}

impl Signoff {
    /// What to tell this reviewer, if a sign-off that is already posted is theirs.
    pub fn advice(&self, login: &str) -> Option<&'static str> {
        let login = login.trim().trim_start_matches('@');
        if self
            .signed_by
            .iter()
            .any(|author| author.eq_ignore_ascii_case(login))
        {
            Some("You have posted a sign-off: edit it, and post no other.")
        } else {
            None
        }
    }

    /// Whether the verifier takes this as a link to a recipe, and why. Whether the recipe covers
    /// the settings is for the reviewer to judge.
    pub fn recipe_link(&self, url: &str) -> (State, String) {
        links::judge(url.trim(), &self.linked, &self.served)
            .unwrap_or_else(|| (State::Fails, format!("It must be {}.", links::accepted())))
    }
}

impl Evidence {
    pub(super) fn text(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            path: None,
            line: None,
            at_tip: false,
            quoted: false,
            url: None,
        }
    }

    pub(super) fn for_draft(self) -> Self {
        Self {
            quoted: true,
            ..self
        }
    }

    /// The address comes from GitHub's answer, so anything but a plain web address is dropped.
    pub(super) fn page(message: impl Into<String>, url: &str) -> Self {
        let is_plain = links::urls(url).next() == Some(url);
        Self {
            url: is_plain.then(|| url.to_owned()),
            ..Self::text(message)
        }
    }

    /// The checklist asks for a link to the run and to any waiver, whoever ticks the box.
    pub(super) fn must_be_cited(&self) -> bool {
        let is_run = |url: &str| workflow_run(url).is_some_and(|(_, page)| page == url);
        self.quoted || self.waiver().is_some() || self.url.as_deref().is_some_and(is_run)
    }

    /// The end of the path, from `waiver/`, if this points at a waiver.
    pub(super) fn waiver(&self) -> Option<&str> {
        let path = self.path.as_deref()?;
        Some(&path[path.find("docs/waiver/")? + "docs/".len()..])
    }
}
