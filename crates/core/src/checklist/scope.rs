//! The sentence with which a sign-off's detail section opens.

use crate::rules::{Context, policy};
use crate::{group, words};

/// What the change does to the keys that it submits. `None` if it submits none.
pub(super) fn sentence(cx: &Context) -> Option<String> {
    let deeds = policy::submitted(cx).map(|config| {
        let change = cx.comparison.key(config);
        let deed = match &change.before {
            None => ("adds", format!(" on `{}`", config.image)),
            Some(before) if before.image != config.image => (
                "moves",
                format!(" from `{}` to `{}`", before.image, config.image),
            ),
            Some(_) if change.edited => ("edits", String::new()),
            Some(_) if !change.touches.is_empty() => ("changes the files of", String::new()),
            Some(_) => ("reruns", String::new()),
        };
        (deed, &config.key)
    });
    let clauses: Vec<String> = group::by_key(deeds)
        .into_iter()
        .map(|((verb, ending), keys)| format!("{verb} {}{ending}", words::quoted(keys)))
        .collect();
    if clauses.is_empty() {
        None
    } else {
        Some(format!("The PR {}.", clauses.join("; ")))
    }
}
