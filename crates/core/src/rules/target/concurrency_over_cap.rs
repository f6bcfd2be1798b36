use super::shape::Parallelism;
use crate::project::Workload;
use crate::resolve::{RoleKind, recipe};
use crate::rules::{Context, Effect, Finding, FollowedJob, Output, Rule, RuleId, RuleInfo, Scope};
use crate::upstream::Engine;
use crate::words;

pub(super) const RULE: Rule = Rule {
    info: RuleInfo {
        id: RuleId::ConcurrencyOverCap.into_str(),
        summary: "A point's concurrency is above what its workers admit together",
        explanation: "The rest of the requests wait in a queue, so the point repeats a lower one's throughput \
            with a longer time to the first token. Merged keys do this too, so it is a note.\n\n\
            The cap is `max-running-requests`, `max-num-seqs` or `max_batch_size` of the workers that decode. \
            Except in SGLang, it counts for each data-parallel rank. A disaggregated row may exceed it by \
            half, since some requests are in prefill. Agentic rows are left alone: their sessions are not all \
            active at once.",
        example: "- { tp: 8, conc-list: [128, 256] }  # the script has --max-running-requests 128",
    },
    scope: Scope::Side,
    works_on_hunks: false,
    check,
};

fn check(cx: &Context, out: &mut Output) {
    let is_judged = |job: &&FollowedJob| {
        matches!(job.row.arm.workload, Workload::Fixed { .. }) && cx.is_direct(&job.row.config.key)
    };
    for job in cx.followed_jobs().iter().filter(is_judged) {
        for finding in over_cap(job).into_iter().flatten() {
            out.report(finding.key(&job.row.config.key).cause("cap"));
        }
    }
}

/// A finding for each of the row's concurrencies that is too high. `None` if the cap is not known.
fn over_cap(job: &FollowedJob) -> Option<Vec<Finding>> {
    let row = &job.row;
    let (role, worker) = *recipe::workers(row).last()?;
    let (engine, server, shape) = Parallelism::of_role(job, role)?;
    let cap = match engine {
        Engine::Sglang => server.arg(&["max-running-requests"]),
        _ => server.arg(&["max-num-seqs", "max-batch-size"]),
    }?;
    let each: u64 = cap.known()?.parse().ok()?;
    let ranks = match engine {
        Engine::Sglang if shape.dp_attention?.value == 1 => 1,
        Engine::Sglang | Engine::Vllm | Engine::Tokenspeed => shape.dp?.value,
        _ if shape.dp_attention?.value == 1 => worker.gpus_used(),
        _ => shape.dp?.value,
    };
    let queues = u64::from(worker.count)
        .saturating_mul(ranks.into())
        .saturating_mul(shape.pp?.value.into());
    let admitted = each.saturating_mul(queues);
    let tolerated = if role == RoleKind::Decode {
        admitted.saturating_add(admitted / 2)
    } else {
        admitted
    };
    let finding = |level: &u32| {
        let message = format!(
            "concurrency {level} is above the {admitted} requests that {} can run at once, so the rest wait in a queue",
            words::count(
                worker.count as usize,
                if role == RoleKind::Decode {
                    "decode worker"
                } else {
                    "worker"
                }
            )
        );
        let subject = format!("{} {} {level}", row.config.key, row.topology());
        Finding::note(
            Effect::Result,
            subject,
            row.field_place("conc-list"),
            message,
        )
        .related(cap.place.clone(), format!("`{}` is {each}", cap.name))
        .help(format!("raise `{}`, or drop the point", cap.name))
    };
    Some(
        row.conc
            .iter()
            .filter(|level| admitted > 0 && u64::from(**level) > tolerated)
            .map(finding)
            .collect(),
    )
}

#[cfg(test)]
mod tests {
    use super::super::fixtures::{launchers, today};

    const ID: &str = super::RULE.info.id;

    #[test]
    fn a_constant_cap_under_the_highest_point_is_noted() {
        let capped = |cap: &str| {
            let flag = format!("--max-running-requests {cap}");
            launchers::edited(
                launchers::H200_KEY,
                launchers::H200,
                "--max-running-requests \"$CONC\"",
                &flag,
            )
        };
        assert!(
            capped("128")
                .only(ID)
                .message
                .starts_with("concurrency 256 is above the 128")
        );
        capped("256").assert_quiet(ID);
    }

    #[test]
    fn decode_workers_add_up_and_prefill_workers_do_not_count() {
        let capped = |from, cap: u32| {
            launchers::edited(
                launchers::DISAGG_KEY,
                launchers::DISAGG,
                from,
                &format!("max-running-requests: {cap}"),
            )
        };
        assert!(
            capped("mem-fraction-static: 0.85", 16)
                .only(ID)
                .message
                .contains("32 requests that 2 decode workers")
        );
        capped("mem-fraction-static: 0.85", 40).assert_quiet(ID);
        capped("mem-fraction-static: 0.9", 1).assert_quiet(ID);
    }

    #[test]
    fn agentic_sessions_are_left_alone() {
        today::edited(
            today::AGG_KEY,
            today::AGG,
            "max-num-seqs: 32",
            "max-num-seqs: 2",
        )
        .assert_quiet(ID);
    }
}
