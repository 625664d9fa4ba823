//! A text with its escapes read, which is how the model and the rules must see it.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

static STRING: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#""(?:[^"\\\n]|\\.)*""#).expect("the pattern is valid"));
/// Runs of JSON's escapes or of percent-encoded bytes, and a bar in a snapshot's row.
static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"\\["\\/nrt|]|(?:\\u[[:xdigit:]]{4})+|(?:%[[:xdigit:]]{2})+"#).expect("the pattern is valid")
});

/// Each string in double quotes, with its quotes.
pub fn quoted_strings(text: &str) -> impl Iterator<Item = Range<usize>> {
    STRING.find_iter(text).map(|found| found.range())
}

pub struct Plain {
    pub text: String,
    /// Where each byte, and the end, stands in the original.
    origins: Vec<usize>,
}

impl Plain {
    pub fn of(original: &str) -> Self {
        let mut plain = Self { text: String::with_capacity(original.len()), origins: Vec::new() };
        let (mut strings, mut copied) = (quoted_strings(original).peekable(), 0);
        for escape in ESCAPE.find_iter(original) {
            while strings.next_if(|string| string.end <= escape.start()).is_some() {}
            let is_quoted = strings.peek().is_some_and(|string| string.start < escape.start());
            let read = match escape.as_str() {
                r"\|" => Some("|".to_owned()),
                bytes if bytes.starts_with('%') => {
                    percent_encoding::percent_decode_str(bytes).decode_utf8().ok().map(String::from)
                }
                escapes => is_quoted.then(|| serde_json::from_str(&format!("\"{escapes}\"")).ok()).flatten(),
            };
            let Some(read): Option<String> = read else { continue };
            plain.copy(original, copied..escape.start());
            copied = escape.start();
            for letter in read.chars() {
                plain.text.push(letter);
                plain.origins.resize(plain.text.len(), copied);
                copied += match escape.as_str().as_bytes() {
                    [b'%', ..] => 3 * letter.len_utf8(),
                    [_, b'u', ..] => 6 * letter.len_utf16(),
                    _ => 2,
                };
            }
        }
        plain.copy(original, copied..original.len());
        plain.origins.push(original.len());
        plain
    }

    fn copy(&mut self, original: &str, range: Range<usize>) {
        self.text.push_str(&original[range.clone()]);
        self.origins.extend(range);
    }

    pub fn to_original(&self, range: Range<usize>) -> Range<usize> {
        self.origins[range.start]..self.origins[range.end]
    }

    /// The characters that a range of the original touches.
    pub fn to_plain(&self, range: &Range<usize>) -> Range<usize> {
        let start = self.origins.partition_point(|origin| *origin <= range.start) - 1;
        self.text.floor_char_boundary(start)..self.origins.partition_point(|origin| *origin < range.end)
    }
}
