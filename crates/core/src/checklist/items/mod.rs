//! Gives each item its state. An item holds only on positive evidence for every key concerned:
//! a search that found nothing leaves it to the reviewer.

mod changes;
mod discussion;
mod evals;
mod recipe;
mod serving;
mod speculation;
mod sweep;

use std::collections::HashSet;

pub(super) use discussion::posted_signoffs;
pub(crate) use discussion::{REUSE_CHECK, reuse_commands};
pub(super) use evals::artifact_page;
pub(crate) use sweep::Sweep;

use itertools::Itertools;

use super::topic::Topic;
use super::{Blank, Evidence, Item, Served, State};
use crate::checklist::cite;
use crate::cookbook::CookbookTable;
use crate::rules::policy::Submission;
use crate::rules::{Context, Finding, NotChecked, Output, RuleId, policy, still_matters};
use crate::{Severity, words};

/// Lines of evidence kept for one item.
const EVIDENCE: usize = 60;

pub(super) struct Judge<'a> {
    cx: &'a Context<'a>,
    output: &'a Output,
    /// Those that concern the change, even when every key is being reviewed.
    findings: Vec<&'a Finding>,
    /// Every key that the sign-off speaks for.
    keys: Vec<Submission>,
    cookbooks: Vec<CookbookTable>,
}

/// An item, before it has a name.
pub(super) struct Verdict {
    state: State,
    summary: String,
    evidence: Vec<Evidence>,
    blanks: Vec<(&'static str, &'static str, Option<String>)>,
    wants_link: Option<String>,
    offered_links: Box<[String]>,
    objection: Option<Severity>,
}

impl Verdict {
    fn new(state: State, summary: impl Into<String>) -> Self {
        Self {
            state,
            summary: summary.into(),
            evidence: Vec::new(),
            blanks: Vec::new(),
            wants_link: None,
            offered_links: Box::default(),
            objection: None,
        }
    }

    fn reviewer(summary: impl Into<String>) -> Self {
        Self::new(State::Reviewer, summary)
    }

    fn inapplicable(summary: impl Into<String>) -> Self {
        Self::new(State::NotApplicable, summary)
    }

    fn with(mut self, evidence: impl IntoIterator<Item = Evidence>) -> Self {
        self.evidence.extend(evidence);
        self
    }

    fn blank(mut self, id: &'static str, label: &'static str, hint: Option<String>) -> Self {
        self.blanks.push((id, label, hint));
        self
    }

    fn wanting(self, link: impl Into<String>) -> Self {
        Self {
            wants_link: Some(link.into()),
            ..self
        }
    }

    /// Keeps `verify` from being green on a tick alone, unless the item holds or fails anyway.
    fn objecting(mut self, severity: Severity) -> Self {
        if self.state == State::Reviewer {
            self.objection = Some(severity);
        }
        self
    }

    /// As [`Verdict::objecting`] with a warning, where the review has found something against the item.
    fn objecting_if(self, found: bool) -> Self {
        if found {
            self.objecting(Severity::Warning)
        } else {
            self
        }
    }

    /// Hands what would hold to the reviewer, if there is a doubt.
    fn unless(self, doubt: Option<impl Into<String>>) -> Self {
        match doubt {
            Some(doubt) if self.state == State::Holds => Self {
                state: State::Reviewer,
                summary: doubt.into(),
                ..self
            },
            _ => self,
        }
    }

    /// As [`Verdict::unless`], for a doubt that is there when `in_doubt`.
    fn doubted_if(self, in_doubt: bool, doubt: impl Into<String>) -> Self {
        if in_doubt {
            self.unless(Some(doubt))
        } else {
            self
        }
    }

    /// Says, of what is left to the reviewer, why the files cannot decide it.
    fn because(mut self, why: &str) -> Self {
        if self.state == State::Reviewer {
            self.summary = format!("{} {why}", self.summary);
        }
        self
    }

    pub fn named(self, id: &str, title: &str, text: &str) -> Item {
        let Self {
            state,
            summary,
            evidence,
            blanks,
            wants_link,
            offered_links,
            objection,
        } = self;
        let mut evidence: Vec<_> = evidence
            .into_iter()
            .unique_by(|evidence| evidence.message.clone())
            .collect();
        if evidence.len() > EVIDENCE {
            let more = evidence.split_off(EVIDENCE).len();
            evidence.push(Evidence::text(format!("and {more} more")));
        }
        let blank = |(name, label, hint): (_, &str, _)| Blank {
            id: format!("{id}.{name}"),
            label: label.into(),
            hint,
        };
        let blanks = blanks.into_iter().map(blank).collect();
        Item {
            id: id.into(),
            title: title.into(),
            text: text.into(),
            nested: false,
            state,
            summary,
            evidence,
            blanks,
            wants_link,
            offered_links: offered_links.into(),
            objection,
        }
    }
}

impl<'a> Judge<'a> {
    /// `cx` has the keys that the sign-off speaks for.
    pub fn new(cx: &'a Context<'a>, output: &'a Output) -> Self {
        let concerns = |finding: &&Finding| !finding.preexisting || still_matters(cx, finding);
        let findings = output.findings.iter().filter(concerns).collect();
        Self {
            cx,
            output,
            findings,
            keys: policy::submissions(cx),
            cookbooks: crate::rules::cookbook_tables(cx),
        }
    }

    pub fn served(&self) -> Vec<Served> {
        recipe::served(self, &self.direct(|_| true).collect::<Vec<_>>())
    }

    /// `recipe` is the text of the template's recipe item, which says how far that item reaches.
    pub fn item(&self, topic: Option<Topic>, recipe: &str, has_link_box: bool) -> Verdict {
        let Some(topic) = topic else {
            return Verdict::reviewer("sweepcheck does not know this item.");
        };
        match topic {
            Topic::Template => changes::latest_template(self),
            Topic::CodeQuality => changes::code_quality(self),
            Topic::Reasons => Verdict::reviewer("It is ticked once every empty box has a reason."),
            _ if self.is_blind() => {
                Verdict::reviewer("The configs or the changelog could not be read whole.")
                    .objecting(Severity::Warning)
            }
            Topic::Validation => sweep::validation(self).objecting(Severity::Warning),
            Topic::Evals => evals::evals(self),
            Topic::Pareto => changes::pareto(self),
            Topic::ChatTemplate => speculation::chat_template(self),
            Topic::DraftPrecision => speculation::draft_precision(self),
            Topic::Acceptance => speculation::acceptance(self),
            Topic::Models => changes::models(self),
            Topic::Architecture => serving::architecture(self),
            Topic::AllReduce => serving::all_reduce(self),
            Topic::DynamoMetrics => serving::dynamo_metrics(self),
            Topic::UpstreamImage => serving::upstream_image(self),
            Topic::MainBranchImage => serving::main_branch_image(self),
            Topic::EngineOrder => serving::engine_order(self),
            Topic::Recipe => recipe::recipe(self, recipe, has_link_box),
            Topic::RecipeLink => recipe::recipe_link(self, recipe),
            Topic::Patches => changes::patches(self),
            Topic::AppendOnly => changes::append_only(self),
        }
    }

    /// What the verifier checks although no box asks for it.
    pub fn unboxed(&self) -> Vec<Item> {
        let checks = [
            (
                "errors",
                "Errors in the review",
                "The review finds no error that stops or spoils the sweep.",
                changes::errors(self),
            ),
            (
                REUSE_CHECK,
                "Reuse command",
                "Someone with write access has posted the reuse command.",
                discussion::reuse(self).map(|verdict| verdict.objecting(Severity::Warning)),
            ),
            (
                "labels",
                "Labels",
                "The PR has one full-sweep label, and none that rules out reuse.",
                discussion::labels(self),
            ),
            (
                "stream-interval",
                "Stream interval",
                "No agentic point streams above the ceiling.",
                serving::stream_interval(self),
            ),
        ];
        checks
            .into_iter()
            .filter_map(|(id, title, text, verdict)| Some(verdict?.named(id, title, text)))
            .collect()
    }

    /// Which keys the change reaches is itself in doubt, so nothing holds and nothing is inapplicable.
    fn is_blind(&self) -> bool {
        let plan = self.cx.plan;
        let masters = self.cx.head.project.masters();
        let is_unread = |key: &Submission| !key.config.expands_whole();
        let other_masters = self.cx.head.project.other_masters();
        self.cx.head.project.layout.configs.is_none()
            || !masters.unreadable.is_empty()
            || other_masters
                .iter()
                .any(|path| self.cx.change.file(path).is_some())
            || self
                .cx
                .change
                .placement
                .as_ref()
                .is_some_and(|placement| !placement.unfit.is_empty())
            || plan
                .additions
                .as_ref()
                .is_some_and(|additions| additions.is_garbled())
            || self.direct(is_unread).next().is_some()
    }

    /// The keys that the change concerns directly, and to which an item applies.
    fn direct(&self, applies: impl Fn(&Submission) -> bool) -> impl Iterator<Item = &Submission> {
        self.keys
            .iter()
            .filter(move |key| self.cx.is_direct(&key.config.key) && applies(key))
    }

    fn findings(&self, rule: RuleId) -> impl Iterator<Item = &Finding> {
        self.findings
            .iter()
            .copied()
            .filter(move |finding| finding.is_of(rule))
    }

    fn cite_finding(&self, finding: &Finding) -> Evidence {
        cite::place(self.cx, &finding.place, &finding.message)
    }

    /// The item fails, if the rule has a finding at least this grave.
    fn failure(&self, rule: RuleId, grave: Severity) -> Option<Verdict> {
        let worst = self
            .findings(rule)
            .find(|finding| finding.severity <= grave)?;
        let evidence = self
            .findings(rule)
            .map(|finding| self.cite_finding(finding));
        Some(Verdict::new(State::Fails, sentence(&worst.message)).with(evidence))
    }

    /// What a rule says of these keys. It holds if the rule has verified every one of them and has
    /// no finding or doubt.
    fn by_rule(&self, rule: RuleId, keys: &[&Submission], holds: &str) -> Verdict {
        let names: HashSet<&str> = keys.iter().map(|key| &*key.config.key).collect();
        let verified = self
            .output
            .verified
            .iter()
            .filter(|verified| verified.is_of(rule));
        let verified: Vec<_> = verified
            .filter(|line| line.key.as_deref().is_some_and(|key| names.contains(key)))
            .collect();
        let shown: HashSet<&str> = verified
            .iter()
            .filter_map(|line| line.key.as_deref())
            .collect();
        let open: Vec<&str> = keys
            .iter()
            .map(|key| &*key.config.key)
            .filter(|key| !shown.contains(key))
            .collect();
        let concerns = |skipped: &&NotChecked| {
            skipped.is_of(rule) && skipped.key.as_deref().is_none_or(|key| names.contains(key))
        };
        let skipped = self.output.not_checked.iter().filter(concerns).unique();
        let skipped = skipped.map(|skipped| {
            Evidence::text(format!("not checked: {}: {}", skipped.what, skipped.why))
        });
        let mut doubts: Vec<Evidence> = self
            .findings(rule)
            .map(|finding| self.cite_finding(finding))
            .chain(skipped)
            .collect();
        let doubt = doubts.first().map(|first| sentence(&first.message));
        // The first doubt is the summary, so it is evidence too only if it has a place to show.
        if doubts.first().is_some_and(|first| first.path.is_none()) {
            doubts.remove(0);
        }
        let unsettled = format!("The files do not settle it for {}.", words::quoted(&open));
        let proofs = verified
            .iter()
            .map(|line| cite::place(self.cx, &line.evidence.place, &line.evidence.message));
        Verdict::new(State::Holds, holds)
            .unless(doubt)
            .doubted_if(!open.is_empty(), unsettled)
            .doubted_if(keys.is_empty(), "No config was found to show it for.")
            .objecting_if(
                self.findings(rule)
                    .any(|finding| finding.severity <= Severity::Warning),
            )
            .with(doubts)
            .with(proofs)
    }
}

/// A message as a sentence.
fn sentence(message: &str) -> String {
    let mut sentence = format!("{}.", message.trim_end_matches('.'));
    if let Some(first) = sentence.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    sentence
}
