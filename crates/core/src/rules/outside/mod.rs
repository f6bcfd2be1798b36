//! What only another repository, or an image's registry, can show.

mod cookbook_differs;
mod engine_flag_unknown;
mod image_missing;
mod recipe_field_unknown;
mod servers;
pub(super) mod srt_slurm;
#[cfg(test)]
mod testing;

use std::rc::Rc;

pub(crate) use cookbook_differs::tables as cookbook_tables;

use super::{Context, FollowedJob, Output, Rule};
use crate::project::Config;
use crate::{group, words};

pub(super) const RULES: &[Rule] = &[
    engine_flag_unknown::RULE,
    recipe_field_unknown::RULE,
    image_missing::RULE,
    cookbook_differs::RULE,
];

/// The benchmarks and evals of the keys that the change concerns directly. Nothing is fetched for any other.
fn jobs(cx: &Context) -> Vec<FollowedJob> {
    let configs: Vec<Rc<Config>> = cx
        .configs
        .iter()
        .filter(|config| cx.is_direct(&config.key))
        .cloned()
        .collect();
    let mut jobs = Context {
        configs: &configs,
        ..*cx
    }
    .followed_jobs();
    jobs.extend(
        configs
            .iter()
            .flat_map(|config| super::jobs::followed_evals(cx, config))
            .flatten(),
    );
    jobs
}

/// What a rule could not check, so that each reason is given once.
#[derive(Default)]
struct Doubts(Vec<(String, String)>);

impl Doubts {
    fn add(&mut self, subject: &str, why: impl Into<String>) {
        self.0.push((why.into(), subject.to_owned()));
    }

    fn is_about(&self, subject: &str) -> bool {
        self.0.iter().any(|(_, own)| own == subject)
    }

    /// `what` is completed by the subjects.
    fn report(self, out: &mut Output, what: &str) {
        for (why, mut subjects) in group::by_key(self.0) {
            subjects.sort();
            subjects.dedup();
            let subjects = match &subjects[..] {
                [first, others @ ..] if others.len() > 1 => {
                    format!("`{first}` and {} more", others.len())
                }
                few => words::quoted(few),
            };
            out.skip(format!("{what} {subjects}"), why);
        }
    }
}
