//! The parts of a JSON value that can hold personal data.

use serde_json::Value;

/// The shortest number that can be a PIN, a phone or an account.
const TELLING_DIGITS: usize = 4;

/// Puts each such part through `change`, with a label such as `password: ` that says what it is.
pub fn rewrite(value: &mut Value, label: &str, change: &mut impl FnMut(&str, &str) -> String) {
    match value {
        Value::String(text) => *text = change(label, text),
        Value::Number(number) if !number.is_f64() && number.to_string().len() >= TELLING_DIGITS => {
            let written = number.to_string();
            let changed = change(label, &written);
            if changed != written {
                *value = changed.into();
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| rewrite(item, label, change)),
        Value::Object(fields) => {
            for (key, mut field) in std::mem::take(fields) {
                let is_identifier = is_identifier(&key);
                rewrite(&mut field, &if is_identifier { format!("{key}: ") } else { String::new() }, change);
                fields.insert(if is_identifier { key } else { change("", &key) }, field);
            }
        }
        _ => {}
    }
}

fn is_identifier(key: &str) -> bool {
    key.starts_with(|first: char| first.is_ascii_lowercase())
        && key.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_')
}
