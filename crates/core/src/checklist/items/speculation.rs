//! The items about speculative decoding.

use itertools::Itertools;

use super::{Judge, Verdict};
use crate::checklist::cite;
use crate::project::Workload;
use crate::rules::policy::Submission;
use crate::rules::{FollowedJob, RuleId};
use crate::{Severity, words};

const NO_SPECULATION: &str = "No config that the PR reaches uses speculative decoding.";

/// The keys that draft in such a workload. A key's name and its rows can both be silent about
/// it, so a key whose target could not be read counts too if the change concerns it directly.
fn speculating<'a>(judge: &'a Judge, counts: impl Fn(Workload) -> bool) -> Vec<&'a Submission> {
    let speculates = |key: &&Submission| {
        let unread = !key.complete && judge.cx.is_direct(&key.config.key);
        let may_draft = |job: &FollowedJob| {
            job.speculates()
                || (job.row.eval.is_none()
                    && judge.cx.is_direct(&key.config.key)
                    && !job.effective.cannot_draft())
        };
        key.config
            .arms
            .iter()
            .any(|arm| counts(arm.workload) && (unread || arm.speculates()))
            || key
                .jobs()
                .any(|job| counts(job.row.arm.workload) && may_draft(job))
    };
    judge.keys.iter().filter(speculates).collect()
}

pub(super) fn chat_template(judge: &Judge) -> Verdict {
    const RULE: RuleId = RuleId::ChatTemplateMissing;
    judge.failure(RULE, Severity::Error).unwrap_or_else(
        || match &speculating(judge, |_| true)[..] {
            [] if judge.findings(RULE).next().is_none() => Verdict::inapplicable(NO_SPECULATION),
            keys => judge.by_rule(
                RULE,
                keys,
                "Every speculative benchmark goes through the chat template.",
            ),
        },
    )
}

pub(super) fn acceptance(judge: &Judge) -> Verdict {
    const RULE: RuleId = RuleId::AcceptanceNotGolden;
    let keys = speculating(judge, |workload| workload == Workload::Agentic);
    if let Some(failure) = judge.failure(RULE, Severity::Error) {
        return failure;
    }
    if keys.is_empty() && judge.findings(RULE).next().is_none() {
        return Verdict::inapplicable(
            "No agentic config that the PR reaches uses speculative decoding.",
        );
    }
    let is_uncommitted = |path: &str| {
        let head = judge.cx.change.head.file(path).map(|file| &file.id);
        let tip = judge.cx.change.tip.file(path).map(|file| &file.id);
        head != tip
    };
    let curve = |run: &FollowedJob| Some(judge.cx.head.golden(&run.row, &run.route)?.place.path);
    let differing = keys
        .iter()
        .flat_map(|key| &key.runs)
        .filter_map(curve)
        .find(|path| is_uncommitted(path));
    judge
        .by_rule(
            RULE,
            &keys,
            "Every speculative agentic run simulates its golden acceptance length.",
        )
        .unless(
            differing.map(|path| {
                format!("`{path}` is not the curve that the base branch has committed.")
            }),
        )
}

pub(super) fn draft_precision(judge: &Judge) -> Verdict {
    const RULE: RuleId = RuleId::DraftPrecision;
    let keys = speculating(judge, |_| true);
    if keys.is_empty() {
        return Verdict::inapplicable(NO_SPECULATION);
    }
    let servers = || keys.iter().flat_map(|key| key.servers());
    let settings = || servers().flat_map(|(_, role)| role.args.iter().map(move |arg| (role, arg)));
    let separate = settings().filter(|(_, arg)| {
        let name = arg.name.replace('_', "-");
        [
            "draft-model",
            "draft-model-path",
            "speculative-model",
            "speculative-model-dir",
            "speculative-config.model",
        ]
        .iter()
        .any(|end| name.ends_with(end))
    });
    let models: Vec<&str> = separate
        .map(|(_, arg)| arg.value.as_str())
        .sorted()
        .dedup()
        .collect();
    let hint = if models.is_empty() {
        None
    } else {
        Some(words::quoted(models))
    };
    let image = keys.first().map(|key| format!("in `{}`", key.config.image));
    let shown = settings()
        .filter(|(_, arg)| arg.is_about(&["speculative", "draft", "quantization", "dtype"]));
    let verdict = judge.failure(RULE, Severity::Error).unwrap_or_else(|| {
        Verdict::reviewer(
            "The stored precision and the image's default handling are not in the repository.",
        )
        .objecting_if(
            judge
                .findings(RULE)
                .any(|finding| finding.severity == Severity::Warning),
        )
        .with(
            judge
                .findings(RULE)
                .map(|finding| judge.cite_finding(finding)),
        )
    });
    verdict
        .with(shown.map(|(role, arg)| cite::setting(judge.cx, &role.name, arg)))
        .blank("draft", "Draft checkpoint or head", hint)
        .blank("stored", "Stored precision", None)
        .blank("default", "The image's default handling", image)
        .blank("effective", "Effective precision", None)
}
