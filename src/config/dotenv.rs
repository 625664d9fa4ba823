//! `.env` files. A value is what was typed: `$` and `\` in an unquoted password are ordinary characters.

use super::yaml::{Diagnostic, Source};

pub fn parse(source: &Source) -> Result<Vec<(String, String)>, Diagnostic> {
    let mut variables = Vec::new();
    let mut rest = source.text().trim_start();
    while !rest.is_empty() {
        // The message leaves the line out, since it probably holds a secret.
        let fault = |what: &str| {
            let line = source.text()[..source.text().len() - rest.len()].matches('\n').count() + 1;
            Diagnostic::error(format!("{}:{line} {what}", source.path.display()))
        };
        let (line, next) = split_line(rest);
        if line.starts_with('#') {
            rest = next.trim_start();
            continue;
        }
        let (name, written) = line.split_once('=').ok_or_else(|| fault("is not NAME=value"))?;
        let from_value = rest[name.len() + 1..].trim_start_matches([' ', '\t']);
        let name = name.strip_prefix("export ").unwrap_or(name).trim();
        if name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || "_.-".contains(c)) {
            return Err(fault("has no valid name before its `=`"));
        }
        let (value, next) = match from_value.chars().next() {
            Some(quote @ ('"' | '\'')) => {
                let (value, after) = quoted(&from_value[1..], quote).ok_or_else(|| fault("has an unclosed quote"))?;
                let (trailing, next) = split_line(after);
                if !trailing.trim().is_empty() && !trailing.trim().starts_with('#') {
                    return Err(fault("has text after its closing quote; put quotes around the whole value"));
                }
                (value, next)
            }
            _ => {
                let comment = [" #", "\t#"].iter().filter_map(|mark| written.find(mark)).min();
                (written[..comment.unwrap_or(written.len())].trim().to_owned(), next)
            }
        };
        variables.push((name.to_owned(), value));
        rest = next.trim_start();
    }
    Ok(variables)
}

fn split_line(text: &str) -> (&str, &str) {
    text.split_once('\n').unwrap_or((text, ""))
}

/// The value up to the closing quote, and what follows. Only double quotes have escapes.
fn quoted(text: &str, quote: char) -> Option<(String, &str)> {
    let mut value = String::new();
    let mut chars = text.chars();
    loop {
        match chars.next()? {
            c if c == quote => return Some((value, chars.as_str())),
            '\\' if quote == '"' => match chars.next()? {
                'n' => value.push('\n'),
                c @ ('"' | '\\' | '$') => value.push(c),
                c => value.extend(['\\', c]),
            },
            c => value.push(c),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<Vec<(String, String)>, String> {
        parse(&Source::new(".env".as_ref(), text).unwrap()).map_err(|error| error.message)
    }

    #[test]
    fn values_are_what_was_typed() {
        let text = "\u{feff}# note\r\n\r\nexport A = pa$word#1\r\nB=Ada Lovelace # who\nC='x\\n # y'\nD=\"1\n\\\"2\\n\" # z\nE=\nF=C:\\new";
        let values: Vec<_> = read(text).unwrap().into_iter().map(|(name, value)| format!("{name}={value}")).collect();
        assert_eq!(values, ["A=pa$word#1", "B=Ada Lovelace", "C=x\\n # y", "D=1\n\"2\n", "E=", "F=C:\\new"]);
    }

    #[test]
    fn a_bad_line_is_named_and_not_shown() {
        assert_eq!(read("A=1\n\nhunter2").unwrap_err(), ".env:3 is not NAME=value");
        assert_eq!(read("A=\"hunter2\nB=2").unwrap_err(), ".env:1 has an unclosed quote");
    }
}
