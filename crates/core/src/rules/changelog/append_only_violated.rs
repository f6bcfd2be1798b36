use crate::rules::{Context, Effect, Finding, Output, Rule, RuleId, RuleInfo, Scope};
use crate::{expand, words};

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::AppendOnlyViolated.into_str(),
        summary: "An `append-only` entry loses or alters a point, or shares a sweep with other entries",
        explanation: "`append-only` runs only the new points and adds them to the published curve. Set-up therefore wants \
            every old point unchanged, at least one new point, each on a curve with the same image, and no other key or \
            scenario edited. Expanded points are compared, so an edited line that only grows is fine.\n\n\
            Set-up does not look inside scripts and recipes. An edit there that alters an old point's settings is a warning.",
        example: "-  image: lmsysorg/sglang:v0.5.9-cu130\n+  image: lmsysorg/sglang:v0.5.10-cu130  # alters every point of an append-only key",
    },
    scope: Scope::Change,
    works_on_hunks: false,
    check,
};

fn check(cx: &Context, out: &mut Output) {
    let Some(additions) = &cx.plan.additions else {
        return;
    };
    let Some(switch) = additions
        .entries
        .iter()
        .find(|entry| entry.is("append-only"))
        .and_then(|entry| entry.node.get("append-only"))
    else {
        return;
    };
    for breach in &cx.plan.append_only_breaches {
        let finding = Finding::error(
            Effect::Setup,
            &breach.message,
            breach.place.clone(),
            &breach.message,
        )
        .cause("append-only");
        out.report(
            finding
                .related(
                    additions.place(switch),
                    "`append-only` allows only new points",
                )
                .help("drop `append-only` to run the whole curve again"),
        );
    }
    if !cx.plan.append_only_breaches.is_empty() {
        return;
    }
    for reach in cx.plan.reached.iter().filter(|reach| reach.named) {
        let key = &reach.config.key;
        if !reach.touches.is_empty()
            && let Some((row, setting)) = cx.comparison.first_altered(expand::rows(&reach.config))
        {
            let message = format!(
                "`{}` changes for points that are not run again, such as {}, so the curve would mix two configurations",
                setting.name,
                row.label()
            );
            let finding =
                Finding::warning(Effect::Result, &setting.name, setting.place, message).key(key);
            out.report(
                finding
                    .related(
                        additions.place(switch),
                        "`append-only` keeps the old results",
                    )
                    .help("keep the change to the new points, or drop `append-only`"),
            );
            continue;
        }
        let points = cx
            .plan
            .jobs
            .iter()
            .filter(|row| row.config.key == *key)
            .map(|row| row.conc.len())
            .sum();
        let text = format!(
            "the master keeps every old point of `{key}`, and adds {}",
            words::count(points, "point")
        );
        out.verify(Some(key), reach.config.place.clone(), text);
    }
}

#[cfg(test)]
mod tests {
    use super::super::fixture::*;
    use crate::testing::{Repo, review};

    const RULE: &str = "append-only-violated";

    fn appending(repo: &Repo) -> Repo {
        repo.entry_with(KEY, "  append-only: true\n")
    }

    #[test]
    fn a_range_that_grows_runs_only_its_new_points() {
        let base = Repo::launchers();
        let report = review(
            &base,
            &appending(&base.edit(NVIDIA, "conc-end: 16", "conc-end: 64")),
        );
        report.assert_quiet(RULE);
        assert_eq!(
            report
                .jobs
                .iter()
                .map(|job| job.row["conc"].as_u64().unwrap())
                .collect::<Vec<_>>(),
            [32, 64]
        );
    }

    #[test]
    fn a_script_may_change_for_the_new_points_alone() {
        let base = Repo::launchers();
        let script = "benchmarks/single_node/heron_fp8_h200.sh";
        let grown = appending(&base.edit(NVIDIA, "[128, 256]", "[128, 256, 512]"));
        assert_eq!(
            review(&base, &grown.edit(script, "0.85", "0.7"))
                .only(RULE)
                .effect,
            crate::Effect::Result
        );
        review(
            &base,
            &grown.edit(script, "0.85", "0.$((CONC > 256 ? 70 : 85))"),
        )
        .assert_quiet(RULE);
    }

    #[test]
    fn each_breach_is_named() {
        let base = Repo::launchers();
        let grown = base.edit(NVIDIA, "conc-end: 16", "conc-end: 32");
        for (head, message) in [
            (appending(&base), "gain no point"),
            (
                appending(&base.edit(NVIDIA, "[128, 256]", "[128, 512]")),
                "loses or alters 1 existing point",
            ),
            (
                appending(&grown.edit(NVIDIA, "v0.5.9", "v0.5.10")),
                "the new `image`",
            ),
            (
                appending(&grown.edit(NVIDIA, "[1, 4, 16]", "[1, 4, 16, 32]")),
                "no entry names it",
            ),
            (
                appending(&grown).entry("heron-fp8-mi355x-vllm"),
                "cannot share a sweep",
            ),
        ] {
            let report = review(&base, &head);
            assert!(
                report.only(RULE).message.contains(message),
                "{:?}",
                report.findings
            );
        }
    }
}
