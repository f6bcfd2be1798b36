use std::collections::HashMap;

use sweepcheck_shell::{Event, EventKind};

use super::subjects::{self, Followed};
use crate::resolve::launcher::{ScriptRun, place};
use crate::rules::{Context, Effect, Finding, Output, Rule, RuleId, RuleInfo, Scope, Severity};
use crate::words;

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::ShellUndefinedVariable.into_str(),
        summary: "A script stops for want of a variable that nothing sets",
        explanation: "The script is followed with what the workflow, the row's `additional-settings` and the \
            launcher really hand it, and `docker run` passes on only the variables that it names. A variable \
            is reported if it is still unset when the script reads it under `set -u` or in `${NAME:?}`, or \
            when a function such as `check_env_vars` demands it and exits. A recipe's `benchmark.command` \
            is followed too, with the recipe's variables added. Its demand for an `SRT_` variable is a warning, \
            as some versions of srt-slurm set those.\n\n\
            Slurm's and GitHub's variables and the usual ones of an image count as set. An image or a runner \
            can set others, so a name that the repository never assigns is a warning unless the script itself \
            demands it. A command whose name is a near miss of one of the script's functions is a warning too.",
        example: "set -u\nRANKS=8\necho \"offloading on $NUM_RANKS ranks\"  # nothing sets NUM_RANKS",
    },
    scope: Scope::Side,
    works_on_hunks: false,
    check,
};

fn check(cx: &Context, out: &mut Output) {
    let mut all = subjects::followed(cx);
    all.extend(subjects::clients(cx));
    misspelt_functions(cx, &all, out);
    for followed in all {
        let events = &followed.run.transcript.events;
        for (index, event) in events.iter().enumerate() {
            let EventKind::Unset { name, fatal } = &event.kind else {
                continue;
            };
            let demanded = !fatal && is_demanded(name, event, &events[..index], &events[index..]);
            if (demanded || *fatal && is_plain_name(name))
                && !may_be_set_unseen(&events[..index])
                && let Some(finding) = finding(cx, &followed, event, name, demanded)
            {
                out.report(followed.blame(finding));
            }
        }
    }
    subjects::launcher_events(cx, |row, event, before| {
        let EventKind::Unset { name, .. } = &event.kind else {
            return;
        };
        if event.certain && !may_be_set_unseen(before) {
            let at = place(&event.place);
            let message = format!(
                "the launcher stops here unless `{name}` is set, and neither it nor the workflow sets it"
            );
            let finding = Finding::warning(Effect::Job, format!("{} {name}", at.path), at, message);
            out.report(
                finding
                    .help(format!("set it, or give it a default with `${{{name}:-}}`"))
                    .key(&row.config.key),
            );
        }
    });
}

/// Commands that would be taken for programs, and are nearly the name of a function.
fn misspelt_functions(cx: &Context, all: &[Followed], out: &mut Output) {
    let mut meant = HashMap::new();
    for followed in all {
        for (event, command) in followed.run.transcript.commands() {
            let Some(name) = command.argv[0]
                .known()
                .filter(|name| looks_like_function(name))
            else {
                continue;
            };
            let near = meant
                .entry((&followed.run.path, name))
                .or_insert_with(|| near_function(cx, &followed.run, name));
            let Some(near) = near else { continue };
            let at = place(&event.place);
            let message = format!(
                "no function is named `{name}`, so Bash looks for a program and is unlikely to find one"
            );
            let finding = Finding::warning(Effect::Job, format!("{} {name}", at.path), at, message);
            out.report(followed.blame(finding.cause(name).help(format!("write `{near}`"))));
        }
    }
}

/// Short names are too often near each other by chance.
fn looks_like_function(name: &str) -> bool {
    name.len() >= 8 && name.contains('_') && !name.contains(['/', '.'])
}

fn near_function(cx: &Context, run: &ScriptRun, name: &str) -> Option<String> {
    let texts: Vec<_> = run
        .loaded()
        .chain([&run.path])
        .filter_map(|path| cx.snapshot().text(path))
        .collect();
    let heads = texts
        .iter()
        .flat_map(|text| text.lines())
        .filter_map(|line| line.split_once("()"));
    let defined = heads.map(|(head, _)| head.trim().trim_start_matches("function ").trim());
    let (distance, near) = *words::nearest(name, defined, 2).first()?;
    (distance > 0 && subjects::is_complete(run)).then(|| near.to_owned())
}

/// Not an argument's number: a script that no row reaches is followed without its arguments.
fn is_plain_name(name: &str) -> bool {
    !name.starts_with(|c: char| c.is_ascii_digit())
}

/// A function was given the name, found it unset, and then surely exits.
fn is_demanded(name: &str, event: &Event, before: &[Event], after: &[Event]) -> bool {
    let Some(frame) = event
        .frames()
        .next()
        .filter(|frame| frame.function.is_some())
    else {
        return false;
    };
    let call = before.iter().rfind(|other| {
        matches!(other.kind, EventKind::Call { .. }) && other.place == frame.called_at
    });
    let given = matches!(call.map(|call| &call.kind), Some(EventKind::Call { args, .. }) if args.iter().any(|arg| arg.text.is(name)));
    let mut inside = after
        .iter()
        .take_while(|other| other.frames().any(|own| std::ptr::eq(own, frame)));
    // A word in lower case is no variable's name, but a stray argument.
    given
        && !name.contains(char::is_lowercase)
        && inside.any(|other| {
            matches!(other.kind, EventKind::Exit { .. }) && other.certain == event.certain
        })
}

fn may_be_set_unseen(before: &[Event]) -> bool {
    before.iter().any(|event| match &event.kind {
        // These only put a virtual environment or a tool on the path.
        EventKind::Source {
            path,
            followed: false,
            ..
        } => !["/activate", "/env"]
            .iter()
            .any(|end| path.known_suffix().ends_with(end)),
        kind => matches!(kind, EventKind::Opaque),
    })
}

fn finding(
    cx: &Context,
    followed: &Followed,
    event: &Event,
    name: &str,
    demanded: bool,
) -> Option<Finding> {
    let run = &followed.run;
    let text = cx.snapshot().text(&event.place.file)?;
    let assigned: Vec<&str> = text
        .split(|c: char| c.is_whitespace() || c == ';')
        .filter_map(|word| Some(word.split_once('=')?.0))
        .collect();
    let is_assigned = assigned.contains(&name);
    // On a branch that only may be taken, an assignment on another such branch may have come first.
    if !event.certain && (is_assigned || demanded) {
        return None;
    }
    let withheld = run.withheld_at(name);
    let sure =
        event.certain && followed.row.is_some() && (demanded || is_assigned || withheld.is_some());
    let (at, how) = match event.frames().next() {
        Some(frame) if demanded => (
            place(&frame.called_at),
            format!(
                "`{}` demands `{name}`",
                frame.function.as_deref().unwrap_or_default()
            ),
        ),
        _ => (
            place(&event.place),
            format!("the script stops here unless `{name}` is set"),
        ),
    };
    if run.is_client() && name.starts_with("SRT") {
        let message = format!(
            "{how}, and nothing in this repository sets it, so the job fails unless its launcher's version of \
             srt-slurm does"
        );
        let finding =
            Finding::warning(Effect::Job, format!("{} {name}", at.path), at, message).cause(name);
        return Some(
            finding.help("give it a default, or make sure that each of those versions sets it"),
        );
    }
    let why = if withheld.is_some() {
        "the launcher does not pass it into the container"
    } else {
        "nothing has given it a value"
    };
    let severity = if sure {
        Severity::Error
    } else {
        Severity::Warning
    };
    let message = format!("{how}, and {why}, {}", followed.outcome());
    let finding = Finding::new(
        severity,
        Effect::Job,
        format!("{} {name}", at.path),
        at,
        message,
    )
    .cause(name);
    Some(
        match (
            withheld,
            words::nearest(
                name,
                assigned.iter().copied().filter(|other| *other != name),
                2,
            )
            .first(),
        ) {
            (Some(container), _) => finding
                .related(container, "the container starts here")
                .help(format!("add `-e {name}` to it")),
            (None, Some((_, near))) if !is_assigned => {
                finding.help(format!("the script sets `{near}`"))
            }
            _ if demanded => {
                finding.help("set it in the workflow or the launcher, or take it off the list")
            }
            _ => finding.help(format!(
                "set it before this line, or give it a default with `${{{name}:-}}`"
            )),
        },
    )
}

#[cfg(test)]
mod tests {
    use super::super::fixture::*;
    use crate::Severity;
    use crate::testing::{Repo, review};

    const ID: &str = "shell-undefined-variable";

    #[test]
    fn a_demand_that_nothing_meets_is_an_error() {
        let base = Repo::launchers();
        let head = base.edit(PLAIN, "ISL OSL", "ISL OSL NUM_PROMPTS");
        let report = review(&base, &head);
        let finding = report.only(ID);
        assert_eq!(
            (finding.severity, finding.place.line),
            (Severity::Error, head.line_of(PLAIN, "NUM_PROMPTS"))
        );
        review(
            &base,
            &head.edit(LAUNCHER, "PORT=8888", "PORT=8888,NUM_PROMPTS=9"),
        )
        .assert_quiet(ID);
    }

    #[test]
    fn a_variable_set_on_another_rows_branch_is_an_error_under_nounset() {
        let base = Repo::launchers();
        let head = base.edit(
            PLAIN,
            "python3 -m",
            "set -u\nif [[ $TP == 8 ]]; then RANKS=8; fi\necho $RANKS\npython3 -m",
        );
        assert_eq!(review(&base, &head).only(ID).severity, Severity::Error);
    }

    #[test]
    fn a_variable_that_the_workflow_leaves_empty_does_not_meet_a_demand() {
        let base = Repo::launchers();
        assert!(
            review(&base, &base.edit(PLAIN, "ISL OSL", "ISL DURATION"))
                .only(ID)
                .message
                .contains("`DURATION`")
        );
    }

    #[test]
    fn docker_passes_on_only_what_it_names() {
        let base = Repo::launchers();
        let docker = format!(
            "docker run -v $GITHUB_WORKSPACE:/w -w /w -e MODEL -e TP -e CONC -e ISL $IMAGE {PLAIN}\n"
        );
        let report = review(&base, &base.write(LAUNCHER, &docker));
        assert_eq!(report.only(ID).help.as_deref(), Some("add `-e OSL` to it"));
    }

    #[test]
    fn a_script_that_no_row_reaches_is_held_to_what_any_launcher_offers() {
        let base = Repo::launchers();
        review(&base, &base.write(UNREACHED, base.text(PLAIN))).assert_quiet(ID);
        let head = base.write(
            UNREACHED,
            &base.text(PLAIN).replace("ISL OSL", "ISL NUM_PROMPTS"),
        );
        assert_eq!(review(&base, &head).only(ID).severity, Severity::Warning);
    }

    #[test]
    fn what_a_launcher_evaluates_unseen_may_meet_a_demand() {
        let base = Repo::launchers();
        let launcher =
            format!("eval \"$(python3 models.py)\"\nexport MODEL=$MODEL_PATH\nbash {PLAIN}\n");
        let head = base
            .write(LAUNCHER, &launcher)
            .edit(PLAIN, "ISL OSL", "ISL OSL WEIGHTS");
        review(&base, &head).assert_quiet(ID);
    }

    #[test]
    fn a_misspelt_function_is_a_warning() {
        let base = Repo::launchers();
        let head = base.edit(PLAIN, "run_benchmark_serving", "run_benchmark_servng");
        assert_eq!(
            review(&base, &head).only(ID).help.as_deref(),
            Some("write `run_benchmark_serving`")
        );
        review(&base, &base.append(PLAIN, "ibv_devinfo\n")).assert_quiet(ID);
    }

    #[test]
    fn slurms_variables_defaults_and_unread_files_are_left_alone() {
        let base = Repo::launchers();
        for text in [
            "set -u\necho $SLURM_JOB_ID ${EXTRA:-}\n",
            "set -u\nsource /etc/cluster.sh\necho $EXTRA\n",
            "echo $EXTRA\n",
        ] {
            review(&base, &base.append(PLAIN, text)).assert_quiet(ID);
        }
    }
}
