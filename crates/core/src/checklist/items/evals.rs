//! The evals item: the sweep's scores, matched to the planned evals and judged.

use itertools::Itertools;

use super::sweep::{Sweep, green_sweep, later_changes, planned};
use super::{Judge, Verdict};
use crate::checklist::{Evidence, State, cite};
use crate::expand::Row;
use crate::project::{Policy, Topology, Workload};
use crate::scores::{Artifact, Score};
use crate::{Place, Pull, Severity, words};

/// Where the thresholds have stood, from the project's root.
const THRESHOLDS: [&str; 3] = [
    "infx/evals/thresholds.yaml",
    "utils/evals/thresholds.yaml",
    "utils/evals/thresholds.json",
];

/// One planned eval at one concurrency, and its scores: one for each task.
struct Planned<'a> {
    row: &'a Row,
    conc: u32,
    scores: Vec<&'a Score>,
}

/// What the scores show.
#[derive(Default)]
struct Reading {
    lines: Vec<Evidence>,
    /// Each is a sentence.
    failures: Vec<String>,
    trailing: Vec<String>,
    doubts: Vec<String>,
}

/// The address that downloads the green sweep's scores, or else that of the list which has them.
pub(in crate::checklist) fn artifact_page(pull: &Pull) -> Option<String> {
    let run = Sweep::of(pull).filter(|sweep| sweep.evals > 0)?.url;
    let page = match pull.activity.as_ref()?.artifact.id {
        Some(id) => format!("{run}/artifacts/{id}"),
        None => format!("{run}#artifacts"),
    };
    Evidence::page("", &page).url
}

pub(super) fn evals(judge: &Judge) -> Verdict {
    let options = judge.cx.options;
    let activity = options
        .pull
        .as_ref()
        .and_then(|pull| pull.activity.as_ref());
    let fetched = activity.and_then(|activity| activity.artifact.scores.as_ref());
    let scores = options.scores.as_ref().or(fetched);
    let (run, run_doubt) = match run(judge) {
        Ok(found) => found,
        Err(verdict) if verdict.state != State::Reviewer || scores.is_none() => {
            return verdict.objecting(Severity::Warning);
        }
        Err(verdict) => (verdict.evidence, Some(verdict.summary)),
    };
    let Some(scores) = scores else {
        let trouble = activity.and_then(|activity| activity.artifact.trouble.as_ref());
        let why = trouble.map(|why| format!(": {why}")).unwrap_or_default();
        let name = Artifact::NAME;
        let summary = format!(
            "The eval jobs passed, but their scores, in the run's `{name}` artifact, have not been read{why}."
        );
        return Verdict::reviewer(summary)
            .objecting(Severity::Warning)
            .with(run);
    };

    let (plan, foreign) = assign(judge, scores);
    if let Some(first) = foreign.first() {
        let whose = if options.scores.is_some() {
            "This file is not this run's"
        } else {
            "The run is not the head's"
        };
        let Score {
            model_prefix,
            precision,
            hw,
            framework,
            conc,
            ..
        } = first;
        let summary = format!(
            "{whose}, as far as can be told: no planned eval matches {} of its {}, such as `{model_prefix} {precision} {} {framework}` at concurrency {conc}.",
            foreign.len(),
            words::count(scores.len(), "score"),
            hw.to_lowercase(),
        );
        // A low score of a planned eval still counts, if the run itself gave it.
        if options.scores.is_some() || read(judge, &plan).failures.is_empty() {
            return Verdict::reviewer(summary)
                .objecting(Severity::Warning)
                .with(run);
        }
    }
    let Reading {
        lines,
        failures,
        trailing,
        doubts,
    } = read(judge, &plan);
    let passed = "Every planned eval has a score at or above its threshold";
    let verdict = if let Some(failure) = failures.first() {
        Verdict::new(State::Fails, failure)
    } else if let Some(trailing) = trailing.first() {
        Verdict {
            objection: Some(Severity::Error),
            ..Verdict::new(State::Fails, trailing)
        }
    } else if let Some(doubt) = run_doubt.as_ref().or(doubts.first()) {
        Verdict::reviewer(doubt).objecting(Severity::Warning)
    } else if judge.cx.tip.states(Policy::SIBLING_SCORES) {
        Verdict::reviewer(format!(
            "{passed}, and none trails its siblings. Published peers and server logs were not read."
        ))
        .objecting(Severity::Note)
    } else if options.scores.is_some() {
        Verdict::reviewer(format!(
            "{passed}. The file does not name its run: tick the box if it is this one's."
        ))
    } else {
        Verdict::new(State::Holds, format!("{passed}."))
    };
    verdict.with(run).with(lines)
}

/// The green run that has the evals and any doubt that it speaks for the head, or else the item's verdict.
fn run(judge: &Judge) -> Result<(Vec<Evidence>, Option<String>), Verdict> {
    // Validation lists the jobs that failed.
    let (pull, sweep) = green_sweep(judge).map_err(|verdict| Verdict {
        evidence: Vec::new(),
        ..verdict
    })?;
    let is_oldest = pull
        .commits
        .first()
        .is_some_and(|first| first == sweep.commit);
    let wanted = planned(judge).1;
    let run = vec![sweep.cite(sweep.evals, wanted, "eval")];
    if wanted == 0 {
        return Err(
            Verdict::reviewer("The sweep plans no eval, so nothing shows the accuracy.").with(run),
        );
    }
    if sweep.evals == 0 {
        let verdict = if is_oldest {
            Verdict::new(State::Fails, "The green sweep ran none of its evals.")
        } else {
            Verdict::reviewer(
                "The newest green sweep ran none of its evals; an earlier one may have.",
            )
        };
        return Err(verdict.with(run));
    }
    let doubt = if pull.head != judge.cx.change.head.name {
        Some("The PR's head is not the commit that was reviewed.".to_owned())
    } else if !later_changes(judge, pull, &sweep).is_empty() {
        Some("Changes made after the green run may reach its configs.".to_owned())
    } else {
        None
    };
    Ok((run, doubt))
}

/// The planned evals with their scores, and the scores that are of none of them.
fn assign<'a>(judge: &'a Judge, scores: &'a [Score]) -> (Vec<Planned<'a>>, Vec<&'a Score>) {
    let mut plan = Vec::new();
    for row in &judge.cx.plan.jobs {
        let Some(eval) = &row.eval else { continue };
        let levels = eval
            .conc
            .map_or_else(|| row.conc.clone(), |conc| vec![conc]);
        plan.extend(levels.into_iter().map(|conc| Planned {
            row,
            conc,
            scores: Vec::new(),
        }));
    }
    let suites: Vec<&str> = plan.iter().filter_map(Planned::suite).unique().collect();
    let mut foreign = Vec::new();
    for score in scores {
        let suite = suites
            .iter()
            .copied()
            .find(|suite| score.task.starts_with(suite));
        let fitting = plan
            .iter_mut()
            .filter(|eval| eval.suite() == suite && eval.fits(score));
        let has_task = |eval: &Planned| eval.scores.iter().any(|own| own.task == score.task);
        match fitting.min_by_key(|eval| (!eval.has_shape(score), has_task(eval))) {
            Some(eval) => eval.scores.push(score),
            None => foreign.push(score),
        }
    }
    (plan, foreign)
}

impl Planned<'_> {
    fn suite(&self) -> Option<&'static str> {
        Some(self.row.eval.as_ref()?.suite?.1)
    }

    /// A multi-node job's script may record other workers than the master's, so their shape is not demanded.
    fn fits(&self, score: &Score) -> bool {
        let Row { config, arm, .. } = self.row;
        let drafting = score
            .spec_decoding
            .as_deref()
            .filter(|label| !["", "unknown"].contains(label));
        let has_length = match arm.workload {
            Workload::Fixed { isl, .. } => score.isl.is_none_or(|own| own == 0 || own == isl),
            _ => true,
        };
        let has_size = match &arm.topology {
            Topology::Single(worker) => score.tp.is_none_or(|tp| tp == worker.tp),
            Topology::Multi { .. } => true,
        };
        score.conc == self.conc
            && score.model_prefix == config.model_prefix
            && score.framework.eq_ignore_ascii_case(&config.framework)
            && score.precision.eq_ignore_ascii_case(&config.precision)
            && score
                .hw
                .to_lowercase()
                .split([':', '-', '_'])
                .any(|part| part == config.sku())
            && drafting.is_none_or(|label| label == arm.spec_decoding)
            && has_length
            && has_size
    }

    fn has_shape(&self, score: &Score) -> bool {
        match &self.row.arm.topology {
            Topology::Single(worker) => score.ep == Some(worker.ep),
            Topology::Multi { prefill, decode } => {
                score.prefill_tp == Some(prefill.tp) && score.decode_tp == Some(decode.tp)
            }
        }
    }

    fn name(&self) -> String {
        let shape = self
            .row
            .arm
            .workers()
            .into_iter()
            .filter(|worker| worker.count > 0)
            .map(|worker| match worker.ep {
                1 => format!("TP{}", worker.tp),
                ep => format!("TP{} EP{ep}", worker.tp),
            });
        format!(
            "`{}` {} at concurrency {}",
            self.row.config.key,
            shape.format(" and "),
            self.conc
        )
    }
}

fn read(judge: &Judge, plan: &[Planned]) -> Reading {
    let mut reading = Reading::default();
    let compares = judge.cx.tip.states(Policy::SIBLING_SCORES);
    for eval in plan {
        let name = eval.name();
        if eval.scores.is_empty() {
            reading.failures.push(format!("{name} has no score."));
            reading
                .lines
                .push(Evidence::text(format!("{name} has no score")).for_draft());
        }
        for score in &eval.scores {
            reading.against_threshold(judge, &name, score);
            if compares {
                reading.against_siblings(plan, &name, score);
            }
        }
    }
    reading
}

impl Reading {
    fn against_threshold(&mut self, judge: &Judge, name: &str, score: &Score) {
        let task = &score.task;
        let Some(value) = score.value() else {
            return self
                .failures
                .push(format!("{name} has no score on `{task}`."));
        };
        let scored = format!("{name} scores {value:.4} on `{task}`");
        let Some((least, place)) = threshold(judge, score) else {
            self.doubts
                .push(format!("The base branch has no threshold for `{task}`."));
            return self.lines.push(Evidence::text(scored).for_draft());
        };
        if value < least {
            self.failures
                .push(format!("{scored}, below its threshold of {least}."));
        }
        self.lines.push(
            cite::tip(
                judge.cx,
                &place,
                format!("{scored}; the threshold is {least}"),
            )
            .for_draft(),
        );
    }

    fn against_siblings(&mut self, plan: &[Planned], name: &str, score: &Score) {
        let is_sibling = |other: &&&Score| {
            other.task == score.task
                && other.model_prefix == score.model_prefix
                && other.precision == score.precision
        };
        let siblings = plan.iter().flat_map(|eval| &eval.scores).filter(is_sibling);
        let rated = siblings.filter_map(|other| Some((other.em_strict?, *other)));
        let Some((highest, best)) = rated.max_by(|one, other| one.0.total_cmp(&other.0)) else {
            return;
        };
        let Some(own) = score.em_strict.filter(|own| *own < highest) else {
            return;
        };
        let scored = format!(
            "{name} scores {own:.4} on `{}`, and its best sibling {highest:.4}",
            score.task
        );
        match score.trails(best) {
            Some(true) => self.trailing.push(format!(
                "{scored}: over twice their standard error apart. It needs a rerun."
            )),
            Some(false) => {}
            None => self.doubts.push(format!(
                "{scored}, with no standard error to compare them by."
            )),
        }
    }
}

/// The model's own threshold for the task, or else the default one.
fn threshold(judge: &Judge, score: &Score) -> Option<(f64, Place)> {
    let tip = judge.cx.tip;
    let path = THRESHOLDS
        .iter()
        .map(|path| tip.layout.path(path))
        .find(|path| tip.snapshot.is_file(path))?;
    let root = tip.snapshot.yaml_root(&path)?;
    let node = root
        .at(&["models", &score.model_prefix, &score.task])
        .or_else(|| root.at(&["default", &score.task]))
        .or_else(|| root.get(&score.task))?;
    Some((node.as_f64()?, node.place(&path.into())))
}
