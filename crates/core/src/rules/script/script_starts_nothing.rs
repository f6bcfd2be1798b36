use sweepcheck_shell::{Event, EventKind, ExitCause};

use super::subjects::{self, Followed};
use crate::Place;
use crate::resolve::launcher::{ScriptRun, place};
use crate::rules::{Context, Effect, Finding, Output, Rule, RuleId, RuleInfo, Scope, Severity};

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::ScriptStartsNothing.into_str(),
        summary: "A row's script ends without starting a server or a client",
        explanation: "The script was followed to its end for the row, and nothing in it could produce a \
            result. That is an error if it runs no program but a few such as `nvidia-smi` and `mkdir`. If it \
            runs others, a certain `exit 0` that comes before its wait for the server is a warning.",
        example: "nvidia-smi\nexit 0  # left over from debugging\nvllm serve \"$MODEL\" &",
    },
    scope: Scope::Side,
    works_on_hunks: false,
    check,
};

/// Programs that neither serve nor write a result.
const IDLE: [&str; 10] = [
    "amd-smi",
    "basename",
    "date",
    "dirname",
    "hf",
    "hostname",
    "mkdir",
    "nvidia-smi",
    "rocm-smi",
    "sleep",
];

fn check(cx: &Context, out: &mut Output) {
    for followed in subjects::followed(cx) {
        if let Some(finding) = idle(cx, &followed) {
            out.report(followed.blame(finding));
        }
    }
}

fn idle(cx: &Context, followed: &Followed) -> Option<Finding> {
    let run = &followed.run;
    if followed.row.as_ref()?.eval.is_some() {
        return None;
    }
    if run.processes().next().is_some() || run.fails() || !subjects::is_complete(run) {
        return None;
    }
    let exit = run
        .transcript
        .events
        .iter()
        .find(|event| is_clean_exit(event));
    let (severity, outcome) = if is_idle(run) {
        (Severity::Error, "so the job fails for want of a result")
    } else {
        let line = exit?.places().find(|at| *at.file == run.path)?.line;
        let text = cx.snapshot().text(&run.path)?;
        if !text
            .lines()
            .skip(line as usize)
            .any(|line| line.contains("wait_for_server"))
        {
            return None;
        }
        (Severity::Warning, "so the job is likely to have no result")
    };
    let (at, how, help) = match exit {
        Some(exit) => (place(&exit.place), "exits here", "remove the `exit`"),
        None => (
            Place::file(&*run.path),
            "ends",
            "restore its commands, or remove the rows that run it",
        ),
    };
    let message = format!("the script {how} without starting a server or a client, {outcome}");
    let cause = at.path.clone();
    Some(
        Finding::new(severity, Effect::Job, &*run.path, at, message)
            .cause(&*cause)
            .help(help),
    )
}

fn is_clean_exit(event: &Event) -> bool {
    let EventKind::Exit {
        status,
        cause: ExitCause::Exit,
        nested: false,
    } = &event.kind
    else {
        return false;
    };
    event.certain && status.succeeded() != Some(false)
}

fn is_idle(run: &ScriptRun) -> bool {
    run.transcript.events.iter().all(|event| match &event.kind {
        EventKind::Command(command) => IDLE.contains(&command.program()),
        EventKind::Source { followed, .. } => *followed,
        EventKind::Write { .. } => false,
        _ => true,
    })
}

#[cfg(test)]
mod tests {
    use super::super::fixture::*;
    use crate::Severity;
    use crate::testing::{Repo, review};

    const ID: &str = "script-starts-nothing";

    #[test]
    fn an_emptied_script_and_a_leftover_exit_are_errors() {
        let base = Repo::launchers();
        for text in ["", "nvidia-smi\nexit 0\nvllm serve m &\n"] {
            assert_eq!(
                review(&base, &base.write(PLAIN, text)).only(ID).severity,
                Severity::Error
            );
        }
    }

    #[test]
    fn a_program_that_may_do_the_work_leaves_doubt() {
        let base = Repo::launchers();
        let early = base.write(PLAIN, "python3 prepare.py\nexit 0\nwait_for_server_ready\n");
        assert_eq!(review(&base, &early).only(ID).severity, Severity::Warning);
        for text in [
            "python3 all.py\nexit 0\n",
            "source /site/run.sh\n",
            "probe && exit 0\nwait_for_server\n",
        ] {
            review(&base, &base.write(PLAIN, text)).assert_quiet(ID);
        }
    }
}
