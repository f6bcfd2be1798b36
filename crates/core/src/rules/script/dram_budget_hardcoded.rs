use std::collections::HashSet;

use sweepcheck_shell::{EventKind, Text};

use super::subjects::{self, Followed};
use crate::resolve::launcher::{ScriptRun, place};
use crate::rules::{Context, Effect, Finding, Output, Rule, RuleId, RuleInfo, Scope};
use crate::{Setting, words};

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::DramBudgetHardcoded.into_str(),
        summary: "A script sizes its DRAM offload without the budget that it is given",
        explanation: "The planner works out each row's share of the node's memory, passes it as \
            `TOTAL_CPU_DRAM_GB`, and publishes it with the result. A pool of some other size makes that label \
            wrong, and the comparison between systems unfair.\n\n\
            The script is followed a second time with a budget that the pool exceeds, and is reported if nothing that it \
            starts changes. Overwriting the variable with a constant is reported too. A pool that is checked \
            against the budget, and a HiCache that is sized by ratio, are left alone.",
        example: "export LMCACHE_MAX_LOCAL_CPU_SIZE=200  # should come from $TOTAL_CPU_DRAM_GB",
    },
    scope: Scope::Side,
    works_on_hunks: false,
    check,
};

const BUDGET: &str = "TOTAL_CPU_DRAM_GB";

fn check(cx: &Context, out: &mut Output) {
    let mut varied = HashSet::new();
    for followed in subjects::followed(cx) {
        let offloads = |row: &crate::expand::Row| {
            row.arm.kv_offloading() != "none"
                && varied.insert((row.config.key.clone(), row.arm.index))
        };
        let mut finding = overwritten(&followed);
        if finding.is_none() && followed.row.as_ref().is_some_and(offloads) {
            finding = ignored(&followed.run);
        }
        if let Some(finding) = finding {
            let help = format!("derive the size from `${BUDGET}`, and set the share in the config");
            out.report(followed.blame(finding.help(help)));
        }
    }
}

/// The script assigns a number to the variable, whatever it was given.
fn overwritten(followed: &Followed) -> Option<Finding> {
    let assigned = |run: &ScriptRun| {
        run.transcript
            .events
            .iter()
            .rev()
            .find_map(|event| match &event.kind {
                EventKind::Assign { name, value, .. } if **name == *BUDGET => {
                    Some((place(&event.place), value.known()?.parse::<u64>().ok()?))
                }
                _ => None,
            })
    };
    let run = &followed.run;
    let (at, value) = assigned(run)?;
    // A budget that is only capped or defaulted still decides.
    if run.input(BUDGET)?.is("") || assigned(&run.with(BUDGET, "1")?) != Some((at.clone(), value)) {
        return None;
    }
    let message = format!(
        "this replaces the row's `{BUDGET}` with a constant, so the result is published under a budget that it did not run with"
    );
    Some(Finding::warning(Effect::Result, &run.path, at, message).cause("overwritten"))
}

/// Everything that the script starts or writes, up to its last server.
fn set_up(run: &ScriptRun) -> Vec<Text> {
    let last = run
        .processes()
        .filter(|process| process.is_server())
        .last()
        .map(|process| process.event);
    let end = run
        .transcript
        .events
        .iter()
        .position(|event| last.is_some_and(|last| std::ptr::eq(last, event)));
    let mut texts = Vec::new();
    for event in &run.transcript.events[..end.map_or(0, |end| end + 1)] {
        match &event.kind {
            EventKind::Command(command) => {
                texts.extend(
                    command
                        .argv
                        .iter()
                        .chain(&command.stdin)
                        .map(|word| word.text.clone()),
                );
                texts.extend(
                    command
                        .env
                        .iter()
                        .filter(|var| &*var.name != BUDGET)
                        .filter_map(|var| var.value.clone()),
                );
            }
            EventKind::Write { text, .. } => texts.push(text.text.clone()),
            EventKind::Exit { .. } => texts.push("exit".into()),
            _ => {}
        }
    }
    texts
}

fn is_pool_size(setting: &&Setting) -> bool {
    let name = setting.name.to_lowercase().replace('_', "-");
    let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
    has(&["offload", "cpu", "hicache", "host-cache", "dram"])
        && has(&["size", "bytes", "gb"])
        && !has(&["chunk", "page", "block", "batch"])
}

/// A budget that the pool just exceeds. A guard that lets it through does not check the pool.
fn too_small_for(pool: &Setting, budget: u64) -> u64 {
    const GIB: u64 = 1 << 30;
    let digits = pool
        .value
        .split(|c: char| !c.is_ascii_digit())
        .next()
        .unwrap_or_default();
    let size: u64 = digits.parse().unwrap_or(0);
    let gigabytes = if size >= GIB { size / GIB } else { size };
    gigabytes.min(budget).saturating_sub(1).max(1)
}

fn ignored(run: &ScriptRun) -> Option<Finding> {
    let budget: u64 = run.input(BUDGET)?.known()?.parse().ok()?;
    if budget <= 1 {
        return None;
    }
    let effective = run.effective();
    let server = effective.servers().next()?;
    let pool = server
        .args
        .iter()
        .chain(&server.env)
        .filter(is_pool_size)
        .find(|setting| {
            setting.name != BUDGET && setting.known().is_some_and(|value| value != "0")
        })?;
    if !subjects::is_complete(run)
        || set_up(run) != set_up(&run.with(BUDGET, &too_small_for(pool, budget).to_string())?)
    {
        return None;
    }
    let message = format!(
        "`{}` is `{}` whatever `{BUDGET}` is, so the result is published under a budget that it did not run with",
        pool.name,
        words::clipped(&pool.value)
    );
    Some(Finding::warning(
        Effect::Result,
        &run.path,
        pool.place.clone(),
        message,
    ))
}

#[cfg(test)]
mod tests {
    use super::super::fixture::*;
    use crate::testing::{Repo, review};

    const ID: &str = "dram-budget-hardcoded";

    fn offloading(before: &str, flags: &str) -> crate::Report {
        let row =
            "kv-offloading: dram, kv-offload-backend: { name: hicache }, total-cpu-dram-gb: 800";
        let base = Repo::launchers().edit("configs/nvidia-master.yaml", "kv-offloading: none", row);
        let head = base.edit(AGENTIC, "python3 -m", &format!("{before}\npython3 -m"));
        review(
            &base,
            &head.edit(
                AGENTIC,
                "--ep-size",
                &format!("--enable-hierarchical-cache {flags} --ep-size"),
            ),
        )
    }

    #[test]
    fn a_constant_pool_and_an_overwritten_budget_are_reported() {
        assert!(
            offloading("", "--hicache-size 200")
                .only(ID)
                .message
                .contains("`200`")
        );
        assert!(
            offloading(
                "TOTAL_CPU_DRAM_GB=2500",
                "--hicache-size $TOTAL_CPU_DRAM_GB"
            )
            .only(ID)
            .message
            .contains("constant")
        );
    }

    #[test]
    fn derived_checked_and_relative_sizes_are_left_alone() {
        offloading("", "--hicache-size $((TOTAL_CPU_DRAM_GB / TP))").assert_quiet(ID);
        offloading(
            "((200 <= TOTAL_CPU_DRAM_GB)) || exit 1",
            "--hicache-size 200",
        )
        .assert_quiet(ID);
        offloading("", "--hicache-ratio 2").assert_quiet(ID);
    }

    #[test]
    fn a_guard_that_does_not_check_the_pool_excuses_nothing() {
        offloading(
            "((TOTAL_CPU_DRAM_GB >= 64)) || exit 1",
            "--hicache-size 200",
        )
        .only(ID);
    }
}
