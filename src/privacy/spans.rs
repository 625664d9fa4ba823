//! Shapes what was found into spans that can be replaced without harm to the text around them.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::plain::quoted_strings;
use super::pseudonym::Kind;

#[derive(Clone, Debug, PartialEq)]
pub struct Span {
    pub range: Range<usize>,
    pub kind: Kind,
}

/// The ends of lines and cells, and a snapshot's refs, roles, counts and states.
static NOTATION: LazyLock<Regex> = LazyLock::new(|| {
    let parts = [
        r"[\r\n\t]",
        r"^[ +~-]*(?:e|ref=)[0-9]+ [a-z]+(?-u:\b)",
        r#"^[ +~-]*(?:text|page|row|table|list|dialog|frame)(?: "|: )"#,
        r#"(?:^| \| )e[0-9]+ (?:[a-z]+ ")?"#,
        r" \|(?: |$)",
        r" in:[a-z]+",
        r#"" x[0-9]+(?-u:\b)"#,
        r#"" (?:checked|disabled|focused|invalid|filled|selected|expanded|collapsed|required)(?-u:\b)"#,
        r" (?:un)?settled$",
    ];
    Regex::new(&format!("(?m){}", parts.join("|"))).expect("the pattern is valid")
});

/// Which bytes of a text are not to be part of a further span.
pub struct Taken<'a> {
    text: &'a str,
    bytes: Vec<bool>,
    strings: Vec<Range<usize>>,
    pub spans: Vec<Span>,
}

impl<'a> Taken<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, bytes: vec![false; text.len()], strings: quoted_strings(text).collect(), spans: Vec::new() }
    }

    pub fn protect(&mut self, range: Range<usize>) {
        self.bytes[range].fill(true);
    }

    pub fn protect_notation(&mut self) {
        NOTATION.find_iter(self.text).for_each(|found| self.protect(found.range()));
    }

    /// Takes a span whose edges are certain. Where a part is taken already, it takes the rest.
    pub fn add_exact(&mut self, Span { mut range, kind }: Span) {
        // A digit after a pseudonym would change its number.
        range.end += self.text[range.end..].bytes().take_while(u8::is_ascii_digit).count();
        if self.bytes[range.clone()].contains(&true) {
            return self.add(Span { range, kind });
        }
        self.protect(range.clone());
        self.spans.push(Span { range, kind });
    }

    /// Takes the free parts of a span, without the quotes and punctuation at their edges.
    pub fn add(&mut self, Span { range, kind }: Span) {
        // A name may hold a whole quotation, but no span may run into or out of one.
        for edge in [range.start, range.end] {
            let index = self.strings.partition_point(|string| string.end <= edge);
            if let Some(string) = self.strings.get(index).filter(|string| string.start < edge) {
                (self.bytes[string.start], self.bytes[string.end - 1]) = (true, true);
            }
        }
        let mut start = range.start;
        let mut free = Vec::new();
        for run in self.bytes[range].chunk_by(|left, right| left == right) {
            free.extend((!run[0]).then(|| start..start + run.len()));
            start += run.len();
        }
        for range in free.into_iter().filter_map(|range| trimmed(self.text, range, kind)).collect::<Vec<_>>() {
            self.protect(range.clone());
            self.spans.push(Span { range, kind });
        }
    }
}

fn trimmed(text: &str, range: Range<usize>, kind: Kind) -> Option<Range<usize>> {
    let mut part = text[range.clone()].trim();
    let first = part.find(char::is_alphanumeric)?;
    if let Some(inner) =
        part.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).filter(|inner| !inner.contains('"'))
    {
        part = inner;
    } else if kind != Kind::Secret {
        let start = part[..first].trim_end_matches(['+', '(', '@', '%']).len();
        let end = part.trim_end_matches(|letter: char| !letter.is_alphanumeric()).len();
        let start = if part[start..].starts_with('(') && !part[start..end].contains(')') { first } else { start };
        // What was opened inside is closed inside.
        let inner = &part[start..end];
        let open = inner.matches('(').count() > inner.matches(')').count() || inner.matches('"').count() % 2 == 1;
        let closer = [")", "\"", "\\\""].into_iter().find(|closer| open && part[end..].starts_with(closer));
        part = &part[start..end + closer.map_or(0, str::len)];
    }
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    Some(start..start + part.len())
}

/// Grows a range to whole characters and words, since the rest of a word gives the word away.
pub fn whole_words(text: &str, range: Range<usize>) -> Range<usize> {
    /// Past any word, and it keeps the work linear.
    const REACH: usize = 200;
    // Scripts that put no spaces between words have no edge to grow to.
    let joins = |letter: &char| {
        letter.is_alphanumeric() && !matches!(letter, '\u{e00}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' | '\u{2e80}'..)
    };
    let (start, end) = (text.floor_char_boundary(range.start), text.ceil_char_boundary(range.end));
    let growth = |inside: Option<char>, outside: &mut dyn Iterator<Item = char>| -> usize {
        inside.filter(joins).map_or(0, |_| outside.take(REACH).take_while(joins).map(char::len_utf8).sum())
    };
    let inside = &text[start..end];
    start - growth(inside.chars().next(), &mut text[..start].chars().rev())
        ..end + growth(inside.chars().next_back(), &mut text[end..].chars())
}

/// The model often takes the word after an e-mail address for a part of it.
pub fn without_overshoot(text: &str, Span { range, kind }: &Span) -> Range<usize> {
    let guess = text.get(range.clone()).filter(|_| *kind == Kind::Email).unwrap_or_default();
    let has_domain = |address: &str| {
        address
            .rsplit(' ')
            .next()
            .is_some_and(|last| last.split_once('@').is_some_and(|(_, domain)| domain.contains('.')))
    };
    match guess.rsplit_once(' ') {
        Some((address, word)) if has_domain(address) && !word.contains('@') => range.start..range.start + address.len(),
        _ => range.clone(),
    }
}
