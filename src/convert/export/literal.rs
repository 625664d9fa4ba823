//! Text as TypeScript literals, in which it stays text.

use crate::convert::is_identifier;

/// What goes between two `quote`s.
pub fn escaped(text: &str, quote: char) -> String {
    let spell = |c: char| match c {
        '\n' | '\r' | '\t' | '\\' => c.escape_default().to_string(),
        _ if c == quote => format!("\\{c}"),
        // Line separators end a line, and direction marks make code look other than it is.
        _ if c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}') => {
            format!("\\u{:04x}", u32::from(c))
        }
        _ => c.to_string(),
    };
    text.chars().map(spell).collect()
}

pub fn string(text: &str) -> String {
    format!("'{}'", escaped(text, '\''))
}

/// An object whose keys are literals or other expressions.
pub fn object(entries: impl IntoIterator<Item = (String, String)>) -> String {
    let member = |(key, value): (String, String)| match key.strip_prefix('\'').and_then(|key| key.strip_suffix('\'')) {
        Some(name) if is_identifier(name) && name != "__proto__" => format!("{name}: {value}"),
        Some(name) if name != "__proto__" => format!("{key}: {value}"),
        _ => format!("[{key}]: {value}"),
    };
    let members: Vec<_> = entries.into_iter().map(member).collect();
    if members.is_empty() { "{}".into() } else { format!("{{ {} }}", members.join(", ")) }
}

/// A call's arguments, and an object of those options that have a value.
pub fn arguments<'k>(leading: &[&str], options: impl IntoIterator<Item = (&'k str, Option<String>)>) -> String {
    let options = object(options.into_iter().filter_map(|(key, value)| Some((string(key), value?))));
    leading.iter().copied().chain(Some(&*options).filter(|options| *options != "{}")).collect::<Vec<_>>().join(", ")
}
