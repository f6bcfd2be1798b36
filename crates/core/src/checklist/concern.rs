//! Which keys a sign-off speaks for.

use std::rc::Rc;

use crate::expand;
use crate::plan::Reach;
use crate::project::Config;
use crate::rules::Context;

/// The keys that the change reaches. A submission often adds a branch of its own to a launcher, so
/// where there is one, the launcher's other keys are left out if they run just as they did.
pub(super) fn keys(cx: &Context) -> Vec<Rc<Config>> {
    let reached = &cx.plan.reached;
    let compares = reached.iter().any(Reach::is_direct);
    let is_unaltered = |reach: &Reach| {
        let is_launcher = |path: &str| path.contains("runners/");
        reach.touches.iter().all(|touch| is_launcher(&touch.path))
            && cx.comparison.run_as_before(&expand::sample(&reach.config))
    };
    let concerned = reached
        .iter()
        .filter(|reach| reach.is_direct() || !compares || !is_unaltered(reach));
    concerned.map(|reach| reach.config.clone()).collect()
}
