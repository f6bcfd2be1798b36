use sweepcheck_shell::EventKind;

use super::subjects::{self, Followed};
use crate::expand::Row;
use crate::expand::one_of_each_kind;
use crate::project::Workload;
use crate::resolve::RoleKind;
use crate::resolve::launcher::{ScriptRun, place};
use crate::rules::{Context, Effect, Finding, Output, Rule, RuleId, RuleInfo, Scope, Severity};

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::EvalOnlyIgnored.into_str(),
        summary: "A script never runs the eval, even in an eval job",
        explanation: "An eval job runs the same script with `RUN_EVAL` and `EVAL_ONLY` set to `true`, and \
            fails if it leaves no eval results. The script is followed with exactly those inputs. It is an \
            error if this sweep has such a job, and otherwise a warning for a changed script, whose first eval \
            will fail. It is a note where no row reaches the script, or the workflow has no eval \
            jobs for the scenario yet.\n\n\
            A wrapper is followed into the script that it runs. One that hands over to Slurm is left alone.",
        example: "wait_for_server_ready --port \"$PORT\"\nrun_agentic_replay_and_write_outputs \"$RESULT_DIR\"  # also when EVAL_ONLY is true",
    },
    scope: Scope::Side,
    works_on_hunks: false,
    check,
};

/// Of the fixed-length workloads, only the one with this input length is evaluated.
const EVALUATED_ISL: u32 = 8192;

fn check(cx: &Context, out: &mut Output) {
    let unreached = subjects::followed(cx)
        .into_iter()
        .filter(|followed| !followed.reached);
    let benchmarks = unreached.filter(|followed| is_ordinary(&followed.run));
    for finding in benchmarks.filter_map(|followed| ignored(&followed, Severity::Note)) {
        out.report(finding);
    }
    for config in cx
        .configs
        .iter()
        .filter(|config| !config.multinode && cx.is_direct(&config.key))
    {
        let planned = subjects::evals(cx, config);
        let severity = if planned.is_empty() {
            Severity::Warning
        } else {
            Severity::Error
        };
        let possible = || {
            let evaluated = |row: &&Row| {
                row.is_agentic()
                    || matches!(
                        row.arm.workload,
                        Workload::Fixed {
                            isl: EVALUATED_ISL,
                            ..
                        }
                    )
            };
            let rows = if config
                .arms
                .iter()
                .any(|arm| arm.workload == Workload::Agentic)
            {
                one_of_each_kind(config)
            } else {
                crate::expand::rows(config)
            };
            rows.iter()
                .rfind(evaluated)
                .map(Row::as_eval)
                .into_iter()
                .collect()
        };
        let rows = if planned.is_empty() {
            possible()
        } else {
            planned
        };
        for followed in rows.iter().flat_map(|row| subjects::runs_of(cx, row)) {
            if (severity == Severity::Error || cx.files.contains(&followed.run.path))
                && let Some(finding) = ignored(&followed, severity)
            {
                out.report(followed.blame(finding));
            }
        }
    }
}

/// Whether its client is started by the library, as in every script that the sweep runs.
fn is_ordinary(run: &ScriptRun) -> bool {
    run.processes().any(|process| {
        process.role == RoleKind::Client && process.event.place.file.ends_with("_lib.sh")
    })
}

fn evaluates(run: &ScriptRun) -> bool {
    run.processes()
        .any(|process| process.role == RoleKind::Eval)
        || run.transcript.events.iter().any(|event| match &event.kind {
            EventKind::Call { name, .. } => name.starts_with("run_") && name.ends_with("eval"),
            EventKind::Command(command) => command
                .argv
                .iter()
                .take(4)
                .any(|word| word.text.contains("eval")),
            _ => false,
        })
}

fn ignored(followed: &Followed, severity: Severity) -> Option<Finding> {
    let run = &followed.run;
    let withheld = ["RUN_EVAL", "EVAL_ONLY"]
        .into_iter()
        .find_map(|name| Some((name, run.withheld_at(name)?)));
    let is_eval_job = withheld.is_some() || run.input("EVAL_ONLY")?.is("true");
    let forced = if is_eval_job {
        None
    } else {
        Some(run.with("EVAL_ONLY", "true")?.with("RUN_EVAL", "true")?)
    };
    let (run, severity) = match &forced {
        Some(forced) => (forced, Severity::Note),
        None => (&**run, severity),
    };
    if evaluates(run) || !subjects::is_complete(run) || run.fails() {
        return None;
    }
    let server = run.processes().find(|process| process.is_server())?;
    let process = run
        .processes()
        .find(|process| process.role == RoleKind::Client)
        .unwrap_or(server);
    let at = place(
        process
            .event
            .places()
            .find(|at| *at.file == run.path)
            .unwrap_or(&process.event.place),
    );
    let outcome = if severity == Severity::Error {
        "so this sweep's eval job fails"
    } else {
        "so its first eval job will fail"
    };
    let effect = if is_eval_job {
        Effect::Job
    } else {
        Effect::Hygiene
    };
    let finding = Finding::new(
        severity,
        effect,
        &run.path,
        at,
        format!("the script runs no eval when `EVAL_ONLY` is `true`, {outcome}"),
    );
    Some(match withheld {
        Some((name, container)) => finding
            .related(container, format!("`{name}` is not passed into the container"))
            .help(format!("add `-e {name}` there")),
        None => finding
            .help("call `run_eval --port \"$PORT\"` when `EVAL_ONLY` is `true`, in place of the benchmark"),
    })
}

#[cfg(test)]
mod tests {
    use super::super::fixture::*;
    use crate::Severity;
    use crate::testing::{Repo, review};

    const ID: &str = "eval-only-ignored";

    #[test]
    fn it_is_an_error_only_if_the_sweep_has_an_eval_job() {
        let base = Repo::launchers();
        let head = base.edit(PLAIN, "    run_eval", "    :");
        assert_eq!(review(&base, &head).only(ID).severity, Severity::Warning);
        assert_eq!(
            review(&base, &head.entry(PLAIN_KEY)).only(ID).severity,
            Severity::Error
        );
    }

    #[test]
    fn it_is_a_note_while_the_workflow_has_no_evals_of_the_scenario() {
        let base = Repo::launchers();
        let head = base.edit(AGENTIC, "    run_eval", "    run_agentic_replay");
        assert_eq!(review(&base, &head).only(ID).severity, Severity::Note);
    }

    #[test]
    fn wrappers_that_delegate_are_left_alone() {
        let base = Repo::launchers();
        for wrapper in [
            "exec bash \"$(dirname \"$0\")/heron_fp8_h200_mtp.sh\"\n",
            "vllm serve m &\nsbatch job.slurm\n",
        ] {
            review(&base, &base.write(PLAIN, wrapper).entry(PLAIN_KEY)).assert_quiet(ID);
        }
    }
}
