//! Rows from JSON: a list of objects, or one object after another.

use indexmap::{IndexMap, IndexSet};
use serde_json::value::RawValue;

use super::{Cells, Fault};

type Object<'a> = IndexMap<String, &'a RawValue>;

pub(super) fn read(text: &str) -> Result<Cells, Fault> {
    let objects: Result<Vec<Object>, _> = if text.trim_start().starts_with('{') {
        serde_json::Deserializer::from_str(text).into_iter().collect()
    } else {
        serde_json::from_str(text)
    };
    let help =
        "write it as [{\"name\": \"Ada\"}, {\"name\": \"Bob\"}], with no comments and no comma after the last item";
    let objects = objects.map_err(|error| {
        // The parser's own words may quote a value, which may be a password.
        let message = format!("is not a JSON list of objects, from column {}", error.column());
        Fault::new(error.line(), message, help)
    })?;
    if let [only] = &objects[..]
        && text.trim_start().starts_with('{')
        && let Some((key, _)) = only.iter().find(|(_, value)| value.get().starts_with('['))
    {
        return Err(Fault::new(None, format!("has its list under `{key}`"), "let the file hold the list alone"));
    }
    let columns: IndexSet<_> = objects.iter().flat_map(IndexMap::keys).collect();
    let row = |object: &Object| {
        columns.iter().map(|column| object.get(*column).map_or(String::new(), |value| cell(value))).collect()
    };
    Ok((columns.iter().map(|name| name.trim().to_owned()).collect(), objects.iter().map(row).collect()))
}

/// Numbers keep every digit.
fn cell(value: &RawValue) -> String {
    match value.get() {
        "null" => String::new(),
        written => serde_json::from_str(written).unwrap_or_else(|_| written.into()),
    }
}
