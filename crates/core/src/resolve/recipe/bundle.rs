//! A recipe file to the variants that a selector picks from it.

use std::rc::Rc;

use itertools::Itertools;

use super::stop::{Obstacle, Stop};
use super::value::{Null, Value};
use crate::store::Snapshot;
use crate::{Place, Trace, limits, words};

const OVERRIDE: &str = "override_";
const ZIP: &str = "zip_override_";

#[derive(Clone, Debug)]
pub(crate) struct Variant {
    /// `override_x` or `zip_override_x[0]`; a plain file's one variant has none.
    pub name: Option<String>,
    /// Where its block begins.
    pub place: Place,
    pub recipe: Value,
}

impl Variant {
    pub(super) fn label(&self) -> String {
        match &self.name {
            Some(name) => format!("`{name}`"),
            None => "the recipe".to_owned(),
        }
    }
}

/// A file that is there, if it loads as a mapping.
pub(super) fn load(snapshot: &Snapshot, path: &str) -> Result<Rc<Value>, Stop> {
    let root = snapshot
        .yaml_root(path)
        .filter(|root| root.is_map() && !snapshot.is_excerpt(path));
    let unread = |why: &str| {
        Stop::new(
            Obstacle::Unknown,
            Place::file(path),
            format!("`{path}` {why}"),
        )
    };
    let file = root.and_then(|root| snapshot.parsed(path, |path, _| Value::read(path, &root)));
    let file = file.ok_or_else(|| unread("does not load as a YAML mapping"))?;
    if file.size() > limits::RECIPE_VALUES {
        return Err(unread(&format!(
            "has over {} values",
            limits::RECIPE_VALUES
        )));
    }
    Ok(file)
}

/// A recipe that is empty, or is sound YAML of another kind, can serve no row.
pub(super) fn check_mapping(snapshot: &Snapshot, path: &str) -> Result<(), Stop> {
    match snapshot
        .yaml_root(path)
        .filter(|root| !root.is_map() && !snapshot.is_excerpt(path))
    {
        Some(root) => {
            let message = format!("the recipe holds {}, where a mapping must be", root.kind());
            Err(Stop::new(Obstacle::Missing, Place::file(path), message)
                .help("restore its contents"))
        }
        None => Ok(()),
    }
}

/// The variants of `file`, each over `shared`, in upstream's order.
pub(super) fn select(
    file: &Value,
    shared: Option<&Value>,
    selector: Option<&str>,
) -> Result<Vec<Variant>, Stop> {
    let composed = |top: &Value| match shared {
        Some(shared) => top.over(shared, Null::Replaces),
        None => top.clone(),
    };
    let top = top_of(file);
    let Some(base) = file.get("base") else {
        return match selector {
            None => Ok(vec![Variant {
                name: None,
                place: top,
                recipe: composed(file),
            }]),
            Some(selector) => {
                let message = format!(
                    "the recipe has no `base`, so there is no variant `{selector}` to select"
                );
                Err(Stop::new(Obstacle::Missing, top, message).help("drop the selector"))
            }
        };
    };
    let mut base = composed(base);
    if let Some(schema) = file.get("schema")
        && base.get("schema").is_none()
    {
        base.set(&["schema"], schema.clone());
    }
    if selector == Some("base") {
        return Ok(vec![Variant {
            name: Some("base".into()),
            place: base.place.clone(),
            recipe: base,
        }]);
    }
    let (pattern, index) = selector.map_or(("*", None), split_index);
    let mut variants = Vec::new();
    let mut values = 0;
    let size = base.size();
    for (name, block) in blocks(file)
        .into_iter()
        .filter(|(name, _)| words::wildcard(pattern, name))
    {
        let count = if name.starts_with(ZIP) {
            zip_length(name, block)?
        } else {
            1
        };
        values = count
            .saturating_mul(size + block.size())
            .saturating_add(values);
        if values > limits::VARIANT_VALUES {
            let message = format!(
                "the recipe's variants have over {} values",
                limits::VARIANT_VALUES
            );
            return Err(Stop::new(Obstacle::Unknown, block.place.clone(), message));
        }
        variants.extend(expand(&base, name, block, count));
    }
    match (selector, index, variants.first()) {
        (Some(selector), _, None) => Err(no_such_block(file, selector, pattern)),
        (Some(selector), Some(index), Some(first)) => {
            if pattern.starts_with(ZIP)
                && let Some(variant) = variants.get(index)
            {
                return Ok(vec![variant.clone()]);
            }
            let has = words::count(variants.len(), "variant");
            let message = format!("the recipe has no `{selector}`: `{pattern}` has {has}");
            Err(Stop::new(Obstacle::Missing, first.place.clone(), message)
                .help("only a `zip_override_` block takes an index, counted from 0"))
        }
        _ => Ok(variants),
    }
}

fn top_of(file: &Value) -> Place {
    Place {
        revision: file.place.revision.clone(),
        ..Place::file(file.place.path.clone())
    }
}

/// The name and place of each variant that a file declares. Nothing for a file that does not load.
pub(crate) fn variant_names(snapshot: &Snapshot, path: &str) -> Vec<(String, Place)> {
    let Ok(file) = load(snapshot, path) else {
        return Vec::new();
    };
    let mut names = Vec::new();
    for (name, block) in blocks(&file) {
        if name.starts_with(ZIP) {
            let indices = 0..zip_length(name, block).unwrap_or(0);
            names.extend(indices.map(|index| (format!("{name}[{index}]"), block.place.clone())));
        } else {
            names.push((name.to_owned(), block.place.clone()));
        }
    }
    names
}

fn split_index(selector: &str) -> (&str, Option<usize>) {
    let indexed = selector
        .strip_suffix(']')
        .and_then(|rest| rest.rsplit_once('['));
    indexed
        .and_then(|(name, index)| Some((name, Some(index.parse().ok()?))))
        .unwrap_or((selector, None))
}

/// Overrides by name, then zip blocks by name: the order in which they sort.
fn blocks(file: &Value) -> Vec<(&str, &Value)> {
    let blocks = file
        .fields()
        .filter(|(name, _)| name.starts_with(OVERRIDE) || name.starts_with(ZIP));
    blocks.sorted_by_key(|(name, _)| *name).collect()
}

fn no_such_block(file: &Value, selector: &str, pattern: &str) -> Stop {
    let top = top_of(file);
    if pattern.contains(['?', '[']) {
        return Stop::new(
            Obstacle::Unknown,
            top,
            format!("only `*` is understood in the selector `{selector}`"),
        );
    }
    let names: Vec<&str> = blocks(file).into_iter().map(|(name, _)| name).collect();
    let help = match words::nearest(pattern, names.iter().copied(), 2)[..] {
        [(_, near)] => format!("did you mean `{near}`?"),
        _ => format!(
            "it has {}",
            words::quoted(["base"].into_iter().chain(names))
        ),
    };
    Stop::new(
        Obstacle::Missing,
        top,
        format!("the recipe has no block `{pattern}`"),
    )
    .help(help)
}

fn expand(base: &Value, name: &str, block: &Value, count: usize) -> Vec<Variant> {
    let variant = |name: String, top: &Value| Variant {
        name: Some(name),
        place: block.place.clone(),
        recipe: if top.is_map() {
            top.over(base, Null::Deletes)
        } else {
            base.clone()
        },
    };
    if !name.starts_with(ZIP) {
        return vec![variant(name.to_owned(), block)];
    }
    let slice = |index: usize| {
        block.with_leaves(&|leaf| {
            let items = leaf.leaf()?.items();
            Some(Value::read_at(
                &leaf.place,
                items.get(index).or(items.first())?,
            ))
        })
    };
    (0..count)
        .map(|index| variant(format!("{name}[{index}]"), &slice(index)))
        .collect()
}

/// Every list in a zip block is an axis. One of length 1 repeats, and the others must agree.
fn zip_length(name: &str, block: &Value) -> Result<usize, Stop> {
    let mut axes = Vec::new();
    gather_axes("", block, &mut axes);
    let lengths: Vec<usize> = axes
        .iter()
        .map(|(_, _, length)| *length)
        .filter(|length| *length != 1)
        .sorted()
        .dedup()
        .collect();
    let stop = |message| Stop::new(Obstacle::Variants, block.place.clone(), message);
    let stop = match (lengths.len(), lengths.first().copied().unwrap_or(1)) {
        _ if axes.is_empty() => stop(format!("`{name}` has no list to make variants from")),
        (_, 0) => stop(format!("`{name}` has an empty list")),

        (0 | 1, length) => return Ok(length),
        _ => stop(format!("the lists of `{name}` differ in length"))
            .listing(&words::listed(&lengths)),
    };
    let details =
        axes.into_iter()
            .filter(|(_, _, length)| *length != 1)
            .map(|(field, axis, length)| {
                Trace::new(
                    axis.place.clone(),
                    format!("`{field}` has {}", words::count(length, "item")),
                )
            });
    Err(stop
        .help("give each list one item for every variant, or a single item for all")
        .details(details))
}

fn gather_axes<'a>(name: &'a str, value: &'a Value, axes: &mut Vec<(&'a str, &'a Value, usize)>) {
    match value.leaf() {
        Some(node) if node.is_list() => axes.push((name, value, node.items().len())),
        _ => value
            .fields()
            .for_each(|(name, value)| gather_axes(name, value, axes)),
    }
}
