use std::collections::BTreeSet;

use sweepcheck_shell::path::base_name;

use crate::project::{Generation, Workload};
use crate::resolve::RoleKind;
use crate::resolve::recipe::Reference;
use crate::rules::{
    Context, Effect, Finding, FollowedJob, Output, Rule, RuleId, RuleInfo, Scope, Severity,
};
use crate::{Role, Setting, expand, words};

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::RecipeWorkloadMismatch.into_str(),
        summary: "A complete recipe runs other concurrencies or lengths than its row states",
        explanation: "A complete recipe carries its own `isl`, `osl` and `concurrencies`, and the launcher \
            does not pass the row's. If they differ, the job measures one workload and files it as another, \
            or leaves out points that the master promises.\n\n\
            A recipe that several rows share may run all of their concurrencies. Fragments are given the \
            row's workload, so they are not compared. An agentic client takes the row's concurrency, so a \
            recipe that states only others gets a note.",
        example: "benchmark:\n  concurrencies: \"512x1536\"  # the row has conc-list: [512, 2048]",
    },
    scope: Scope::Side,
    works_on_hunks: false,
    check,
};

fn check(cx: &Context, out: &mut Output) {
    if cx.project().layout.generation == Generation::Fragments {
        return;
    }
    for run in cx
        .followed_jobs()
        .iter()
        .filter(|run| run.route.is_recipe() && run.row.config.multinode)
    {
        if let Some(finding) = copied_concurrency(run) {
            out.report(finding.key(&run.row.config.key));
        }
        let (Workload::Fixed { isl, osl }, Some(client)) =
            (run.row.arm.workload, run.effective.role(RoleKind::Client))
        else {
            continue;
        };
        let key = &run.row.config.key;
        for (name, tokens) in [("isl", isl), ("osl", osl)] {
            if let Some(finding) = length(run, client, name, tokens) {
                out.report(finding.key(key).cause(format!("lengths {key}")));
            }
        }
        if let Some(finding) = concurrencies(cx, run, client) {
            out.report(finding.key(key).cause(format!("concurrencies {key}")));
        }
    }
}

fn levels(setting: &Setting) -> BTreeSet<u32> {
    setting
        .value
        .split(|c: char| !c.is_ascii_digit())
        .filter_map(|level| level.parse().ok())
        .collect()
}

/// An agentic recipe that states concurrencies, of which none is its row's.
fn copied_concurrency(run: &FollowedJob) -> Option<Finding> {
    let row = &run.row;
    let setting = run
        .effective
        .role(RoleKind::Client)?
        .arg(&["concurrencies"])?;
    let stated = levels(setting);
    if !row.is_agentic()
        || stated.is_empty()
        || row
            .arm
            .concurrencies
            .iter()
            .any(|level| stated.contains(level))
    {
        return None;
    }
    let message = format!(
        "the recipe states concurrency {}, and its row runs {}",
        words::listed(&stated),
        words::listed(&row.arm.concurrencies)
    );
    let finding = Finding::note(
        Effect::Hygiene,
        format!("{} {stated:?}", setting.place.path),
        setting.place.clone(),
        message,
    );
    let finding = finding.related(row.field_place("conc-list"), "the row");
    Some(
        finding
            .help("correct it, and check what else was sized for it")
            .cause("agentic"),
    )
}

fn length(run: &FollowedJob, client: &Role, name: &str, tokens: u32) -> Option<Finding> {
    let setting = client.arg(&[name]).filter(|setting| {
        setting
            .value
            .parse()
            .is_ok_and(|stated: u32| stated != tokens)
    })?;
    let message = format!(
        "the recipe has `{name}: {}`, and its row {tokens}, so the result is filed under a length that was \
         not measured",
        setting.value
    );
    let finding = Finding::error(
        Effect::Result,
        format!("{} {name} {} {tokens}", setting.place.path, setting.value),
        setting.place.clone(),
        message,
    );
    Some(
        finding
            .help(format!(
                "set `{name}: {tokens}`, or move the row to the other block"
            ))
            .related(run.row.field_place(name), "the row's length"),
    )
}

fn concurrencies(cx: &Context, run: &FollowedJob, client: &Role) -> Option<Finding> {
    let row = &run.row;
    let setting = client.arg(&["concurrencies"])?;
    let levels = levels(setting);
    let listed: BTreeSet<u32> = row.conc.iter().copied().collect();
    if levels == listed
        || levels.is_empty()
        || (listed.is_subset(&levels) && levels.is_subset(&of_all_rows(cx, run)))
    {
        return None;
    }
    let (severity, follows) = match words::listed(listed.difference(&levels)) {
        lost if lost.is_empty() => (
            Severity::Note,
            "the job runs points that the master does not list".to_owned(),
        ),
        lost => (Severity::Warning, format!("no result comes for {lost}")),
    };
    let message = format!(
        "`{}` runs concurrency {}, and its row lists {}, so {follows}",
        base_name(&setting.place.path),
        words::listed(&levels),
        words::listed(&listed)
    );
    let finding = Finding::new(
        severity,
        Effect::Result,
        format!("{} {levels:?} {listed:?}", setting.place.path),
        row.field_place("conc-list"),
        message,
    );
    Some(
        finding
            .help("give both the same list")
            .related(setting.place.clone(), "the recipe's concurrencies"),
    )
}

/// The concurrencies of every row that names the same recipe and selector.
fn of_all_rows(cx: &Context, run: &FollowedJob) -> BTreeSet<u32> {
    let project = cx.project();
    let named = |row: &expand::Row| {
        Reference::of(project, row).map(|reference| (reference.path, reference.selector))
    };
    let ours = named(&run.row);
    let masters = project.masters();
    let rows = masters
        .configs
        .iter()
        .filter(|config| config.multinode)
        .flat_map(expand::rows);
    rows.filter(|row| ours.is_some() && named(row) == ours)
        .flat_map(|row| row.conc)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::super::fixtures::launchers::*;
    use crate::testing::{Repo, review};

    const ID: &str = super::RULE.info.id;

    #[test]
    fn a_point_that_the_recipe_never_runs_is_reported() {
        let report = edited(DISAGG_KEY, MASTER, "[8, 32, 96]", "[8, 32, 128]");
        assert!(report.only(ID).message.ends_with("no result comes for 128"));
    }

    #[test]
    fn an_agentic_recipe_that_states_another_concurrency_is_noted() {
        let fixed = "fixed-seq-len:\n    - isl: 8192\n      osl: 1024\n      search-space:\n      - conc-list: [8, 32";
        let base = Repo::launchers().edit(
            MASTER,
            fixed,
            "agentic-coding:\n    - search-space:\n      - conc-list: [8, 32",
        );
        let base = base.edit(
            ".github/workflows/run-sweep.yml",
            "multi_node['8k1k']",
            "multi_node['agentic']",
        );
        let stating = |levels| review(&base, &base.edit(DISAGG, "8x32x96", levels));
        assert_eq!(stating("56").only(ID).severity, crate::Severity::Note);
        stating("32").assert_quiet(ID);
    }

    #[test]
    fn lengths_must_be_the_rows() {
        assert!(
            edited(DISAGG_KEY, DISAGG, "isl: 8192", "isl: 1024")
                .only(ID)
                .message
                .contains("`isl: 1024`")
        );
    }

    #[test]
    fn lists_in_any_spelling_and_order_agree() {
        edited(DISAGG_KEY, DISAGG, "\"8x32x96\"", "[96, 8, 32]").assert_quiet(ID);
    }

    #[test]
    fn rows_may_share_a_recipes_concurrencies() {
        let base = Repo::launchers();
        let narrowed = base.edit(MASTER, "[8, 32, 96]", "[8, 32]");
        review(&base, &narrowed).only(ID);
        let other = "- conc-list: [96]\n        prefill: { tp: 4, additional-settings: \
            [CONFIG_FILE=recipes/sglang/heron-1p2d.yaml] }\n        decode: { num-worker: 2, tp: 4 \
            }\n      - conc-list: [8, 32]";
        review(&base, &narrowed.edit(MASTER, "- conc-list: [8, 32]", other)).assert_quiet(ID);
    }
}
