//! Finds the `${…}` parts of a text.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part<'a> {
    Text(&'a str),
    /// The JavaScript between the braces.
    Code(&'a str),
    /// A `${` that nothing closes, with all that follows it.
    Unclosed(&'a str),
}

/// Whether `text` must pass through [`split`] before it is used.
pub fn is_template(text: &str) -> bool {
    text.contains("${")
}

/// A template that gives exactly `text`.
pub fn escape(text: &str) -> String {
    text.replace("${", "\\${")
}

pub fn split(mut text: &str) -> Vec<Part<'_>> {
    let mut parts = Vec::new();
    while let Some(start) = text.find("${") {
        let (before, code) = (&text[..start], &text[start + 2..]);
        if let Some(before) = before.strip_suffix('\\') {
            parts.extend([Part::Text(before), Part::Text("${")]);
            text = code;
        } else if let Some(end) = closing_brace(code) {
            parts.extend([Part::Text(before), Part::Code(&code[..end])]);
            text = &code[end + 1..];
        } else {
            parts.extend([Part::Text(before), Part::Unclosed(&text[start..])]);
            text = "";
        }
    }
    parts.push(Part::Text(text));
    parts.retain(|part| *part != Part::Text(""));
    parts
}

/// Skips the braces in strings, template literals, regular expressions and comments.
fn closing_brace(code: &str) -> Option<usize> {
    let bytes = code.as_bytes();
    // What closes each construct that is open, innermost last.
    let mut open = vec![b'}'];
    let mut previous = b'{';
    let mut at = 0;
    while let Some(&byte) = bytes.get(at) {
        let next = bytes.get(at + 1).copied();
        match (*open.last()?, byte) {
            (b'}', b'/') if next == Some(b'*') => at += code[at..].find("*/")? + 1,
            (b'}', b'/') if next == Some(b'/') => at += code[at..].find('\n').or_else(|| code[at..].find('}'))? - 1,
            (b'}', b'/') if b"(,=:[!&|?{;+".contains(&previous) => open.push(b'/'),
            (b'}', b'"' | b'\'' | b'`') => open.push(byte),
            (b'}', b'{') => open.push(b'}'),
            (b'/', b'[') => open.push(b']'),
            (b'`', b'$') if next == Some(b'{') => {
                open.push(b'}');
                at += 1;
            }
            (_, b'\\') => at += 1,
            (closer, _) if closer == byte => {
                open.pop();
                if open.is_empty() {
                    return Some(at);
                }
            }
            _ => {}
        }
        if !byte.is_ascii_whitespace() {
            previous = byte;
        }
        at += 1;
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn braces_and_quotes_nest_inside_an_expression() {
        for code in [
            "{a: {b: 1}}.a",
            r#""}" + '\'}'"#,
            "`}${ `${1}` }`",
            r#"name.replace(/['}/]/g, "")"#,
            "a / b + c / d",
            "1 /* it's } */",
            "1 // it's }\n",
        ] {
            let text = format!("<${{{code}}}>");
            assert_eq!(split(&text), [Part::Text("<"), Part::Code(code), Part::Text(">")]);
        }
    }

    #[test]
    fn an_escaped_or_unclosed_expression_is_not_code() {
        assert_eq!(split(r"\${A} ${B"), [Part::Text("${"), Part::Text("A} "), Part::Unclosed("${B")]);
    }
}
