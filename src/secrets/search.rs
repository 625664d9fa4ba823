//! Finds secrets in text, however each of their characters is spelt.
//!
//! Encoders disagree on which characters to escape, so no list of whole encoded forms is complete. The values sit in
//! a trie instead, which is walked with every reading of the text. The cost does not grow with their number.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD, URL_SAFE_NO_PAD};

use super::spelling::readings;

/// This many characters of a secret, or of its base64, do not turn up by chance.
const TELLING_LENGTH: usize = 8;

type Node = u32;
const ROOT: Node = 0;

#[derive(Clone, Copy, PartialEq)]
enum Scope {
    Anywhere,
    /// For a value such as `test`, which must leave `latest` alone.
    WholeWord,
}

#[derive(Default)]
pub struct Needles {
    edges: HashMap<(Node, char), Node>,
    ends: HashMap<Node, Scope>,
}

impl Needles {
    pub fn add(&mut self, value: &str) {
        let trimmed = value.trim();
        if trimmed.is_empty() || !self.insert(trimmed, scope_of(trimmed)) {
            return;
        }
        // Page text has its whitespace collapsed.
        self.insert(&trimmed.split_whitespace().collect::<Vec<_>>().join(" "), scope_of(trimmed));
        let padded = STANDARD.encode(value);
        self.insert(&padded, if padded.len() < TELLING_LENGTH { Scope::WholeWord } else { Scope::Anywhere });
        // Inside longer data, as in Basic authentication, the encoding depends on the offset.
        for offset in 0..3 {
            let shifted = [&[0; 2][..offset], value.as_bytes()].concat();
            let own = (offset * 4).div_ceil(3)..shifted.len() * 4 / 3;
            if own.len() >= TELLING_LENGTH {
                for alphabet in [STANDARD_NO_PAD, URL_SAFE_NO_PAD] {
                    self.insert(&alphabet.encode(&shifted)[own.clone()], Scope::Anywhere);
                }
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// Returns whether the needle is new.
    fn insert(&mut self, needle: &str, scope: Scope) -> bool {
        let end = needle.chars().fold(ROOT, |node, character| {
            let fresh = self.edges.len() as Node + 1;
            *self.edges.entry((node, character)).or_insert(fresh)
        });
        self.ends.insert(end, scope).is_none()
    }

    /// Where secrets stand, in order. Overlapping ones are joined, so that no part of either shows.
    pub fn find(&self, text: &str) -> Vec<Range<usize>> {
        let mut found: Vec<Range<usize>> = Vec::new();
        if self.ends.is_empty() {
            return found;
        }
        let mut pending = BTreeSet::new();
        for (start, _) in text.char_indices() {
            let Some(end) = self.longest_at(text, start, &mut pending) else { continue };
            match found.last_mut() {
                Some(last) if start < last.end => last.end = last.end.max(end),
                _ => found.push(start..end),
            }
        }
        found
    }

    /// `pending` holds positions, nodes and depths still to try. It comes and is left empty.
    fn longest_at(&self, text: &str, start: usize, pending: &mut BTreeSet<(usize, Node, usize)>) -> Option<usize> {
        let mut longest = None;
        let (mut at, mut node, mut depth) = (start, ROOT, 0);
        loop {
            readings(&text[at..], |character, length| {
                if let Some(&next) = self.edges.get(&(node, character)) {
                    pending.insert((at + length, next, depth + 1));
                }
            });
            let Some(next) = pending.pop_first() else { return longest };
            (at, node, depth) = next;
            let whole = self.ends.get(&node).is_some_and(|scope| {
                *scope == Scope::Anywhere
                    || (starts_word(&text[..start]) && !text[at..].starts_with(char::is_alphanumeric))
            });
            let cut_short = depth >= TELLING_LENGTH && text[at..].starts_with('…');
            if whole || cut_short {
                longest = Some(at);
            }
        }
    }
}

/// A short plain word or number may be part of any other.
fn scope_of(value: &str) -> Scope {
    let length = value.chars().count();
    let word = value.chars().all(char::is_alphabetic) && !value.chars().skip(1).any(char::is_uppercase);
    let number = value.chars().all(|character| character.is_ascii_digit());
    if length < 4 || (length <= TELLING_LENGTH && (word || number)) { Scope::WholeWord } else { Scope::Anywhere }
}

/// Whether a word may start after `before`. The last letter of an escape, such as `%3D` or `\n`, is no word.
fn starts_word(before: &str) -> bool {
    const LONGEST_ESCAPE: usize = "%25253D".len();
    let Some((last, character)) = before.char_indices().next_back() else { return true };
    let mut boundary = !character.is_alphanumeric();
    for (index, _) in before[..last].char_indices().rev().take(LONGEST_ESCAPE) {
        readings(&before[index..], |character, length| {
            boundary |= index + length == before.len() && !character.is_alphanumeric();
        });
    }
    boundary
}
