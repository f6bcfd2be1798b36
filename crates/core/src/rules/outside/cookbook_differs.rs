use itertools::Itertools;

use super::Doubts;
use crate::outside::cookbook::{self, Agreement, CookbookSetting, CookbookTable, Published};
use crate::rules::{Context, Effect, Finding, Output, Rule, RuleId, RuleInfo, Scope};
use crate::upstream::Engine;
use crate::{group, words};

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::CookbookDiffers.into_str(),
        summary: "A major setting is not what the engine's cookbook gives for this model and hardware",
        explanation: "A sign-off is often rejected because the upstream recipe lacks what the benchmark sets. The major \
            settings are the KV cache's type, quantization, the MoE, linear, attention and all-to-all backends, \
            expert and context parallelism, EPLB, the speculative method and overrides of the model's config; for \
            SGLang, also the tensor-parallel size and the draft's depth.\n\n\
            It is always a note, since many merged keys differ too. It is quiet on `auto`, on a quantization that \
            only names the checkpoint's, and on what the recipe's text mentions. The report's `cookbooks` compare \
            every setting.",
        example: "--kv-cache-dtype fp8  # the recipe gives this for Blackwell, and the key runs on MI355X",
    },
    scope: Scope::Change,
    works_on_hunks: false,
    check,
};

fn check(cx: &Context, out: &mut Output) {
    let mut doubts = Doubts::default();
    let tables = compare(cx, &mut doubts);
    for (key, tables) in group::by_key(
        tables
            .iter()
            .filter(|table| table.source.is_some())
            .map(|table| (&table.config_key, table)),
    ) {
        if let Some(note) = note(key, &tables) {
            out.report(note);
        }
    }
    doubts.report(out, "the cookbook's recipe for");
}

/// For the report.
pub(crate) fn tables(cx: &Context) -> Vec<CookbookTable> {
    if cx.change.hunks_only {
        Vec::new()
    } else {
        compare(cx, &mut Doubts::default())
    }
}

fn compare(cx: &Context, doubts: &mut Doubts) -> Vec<CookbookTable> {
    let mut jobs = super::jobs(cx);
    jobs.retain(|job| job.row.eval.is_none());
    let mut tables = Vec::new();
    for (key, jobs) in group::by_key(jobs.iter().map(|job| (&job.row.config.key, job))) {
        let config = &jobs[0].row.config;
        let Some(engine) = jobs.iter().find_map(|job| job.effective.known_engine()) else {
            continue;
        };
        let servers = jobs.iter().flat_map(|job| job.effective.servers());
        let alike = servers.map(|server| {
            (
                (&server.name, cookbook::strategy(engine, config, server)),
                server,
            )
        });
        for servers in group::by_key(alike).into_values() {
            if let Some(command) = cx
                .options
                .upstream_command
                .as_ref()
                .filter(|command| may_start(engine, command))
            {
                tables.push(Published::pasted(engine, command).table(engine, config, &servers));
            }
            match cookbook::published(cx.project().store(), engine, config, servers[0]) {
                Ok(published) => tables.push(published.table(engine, config, &servers)),
                Err(why) => doubts.add(key, why),
            }
        }
    }
    tables
}

/// Whether a pasted command is not plainly that of another engine.
fn may_start(engine: Engine, command: &str) -> bool {
    let named: Vec<Engine> = [Engine::Vllm, Engine::Sglang]
        .into_iter()
        .filter(|own| command.contains(own.name()))
        .collect();
    named.is_empty() || named.contains(&engine)
}

fn note(key: &str, tables: &[&CookbookTable]) -> Option<Finding> {
    let differences = tables
        .iter()
        .flat_map(|table| &table.settings)
        .filter(|setting| setting.is_major_difference());
    let differences: Vec<&CookbookSetting> = differences
        .unique_by(|setting| (&setting.name, &setting.ours))
        .collect();
    let table = tables.iter().find(|table| {
        table
            .settings
            .iter()
            .any(CookbookSetting::is_major_difference)
    })?;
    let clauses = differences.iter().map(|setting| clause(setting)).join("; ");
    let message = format!("`{key}` differs from {}: {clauses}", table.title);
    let mut note = Finding::note(
        Effect::Hygiene,
        key,
        differences.first()?.place.clone()?,
        message,
    )
    .key(key);
    for setting in &differences {
        if let Some(source) = &setting.source {
            note = note.related(source.clone(), format!("the cookbook's `{}`", setting.name));
        }
    }
    Some(
        note.related(table.source.clone()?, "the recipe")
            .help("link an upstream PR that documents it, or follow the recipe"),
    )
}

fn clause(setting: &CookbookSetting) -> String {
    let ours = match &setting.ours[..] {
        [only] if only == "true" => format!("`{}`", setting.name),
        values => format!("`{} {}`", setting.name, words::clipped(&values.join(", "))),
    };
    match setting.agreement {
        Agreement::Elsewhere => format!("{ours} is documented for other hardware or variants only"),
        Agreement::Different if setting.theirs.is_empty() => {
            format!("{ours} has another value in its text")
        }
        Agreement::Different => format!("{ours} is {} there", words::quoted(&setting.theirs)),
        _ => format!("{ours} is absent from it"),
    }
}

#[cfg(test)]
mod tests;
