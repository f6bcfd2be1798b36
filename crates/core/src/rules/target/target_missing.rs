use std::collections::BTreeSet;

use sweepcheck_shell::path::base_name;

use super::setup_script;
use super::stops::{self, DeadEnd};
use crate::expand;
use crate::project::Generation;
use crate::project::paths::folder_of;
use crate::resolve::recipe::InCheckout;
use crate::resolve::recipe::{self, Obstacle, Reference};
use crate::rules::outside::srt_slurm;
use crate::rules::{
    Context, Effect, Finding, Output, Rule, RuleId, RuleInfo, Scope, Severity, jobs,
};
use crate::store::Snapshot;
use crate::upstream::recipes::MULTI_NODE_RECIPES;
use crate::{Place, Status, words};

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::TargetMissing.into_str(),
        summary: "A row leads to a launcher, script, recipe, selector or set-up script that is not there",
        explanation: "A Bash launcher builds its script's name from the key's fields, so a new model \
            prefix, a suffix or a moved file can leave a row with nothing to run. The job finds out after \
            it has queued for GPUs. The finding lists the steps that the launcher takes and the names that \
            it tries. It is a warning when another launcher of the same label finds the target.\n\n\
            A script of the repository that a recipe's `benchmark.command` runs must exist too. So must a video row's \
            `spec`, for the key's model, and its `set`.\n\n\
            Where masters name their recipes, the planner refuses any sweep while one key's recipe or \
            selector is missing, whether or not the sweep runs that key.\n\n\
            A recipe or set-up script that the srt-slurm checkout may hold is not an error, unless the \
            change removes it and leaves the launcher as it was. It is a warning \
            when its directory is one that this repository supplies, or when this repository has the recipe \
            and the launcher does not copy it.",
        example: "srt-recipe: agentic.yaml:override_tp8_c16  # the file has override_tp8_c8 and no c16",
    },
    scope: Scope::Side,
    works_on_hunks: false,
    check,
};

fn check(cx: &Context, out: &mut Output) {
    unexamined_keys(cx, out);
    stops::report(cx, out, Obstacle::Missing);
    for end in stops::dead_ends(cx, Status::Missing) {
        let finding = if end.route.in_checkout == InCheckout::Absent {
            in_neither(cx, &end)
        } else {
            None
        };
        out.report(finding.unwrap_or_else(|| missing(cx, &end)));
    }
    for end in stops::dead_ends(cx, Status::External) {
        if let Some(finding) = [removed, unprefixed, overlaid, uncopied, misplaced]
            .iter()
            .find_map(|reason| reason(cx, &end))
        {
            out.report(finding);
        }
    }
    selectors(cx, out);
    setup_script::check(cx, out);
    clients(cx, out);
    super::video::check_specs(cx, out);
    confirm(cx, out);
}

/// A recipe whose `benchmark.command` runs a script that is not there.
fn clients(cx: &Context, out: &mut Output) {
    let snapshot = cx.snapshot();
    for row in cx.configs.iter().flat_map(expand::sample) {
        for client in cx
            .side
            .routes(&row)
            .iter()
            .filter_map(|route| cx.side.client(&row, route))
        {
            let path = &client.path;
            if snapshot.is_file(path) || snapshot.may_hide(path) {
                continue;
            }
            let message = format!(
                "`benchmark.command` runs `{path}`, which does not exist, so the job fails once its servers are up"
            );
            let finding = Finding::error(
                Effect::Job,
                format!("{} {path}", client.place.path),
                client.place,
                message,
            );
            out.report(
                with_lookalike(snapshot, finding, path)
                    .cause(path)
                    .key(&row.config.key),
            );
        }
    }
}

/// The planner wants every key's recipe to exist, which the listing alone can tell.
fn unexamined_keys(cx: &Context, out: &mut Output) {
    let project = cx.project();
    if project.layout.generation != Generation::Fragments
        || !cx.at_head()
        || stops::on_loading(cx) != Effect::Setup
    {
        return;
    }
    let masters = project.masters();
    let others = masters
        .configs
        .iter()
        .filter(|config| !cx.options.all && cx.plan.reach(&config.key).is_none());
    for row in others.flat_map(expand::sample) {
        for reference in Reference::both(project, &row).filter(|reference| !reference.overlaid) {
            if !project.snapshot.is_file(&reference.path) {
                let problem = format!("`{}` does not exist", reference.path);
                let message = format!("{problem}, so the planner refuses every sweep");
                let finding = Finding::error(
                    Effect::Setup,
                    format!("{}: {problem}", reference.path),
                    reference.place,
                    message,
                );
                out.report(
                    finding
                        .absent(reference.path)
                        .help("add the recipe, or mend the key that names it")
                        .key(&row.config.key),
                );
            }
        }
    }
}

fn missing(cx: &Context, end: &DeadEnd) -> Finding {
    let Some(target) = &end.route.target else {
        let problem = end
            .route
            .problem
            .as_ref()
            .map_or("the row leads nowhere", |problem| &problem.message);
        return end
            .finding(problem)
            .help("add the launcher, or take its runners off the label");
    };
    let finding = end.finding(&format!(
        "{} runs `{target}`, which does not exist",
        end.launcher()
    ));
    // One edit of a launcher can lose the scripts of many keys.
    let untouched = cx
        .plan
        .reach(&end.row.config.key)
        .is_some_and(|reach| !reach.edited);
    let launcher = end
        .route
        .launcher
        .as_ref()
        .filter(|launcher| untouched && cx.change.file(launcher).is_some());
    with_lookalike(cx.snapshot(), finding, target).cause(launcher.unwrap_or(target))
}

/// A recipe that the srt-slurm checkout lacks too.
fn in_neither(cx: &Context, end: &DeadEnd) -> Option<Finding> {
    let checkout = end.route.checkout.as_ref()?;
    let mut finding = srt_slurm::absent(cx, checkout, checkout.recipe.as_deref()?, end.row.place());
    finding = match [removed, unprefixed, overlaid, uncopied]
        .iter()
        .find_map(|reason| reason(cx, end))
    {
        Some(reason) => Finding {
            severity: finding.severity.min(reason.severity),
            message: finding.message,
            ..reason
        },
        None => finding
            .cause(format!("neither {}", end.row.config.key))
            .key(&end.row.config.key),
    };
    Some(finding)
}

/// Points at the file that was probably meant.
fn with_lookalike(snapshot: &Snapshot, finding: Finding, target: &str) -> Finding {
    let dir = folder_of(target);
    let name = base_name(target);
    let stem = |name: &'_ str| {
        name.rsplit_once('.')
            .map_or(name, |(stem, _)| stem)
            .to_owned()
    };
    let beside = || {
        snapshot
            .starting_with(dir)
            .iter()
            .map(|entry| &entry.path[dir.len()..])
            .filter(|rest| !rest.contains('/'))
    };
    let suffixed = beside()
        .filter(|other| stem(other).starts_with(&format!("{}_", stem(name))))
        .min_by_key(|other| other.len());
    let near = suffixed
        .or_else(|| Some(words::nearest(name, beside(), 2).first()?.1))
        .map(|near| format!("{dir}{near}"));
    let moved = || {
        snapshot
            .entries()
            .iter()
            .map(|entry| entry.path.clone())
            .find(|path| base_name(path) == name)
    };
    match moved().or(near) {
        Some(path) => finding
            .help(format!(
                "add it or, if `{path}` is meant, make the key or the launcher lead there"
            ))
            .related(Place::file(path), "this file has a similar name"),
        None => {
            finding.help("add the file, or make the key or the launcher lead to one that exists")
        }
    }
}

/// A recipe that the change removes.
fn removed(cx: &Context, end: &DeadEnd) -> Option<Finding> {
    let target = end.route.target.as_deref()?;
    if !cx.at_head() || cx.comparison.status(&end.route) != Status::Missing {
        return None;
    }
    let message =
        format!("the change removes `{target}`, which the key still names, so the job fails");
    let finding = Finding {
        severity: Severity::Error,
        ..end.doubt(end.row.place(), message)
    };
    Some(
        finding
            .help("restore the recipe, or change the key")
            .cause(format!("removed {}", end.row.config.key)),
    )
}

/// A recipe of this repository, named from elsewhere than the directory that the launcher copies it to.
fn unprefixed(cx: &Context, end: &DeadEnd) -> Option<Finding> {
    let (named, item) = end.row.arm.setting("CONFIG_FILE")?;
    let named = named
        .split_once(MULTI_NODE_RECIPES)
        .map_or(named, |(_, below)| below);
    let path = cx
        .project()
        .layout
        .path(&format!("{MULTI_NODE_RECIPES}{}", named.split(':').next()?));
    if end.row.eval.is_some() || !cx.snapshot().is_file(&path) {
        return None;
    }
    let message = "`CONFIG_FILE` does not begin with `recipes/`, so the job fails unless the srt-slurm checkout \
        has such a file";
    let finding = end.doubt(end.row.config.place_of(item), message.into());
    Some(
        finding
            .help(format!("write `recipes/{named}`"))
            .related(Place::file(path), "this file is not used"),
    )
}

/// A recipe that only the srt-slurm checkout could hold, among others that this repository holds.
fn overlaid(cx: &Context, end: &DeadEnd) -> Option<Finding> {
    let target = end.route.target.as_deref()?;
    let dir = folder_of(target);
    if dir.is_empty()
        || cx.snapshot().starting_with(dir).is_empty()
        || cx.snapshot().is_file(target)
    {
        return None;
    }
    let message = format!(
        "`{}` is not among the recipes that the launcher copies into place, so the job fails unless the \
         srt-slurm checkout has it",
        base_name(target)
    );
    let place = Reference::of(cx.project(), &end.row)
        .map_or_else(|| end.row.place(), |reference| reference.place);
    let finding = with_lookalike(cx.snapshot(), end.doubt(place, message), target);
    Some(finding.cause(format!("overlay {}", end.row.config.key)))
}

/// A recipe that this repository holds, and that the launcher does not copy into place for the row.
fn uncopied(cx: &Context, end: &DeadEnd) -> Option<Finding> {
    let reference =
        Reference::of(cx.project(), &end.row).filter(|named| cx.snapshot().is_file(&named.path))?;
    let message = format!(
        "{} does not copy `{}` into the srt-slurm checkout for this key, so the job fails or runs \
         srt-slurm's own copy",
        end.launcher(),
        base_name(&reference.path)
    );
    let finding = end
        .doubt(reference.place, message)
        .related(Place::file(reference.path), "this file is not used");
    Some(
        finding
            .help("copy its directory in the launcher's branch for this model and framework")
            .cause(format!("uncopied {}", end.row.config.key)),
    )
}

/// A recipe of that name which the change adds, in a directory that the launcher does not read.
fn misplaced(cx: &Context, end: &DeadEnd) -> Option<Finding> {
    let name = base_name(end.route.target.as_deref()?);
    let mut added = cx
        .change
        .files
        .iter()
        .filter(|file| !cx.change.base.is_file(&file.path));
    let path = &added
        .find(|file| base_name(&file.path) == name && cx.snapshot().is_file(&file.path))?
        .path;
    let message = format!(
        "the change adds `{name}` where {} does not look for it, so the job fails or runs srt-slurm's own copy",
        end.launcher()
    );
    let place =
        Reference::of(cx.project(), &end.row).map_or_else(|| end.row.place(), |named| named.place);
    let finding = end.doubt(place, message).related(
        Place::file(path.as_str()),
        "the launcher does not read this file",
    );
    Some(
        finding
            .help("move it among the recipes that the launcher copies")
            .cause(format!("misplaced {}", end.row.config.key)),
    )
}

/// A Bash launcher passes a selector on unread, and srt-slurm finds out on the runner.
fn selectors(cx: &Context, out: &mut Output) {
    let project = cx.project();
    for row in stops::rows_and_evals(cx)
        .iter()
        .filter(|row| !recipe::is_bound(project, &row.arm))
    {
        for route in cx
            .side
            .routes(row)
            .iter()
            .filter(|route| route.status == Status::Found && route.is_recipe())
        {
            let Err(stop) = cx.side.recipes.recipe(project, row, route) else {
                continue;
            };
            if stop.kind == Obstacle::Missing {
                let problem = &stop.problem.message;
                let place =
                    Reference::of(project, row).map_or_else(|| row.place(), |named| named.place);
                let subject = format!("{}: {problem}", stop.problem.place.path);
                let mut finding = Finding::error(
                    Effect::Job,
                    subject,
                    place,
                    format!("{problem}, so the job fails"),
                );
                finding.help.clone_from(&stop.help);
                out.report(
                    finding
                        .related(stop.problem.place.clone(), "the recipe")
                        .key(&row.config.key),
                );
            }
        }
    }
}

/// Says where each key goes, if all its jobs get there.
fn confirm(cx: &Context, out: &mut Output) {
    for config in cx.direct_configs_not_in(&out.findings) {
        let rows = expand::rows(config)
            .into_iter()
            .chain(jobs::evals(cx, config));
        let routes: Vec<_> = rows.map(|row| cx.side.routes(&row)).collect();
        let routes = routes.iter().flat_map(|routes| routes.iter());
        if !config.expands_whole() || routes.clone().any(|route| route.status != Status::Found) {
            continue;
        }
        let targets: Option<BTreeSet<&str>> = routes.map(|route| route.target.as_deref()).collect();
        let Some(targets) = targets else { continue };
        let Some(first) = targets.first() else {
            continue;
        };
        let reached = match targets.len() {
            1 => format!("`{first}`"),
            recipes => format!("one of {}, all present", words::count(recipes, "target")),
        };
        out.verify(
            Some(&config.key),
            Place::file(*first),
            format!("every job of `{}` reaches {reached}", config.key),
        );
    }
}

#[cfg(test)]
mod tests {
    use super::super::fixtures::{launchers, today};
    use super::*;
    use crate::Severity;
    use crate::testing::{Repo, review};

    const ID: &str = RULE.info.id;

    #[test]
    fn a_script_that_the_launcher_names_must_exist() {
        let base = Repo::launchers();
        let report = review(
            &base,
            &base.rename(
                launchers::H200,
                "benchmarks/single_node/heron_fp8_h200_sglang.sh",
            ),
        );
        let finding = report.only(ID);
        assert_eq!(
            (finding.severity, finding.effect),
            (Severity::Error, Effect::Job)
        );
        assert!(finding.message.contains(launchers::H200));
        assert!(
            finding
                .related
                .iter()
                .any(|trace| &*trace.place.path == launchers::H200_LAUNCHER)
        );
    }

    #[test]
    fn a_second_launcher_that_misses_is_a_warning() {
        let base = Repo::launchers();
        let head = base
            .edit("configs/runners.yaml", "h200-lab_1", "h200-new_0")
            .write(
                "runners/launch_h200-new.sh",
                &base
                    .text(launchers::H200_LAUNCHER)
                    .replace("_h200$", "_hopper$"),
            );
        let report = review(&base, &head);
        assert!(!report.of(ID).is_empty());
        assert!(
            report
                .of(ID)
                .iter()
                .all(|finding| finding.severity == Severity::Warning)
        );
    }

    #[test]
    fn an_external_recipe_is_a_warning_only_in_an_overlaid_directory() {
        let named = |path| {
            launchers::edited(
                launchers::DISAGG_KEY,
                launchers::MASTER,
                "sglang/heron-1p2d",
                path,
            )
        };
        assert_eq!(
            named("sglang/heron-1p3d").only(ID).severity,
            Severity::Warning
        );
        named("gb200/heron").assert_quiet(ID);
    }

    #[test]
    fn a_recipe_that_the_launcher_does_not_copy_is_a_warning() {
        let base = Repo::launchers();
        let head = base
            .rename(
                launchers::DISAGG,
                &launchers::DISAGG.replace("sglang/", "heron/"),
            )
            .edit(launchers::MASTER, "recipes/sglang/", "recipes/heron/");
        assert!(
            review(&base, &head)
                .only(ID)
                .message
                .contains("does not copy `heron-1p2d.yaml`")
        );
    }

    #[test]
    fn a_recipe_where_the_launcher_does_not_look_is_named() {
        let base = Repo::launchers();
        let path = "benchmarks/multi_node/recipes/heron-new.yaml";
        let head = base.write(path, base.text(launchers::DISAGG)).edit(
            launchers::MASTER,
            "sglang/heron-1p2d",
            "new/heron-new",
        );
        let report = review(&base, &head);
        assert!(
            report
                .only(ID)
                .related
                .iter()
                .any(|trace| &*trace.place.path == path)
        );
        assert!(
            report
                .not_checked
                .iter()
                .all(|line| !line.why.contains("not in this repository"))
        );
    }

    #[test]
    fn a_selector_needs_a_bundle() {
        let report = launchers::edited(
            launchers::DISAGG_KEY,
            launchers::MASTER,
            "1p2d.yaml",
            "1p2d.yaml:override_a",
        );
        assert_eq!(report.only(ID).effect, Effect::Job);
    }

    #[test]
    fn a_missing_block_or_index_fails_set_up() {
        let report = today::edited(
            today::DISAGG_KEY,
            today::MASTER,
            "override_wide_eval",
            "override_wide_evl",
        );
        let finding = report.only(ID);
        assert_eq!(finding.effect, Effect::Setup);
        assert_eq!(
            finding.help.as_deref(),
            Some("did you mean `override_wide_eval`?")
        );
        let report = today::edited(today::DISAGG_KEY, today::MASTER, "latency[1]", "latency[2]");
        assert!(report.only(ID).message.contains("has 2 variants"));
    }

    #[test]
    fn any_keys_missing_recipe_fails_every_sweep() {
        let base = Repo::recipes().remove(today::AGG);
        let report = review(&base, &base.entry(today::H200_KEY));
        let finding = report.only(ID);
        assert_eq!((finding.effect, finding.preexisting), (Effect::Setup, true));
    }

    #[test]
    fn a_key_that_resolves_is_confirmed() {
        let base = Repo::recipes();
        let report = review(&base, &base.entry(today::H200_KEY));
        assert!(
            report
                .verified
                .iter()
                .any(|line| line.contains(today::H200))
        );
    }

    #[test]
    fn a_recipe_that_is_no_mapping_serves_no_row() {
        for (base, key, path, text, effect) in [
            (
                Repo::recipes(),
                today::H200_KEY,
                today::H200,
                "",
                Effect::Setup,
            ),
            (
                Repo::recipes(),
                today::AGG_KEY,
                today::AGG,
                "- a\n",
                Effect::Setup,
            ),
            (
                Repo::launchers(),
                launchers::DISAGG_KEY,
                launchers::DISAGG,
                "# Soon\n",
                Effect::Job,
            ),
        ] {
            assert_eq!(
                review(&base, &base.write(path, text).entry(key))
                    .only(ID)
                    .effect,
                effect
            );
        }
    }

    #[test]
    fn a_recipe_that_the_change_removes_is_not_left_to_srt_slurm() {
        let base = Repo::launchers();
        let report = review(
            &base,
            &base.remove(launchers::DISAGG).entry(launchers::DISAGG_KEY),
        );
        assert_eq!(report.only(ID).severity, Severity::Error);
    }

    #[test]
    fn a_recipes_name_needs_its_prefix() {
        let report = launchers::edited(launchers::DISAGG_KEY, launchers::MASTER, "=recipes/", "=");
        assert!(
            report
                .only(ID)
                .help
                .as_ref()
                .is_some_and(|help| help.starts_with("write `recipes/"))
        );
    }

    #[test]
    fn a_config_file_from_the_repositorys_root_is_not_in_the_checkout() {
        let from_root = format!("={}", super::MULTI_NODE_RECIPES);
        let report = launchers::edited(
            launchers::DISAGG_KEY,
            launchers::MASTER,
            "=recipes/",
            &from_root,
        );
        assert_eq!(
            report.only(ID).help.as_deref(),
            Some("write `recipes/sglang/heron-1p2d.yaml`")
        );
    }
}
