//! The fields that srt-slurm lets a recipe have, at one commit.

mod dataclasses;

use std::cell::Cell;
use std::rc::Rc;

use serde_json::Value as Json;

use crate::Place;
use crate::resolve::recipe::Value;
use crate::store::Remote;

const PUBLISHED: &str = "docs/schema/recipe.schema.json";
/// srtctl takes these off a recipe before it loads it.
const TAKEN_OFF: [&str; 2] = ["lock", "sweep"];
/// Parts of a schema that are visited for one recipe, and how deep they may nest. A fork's schema may loop.
const STEPS: usize = 100_000;
const DEPTH: usize = 100;

/// A JSON Schema, of which only what it says of the names of fields is used.
pub(crate) struct Schema {
    json: Rc<Json>,
    pub place: Place,
}

pub(crate) struct UnknownField {
    /// The dotted name of the mapping that holds it; empty at the top.
    pub within: String,
    pub name: String,
    pub place: Place,
    /// The fields that the mapping may have.
    pub known: Vec<String>,
}

impl Schema {
    pub fn read(remote: Remote) -> Result<Self, String> {
        let Some(file) = remote.find(PUBLISHED)? else {
            return dataclasses::read(remote);
        };
        let json = remote.parsed(&file, |text| serde_json::from_str::<Json>(text).ok())?;
        let schema = Self {
            json,
            place: file.place,
        };
        if schema.follow(schema.recipe())["properties"]
            .get("model")
            .is_none()
        {
            return Err(format!(
                "`{PUBLISHED}` of {remote} is laid out in a way that is new"
            ));
        }
        Ok(schema)
    }

    /// `recipe` is one variant, merged.
    pub fn unknown_fields(&self, recipe: &Value) -> Vec<UnknownField> {
        let walk = Walk {
            schema: self,
            steps: Cell::new(0),
        };
        let mut unknown = walk.unknown(self.recipe(), recipe, "", 0);
        unknown
            .retain(|field| !field.within.is_empty() || !TAKEN_OFF.contains(&field.name.as_str()));
        unknown
    }

    /// The published schema's other branch is for a file of variants.
    fn recipe(&self) -> &Json {
        self.json.get("else").unwrap_or(&self.json)
    }

    /// What a `$ref` leads to. One that leads nowhere allows anything.
    fn follow<'a>(&'a self, part: &'a Json) -> &'a Json {
        match part["$ref"].as_str() {
            Some(target) => self
                .json
                .pointer(target.trim_start_matches('#'))
                .unwrap_or(&Json::Null),
            None => part,
        }
    }
}

struct Walk<'a> {
    schema: &'a Schema,
    steps: Cell<usize>,
}

impl Walk<'_> {
    fn unknown(&self, part: &Json, value: &Value, name: &str, depth: usize) -> Vec<UnknownField> {
        self.steps.set(self.steps.get() + 1);
        if self.steps.get() > STEPS || depth > DEPTH {
            return Vec::new();
        }
        let part = self.schema.follow(part);
        if let Some(choices) = part["anyOf"].as_array().or(part["oneOf"].as_array()) {
            let fitting = choices
                .iter()
                .filter(|choice| may_be(self.schema.follow(choice), value));
            let outcomes = fitting.map(|choice| self.unknown(choice, value, name, depth + 1));
            return outcomes.min_by_key(Vec::len).unwrap_or_default();
        }
        let mut unknown = Vec::new();
        if let Some(of_item) = part.get("items") {
            for item in value.items() {
                unknown.extend(self.unknown(of_item, &item, name, depth + 1));
            }
        }
        let others = &part["additionalProperties"];
        for (field, inner) in value.fields() {
            let dotted = if name.is_empty() {
                field.to_owned()
            } else {
                format!("{name}.{field}")
            };
            if let Some(declared) = part["properties"].get(field) {
                unknown.extend(self.unknown(declared, inner, &dotted, depth + 1));
            } else if others.is_object() {
                unknown.extend(self.unknown(others, inner, &dotted, depth + 1));
            } else if *others == false && part.get("patternProperties").is_none() {
                let known = part["properties"]
                    .as_object()
                    .into_iter()
                    .flat_map(|fields| fields.keys().cloned());
                let place = inner.place.clone();
                unknown.push(UnknownField {
                    within: name.into(),
                    name: field.into(),
                    place,
                    known: known.collect(),
                });
            }
        }
        unknown
    }
}

/// Whether one of several choices is meant for this value: by its shape, and by its `type` field.
fn may_be(choice: &Json, value: &Value) -> bool {
    let shape = if value.is_map() { "object" } else { "array" };
    if choice.get("enum").is_some() || choice["type"].as_str().is_some_and(|own| own != shape) {
        return false;
    }
    match (
        choice["properties"]["type"]["enum"].as_array(),
        value.get("type").and_then(Value::text),
    ) {
        (Some(kinds), Some(kind)) => kinds.iter().any(|own| own == kind),
        _ => true,
    }
}
