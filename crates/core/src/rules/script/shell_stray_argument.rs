use sweepcheck_shell::{Event, EventKind, Value};

use super::subjects::{self, Followed};
use crate::resolve::RoleKind;
use crate::resolve::launcher::{Flag, Process, flags, may_be_flags, place};
use crate::rules::{Context, Effect, Finding, Output, Rule, RuleId, RuleInfo, Scope, Severity};
use crate::words;

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::ShellStrayArgument.into_str(),
        summary: "A command is given a word that it refuses, or a flag without its value",
        explanation: "Library functions are followed through their own option parsers, so a word that \
            `run_benchmark_serving` would refuse is found with the message that it would print. On a server's \
            command the rule reports a flag such as `--context-length` with no value, a loose word, and JSON \
            that the shell has split at its blanks. On the agentic replay command it reports \
            `--use-chat-template`, which only the fixed-length client knows.\n\n\
            The engines' own lists of flags are not known, and words that only the runner knows are left alone.",
        example: "ARGS=\"--context-length\"  # its value was lost\npython3 -m sglang.launch_server $ARGS --port \"$PORT\"",
    },
    scope: Scope::Side,
    works_on_hunks: false,
    check,
};

/// The last words of flags that take exactly one value, in every engine.
const VALUED: [&str; 27] = [
    "algorithm",
    "backend",
    "config",
    "dtype",
    "fraction",
    "host",
    "interval",
    "len",
    "length",
    "method",
    "model",
    "parser",
    "path",
    "policy",
    "port",
    "quantization",
    "ratio",
    "requests",
    "seqs",
    "size",
    "static",
    "steps",
    "tokens",
    "topk",
    "tp",
    "ep",
    "utilization",
];
/// The first words of flags that take none.
const SWITCHES: [&str; 12] = [
    "allow", "collect", "disable", "enable", "enforce", "is", "keep", "log", "no", "skip", "trust",
    "use",
];

fn check(cx: &Context, out: &mut Output) {
    for followed in subjects::followed(cx) {
        let events = &followed.run.transcript.events;
        let calls = events
            .iter()
            .enumerate()
            .filter_map(|(index, event)| refused(&followed, event, &events[index + 1..]));
        let commands = followed.run.processes().flat_map(|process| {
            let (_, flags) = flags(&process.command.argv[process.first..]);
            flags
                .filter_map(|flag| misused(&followed, &process, &flag))
                .collect::<Vec<_>>()
        });
        for finding in calls.chain(commands) {
            out.report(followed.blame(finding));
        }
    }
}

fn stray(severity: Severity, word: &Value, message: String) -> Finding {
    let at = place(&word.origin);
    Finding::new(
        severity,
        Effect::Job,
        format!("{} {}", at.path, word.text),
        at,
        message,
    )
}

/// A call in which the function complains of its arguments.
fn refused(followed: &Followed, call: &Event, after: &[Event]) -> Option<Finding> {
    let EventKind::Call { name, args } = &call.kind else {
        return None;
    };
    let is_inside = |event: &&Event| {
        event
            .frame
            .as_ref()
            .is_some_and(|frame| frame.called_at == call.place)
    };
    let inside = || after.iter().take_while(is_inside);
    let outcome = followed.outcome();
    let not_a_name = inside().find_map(|event| match &event.kind {
        EventKind::Unset { name, fatal: false } if name.contains(char::is_lowercase) => {
            args.iter().find(|arg| arg.text.is(name))
        }
        _ => None,
    });
    if let Some(word) = not_a_name
        && inside().any(|event| matches!(event.kind, EventKind::Exit { .. }))
    {
        let message = format!(
            "`{name}` takes `{}` for the name of a variable that must be set, {outcome}",
            word.text
        );
        return Some(stray(Severity::Error, word, message).help("remove the word"));
    }
    inside().find_map(|event| {
        let EventKind::Echo { text, .. } = &event.kind else {
            return None;
        };
        let said = text.known()?;
        let complains =
            |words: &[&str]| words.iter().any(|word| said.to_lowercase().contains(word));
        let answer = format!("it answers “{}”", words::clipped(said));
        if complains(&[
            "unknown param",
            "unknown option",
            "unknown arg",
            "unrecognized",
            "unexpected arg",
        ]) {
            // A blank word comes from a broken continuation, which has its own rule.
            let word = args.iter().rfind(|arg| {
                arg.known().is_some_and(|word| {
                    !word.trim().is_empty() && said.ends_with(&format!(" {word}"))
                })
            })?;
            let severity = if call.certain && args.iter().all(|arg| arg.certain) {
                Severity::Error
            } else {
                Severity::Warning
            };
            let finding = stray(
                severity,
                word,
                format!("`{name}` refuses `{}`, {outcome}", word.text),
            );
            return Some(
                finding
                    .cause(format!("{name} {}", word.text))
                    .related(place(&event.place), answer)
                    .help("remove the word, or see whether the flag before it has lost its value"),
            );
        }
        let lacks_value = said.contains("--") && complains(&["required", "requires a"]);
        if !event.certain || !lacks_value || args.iter().any(|arg| arg.text.is(" ")) {
            return None;
        }
        let at = place(&call.place);
        let message = format!("`{name}` lacks a value that it requires, {outcome}");
        Some(
            Finding::error(Effect::Job, format!("{} {said}", at.path), at, message)
                .cause(format!("{name} {said}"))
                .related(place(&event.place), answer),
        )
    })
}

fn misused(followed: &Followed, process: &Process, flag: &Flag) -> Option<Finding> {
    let name = &flag.word.text;
    let outcome = followed.outcome();
    let severity = if process.event.certain && followed.row.is_some() {
        Severity::Error
    } else {
        Severity::Warning
    };
    if process.role == RoleKind::Client
        && flag.name == "use-chat-template"
        && process.command.argv[process.first - 1].text.is("profile")
    {
        let message = format!("the agentic replay client has no `--use-chat-template`, {outcome}");
        return Some(
            stray(severity, flag.word, message)
                .help("remove it: the replay already goes through the chat endpoint"),
        );
    }
    if !(process.is_server() || process.role == RoleKind::Router)
        || !flag.is_certain()
        || flag.values.iter().any(may_be_flags)
    {
        return None;
    }
    let parts: Vec<&str> = flag.name.split(['-', '_']).collect();
    let is_switch = SWITCHES.contains(parts.first()?) || flag.name.contains('.');
    let is_valued = !is_switch && VALUED.contains(parts.last()?);
    let Some(value) = flag.value().filter(|value| !value.is("")) else {
        let message = format!(
            "`{name}` has no value, and the {} refuses that, {outcome}",
            process.role
        );

        if !is_valued {
            return None;
        }
        return Some(
            stray(severity, flag.word, message)
                .help("give it its value, or see whether a variable after it is unset"),
        );
    };
    if flag.is_split()
        && value
            .known_prefix()
            .trim_start_matches('\'')
            .starts_with('{')
    {
        let message = format!("the shell splits the JSON of `{name}` at its blanks, {outcome}");
        return Some(
            stray(severity, flag.word, message)
                .help("quote it; flags in a variable need an array, expanded as `\"${ARGS[@]}\"`"),
        );
    }
    if !is_valued && !is_switch {
        return None;
    }
    let expected = if is_valued && !flag.is_joined() { 1 } else { 0 };
    let extra = flag.values.get(expected)?;
    let word = extra
        .known()
        .filter(|word| !word.trim().is_empty() && !flag.name.contains('.'))?;
    // Some switches take a truth value or a level, and a model may stand anywhere.
    let is_meant = word.contains('/') && !word.contains('=')
        || (is_switch && extra.origin == flag.word.origin && flag.values.len() == 1);
    let message = format!(
        "`{}` follows `{name}` and belongs to no flag, so the {} is likely to refuse it",
        words::clipped(word),
        process.role
    );
    if is_meant {
        return None;
    }
    Some(stray(Severity::Warning, extra, message).help("remove the word, or put its flag back"))
}

#[cfg(test)]
mod tests {
    use super::super::fixture::*;
    use crate::testing::{Repo, review};

    const ID: &str = "shell-stray-argument";

    #[test]
    fn words_that_are_refused_are_blamed_where_they_were_written() {
        let base = Repo::launchers();
        for (path, from, to, blamed) in [
            (
                PLAIN,
                "    --input-len",
                "    EP_SIZE \\\n    --input-len",
                "    EP_SIZE",
            ),
            (PLAIN, "ISL OSL", "ISL OSL \\\n  Resolved", "Resolved"),
            (
                PLAIN,
                "python3 -m sglang.launch_server",
                "MORE=--context-length\npython3 -m sglang.launch_server $MORE",
                "MORE=",
            ),
            (PLAIN, "--ep-size \"$EP_SIZE\"", "--ep-size $EP", "$EP"),
            (
                PLAIN,
                "    --ep-size",
                "    pasted \\\n    --ep-size",
                "pasted",
            ),
            (
                VLLM,
                "vllm serve \"$MODEL\"",
                "S='--speculative-config {\"a\": 1}'\nvllm serve \"$MODEL\" $S",
                "S='",
            ),
            (
                PLAIN,
                "    --ep-size",
                "    --override-args {\"a\": 1} \\\n    --ep-size",
                "--override",
            ),
            (
                PLAIN,
                "    --ep-size",
                "    --override-args={\"a\": 1} \\\n    --ep-size",
                "--override",
            ),
            (
                AGENTIC,
                "run_agentic_replay",
                "aiperf profile --use-chat-template",
                "aiperf",
            ),
        ] {
            let head = base.edit(path, from, to);
            assert_eq!(
                review(&base, &head).only(ID).place.line,
                head.line_of(path, blamed),
                "{to}"
            );
        }
    }

    #[test]
    fn a_script_that_no_row_reaches_is_checked_too() {
        let base = Repo::launchers();
        let head = base.write(
            UNREACHED,
            &base.text(PLAIN).replace("--input-len", "--prompt-len"),
        );
        assert!(
            review(&base, &head)
                .only(ID)
                .message
                .contains("`--prompt-len`")
        );
    }

    #[test]
    fn a_flag_that_the_library_drops_is_one_finding() {
        let base = Repo::launchers();
        let head = base.edit("benchmarks/benchmark_lib.sh", "--input-len", "--prompt-len");
        assert!(
            review(&base, &head)
                .only(ID)
                .related
                .iter()
                .any(|transcript| transcript.message == "the same here")
        );
    }

    #[test]
    fn eval_honours_the_quotes_around_json() {
        let base = Repo::launchers();
        let text =
            r#"CMD="vllm serve m --kv-config '{\"a\": \"$(probe)\"}' --port 1"; eval "$CMD""#;
        review(&base, &base.append(VLLM, text)).assert_quiet(ID);
    }

    #[test]
    fn a_branch_that_no_row_takes_is_a_warning() {
        let base = Repo::launchers();
        let head = base.append(
            PLAIN,
            "if [[ $TP == 2 ]]; then vllm serve m --max-model-len & fi\n",
        );
        assert_eq!(
            review(&base, &head).only(ID).severity,
            crate::Severity::Warning
        );
    }

    #[test]
    fn switches_lists_and_unknowns_are_left_alone() {
        let base = Repo::launchers();
        let more = "--enable-cache-size --cuda-graph-bs 1 2 4 --use-x true --page-size $(probe) --a-config '{}' $(probe) --ep-size";
        review(&base, &base.edit(PLAIN, "--ep-size", more)).assert_quiet(ID);
    }
}
