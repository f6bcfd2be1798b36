//! The repository's review checklist: each item's state and evidence, the sign-off, and its verification.

mod assessment;
mod cite;
mod concern;
mod items;
mod links;
mod ownership;
mod scope;
mod signoff;
mod template;
#[cfg(test)]
mod tests;
mod topic;
mod trigger;

use std::collections::HashSet;
use std::rc::Rc;

pub use assessment::{Assessment, Blank, Evidence, Item, OwnerGroup, Ownership, Signoff, State};
use items::Judge;
pub(crate) use items::{REUSE_CHECK, Sweep, reuse_commands};
pub use links::{Served, recipe_pulls};
pub use signoff::{Answers, Outcome, Problem};
use template::Checkbox;
use topic::Topic;
pub use trigger::defuse;

use crate::project::{Config, Policy};
use crate::rules::policy;
use crate::rules::{Context, NotChecked, Output};
use crate::store::Memo;
use crate::{Options, Place, Status};

/// `output` holds what the rules said, before any finding was silenced. What cannot be checked
/// is added to it. `concerned` remembers the keys that the sign-off speaks for.
pub(crate) fn assess(
    cx: &Context,
    output: &mut Output,
    concerned: &Memo<(), Vec<Rc<Config>>>,
) -> Assessment {
    let mut skip = |why: &str| {
        output
            .not_checked
            .push(NotChecked::new("the sign-off checklist", why));
        Assessment::default()
    };
    if cx.change.hunks_only {
        return skip("its template is on the base branch, and the diff has no base");
    }
    let found = cx
        .tip
        .checklist()
        .and_then(|(path, text)| Some((path, template::extract(&text)?)));
    let Some((path, (line, text))) = found else {
        return skip("the base branch has no PR_REVIEW_CHECKLIST.md with a template");
    };
    // A sign-off is about the change, even when every key is being reviewed.
    let configs = concerned.get(cx.project().store(), (), || concern::keys(cx));
    let options = cx.options.all.then(|| Options {
        all: false,
        ..cx.options.clone()
    });
    let cx = &Context {
        configs: &configs,
        options: options.as_ref().unwrap_or(cx.options),
        ..*cx
    };
    let judge = Judge::new(cx, output);
    let pull = cx.options.pull.as_ref();
    let signoff = Signoff {
        template: text.split(trigger::TRIGGER).map(str::to_owned).collect(),
        source: cite::tip(cx, &Place::line(path, line), "The template"),
        commit: cx.change.head.name.clone(),
        applied_to: cx
            .change
            .placement
            .as_ref()
            .map(|_| cx.change.base.name.clone()),
        scope: scope::sentence(cx),
        served: judge.served(),
        artifact: pull.and_then(items::artifact_page),
        ownership: ownership::assess(cx),
        checks: judge.unboxed(),
        targets: targets(cx),
        existing: pull.map(items::posted_signoffs).unwrap_or_default(),
        signed_by: pull
            .iter()
            .flat_map(|pull| pull.signoffs())
            .map(|posted| posted.author.clone())
            .collect(),
        run: pull.and_then(Sweep::of).map(|sweep| sweep.id.to_owned()),
        takes_use: cx.tip.states(Policy::USE_COMMAND),
        linked: pull.map(|pull| pull.linked.clone()).unwrap_or_default(),
    };
    Assessment {
        checklist: checklist(&judge, &template::checkboxes(&text)),
        signoff: Some(signoff),
    }
}

/// Whether a comment has the template's opening line, and boxes.
pub(crate) fn is_signoff(text: &str) -> bool {
    text.contains(trigger::TRIGGER) && !template::checkboxes(text).is_empty()
}

fn checklist(judge: &Judge, boxes: &[Checkbox]) -> Vec<Item> {
    let topics = topic::assign(boxes);
    let text_of = |topic| {
        boxes
            .iter()
            .zip(&topics)
            .find(|(_, known)| known.is_some_and(|known| known.topic == topic))
    };
    let recipe = text_of(Topic::Recipe).map_or("", |(checkbox, _)| checkbox.text);
    let item = |(checkbox, known): (&Checkbox, &Option<&topic::Known>)| {
        let verdict = judge.item(
            known.map(|known| known.topic),
            recipe,
            text_of(Topic::RecipeLink).is_some(),
        );
        let (id, title) = known.map_or_else(
            || topic::name(checkbox.text),
            |known| (known.id.into(), known.title.into()),
        );
        Item {
            nested: checkbox.nested,
            ..verdict.named(&id, &title, &defuse(checkbox.text))
        }
    };
    boxes.iter().zip(&topics).map(item).collect()
}

/// What each key that the change concerns directly runs.
fn targets(cx: &Context) -> Vec<Evidence> {
    let mut targets = Vec::new();
    let mut seen = HashSet::new();
    for row in policy::submitted(cx).flat_map(crate::expand::rows) {
        for route in cx.head.routes(&row).iter() {
            let key = &row.config.key;
            let status = cx.comparison.status(route).name();
            if seen.insert((key.clone(), route.target.clone())) {
                targets.push(match route.target.as_deref() {
                    Some(target) if route.status == Status::Found => {
                        cite::place(cx, &Place::file(target), format!("`{key}` runs `{target}`"))
                    }
                    Some(target) => cite::place(
                        cx,
                        &row.place(),
                        format!("`{key}` names `{target}` ({status})"),
                    ),
                    None => cite::place(
                        cx,
                        &row.place(),
                        format!("`{key}` reaches no target ({status})"),
                    ),
                });
            }
        }
    }
    targets
}
