use crate::expand::{self, Row};
use crate::project::paths::FileKind;
use crate::resolve::recipe::{self, Reference};
use crate::rules::{Context, Effect, Finding, Output, Rule, RuleId, RuleInfo, Scope, Severity};
use crate::{Place, Status, words};

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::VariantUnused.into_str(),
        summary: "The change adds a variant to a recipe, and no row selects it",
        explanation: "Its settings then never run. It is a warning when a new row still names an old variant of \
            the same recipe, as a copied row does, and otherwise a note.\n\n\
            A variant that only an eval selects is in use. Variants that the base has too are left alone, and \
            so is a recipe whose rows do not all reach it.",
        example: "srt-recipe: agg.yaml:override_c4  # the new row is for the new override_c8",
    },
    scope: Scope::Change,
    works_on_hunks: false,
    check,
};

/// A job of the recipe, and the variant or the pattern that it runs.
struct Selection {
    row: Row,
    selector: String,
    /// Where a job that the base does not have names its variant outright.
    newly_named: Option<Place>,
}

fn check(cx: &Context, out: &mut Output) {
    for file in cx
        .change
        .files
        .iter()
        .filter(|file| FileKind::of(&file.path) == FileKind::Recipe)
    {
        let old = recipe::variant_names(&cx.change.base, file.base_path());
        let was_there = |name: &str| old.iter().any(|(other, _)| other == name);
        let mut added = recipe::variant_names(&cx.change.head, &file.path);
        added.retain(|(name, _)| !was_there(name));
        if added.is_empty() {
            continue;
        }
        let Some(selections) = selections(cx, &file.path).filter(|found| !found.is_empty()) else {
            continue;
        };
        let copied = selections
            .iter()
            .find(|job| job.newly_named.is_some() && was_there(&job.selector));
        for (name, place) in added {
            let block = name.split('[').next().unwrap_or_default();
            let selects =
                |job: &Selection| job.selector == name || words::wildcard(&job.selector, block);
            if selections.iter().any(selects) {
                continue;
            }
            let severity = if copied.is_some() {
                Severity::Warning
            } else {
                Severity::Note
            };
            let message =
                format!("no row selects the new variant `{name}`, so its settings never run");
            let mut finding = Finding::new(
                severity,
                Effect::Hygiene,
                format!("{} {name}", file.path),
                place,
                message,
            );
            if let Some(Selection {
                row,
                selector,
                newly_named: Some(place),
            }) = copied
            {
                finding = finding.related(
                    place.clone(),
                    format!("this new row selects the old `{selector}`"),
                );
                finding = finding.key(&row.config.key);
            }
            out.report(
                finding
                    .help("select it in the row that it is meant for, or remove it")
                    .cause(&file.path),
            );
        }
    }
}

/// `None` if a job that names the recipe does not reach it, so that its variant is not known.
fn selections(cx: &Context, path: &str) -> Option<Vec<Selection>> {
    let project = cx.project();
    let masters = project.masters();
    let mut selections = Vec::new();
    for row in masters.configs.iter().flat_map(expand::rows) {
        let has_own_eval = Reference::both(project, &row).count() > 1;
        let jobs = if has_own_eval {
            vec![row.as_eval(), row]
        } else {
            vec![row]
        };
        for row in jobs {
            let Some(reference) = Reference::of(project, &row).filter(|named| named.path == path)
            else {
                continue;
            };
            for route in cx.head.routes(&row).iter() {
                if route.status != Status::Found {
                    return None;
                }
                let is_newly_named =
                    reference.selector.is_some() && cx.comparison.job(&row, route).is_none();
                let newly_named = if is_newly_named {
                    Some(reference.place.clone())
                } else {
                    None
                };
                let selector = route.variant.clone().unwrap_or_else(|| "*".into());
                selections.push(Selection {
                    row: row.clone(),
                    selector,
                    newly_named,
                });
            }
        }
    }
    Some(selections)
}

#[cfg(test)]
mod tests {
    use crate::Severity;
    use crate::rules::today::{DISAGG, DISAGG_KEY, MASTER, edited};
    use crate::testing::{Repo, review};

    const ID: &str = super::RULE.info.id;
    const VARIANT: &str =
        "\noverride_small:\n  roles: { decode: { args: { cuda-graph-max-bs: 4 } } }\n";

    #[test]
    fn a_new_row_that_still_names_an_old_variant_makes_it_a_warning() {
        let base = Repo::recipes();
        let head = base.append(DISAGG, VARIANT).entry(DISAGG_KEY);
        assert_eq!(review(&base, &head).only(ID).severity, Severity::Note);
        let with_row = |selector: &str| {
            let worker = "{ num-worker: 1, gpus-per-worker: 4, tp: 4, ep: 1, dp-attn: false }";
            let row = format!(
                "- {{ conc-list: [2], srt-recipe: \"disagg.yaml:{selector}\", prefill: {worker}, decode: {worker} }}\n      - conc-list: [1024]"
            );
            review(&base, &head.edit(MASTER, "- conc-list: [1024]", &row))
        };
        assert_eq!(
            with_row("zip_override_latency[0]").only(ID).severity,
            Severity::Warning
        );
        with_row("override_small").assert_quiet(ID);
    }

    #[test]
    fn a_new_item_of_a_zip_block_is_a_variant() {
        assert!(
            edited(DISAGG_KEY, DISAGG, "[1, 3]", "[1, 3, 5]")
                .only(ID)
                .message
                .contains("latency[2]`")
        );
    }

    #[test]
    fn an_evals_variant_and_an_old_one_are_left_alone() {
        let base = Repo::recipes().append(DISAGG, VARIANT);
        let head = base
            .edit(DISAGG, "wide_eval", "long")
            .edit(MASTER, "wide_eval", "long");
        review(&base, &head.entry(DISAGG_KEY)).assert_quiet(ID);
    }
}
