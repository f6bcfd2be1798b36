mod python_client;

use std::rc::Rc;

use sweepcheck_shell::{Event, Value};

use super::subjects::{self, Followed};
use crate::expand::Row;
use crate::project::{Config, Generation, Workload};
use crate::resolve::RoleKind;
use crate::resolve::launcher::{ScriptRun, place};
use crate::resolve::recipe::Speculation;
use crate::resolve::{Route, Status};
use crate::rules::{
    Context, Edit, Effect, Finding, Fix, Output, Rule, RuleId, RuleInfo, Scope, Severity, jobs,
};
use crate::{Effective, Place, Role, Trace};

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::ChatTemplateMissing.into_str(),
        summary: "A speculative benchmark sends raw prompts, without the chat template",
        explanation: "A draft model is trained on chat-formatted text. On raw random tokens its acceptance \
            rate, and with it the published throughput, is not what users would see.\n\n\
            The rule looks at the client's effective command for each row whose server drafts. \
            `--use-chat-template`, `--dsv4` and the chat endpoint of the agentic replay all count, wherever \
            the flag was written. The repository's Python client is read too; AIPerf's `agentx` scenario \
            uses the chat endpoint unless it is given another. A recipe is reported if it turns the template off. One that leaves \
            srt-slurm's default is listed as not checked, since that default is in another repository.",
        example: "run_benchmark_serving --model \"$MODEL\" --input-len \"$ISL\"  # an MTP script needs --use-chat-template",
    },
    scope: Scope::Side,
    works_on_hunks: false,
    check,
};

const CHAT_ENDPOINT: &str = "/v1/chat/completions";

enum Prompting {
    /// Where, and a clause that follows "the client".
    Applied(Trace),
    Missing(Box<Finding>),
    Unknown(&'static str),
}

fn check(cx: &Context, out: &mut Output) {
    for config in cx.configs {
        check_key(cx, config, out);
    }
    for Followed { run, .. } in subjects::followed(cx)
        .into_iter()
        .filter(|followed| !followed.reached)
    {
        if let Some(speculation) =
            speculation(&run.effective()).filter(|speculation| speculation.certain)
            && let Prompting::Missing(finding) = of_script(cx, &run, Severity::Warning)
        {
            out.report(finding.related(speculation.place, "the server drafts"));
        }
    }
}

fn speculation(effective: &Effective) -> Option<Speculation> {
    Speculation::of(effective.known_engine()?, effective.decoder()?)
}

fn check_key(cx: &Context, config: &Rc<Config>, out: &mut Output) {
    let mut evidence = None;
    let mut unknown = None;
    let mut missing = false;
    for row in subjects::rows(cx, config)
        .iter()
        .filter(|row| row.arm.workload != Workload::Video)
    {
        for route in cx.side.routes(row).iter() {
            match of_row(cx, row, route) {
                None => {}
                Some(Prompting::Applied(how)) => evidence = evidence.or(Some(how)),
                Some(Prompting::Unknown(why)) => unknown = Some(why),
                Some(Prompting::Missing(finding)) => {
                    missing = true;
                    out.report(finding.key(&config.key));
                }
            }
        }
    }
    match (evidence, unknown) {
        (_, Some(why)) if cx.is_direct(&config.key) => out.skip_key(
            &config.key,
            format!("whether `{}` uses the chat template", config.key),
            why,
        ),
        (Some(how), None) if !missing && config.expands_whole() => out.verify(
            Some(&config.key),
            how.place,
            format!("the client of `{}` {}", config.key, how.message),
        ),
        _ => {}
    }
}

/// `None` for a row that does not draft.
fn of_row(cx: &Context, row: &Row, route: &Route) -> Option<Prompting> {
    if route.is_recipe() && !cx.is_direct(&row.config.key) && !row.arm.speculates() {
        return None;
    }
    let effective = cx.side.effective(row, route);
    let speculation = effective.as_deref().and_then(speculation);
    if speculation.is_none() && !row.arm.speculates() {
        let is_plain = effective
            .as_ref()
            .is_some_and(|effective| effective.cannot_draft());
        if is_plain || !row.config.arms.iter().any(|arm| arm.speculates()) {
            return None;
        }
    }
    let (Some(effective), Status::Found) = (effective, route.status) else {
        return Some(Prompting::Unknown("its script or recipe could not be read"));
    };
    let template = if route.is_recipe() {
        of_recipe(cx, row, &effective, speculation.as_ref())
    } else {
        of_script(
            cx,
            &*cx.side.launchers.run(cx.project(), row, route)?,
            Severity::Error,
        )
    };
    Some(match (template, speculation) {
        (Prompting::Missing(finding), Some(speculation)) if speculation.certain => {
            Prompting::Missing(Box::new(
                finding.related(speculation.place, "the server drafts"),
            ))
        }
        (Prompting::Missing(_), _) => Prompting::Unknown(
            "its client sends raw prompts, and its server could not be seen to draft",
        ),
        (template, _) => template,
    })
}

/// Where a client's command surely applies the template.
fn applied_by(client: &Role) -> Option<Trace> {
    if let Some(flag) = client
        .arg(&["use-chat-template", "dsv4"])
        .filter(|flag| flag.certain && !flag.is_off())
    {
        return Some(Trace::new(flag.place.clone(), "applies the chat template"));
    }
    let endpoint = client
        .arg(&["endpoint"])
        .filter(|endpoint| endpoint.known() == Some(CHAT_ENDPOINT))?;
    Some(through_chat_endpoint(endpoint.place.clone()))
}

fn through_chat_endpoint(place: Place) -> Trace {
    Trace::new(place, format!("goes through `{CHAT_ENDPOINT}`"))
}

/// Whether every client that a script starts is asked for the template, and not only a warm-up.
fn clients_agree(run: &ScriptRun) -> bool {
    let asks = |word: &Value| {
        word.certain
            && (word.text.is("--use-chat-template")
                || word.text.is("--dsv4")
                || word.text.contains(CHAT_ENDPOINT))
    };
    let mut clients = run
        .processes()
        .filter(|process| process.role == RoleKind::Client);
    clients.all(|client| client.command.argv.iter().any(asks))
}

fn of_script(cx: &Context, run: &ScriptRun, severity: Severity) -> Prompting {
    let effective = run.effective();
    let (Some(client), Some(process)) = (
        effective.role(RoleKind::Client),
        run.processes()
            .find(|process| process.role == RoleKind::Client),
    ) else {
        return Prompting::Unknown("its script could not be followed as far as the client");
    };
    if let Some(how) = applied_by(client) {
        if !clients_agree(run) {
            return Prompting::Unknown(
                "its script starts several clients, and not all are seen to apply it",
            );
        }
        return Prompting::Applied(how);
    }
    let hidden = effective.has_gap_in(RoleKind::Client);
    let is_chat = |name| {
        client
            .arg(&[name])
            .is_some_and(|arg| !arg.certain || arg.value.contains("chat"))
    };
    // Other data sets bring their own prompts, which the client formats by default.
    let has_own_prompts = client
        .arg(&["dataset-name"])
        .is_some_and(|name| name.known() != Some("random"));
    if hidden
        || has_own_prompts
        || client
            .arg(&["use-chat-template", "dsv4", "apply-chat-template"])
            .is_some()
        || is_chat("endpoint")
        || is_chat("backend")
    {
        return Prompting::Unknown("its client's flags do not settle it");
    }
    let own = process
        .event
        .places()
        .filter(|at| !at.file.ends_with("_lib.sh"))
        .map(place)
        .next();
    let at = own.unwrap_or_else(|| place(&process.event.place));
    let message = "the server drafts and this client sends raw prompts, so the acceptance rate and the throughput are not those of real use";
    let asks = |(call, _, args): &(&Event, &str, &[Value])| {
        process
            .event
            .frames()
            .any(|frame| frame.called_at == call.place)
            && args
                .iter()
                .any(|arg| arg.certain && arg.text.is("--use-chat-template"))
    };
    if let Some((call, function, _)) = run.transcript.calls().find(asks) {
        let client = place(&process.event.place);
        let finding = Finding::new(severity, Effect::Result, &*at.path, client, message)
            .cause(function)
            .related(place(&call.place), "this call asks for the template")
            .help(format!(
                "`{function}` is given `--use-chat-template`; make it pass that on to the client"
            ));
        return Prompting::Missing(Box::new(finding));
    }
    let finding =
        Finding::new(severity, Effect::Result, &*at.path, at.clone(), message).cause("script");
    Prompting::Missing(Box::new(
        finding
            .help("pass `--use-chat-template` to the client")
            .fix(add_flag(cx, &at)),
    ))
}

/// Adds the flag after the first line of a call that runs over several.
fn add_flag(cx: &Context, call: &Place) -> Option<Fix> {
    let text = cx.snapshot().text(&call.path)?;
    let next = subjects::line_range(&text, call.line + 1);
    let (indent, flag) = text[next.clone()].split_once("--")?;
    if !text[..next.start].ends_with("\\\n") || !indent.trim().is_empty() || flag.is_empty() {
        return None;
    }
    let edit = Edit::new(
        &call.path,
        next.start..next.start,
        format!("{indent}--use-chat-template \\\n"),
    );
    Some(Fix::offered("Apply the chat template", vec![edit]))
}

fn of_recipe(
    cx: &Context,
    row: &Row,
    effective: &Effective,
    speculation: Option<&Speculation>,
) -> Prompting {
    let Some(client) = effective.role(RoleKind::Client) else {
        return Prompting::Unknown("its recipe names no client");
    };
    let stated = if row.is_agentic() {
        None
    } else {
        client
            .arg(&["use_chat_template"])
            .or_else(|| client.var("USE_CHAT_TEMPLATE"))
    };
    match (stated, speculation) {
        (Some(stated), _) if stated.value.eq_ignore_ascii_case("true") => {
            Prompting::Applied(Trace::new(
                stated.place.clone(),
                "is told by its recipe to apply the chat template",
            ))
        }
        (Some(stated), _)
            if stated.value.eq_ignore_ascii_case("false")
                && client.var("CLIENT_BACKEND").is_none() =>
        {
            let message = "the server drafts and the recipe turns the chat template off, so the acceptance rate and the throughput are not those of real use";
            let finding = Finding::warning(
                Effect::Result,
                &*stated.place.path,
                stated.place.clone(),
                message,
            )
            .cause("recipe");
            Prompting::Missing(Box::new(
                finding.help(format!("set `{}` to `true`", stated.name)),
            ))
        }
        (None, Some(speculation))
            if cx.project().layout.generation == Generation::Fragments
                && !row.config.multinode
                && !row.is_agentic()
                && !jobs::edits_launching_code(cx) =>
        {
            Prompting::Applied(Trace::new(
                speculation.place.clone(),
                "is told by the launcher to apply the chat template, since the server drafts",
            ))
        }
        (None, _) => match of_client_script(cx, row, client) {
            Some(evidence) => Prompting::Applied(evidence),
            None => Prompting::Unknown("its recipe leaves that to a client that could not be read"),
        },
        _ => Prompting::Unknown("its recipe chooses the client's backend itself"),
    }
}

/// Follows the repository's script that a recipe names as its client.
fn of_client_script(cx: &Context, row: &Row, client: &Role) -> Option<Trace> {
    let project = cx.project();
    let command = &client.arg(&["command"])?.value;
    let (_, name) = command
        .split_whitespace()
        .find(|word| word.ends_with(".sh"))?
        .split_once("/benchmarks/")?;
    let run = cx
        .side
        .launchers
        .explore(project, &project.layout.path(&format!("benchmarks/{name}")))?;
    let in_script = if row.is_agentic() {
        run.effective()
    } else {
        run.with("USE_CHAT_TEMPLATE", "")?.effective()
    };
    in_script
        .role(RoleKind::Client)
        .and_then(applied_by)
        .or_else(|| python_client::applies_template(cx, &run))
}

#[cfg(test)]
mod tests {
    use super::super::fixture::*;
    use crate::testing::{Repo, fixed, review};
    use crate::{Fixes, Severity};

    const ID: &str = "chat-template-missing";
    const FLAG: &str = "    --use-chat-template \\\n";

    #[test]
    fn a_drafting_script_without_the_flag_is_an_error_that_its_fix_clears() {
        let base = Repo::launchers();
        let head = base.edit(MTP, FLAG, "").entry(MTP_KEY);
        let report = review(&base, &head);
        let finding = report.only(ID);
        assert_eq!(
            (finding.severity, finding.place.line),
            (Severity::Error, head.line_of(MTP, "run_benchmark_serving"))
        );
        review(&base, &fixed(&base, &head, Fixes::All)).assert_quiet(ID);
    }

    #[test]
    fn a_function_that_drops_the_flag_is_blamed_itself() {
        let base = Repo::launchers();
        let own = "run_benchmark_serving() { python3 benchmark_serving.py --model m; }\npython3 -m";
        let head = base.edit(MTP, "python3 -m", own);
        let report = review(&base, &head);
        let finding = report.only(ID);
        assert_eq!(
            finding.place.line,
            head.line_of(MTP, "run_benchmark_serving()")
        );
        assert!(finding.fix.is_none());
    }

    #[test]
    fn a_flag_that_only_some_rows_get_is_missed_for_the_others() {
        let base = Repo::launchers();
        let head = base.edit(MTP, FLAG, "    \"${CHAT[@]}\" \\\n");
        let gate = |test: &str| {
            head.edit(
                MTP,
                "python3 -m",
                &format!("{test} && CHAT=(--use-chat-template)\npython3 -m"),
            )
        };
        review(&base, &gate("[[ $CONC -gt 0 ]]")).assert_quiet(ID);
        review(&base, &gate("[[ $CONC -gt 8 ]]")).only(ID);
        let report = review(&base, &gate("probe"));
        report.assert_quiet(ID);
        assert!(
            report
                .not_checked
                .iter()
                .any(|gap| gap.rule.as_deref() == Some(ID))
        );
    }

    #[test]
    fn a_script_that_no_row_reaches_is_a_warning() {
        let base = Repo::launchers();
        let head = base.write(UNREACHED, &base.text(MTP).replace(FLAG, ""));
        assert_eq!(review(&base, &head).only(ID).severity, Severity::Warning);
    }

    #[test]
    fn a_recipes_client_script_is_followed_to_the_chat_endpoint() {
        let client = "source \"${CONTAINER_WORKSPACE:-/workspace}/benchmarks/lib.sh\"\nreplay\n";
        let base = Repo::recipes()
            .write(
                "inferencex-e2e/benchmarks/srt_agentic.sh",
                &client.replace("/benchmarks", "/inferencex-e2e/benchmarks"),
            )
            .write(
                "inferencex-e2e/benchmarks/lib.sh",
                "replay() { aiperf profile --endpoint /v1/chat/completions; }\n",
            );
        let report = review(&base, &base.entry("atlas-fp4-b200-vllm-agentic-mtp"));
        assert!(
            report
                .verified
                .iter()
                .any(|line| line.contains(super::CHAT_ENDPOINT))
        );
    }

    #[test]
    fn a_recipe_that_turns_the_template_off_is_a_warning() {
        let base = Repo::recipes();
        let path = "inferencex-e2e/configs/srt-recipes/fixed-sequence-multi.yaml";
        let key = "atlas-fp4-gb200-dynamo-sglang";
        let speculating = base.edit(
            "inferencex-e2e/configs/nvidia-master.yaml",
            "- conc-list: [1024]",
            "- conc-list: [1024]\n        spec-decoding: mtp",
        );
        let recipe = "inferencex-e2e/benchmarks/multi_node/srt-slurm-recipes/atlas/sglang/gb200-fp4/8k1k/disagg.yaml";
        let speculating = speculating.edit(
            recipe,
            "cuda-graph-max-bs: 128",
            "speculative-algorithm: EAGLE",
        );
        let head = speculating
            .append(path, "  env:\n    USE_CHAT_TEMPLATE: \"false\"\n")
            .entry(key);
        assert_eq!(review(&base, &head).only(ID).severity, Severity::Warning);
    }

    #[test]
    fn the_agentic_replay_uses_the_chat_endpoint() {
        let base = Repo::launchers();
        let head = base
            .edit(
                AGENTIC,
                "--ep-size",
                "--speculative-algorithm EAGLE --ep-size",
            )
            .entry(AGENTIC_KEY);
        let report = review(&base, &head);
        report.assert_quiet(ID);
        assert!(
            report
                .verified
                .iter()
                .any(|line| line.contains(super::CHAT_ENDPOINT))
        );
    }
}
