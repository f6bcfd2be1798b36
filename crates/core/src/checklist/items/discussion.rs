//! What the pull request's comments and labels say.

use super::sweep::{Sweep, unfetched};
use super::{Judge, Verdict};
use crate::checklist::{Evidence, State};
use crate::project::Policy;
use crate::upstream::launch::{FULL_SWEEPS, TRIMMED_SWEEP};
use crate::{Activity, Comment, Pull, words};

/// The id of the check that looks for the command.
pub(crate) const REUSE_CHECK: &str = "reuse";
const REUSE: &str = "/reuse-sweep-run";

pub(in crate::checklist) fn posted_signoffs(pull: &Pull) -> Vec<Evidence> {
    let cite = |posted: &Comment| {
        Evidence::page(
            format!("`{}` has posted a sign-off.", posted.author),
            &posted.url,
        )
    };
    pull.signoffs().map(cite).collect()
}

/// Without a member's token, GitHub shows a private member as a contributor, or as nothing.
fn may_be_member(judge: &Judge, comment: &Comment) -> bool {
    let login = format!("@{}", comment.author);
    let is_owner = judge.cx.tip.owners().is_some_and(|file| {
        file.lines
            .iter()
            .flat_map(|line| &line.owners)
            .any(|owner| owner.eq_ignore_ascii_case(&login))
    });
    comment.association == "CONTRIBUTOR" || is_owner
}

/// The comment's last reuse command, which is a whole line, and the run that it pins.
fn command(comment: &Comment, takes_use: bool) -> Option<Option<&str>> {
    comment.body.lines().rev().find_map(|line| {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            [REUSE] => Some(None),
            [name, run] if name == REUSE || (takes_use && name == "/use") => {
                run.parse::<u64>().is_ok().then_some(Some(run))
            }
            _ => None,
        }
    })
}

/// The conversation's reuse commands, oldest first, each with the run that it pins.
pub(crate) fn reuse_commands(
    activity: &Activity,
    takes_use: bool,
) -> Vec<(&Comment, Option<&str>)> {
    let comments = activity.comments.iter();
    comments
        .filter(|comment| comment.in_conversation)
        .filter_map(|comment| Some((comment, command(comment, takes_use)?)))
        .collect()
}

pub(super) fn reuse(judge: &Judge) -> Option<Verdict> {
    let tip = judge.cx.tip;
    if judge.cx.plan.jobs.is_empty() || !tip.mentions(Policy::REUSE_COMMAND) {
        return None;
    }
    if !tip.states(Policy::REUSE_COMMAND) {
        return Some(Verdict::reviewer(
            "The verifier speaks of reuse in words that sweepcheck does not understand.",
        ));
    }
    let Some((pull, activity)) = judge
        .cx
        .options
        .pull
        .as_ref()
        .and_then(|pull| Some((pull, pull.activity.as_ref()?)))
    else {
        return Some(Verdict::reviewer(unfetched(judge)));
    };
    let takes_use = tip.states(Policy::USE_COMMAND);
    let green = Sweep::of(pull).map(|sweep| sweep.id);
    let commands = reuse_commands(activity, takes_use);
    let authorised = commands.iter().rfind(|(comment, _)| comment.is_by_writer());
    let possible = commands
        .iter()
        .rfind(|(comment, _)| may_be_member(judge, comment));
    let Some((comment, pinned)) = authorised.or(possible) else {
        // The verifier has only warned of this since it came to take `/use`.
        let state = if takes_use {
            State::Reviewer
        } else {
            State::Fails
        };
        let wanted = format!("{REUSE} {}", green.unwrap_or("RUN_ID"));
        let nobody = if commands.is_empty() {
            "Nobody"
        } else {
            "Nobody with write access"
        };
        let summary = format!(
            "{nobody} has commented `{wanted}`, and without it the results are not published."
        );
        let outsiders = commands.iter().map(|(comment, _)| {
            Evidence::page(
                format!("`{}` gave the command, and is no member", comment.author),
                &comment.url,
            )
        });
        return Some(Verdict::new(state, summary).with(outsiders));
    };
    let author = &comment.author;
    let verdict = Verdict::new(State::Holds, format!("`{author}` has asked to reuse the green run."))
        .doubted_if(
            authorised.is_none(),
            format!("`{author}` gave the command, and may not have write access: only a member's token shows a private member as one."),
        )
        .doubted_if(green.is_none(), "The command is there, but no green run was found.")
        .unless(pinned.zip(green).filter(|(pinned, green)| pinned != green).map(|(pinned, green)| {
            format!("The command pins run {pinned}, but the newest green run is {green}.")
        }));
    Some(verdict.with([Evidence::page("The reuse command", &comment.url)]))
}

pub(super) fn labels(judge: &Judge) -> Option<Verdict> {
    if judge.cx.plan.jobs.is_empty() {
        return None;
    }
    let pull = judge.cx.options.pull.as_ref()?;
    let full: Vec<&String> = pull
        .labels
        .iter()
        .filter(|label| FULL_SWEEPS.contains(&label.as_str()))
        .collect();
    let is_trimmed = pull.labels.iter().any(|label| label == TRIMMED_SWEEP);
    let verdict = Verdict::new(
        State::Holds,
        format!("The PR is labelled {}.", words::quoted(&full)),
    )
    .doubted_if(
        full.is_empty(),
        "The PR has no label that is known to start a full sweep.",
    )
    .doubted_if(
        is_trimmed,
        format!("Set-up may refuse `{TRIMMED_SWEEP}` beside a full-sweep label."),
    )
    .doubted_if(
        full.len() > 1,
        format!("Set-up refuses {} together.", words::quoted(&full)),
    )
    .unless(
        pull.label_against_reuse()
            .map(|label| format!("The label `{label}` rules out reuse.")),
    );
    Some(verdict)
}
