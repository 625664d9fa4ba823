//! How a pseudonym is written and recognised.
//!
//! `PII_EMAIL_1` needs no quoting or escaping in YAML, JSON, URLs or regular expressions.

use std::fmt;
use std::ops::Range;

const PREFIX: &str = "PII";
/// With more, text that only looks like a pseudonym could carry a phone number past the masking.
const MAX_DIGITS: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Kind {
    Person,
    Email,
    Phone,
    Address,
    Date,
    Url,
    Account,
    Secret,
    /// A known value in another encoding.
    Other,
}

const KINDS: [(Kind, &str); 9] = [
    (Kind::Person, "PERSON"),
    (Kind::Email, "EMAIL"),
    (Kind::Phone, "PHONE"),
    (Kind::Address, "ADDRESS"),
    (Kind::Date, "DATE"),
    (Kind::Url, "URL"),
    (Kind::Account, "ACCOUNT"),
    (Kind::Secret, "SECRET"),
    (Kind::Other, "OTHER"),
];

impl Kind {
    pub fn named(name: &str) -> Option<Self> {
        KINDS.iter().find(|(_, known)| known.eq_ignore_ascii_case(name)).map(|(kind, _)| *kind)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Pseudonym {
    pub kind: Kind,
    pub number: u32,
}

impl fmt::Display for Pseudonym {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{PREFIX}_{}_{}", KINDS[self.kind as usize].1, self.number)
    }
}

/// The pseudonyms in `text`, in any letter case and with Markdown's `\_`.
pub fn find(text: &str) -> impl Iterator<Item = (Range<usize>, Pseudonym)> {
    starts(text).filter_map(|start| {
        let mut reader = Reader { rest: &text.as_bytes()[start..], ran_out: false };
        let pseudonym = reader.pseudonym()?;
        Some((start..text.len() - reader.rest.len(), pseudonym))
    })
}

/// Where the end of `text` begins to be something that more text could make a pseudonym, or another one.
pub fn unfinished_from(text: &str) -> usize {
    let is_unfinished = |start: &usize| {
        let mut reader = Reader { rest: &text.as_bytes()[*start..], ran_out: false };
        reader.pseudonym();
        reader.ran_out
    };
    starts(text).find(is_unfinished).unwrap_or(text.len())
}

fn starts(text: &str) -> impl Iterator<Item = usize> {
    text.match_indices(['P', 'p']).map(|(start, _)| start)
}

struct Reader<'a> {
    rest: &'a [u8],
    ran_out: bool,
}

impl Reader<'_> {
    fn pseudonym(&mut self) -> Option<Pseudonym> {
        self.word(PREFIX)?;
        self.underscore()?;
        let kind = KINDS.iter().find_map(|(kind, name)| self.word(name).map(|()| *kind))?;
        self.underscore()?;
        let length = self.rest.iter().take(MAX_DIGITS + 1).take_while(|byte| byte.is_ascii_digit()).count();
        let (digits, rest) = self.rest.split_at(length);
        if length > MAX_DIGITS {
            return None;
        }
        (self.rest, self.ran_out) = (rest, rest.is_empty());
        Some(Pseudonym { kind, number: str::from_utf8(digits).ok()?.parse().ok()? })
    }

    fn underscore(&mut self) -> Option<()> {
        self.word("_").or_else(|| self.word("\\_"))
    }

    fn word(&mut self, word: &str) -> Option<()> {
        let (head, rest) = self.rest.split_at(word.len().min(self.rest.len()));
        if !head.eq_ignore_ascii_case(&word.as_bytes()[..head.len()]) {
            return None;
        }
        self.ran_out |= head.len() < word.len();
        (head.len() == word.len()).then(|| self.rest = rest)
    }
}
