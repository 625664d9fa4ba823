//! JSON Schemas for editors, made from the definitions that drive the parser.

use std::time::Duration;

use serde_json::{Map, Value as Json, json};

use super::command::{DEFINITIONS, Definition};
use super::locator::{LocatorPart, Pattern};
use super::step::ACTIONS;
use super::{Condition, Header, Selector, Step};
use crate::config::Settings;
use crate::config::yaml::record::{Field, Record, schema_of};
use crate::config::yaml::shape::Shape;
use crate::config::yaml::{Form, Node, Reader};

const DRAFT: &str = "http://json-schema.org/draft-07/schema#";

/// Editors check each YAML document by itself, so this accepts a header, a list of steps, or both in one mapping.
pub fn flow() -> Json {
    let commands = Field { keys: &["commands"], required: false, doc: "The steps.", schema: Vec::<Step>::schema };
    let keys: Vec<_> = Header::fields().into_iter().chain([commands]).collect();
    json!({
        "$schema": DRAFT,
        "title": "airstep flow",
        "anyOf": [schema_of(&keys, None), Vec::<Step>::schema()],
        "definitions": {
            "step": step(),
            "selector": referring_to_shared_keys(schema_of(&Selector::fields(), Selector::SHORTHAND)),
            "locatorPart": schema_of(&LocatorPart::fields(), LocatorPart::SHORTHAND),
            "pattern": schema_of(&Pattern::fields(), Pattern::SHORTHAND),
            "keys": schema_of(&shared_keys(), None),
            "condition": schema_of(&Condition::fields(), None),
        },
    })
}

pub fn config() -> Json {
    json!({ "$schema": DRAFT, "title": "airstep config", "anyOf": [Settings::schema(), { "type": "null" }] })
}

fn step() -> Json {
    let mut commands = Map::new();
    let mut bare: Vec<&str> = Vec::new();
    for definition in DEFINITIONS {
        let mut schema = params(definition);
        schema["description"] = definition.doc.trim().into();
        commands.extend(definition.names.iter().map(|name| (name.to_string(), schema.clone())));
        if (definition.read)(&Node::plain(""), &mut Reader::new(&Default::default(), Form::Tapstep)).is_some() {
            bare.extend(definition.names);
        }
    }
    commands.insert("action".into(), json!({ "enum": ACTIONS }));
    let mapping = json!({
        "type": "object",
        "properties": commands,
        "additionalProperties": false,
        "minProperties": 1,
        "maxProperties": 1,
    });
    json!({ "anyOf": [{ "enum": bare }, mapping] })
}

/// The keys that many commands take, defined once.
fn shared_keys() -> Vec<Field> {
    let field = |keys, doc, schema| Field { keys, required: false, doc, schema };
    let common = [
        field(&["label"], "The step's name in reports.", String::schema as fn() -> Json),
        field(&["optional"], "A failure becomes a warning.", bool::schema),
        field(&["timeout"], "How long to wait, in milliseconds.", Duration::schema),
    ];
    Selector::fields().into_iter().chain(common).collect()
}

fn params(definition: &Definition) -> Json {
    let common = shared_keys().into_iter().filter(|field| definition.common_keys().contains(&field.keys[0]));
    let fields: Vec<_> = (definition.fields)().into_iter().chain(common).collect();
    referring_to_shared_keys(schema_of(&fields, definition.shorthand))
}

fn referring_to_shared_keys(mut schema: Json) -> Json {
    let shared = schema_of(&shared_keys(), None);
    let pointer = if schema.get("anyOf").is_some() { "/anyOf/1/properties" } else { "/properties" };
    for (key, property) in schema.pointer_mut(pointer).and_then(Json::as_object_mut).into_iter().flatten() {
        if *property == shared["properties"][key] {
            *property = json!({ "$ref": format!("#/definitions/keys/properties/{key}") });
        }
    }
    schema
}
