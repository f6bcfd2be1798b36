//! The schema of an srt-slurm that publishes none: marshmallow dataclasses, which refuse unknown fields.

use serde_json::{Map, Value as Json, json};

use super::Schema;
use crate::outside::python::{self, Field, Module, Statement};
use crate::outside::tokens::{self, Language, Token};
use crate::store::Remote;

const MAIN: &str = "src/srtctl/core/schema.py";
const BACKENDS: [&str; 3] = [
    "src/srtctl/backends/sglang.py",
    "src/srtctl/backends/vllm.py",
    "src/srtctl/backends/trtllm.py",
];
const RECIPE: &str = "SrtConfig";
/// The union of the classes in [`BACKENDS`], of which a recipe's `type` picks one.
const BACKEND: &str = "BackendConfig";

pub(super) fn read(remote: Remote) -> Result<Schema, String> {
    let main = remote.file(MAIN);
    let mut modules = Module::read_all(remote, BACKENDS)?;
    let main = Module::read(remote, main?)?;
    let place = main.file.place.clone();
    let backends = modules
        .iter()
        .flat_map(Module::classes)
        .filter(|(name, _)| name.ends_with("Protocol"));
    let backends: Vec<Json> = backends.map(|(name, _)| reference(name)).collect();
    modules.push(main);
    let mut classes = Map::new();
    for (name, class) in modules
        .iter()
        .flat_map(Module::classes)
        .filter(|(_, class)| is_closed(class))
    {
        let fields: Map<String, Json> = class
            .fields()
            .filter_map(|field| property(&field, &modules))
            .collect();
        classes.insert(
            name.to_owned(),
            json!({ "type": "object", "additionalProperties": false, "properties": fields }),
        );
    }
    if classes
        .get(RECIPE)
        .is_none_or(|recipe| recipe["properties"].get("model").is_none())
    {
        return Err(format!(
            "`{MAIN}` of {remote} declares a recipe in a way that is new"
        ));
    }
    classes.insert(BACKEND.to_owned(), json!({ "anyOf": backends }));
    Ok(Schema {
        json: json!({ "else": reference(RECIPE), "$defs": classes }).into(),
        place,
    })
}

fn reference(class: &str) -> Json {
    json!({ "$ref": format!("#/$defs/{class}") })
}

/// Whether a class's own fields are all that it takes: it inherits none, and no code runs before they are loaded.
fn is_closed(class: &Statement) -> bool {
    let opens = |statement: &Statement| {
        statement.declares("class") == Some("Meta")
            || statement
                .tokens
                .iter()
                .any(|token| token.is_word("pre_load"))
    };
    class.bases().next().is_none() && !class.body.iter().any(opens)
}

fn property(field: &Field, modules: &[Module]) -> Option<(String, Json)> {
    if field.annotation.first()?.is_word("ClassVar") {
        return None;
    }
    let renamed = python::calls(field.default)
        .iter()
        .find_map(|call| tokens::text(call.keyword("data_key")?));
    let schema = match python::strings(modules, field.annotation) {
        Some(values) if field.name == "type" => json!({ "enum": values }),
        _ => of_type(field.annotation),
    };
    Some((renamed.unwrap_or(field.name).to_owned(), schema))
}

/// A name that is no closed class gives a reference that leads nowhere, and so allows anything.
fn of_type(annotation: &[Token]) -> Json {
    let mut choices = annotation
        .split(|token| token.is_sign('|'))
        .filter(|choice| !matches!(choice, [none] if none.is_word("None")));
    let (Some(only), None) = (choices.next(), choices.next()) else {
        return json!({});
    };
    match only {
        [quoted] if let Some(text) = quoted.text() => {
            of_type(&tokens::read(text, Language::Python).unwrap_or_default())
        }
        [class] => reference(class.word().unwrap_or_default()),
        [outer, group] => match (
            outer.word(),
            &tokens::items(group.inside()).collect::<Vec<_>>()[..],
        ) {
            (Some("list" | "tuple"), [item, ..]) => json!({ "items": of_type(item) }),
            (Some("dict"), [_, value]) => json!({ "additionalProperties": of_type(value) }),
            // Any other annotation is a field that loads its value by code of its own.
            (Some("Annotated"), [[class], ..]) if class.is_word(BACKEND) => reference(BACKEND),
            _ => json!({}),
        },
        _ => json!({}),
    }
}
