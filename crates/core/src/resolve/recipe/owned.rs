//! What a fragment states although the master or the workflow owns it.

use itertools::Itertools;

use super::stop::{Obstacle, Stop};
use super::value::Value;
use crate::project::Project;
use crate::upstream::recipes as upstream;
use crate::{Place, Trace, words};

/// Looks at every block of the file, selected or not, as upstream does.
pub(super) fn check(
    project: &Project,
    file: &Value,
    agentic: bool,
    multinode: bool,
) -> Result<(), Stop> {
    let mut found = Vec::new();
    if file.stated(&["base"]).is_none() {
        gather(file, false, agentic, multinode, &mut found);
    } else {
        for (name, block) in file.fields() {
            gather(
                block,
                name != "base" && !multinode,
                agentic,
                multinode,
                &mut found,
            );
        }
    }
    found.retain(|(name, _)| binder_names(project, name.rsplit('.').next().unwrap_or(name)));
    let Some((_, first)) = found.first() else {
        return Ok(());
    };
    let names = found.iter().map(|(name, _)| name).sorted().dedup();
    let message = format!(
        "the recipe states {}, which the launcher sets from the master",
        words::quoted(names)
    );
    Err(Stop::new(Obstacle::OwnedKey, first.clone(), message)
        .help("remove it from the recipe, even if its value is the right one")
        .details(
            found[1..]
                .iter()
                .map(|(name, place)| Trace::new(place.clone(), format!("`{name}` is stated here"))),
        ))
}

fn gather(
    block: &Value,
    may_set_conc: bool,
    agentic: bool,
    multinode: bool,
    found: &mut Vec<(String, Place)>,
) {
    let mut keys = upstream::OWNED_KEYS.to_vec();
    if !multinode {
        keys.push(upstream::OWNED_ON_ONE_NODE);
    }
    found.extend(
        keys.into_iter()
            .filter_map(|keys| Some((keys.join("."), block.stated(keys)?.place.clone()))),
    );
    for (name, value) in block
        .at(&["benchmark", "env"])
        .into_iter()
        .flat_map(Value::fields)
    {
        if upstream::binds_variable(name, agentic, multinode) && !(may_set_conc && name == "CONC") {
            found.push((format!("benchmark.env.{name}"), value.place.clone()));
        }
    }
    block.walk("", &mut |name, value| {
        let mut parts = name.rsplit('.');
        let variable = parts.next().unwrap_or_default();
        if upstream::VERSION_VARIABLES
            .iter()
            .any(|(_, known)| *known == variable)
            && matches!(parts.next(), Some("env" | "environment"))
        {
            found.push((name.to_owned(), value.place.clone()));
        }
    });
}

/// Our tables may be older or newer than this revision. Where its binder is there to read, a name
/// counts only if the binder has it too.
pub(super) fn binder_names(project: &Project, name: &str) -> bool {
    let source = project
        .first_text(&[upstream::BINDER])
        .filter(|(_, text)| !text.is_empty());
    source.is_none_or(|(_, text)| {
        [name]
            .into_iter()
            .chain(upstream::without_role(name))
            .any(|name| text.contains(&format!("\"{name}\"")))
    })
}
