//! Which keys a sign-off speaks for.

use std::rc::Rc;

use crate::expand;
use crate::plan::Reach;
use crate::project::Config;
use crate::resolve::Revision;
use crate::rules::Context;

/// The keys that the change reaches. A submission often adds a branch of its own to a launcher, so
/// where there is one, the launcher's other keys are left out if they run just as they did.
pub(super) fn keys(cx: &Context) -> Vec<Rc<Config>> {
    let reached = &cx.plan.reached;
    let compares = reached.iter().any(Reach::is_direct);
    let is_unaltered = |reach: &Reach| {
        let is_launcher = |path: &str| path.contains("runners/");
        reach.touches.iter().all(|touch| is_launcher(&touch.path))
            && reach
                .before
                .as_ref()
                .is_some_and(|before| outline(cx.base, before) == outline(cx.head, &reach.config))
    };
    let concerned = reached.iter().filter(|reach| reach.is_direct() || !compares || !is_unaltered(reach));
    concerned.map(|reach| reach.config.clone()).collect()
}

/// Each target of the key, and every name and value that it runs with.
fn outline(side: &Revision, config: &Rc<Config>) -> Vec<String> {
    let mut outline = Vec::new();
    for row in expand::sample(config) {
        for route in side.routes(&row).iter() {
            outline.extend([route.status.name().to_owned()].into_iter().chain(route.target.clone()));
            for role in side.effective(&row, route).iter().flat_map(|effective| &effective.roles) {
                outline.extend(
                    role.settings().flat_map(|setting| [setting.name.clone(), setting.value.clone()]),
                );
            }
        }
    }
    outline
}
