//! Whether the repository's Python client, which a script starts with `python3 -m`, applies the template.

use itertools::Itertools;
use sweepcheck_shell::path;

use super::{CHAT_ENDPOINT, through_chat_endpoint};
use crate::resolve::launcher::ScriptRun;
use crate::rules::{Context, jobs};
use crate::upstream::launch::CHAT_SCENARIO;
use crate::{Place, Trace};

pub(super) fn applies_template(cx: &Context, run: &ScriptRun) -> Option<Trace> {
    let project = cx.project();
    let words = run.transcript.commands().find_map(|(_, command)| {
        let start = command.argv.iter().position(|word| word.text.is("-m"))?;
        Some(
            command.argv[start + 1..]
                .iter()
                .map_while(|word| word.known())
                .collect_vec(),
        )
    })?;
    let [module, verb, rest @ ..] = &words[..] else {
        return None;
    };
    let prefix = project.layout.path(&format!(
        "{}/{}",
        module.replace('.', "/"),
        verb.replace('-', "_")
    ));
    let paths = project
        .snapshot
        .starting_with(&prefix)
        .iter()
        .map(|entry| entry.path.as_str());
    let sources =
        paths.filter(|path| path.ends_with(".py") && !path::base_name(path).starts_with("test"));
    let texts: Vec<_> = sources
        .map(|path| (path, project.snapshot.text(path)))
        .collect();
    if jobs::edits_launching_code(cx) {
        return None;
    }
    texts
        .into_iter()
        .find_map(|(path, text)| match rest.first() {
            Some(mode) if !mode.starts_with('-') => {
                let line = asks_for_template(&text?, &mode.replace('-', "_"))?;
                Some(Trace::new(
                    Place::line(path, line),
                    "applies the chat template",
                ))
            }
            _ => endpoint(path, &text?),
        })
}

/// Each line that is not a comment, with its number.
fn code(source: &str) -> impl Iterator<Item = (u32, &str)> {
    (1..)
        .zip(source.lines())
        .filter(|(_, line)| !line.trim_start().starts_with('#'))
}

/// The line on which a function sets `use_chat_template` to `True`, if it sets it nowhere else.
fn asks_for_template(source: &str, function: &str) -> Option<u32> {
    let opening = format!("def {function}(");
    let from_there = code(source)
        .skip_while(|(_, line)| !line.starts_with(&opening))
        .skip(1);
    let body = from_there.take_while(|(_, line)| line.is_empty() || line.starts_with([' ', ')']));
    let (number, line) = body
        .filter(|(_, line)| line.contains("use_chat_template"))
        .exactly_one()
        .ok()?;
    if line.trim().trim_end_matches(',') == "use_chat_template=True" {
        Some(number)
    } else {
        None
    }
}

/// Where the chat endpoint is spelt out or, if no endpoint is, the scenario that implies it.
fn endpoint(path: &str, source: &str) -> Option<Trace> {
    let strings = code(source).flat_map(|(number, line)| {
        line.split('"')
            .skip(1)
            .step_by(2)
            .map(move |word| (number, word))
    });
    let strings = strings.collect_vec();
    let value_of = |option: &str| {
        let values = strings
            .iter()
            .tuple_windows()
            .filter(|((_, word), _)| *word == option);
        values.map(|(_, value)| *value).exactly_one().ok()
    };
    if strings
        .iter()
        .any(|(_, word)| word.starts_with("--endpoint") || *word == "--custom-endpoint")
    {
        let (line, _) =
            value_of("--endpoint").filter(|(_, endpoint)| *endpoint == CHAT_ENDPOINT)?;
        return Some(through_chat_endpoint(Place::line(path, line)));
    }
    let (line, _) = value_of("--scenario").filter(|(_, scenario)| *scenario == CHAT_SCENARIO)?;
    Some(Trace::new(
        Place::line(path, line),
        format!("runs AIPerf's `{CHAT_SCENARIO}` scenario, which sends chats"),
    ))
}

#[cfg(test)]
mod tests {
    use crate::rules::today;
    use crate::testing::{Repo, review};

    /// Whether the review says that the key's client applies the template.
    fn holds(repo: &Repo, key: &str) -> bool {
        review(repo, &repo.entry(key))
            .verified
            .iter()
            .any(|line| line.starts_with("the client of"))
    }

    fn starting(words: &str) -> String {
        format!("exec env PYTHONSAFEPATH=1 python3 -m infx.bench {words} \"$@\"\n")
    }

    #[test]
    fn the_agentic_scenario_sends_chats_unless_an_endpoint_is_given() {
        let base = Repo::recipes().write(
            "inferencex-e2e/benchmarks/srt_agentic.sh",
            &starting("agentic"),
        );
        for (words, expected) in [
            (r#""--scenario", "agentx""#, true),
            (r#""--scenario", "other""#, false),
            (
                r#""--scenario", "agentx", "--endpoint", "/v1/completions""#,
                false,
            ),
            (r#""--scenario", "agentx", "--endpoint-type", kind"#, false),
        ] {
            let repo = base.write(
                "inferencex-e2e/infx/bench/agentic/replay.py",
                &format!("argv = [{words}]\n"),
            );
            assert_eq!(holds(&repo, today::AGG_KEY), expected, "{words}");
        }
    }

    #[test]
    fn only_the_function_that_the_script_names_counts() {
        let base = Repo::recipes()
            .write(
                "inferencex-e2e/benchmarks/multi_node/srt_fixed_sequence.sh",
                &starting("fixed-seq srt-sweep"),
            )
            .edit(
                today::DISAGG,
                "cuda-graph-max-bs: 128",
                "speculative-algorithm: EAGLE",
            );
        let drafting = base.text(today::MASTER).replace(
            "        srt-recipe: disagg",
            "        spec-decoding: mtp\n        srt-recipe: disagg",
        );
        let base = base.write(today::MASTER, &drafting);
        for (own, expected) in [("True", true), ("False", false)] {
            let function = |name: &str, value: &str| {
                format!("def {name}():\n    run(\n        use_chat_template={value},\n    )\n\n")
            };
            let source = function("srt_sweep", own) + &function("other", "True");
            assert_eq!(
                holds(
                    &base.write("inferencex-e2e/infx/bench/fixed_seq.py", &source),
                    today::DISAGG_KEY
                ),
                expected
            );
        }
    }
}
