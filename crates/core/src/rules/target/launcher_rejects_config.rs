use sweepcheck_shell::path::base_name;

use super::cluster_file;
use super::kv_offload_mismatch::is_about_offload;
use super::stops;
use crate::expand::{self, Row};
use crate::project::{Config, Generation, Workload};
use crate::resolve::RoleKind;
use crate::resolve::recipe::Obstacle;
use crate::rules::{Context, Effect, Finding, FollowedJob, Output, Rule, RuleId, RuleInfo, Scope};
use crate::upstream::launch as upstream;
use crate::{Place, Status, words};

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::LauncherRejectsConfig.into_str(),
        summary: "The launcher stops for this model, precision, framework, image or cluster",
        explanation: "Bash launchers list the models and frameworks whose weights their cluster holds, and \
            exit for any other. A new key needs a branch there, or its jobs fail once they have a runner. \
            An exit that depends on the cluster's state is never reported. A benchmark script's own guard \
            that a row trips is reported too, and so is a recipe's `model.path` that is an alias which the \
            launcher does not register.\n\n\
            The Python launcher takes its facts from `runners.yaml`. The rule reports a `@fabric.` \
            reference that a cluster does not set, a model that a multi-node fixed-length key newly needs \
            and the cluster does not stage, and a setting that the framework requires.",
        example: "case \"$MODEL_PREFIX\" in\n  heron) MODEL_PATH=/models/heron ;;\n  *) exit 1 ;;  # the \
            new key's prefix is osprey\nesac",
    },
    scope: Scope::Side,
    works_on_hunks: false,
    check,
};

fn check(cx: &Context, out: &mut Output) {
    for end in stops::dead_ends(cx, Status::Rejected) {
        let Some(problem) = &end.route.problem else {
            continue;
        };
        let finding = end.finding(&format!(
            "{} stops for this key ({})",
            end.launcher(),
            problem.message
        ));
        let help = "make the launcher accept this key, or change what it objects to";
        out.report(
            finding
                .help(help)
                .cause(format!("{} {}", problem.place.path, problem.message)),
        );
    }
    for run in cx.followed_jobs() {
        if let Some(finding) = script_refuses(cx, &run).or_else(|| unregistered_model(cx, &run)) {
            out.report(finding);
        }
    }
    stops::report(cx, out, Obstacle::Cluster);
    if cx.project().layout.generation != Generation::Fragments {
        return;
    }
    for config in cx.configs.iter().filter(|config| config.multinode) {
        for row in expand::sample(config) {
            for finding in lacks_setting(&row).into_iter().chain(unstaged(cx, &row)) {
                out.report(finding.key(&config.key));
            }
        }
        if is_new_there(cx, config) {
            let what = format!(
                "whether `{}` has a multi-node lane for `{}`, and allows its power settings",
                config.runner, config.framework
            );
            out.skip(what, "the Python launcher's own tables decide");
        }
    }
}

/// A script's own guard that the row trips. Guards on offload and on unset variables have their own rules.
fn script_refuses(cx: &Context, run: &FollowedJob) -> Option<Finding> {
    let target = run.route.target.as_deref()?;
    let (exit, reason) = stops::script_exit(cx, run)?;
    if *exit.path != *target || is_about_offload(&reason) {
        return None;
    }
    let message = format!(
        "`{}` exits for {} before it starts a server, so the job fails",
        base_name(target),
        run.row.label()
    );
    let finding = Finding::error(
        Effect::Job,
        format!("{target} {reason}"),
        run.row.place(),
        message,
    );
    Some(
        finding
            .help("make the script handle this row, or remove the row")
            .related(exit, reason.to_string())
            .key(&run.row.config.key)
            .cause(target),
    )
}

/// srt-slurm takes an alias that it was not given for a folder, and finds no weights there.
fn unregistered_model(cx: &Context, run: &FollowedJob) -> Option<Finding> {
    let path = run.effective.role(RoleKind::Recipe)?.arg(&["model.path"])?;
    let alias = &path.value;
    if alias.contains(['/', ':']) {
        return None;
    }
    let registered = cluster_file::aliases(cx, &run.row, &run.route, "model_paths")?;
    if registered.iter().any(|(name, _)| name == alias) {
        return None;
    }
    let launcher = run.route.launcher.as_deref()?;
    let message = format!(
        "`{}` does not register the model `{alias}`, so the job finds no weights",
        base_name(launcher)
    );
    let finding = Finding::warning(
        Effect::Job,
        format!("{launcher} {} {alias}", path.place.path),
        path.place.clone(),
        message,
    );
    let names = words::quoted(registered.iter().map(|(name, _)| name));
    Some(
        finding
            .help(format!(
                "use one that it registers for this key ({names}), or register this one"
            ))
            .related(Place::file(launcher), "this writes `model_paths`")
            .key(&run.row.config.key)
            .cause(alias),
    )
}

fn lacks_setting(row: &Row) -> Option<Finding> {
    let framework = &row.config.framework;
    let name = upstream::required_setting(framework)?;
    if !row.config.disagg || row.arm.setting(name).is_some() {
        return None;
    }
    let message = format!(
        "the launcher needs `{name}` for `{framework}`, and this entry does not set it, so the job stops on \
         the runner"
    );
    Some(
        Finding::warning(Effect::Job, name, row.place(), message)
            .help(format!("add `{name}=...` to `additional-settings`")),
    )
}

/// Whether the base does not show this key running as it now would.
fn is_new_there(cx: &Context, config: &Config) -> bool {
    let powered = |config: &Config| {
        config
            .arms
            .iter()
            .any(|arm| arm.node.get("power").is_some())
    };
    let same = |old: &Config| {
        (&old.runner, &old.framework, powered(old))
            == (&config.runner, &config.framework, powered(config))
    };
    !cx.base
        .project
        .masters()
        .configs
        .iter()
        .any(|old| old.multinode && old.model == config.model && same(old))
}

/// A model that the cluster does not list. The launcher has exceptions, so one that a key already
/// ran without is taken to be among them.
fn unstaged(cx: &Context, row: &Row) -> Option<Finding> {
    let config = &row.config;
    if !matches!(row.arm.workload, Workload::Fixed { .. })
        || row.arm.setting(upstream::OWN_CHECKPOINT).is_some()
    {
        return None;
    }
    let name = base_name(&config.model);
    let staged = |cluster: &crate::yaml::Node| -> Vec<String> {
        let entries = cluster
            .at(&["models", "entries"])
            .into_iter()
            .flat_map(|entries| entries.fields());
        entries
            .filter_map(|(entry, _)| entry.split('@').next())
            .map(str::to_owned)
            .collect()
    };
    let runners = cx.project().runners()?;
    let (id, cluster) = runners
        .clusters(&config.runner)
        .into_iter()
        .find(|(_, cluster)| !staged(cluster).iter().any(|entry| entry == name))?;
    let was_staged = cx.base.project.runners().is_some_and(|old| {
        old.root
            .at(&["clusters", id])
            .is_some_and(|cluster| staged(cluster).iter().any(|entry| entry == name))
    });
    if !was_staged && !is_new_there(cx, config) {
        return None;
    }
    let message = format!(
        "cluster `{id}` stages no `{name}`, so the job stops on the runner unless `{}` makes an exception",
        base_name(upstream::MODEL_OVERRIDES)
    );
    let stages = match &staged(cluster)[..] {
        [] => "no model".to_owned(),
        names => words::quoted(names),
    };
    let finding = Finding::warning(
        Effect::Job,
        format!("{id} {name}"),
        config.field_place("model"),
        message,
    );
    Some(
        finding
            .help("list it in the cluster's `models.entries`")
            .related(
                cluster.place(&runners.path),
                format!("`{id}` stages {stages}"),
            ),
    )
}

#[cfg(test)]
mod tests {
    use super::super::fixtures::{launchers, today};
    use super::*;
    use crate::Severity;
    use crate::testing::{Repo, review};

    const ID: &str = RULE.info.id;

    #[test]
    fn an_exit_for_the_keys_precision_fails_its_jobs() {
        let report = launchers::edited(
            launchers::DISAGG_KEY,
            launchers::MASTER,
            "precision: fp4",
            "precision: fp8",
        );
        let finding = report.only(ID);
        assert_eq!(
            (finding.severity, finding.effect),
            (Severity::Error, Effect::Job)
        );
        assert_eq!(&*finding.related[0].place.path, launchers::DISAGG_LAUNCHER);
    }

    #[test]
    fn an_exit_that_depends_on_the_cluster_is_not_a_rejection() {
        let guard = "[[ -d $MODEL_PATH ]] || exit 1\ngit clone";
        launchers::edited(
            launchers::DISAGG_KEY,
            launchers::DISAGG_LAUNCHER,
            "git clone",
            guard,
        )
        .assert_quiet(ID);
    }

    #[test]
    fn a_scripts_own_guard_can_refuse_a_row() {
        let guard = "if [[ $TP -lt 8 ]]; then\n  echo \"needs TP8\"\n  exit 1\nfi\npython3 -m";
        let report = launchers::edited(launchers::H200_KEY, launchers::H200, "python3 -m", guard);
        assert!(report.only(ID).related[0].message.contains("needs TP8"));
    }

    #[test]
    fn a_fabric_reference_must_be_whole_and_set() {
        let report = today::edited(
            today::DISAGG_KEY,
            today::RUNNERS,
            "rdma-devices:",
            "socket-ifname:",
        );
        assert_eq!(report.only(ID).effect, Effect::Setup);
        assert!(
            report
                .only(ID)
                .message
                .contains("cluster `gb200-north` does not set")
        );
        let report = today::edited(
            today::DISAGG_KEY,
            today::DISAGG,
            "\"@fabric.",
            "\"lo,@fabric.",
        );
        assert!(report.only(ID).message.contains("inside other text"));
    }

    #[test]
    fn a_model_must_be_staged_unless_it_already_ran_without() {
        let base = Repo::recipes();
        let head = base
            .edit(today::RUNNERS, "Atlas-400B-NVFP4: {", "Atlas-200B: {")
            .entry(today::DISAGG_KEY);
        assert_eq!(review(&base, &head).only(ID).severity, Severity::Warning);
        review(&head, &head.entry(today::DISAGG_KEY)).assert_quiet(ID);
    }

    #[test]
    fn a_framework_that_is_new_on_a_cluster_is_listed_and_needs_its_settings() {
        let report = today::edited(
            today::DISAGG_KEY,
            today::MASTER,
            "framework: dynamo-sglang",
            "framework: tilert",
        );
        assert!(report.only(ID).message.contains("PREFILL_IMAGE"));
        assert!(
            report
                .not_checked
                .iter()
                .any(|gap| gap.what.contains("lane for `tilert`"))
        );
    }

    #[test]
    fn a_recipes_model_alias_must_be_registered() {
        use super::super::fixtures::launchers::{DISAGG, DISAGG_LAUNCHER};
        let registers =
            "cat > srtslurm.yaml <<EOF\nmodel_paths:\n  heron-fp4: $MODEL_PATH\nEOF\nsrtctl apply";
        let base = Repo::launchers().edit(DISAGG_LAUNCHER, "srtctl apply", registers);
        let loading = |path: &str| {
            review(
                &base,
                &base.edit(DISAGG, "path: heron-fp4", &format!("path: {path}")),
            )
        };
        assert!(
            loading("heron")
                .only(ID)
                .message
                .contains("does not register the model `heron`")
        );
        loading("/models/heron").assert_quiet(ID);
    }
}
