//! Byte-pair encoding, in which a token's id is also its rank.

use std::io;
use std::ops::Range;

use regex::Regex;

use crate::privacy::pack::{invalid, vocabulary};

/// The one part of the word pattern that needs look-ahead. `words` does its job.
const SPACES_BUT_THE_LAST: &str = r"\s+(?!\S)|";
/// Merging is quadratic in a word's length, so longer ones are cut.
const LONGEST_WORD: usize = 512;

pub struct Token {
    pub id: u32,
    /// Bytes of the text. A token may hold only a part of a character.
    pub range: Range<usize>,
}

pub struct Tokenizer {
    word: Regex,
    table: Vec<u8>,
}

impl Tokenizer {
    pub fn new(word_pattern: &str, table: Vec<u8>) -> io::Result<Self> {
        if (0..=u8::MAX).any(|byte| vocabulary::id_of(&table, &[byte]).is_none()) {
            return Err(invalid("its vocabulary lacks a byte"));
        }
        Ok(Self { word: Regex::new(&word_pattern.replace(SPACES_BUT_THE_LAST, "")).map_err(invalid)?, table })
    }

    /// Text that spells a special token is plain text here, so a page cannot end the document.
    pub fn tokens(&self, text: &str) -> Vec<Token> {
        let mut tokens = Vec::new();
        for word in self.words(text) {
            for start in word.clone().step_by(LONGEST_WORD) {
                self.merge(text.as_bytes(), start..word.end.min(start + LONGEST_WORD), &mut tokens);
            }
        }
        tokens
    }

    fn words(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        let mut at = 0;
        std::iter::from_fn(move || {
            let word = self.word.find_at(text, at)?;
            let spaces = word.as_str().chars().all(|letter| letter.is_whitespace() && !matches!(letter, '\r' | '\n'));
            // The last of several spaces belongs to what follows.
            let last = text.floor_char_boundary(word.end() - 1);
            at = if spaces && last > word.start() && word.end() < text.len() { last } else { word.end() };
            Some(word.start()..at)
        })
    }

    fn merge(&self, text: &[u8], word: Range<usize>, tokens: &mut Vec<Token>) {
        let id = |start: usize, end: usize| vocabulary::id_of(&self.table, &text[start..end]);
        if let Some(id) = id(word.start, word.end) {
            return tokens.push(Token { id, range: word });
        }
        let mut edges: Vec<_> = (word.start..=word.end).collect();
        // What each token and the next would make together.
        let mut pairs: Vec<_> = edges.windows(3).map(|edges| id(edges[0], edges[2])).collect();
        while let Some((_, first)) = pairs.iter().enumerate().filter_map(|(index, id)| Some(((*id)?, index))).min() {
            edges.remove(first + 1);
            pairs.remove(first);
            for index in first.saturating_sub(1)..pairs.len().min(first + 1) {
                pairs[index] = id(edges[index], edges[index + 2]);
            }
        }
        let token = |edges: &[usize]| Some(Token { id: id(edges[0], edges[1])?, range: edges[0]..edges[1] });
        tokens.extend(edges.windows(2).filter_map(token));
    }
}
