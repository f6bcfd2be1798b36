use sweepcheck_shell::path::base_name;

use super::stops;
use crate::resolve::RoleKind;
use crate::resolve::recipe::Obstacle;
use crate::rules::{Context, Effect, Finding, FollowedJob, Output, Rule, RuleId, RuleInfo, Scope};
use crate::upstream::Engine;
use crate::{Place, Role, Setting, words};

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::RecipeMetadataMismatch.into_str(),
        summary: "An engine, version, GPU type, KV transport or model name differs between a key and what it runs",
        explanation: "`router` and `kv-p2p-transfer` are published with each result, and the recipe decides \
            what is installed and used. A version is compared only with a version, and a commit with a \
            commit. A served model name or tokenizer is compared with `model` when both are Hub names. \
            `framework` must be one that runs the recipe's engine; an unknown one is reported only if it is \
            a slip for such a one.\n\n\
            What a recipe repeats must not go stale: its `identity`, `gpu_type` and `precision`, its router's \
            image, and the model name that its roles and its client use. A router or offload backend that a \
            script installs with pip must have the key's version.\n\n\
            A fragment's set-up script takes the version of the router or offload backend from the master, \
            so the planner refuses a row that does not declare it, or a package pin that differs.",
        example: "kv-p2p-transfer: nixl  # the recipe has cache_transceiver_config.backend: UCX",
    },
    scope: Scope::Side,
    works_on_hunks: false,
    check,
};

/// Where recipes have said which Dynamo to install.
pub(super) const DYNAMO_SOURCES: [&str; 6] = [
    "dynamo.version",
    "dynamo.wheel",
    "dynamo.hash",
    "dynamo.source.pypi",
    "dynamo.source.wheel",
    "dynamo.source.rev",
];
/// vLLM's connectors between workers, and the transports that they use.
const CONNECTORS: [(&str, &str); 3] = [
    ("NixlConnector", "nixl"),
    ("MooncakeConnector", "mooncake"),
    ("MoRIIOConnector", "mori"),
];

fn check(cx: &Context, out: &mut Output) {
    stops::report(cx, out, Obstacle::Component);
    for run in &cx.followed_jobs() {
        let mut findings = super::restated::stale(cx, run);
        if run.route.is_recipe() {
            let of_servers = run
                .effective
                .servers()
                .flat_map(|server| [transport(run, server), model_name(run, server)]);
            findings.extend(of_servers.chain([router(run), framework(run)]).flatten());
        }
        for finding in findings {
            out.report(finding.key(&run.row.config.key));
        }
    }
}

fn differs(
    run: &FollowedJob,
    field: &str,
    declared: &str,
    setting: &Setting,
    found: &str,
) -> Finding {
    let message = format!(
        "the key's `{field}` says `{declared}`, and the recipe uses `{found}`, so results carry the wrong \
         label"
    );
    Finding::warning(
        Effect::Result,
        format!("{} {field} {declared} {found}", setting.place.path),
        run.row.field_place(field),
        message,
    )
    .help(format!(
        "correct `{field}`, or the recipe's `{}`",
        setting.name
    ))
    .related(
        setting.place.clone(),
        format!("`{}` uses `{found}`", base_name(&setting.place.path)),
    )
    .cause(format!("{field} {declared}"))
}

/// Roles may run different engines, and the framework is then named for one of them.
fn framework(run: &FollowedJob) -> Option<Finding> {
    let declared = &*run.row.config.framework;
    let effective = &run.effective;
    let engine_of = |role: &Role| Engine::named(effective.engine_of(role.kind()?)?);
    let engine = engine_of(effective.decoder()?)?;
    let fitting = engine.frameworks();
    let (effect, outcome, help) = match Engine::of_framework(declared) {
        Some(wanted)
            if effective
                .servers()
                .any(|role| engine_of(role) == Some(wanted)) =>
        {
            return None;
        }
        Some(_) => (
            Effect::Result,
            "so results carry the wrong label",
            format!(
                "the frameworks of that engine are {}",
                words::quoted(fitting)
            ),
        ),
        None => {
            let most = if declared.len() < 6 { 1 } else { 2 };
            let (_, near) = *words::nearest(declared, fitting.iter().copied(), most).first()?;
            (
                Effect::Job,
                "which no framework of that name is known to run",
                format!("did you mean `{near}`?"),
            )
        }
    };
    let message = format!(
        "the key's `framework` is `{declared}`, and the recipe's engine is `{engine}`, {outcome}"
    );
    let stated = effective
        .role(RoleKind::Recipe)?
        .arg(&["engine", "engine.type", "backend.type"]);
    let place = stated.map(|stated| stated.place.clone()).or(run
        .route
        .target
        .as_deref()
        .map(Place::file))?;
    let subject = format!("framework {declared} {engine}");
    let finding = Finding::warning(effect, subject, run.row.field_place("framework"), message);
    Some(
        finding
            .help(help)
            .related(place, format!("the recipe runs `{engine}`")),
    )
}

fn router(run: &FollowedJob) -> Option<Finding> {
    let router = run.row.field("router").filter(|router| {
        router.get("name").and_then(|name| name.text()) == Some("dynamo-router")
    })?;
    let declared = router.get("version")?.text()?;
    let recipe = run.effective.role(RoleKind::Recipe)?;
    if recipe
        .arg(&["dynamo.install"])
        .is_some_and(|install| install.value == "false")
    {
        return None;
    }
    let setting = recipe.arg(&DYNAMO_SOURCES)?;
    let ours = declared.trim_start_matches('v');
    let theirs = setting.value.trim_start_matches('v');
    let is_commit =
        |text: &str| text.len() >= 7 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    let is_version =
        |text: &str| text.starts_with(|c: char| c.is_ascii_digit()) && text.contains('.');
    let disagree = if is_commit(ours) && is_commit(theirs) {
        !ours.starts_with(theirs) && !theirs.starts_with(ours)
    } else {
        is_version(ours) && is_version(theirs) && ours != theirs
    };
    disagree.then(|| differs(run, "router", declared, setting, &setting.value))
}

fn transport(run: &FollowedJob, server: &Role) -> Option<Finding> {
    let declared = run.row.field("kv-p2p-transfer")?.text()?;
    let (setting, used) = match server.arg(&[
        "disaggregation-transfer-backend",
        "cache_transceiver_config.backend",
    ]) {
        Some(setting) => (setting, vec![setting.value.to_lowercase()]),
        None => {
            let setting = server.arg(&["kv-transfer-config", "kv-transfer-config.kv_connector"])?;
            let used = CONNECTORS
                .iter()
                .filter(|(connector, _)| setting.value.contains(connector));
            (
                setting,
                used.map(|(_, transport)| (*transport).to_owned()).collect(),
            )
        }
    };
    let agrees = |used: &String| {
        used == "default" || declared.to_lowercase().starts_with(used) || used.starts_with(declared)
    };
    if used.iter().any(agrees) {
        return None;
    }
    let found = used.first()?;
    Some(differs(run, "kv-p2p-transfer", declared, setting, found))
}

fn model_name(run: &FollowedJob, server: &Role) -> Option<Finding> {
    let model = &run.row.config.model;
    let on_hub = |name: &str| {
        name.split('/').count() == 2 && !name.starts_with(['/', '.']) && !name.contains([' ', '['])
    };
    let mut named = ["served-model-name", "tokenizer-path"]
        .into_iter()
        .filter_map(|name| server.arg(&[name]));
    let setting =
        named.find(|setting| on_hub(model) && on_hub(&setting.value) && setting.value != *model)?;
    let message = format!(
        "`{}` is `{}`, and the key's model is `{model}`, so the server goes by another model's name",
        setting.name, setting.value
    );
    let finding = Finding::warning(
        Effect::Hygiene,
        format!("{} {} {model}", setting.place.path, setting.value),
        setting.place.clone(),
        message,
    );
    Some(
        finding
            .help(format!("set it to `{model}`"))
            .related(run.row.field_place("model"), "the key's model")
            .cause(model),
    )
}

#[cfg(test)]
mod tests {
    use super::super::fixtures::{launchers, today::*};
    use crate::Effect;

    const ID: &str = super::RULE.info.id;

    #[test]
    fn the_transport_is_the_one_that_the_recipe_configures() {
        let report = launchers::edited(
            launchers::DISAGG_KEY,
            launchers::MASTER,
            "transfer: nixl",
            "transfer: mooncake",
        );
        assert!(
            report
                .only(ID)
                .message
                .contains("says `mooncake`, and the recipe uses `nixl`")
        );
    }

    #[test]
    fn a_version_is_compared_with_a_version_and_not_with_a_commit() {
        assert_eq!(
            edited(DISAGG_KEY, DISAGG, "pypi: 1.3.0", "pypi: 1.4.0")
                .only(ID)
                .effect,
            Effect::Result
        );
        edited(DISAGG_KEY, DISAGG, "pypi: 1.3.0", "rev: 0a1b2c3d4e").assert_quiet(ID);
    }

    #[test]
    fn a_served_name_of_another_model_is_reported() {
        assert!(
            edited(AGG_KEY, AGG, "400B-NVFP4", "400B-FP8")
                .only(ID)
                .message
                .contains("`served-model-name`")
        );
    }

    #[test]
    fn an_installer_needs_the_masters_version() {
        let report = edited(AGG_KEY, MASTER, "name: vllm-router", "name: other-router");
        assert_eq!(report.only(ID).effect, Effect::Setup);
    }

    #[test]
    fn a_package_pin_must_be_the_masters_version() {
        let pinned = |version| {
            edited(
                AGG_KEY,
                AGG,
                "NCCL_MNNVL_ENABLE: \"1\"",
                &format!("SETUP_PIP_PACKAGES: vllm_router=={version}"),
            )
        };
        pinned("0.2.0").assert_quiet(ID);
        assert_eq!(pinned("0.1.9").only(ID).effect, Effect::Setup);
    }

    #[test]
    fn a_framework_of_another_engine_is_the_only_finding() {
        for (key, from, to) in [
            (
                DISAGG_KEY,
                "framework: dynamo-sglang",
                "framework: dynamo-vllm",
            ),
            (AGG_KEY, "vllm\n  router", "dynamo-sglang\n  router"),
        ] {
            let report = edited(key, MASTER, from, to);
            assert_eq!(
                (report.only(ID).effect, report.findings.len()),
                (Effect::Result, 1),
                "{:?}",
                report.findings
            );
        }
    }

    #[test]
    fn a_slip_in_the_framework_is_told_from_a_new_one() {
        let named = |name| {
            edited(
                H200_KEY,
                MASTER,
                "framework: sglang",
                &format!("framework: {name}"),
            )
        };
        assert_eq!(
            named("sglnag").only(ID).help.as_deref(),
            Some("did you mean `sglang`?")
        );
        named("mesh-sglang").assert_quiet(ID);
    }
}
