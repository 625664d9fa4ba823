//! The private values of one conversation, and their pseudonyms.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt::Write;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::patterns;
use super::plain::Plain;
use super::pseudonym::{self, Kind, Pseudonym};
use super::spans::{Span, Taken, whole_words, without_overshoot};
use crate::secrets::Secrets;

/// A new value may cut another span, and what is left of that is a new value in turn.
const MAX_PASSES: usize = 4;
/// Knowing a value costs some hundred times its size. A longer one, such as a private key, is found anew each time.
const LONGEST_KNOWN: usize = 1024;

/// A conversation's pseudonyms, to store with it. It holds personal data, though no declared secret.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Pseudonyms {
    version: Version,
    /// `None` stands for a pseudonym that is in use and cannot be restored.
    values: BTreeMap<String, Option<String>>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
enum Version {
    #[default]
    #[serde(rename = "1")]
    One,
}

/// A text to mask.
pub struct Text {
    pub original: String,
    pub plain: Plain,
    /// The bytes before this one, such as a JSON key, only tell what the rest is.
    pub start: usize,
    /// The model's spans, in the plain text.
    pub guesses: Vec<Span>,
}

impl Text {
    pub fn new(label: &str, text: &str) -> Self {
        let original = format!("{label}{text}");
        Self { plain: Plain::of(&original), original, start: label.len(), guesses: Vec::new() }
    }

    fn words(&self, plain: Range<usize>) -> Range<usize> {
        self.plain.to_original(whole_words(&self.plain.text, plain))
    }

    fn decoded(&self, range: &Range<usize>) -> &str {
        &self.plain.text[self.plain.to_plain(range)]
    }

    /// What a pseudonym stands for. Backslashes are the notation's, while percent signs must return to their URL.
    fn value(&self, range: &Range<usize>) -> &str {
        let written = &self.original[range.clone()];
        if written.contains('\\') { self.decoded(range) } else { written }
    }
}

pub struct Conversation {
    declared: Secrets,
    /// Finds the values that were masked before, in any spelling.
    known: Secrets,
    /// Their kinds, by lower-case value.
    kinds: HashMap<String, Kind>,
    values: BTreeMap<Pseudonym, Option<String>>,
    pseudonyms: HashMap<String, Pseudonym>,
    last_numbers: HashMap<Kind, u32>,
    /// Hashes of what masking gave. A rule could take a pseudonym and its neighbours for a new value.
    results: HashSet<[u8; 32]>,
}

impl Conversation {
    pub fn new(declared: Secrets, saved: Pseudonyms) -> Self {
        let (known, kinds, values, pseudonyms, last_numbers, results) = Default::default();
        let mut conversation = Self { declared, known, kinds, values, pseudonyms, last_numbers, results };
        for (name, value) in saved.values {
            let Some((_, pseudonym)) = pseudonym::find(&name).next() else { continue };
            if let Some(value) = &value {
                conversation.learn(&Plain::of(value).text, pseudonym.kind);
                conversation.pseudonyms.insert(value.clone(), pseudonym);
            }
            conversation.values.insert(pseudonym, value);
        }
        conversation
    }

    pub fn save(&self) -> Pseudonyms {
        let values = self.values.iter().map(|(pseudonym, value)| {
            (pseudonym.to_string(), value.clone().filter(|value| self.declared.find(value).is_empty()))
        });
        Pseudonyms { version: Version::One, values: values.collect() }
    }

    /// The private spans of each text, in order. A value found in any is found in all.
    pub fn spans(&mut self, texts: &[Text]) -> Vec<Vec<Span>> {
        let mut spans = Vec::new();
        for _ in 0..MAX_PASSES {
            spans = texts.iter().map(|text| self.find(text)).collect();
            if !self.learn_all(texts, &spans) {
                break;
            }
        }
        spans
    }

    /// Each text with its label, masked.
    pub fn mask(&mut self, texts: &[Text]) -> Vec<String> {
        // Text that already looks like a pseudonym stays as it is, so its number must not come to mean something.
        for (_, pseudonym) in texts.iter().flat_map(|text| pseudonym::find(&text.original)) {
            self.values.entry(pseudonym).or_default();
        }
        let spans = self.spans(texts);
        let masked = texts.iter().zip(spans).map(|(text, spans)| {
            let (mut masked, mut copied) = (String::new(), 0);
            for Span { range, kind } in spans {
                _ = write!(masked, "{}{}", &text.original[copied..range.start], self.name(text.value(&range), kind));
                copied = range.end;
            }
            masked += &text.original[copied..];
            self.results.insert(Sha256::digest(&masked).into());
            masked
        });
        masked.collect()
    }

    pub fn restore(&self, text: &str, spell: impl Fn(&str) -> String) -> String {
        let (mut restored, mut copied) = (String::new(), 0);
        for (range, pseudonym) in pseudonym::find(text) {
            if let Some(Some(value)) = self.values.get(&pseudonym) {
                restored.extend([&text[copied..range.start], &spell(value)]);
                copied = range.end;
            }
        }
        restored + &text[copied..]
    }

    /// The surer source wins where two overlap, so a value keeps its pseudonym whatever the model takes in with it.
    fn find(&self, text: &Text) -> Vec<Span> {
        let mut taken = Taken::new(&text.original);
        taken.protect(0..text.start);
        pseudonym::find(&text.original).for_each(|(range, _)| taken.protect(range));
        for range in self.declared.find(&text.original) {
            taken.add_exact(Span { range, kind: Kind::Secret });
        }
        let is_masked = self.results.contains(&Sha256::digest(&text.original)[..]);
        for Span { range, kind } in if is_masked { Vec::new() } else { patterns::find(&text.plain.text) } {
            taken.add_exact(Span { range: text.plain.to_original(range), kind });
        }
        taken.protect_notation();
        for found in self.known.find(&text.original) {
            let kind = self.kinds.get(&text.decoded(&found).replace('+', " ").to_lowercase());
            let range = text.words(text.plain.to_plain(&found));
            taken.add_exact(Span { range, kind: kind.copied().unwrap_or(Kind::Other) });
        }
        for guess in &text.guesses {
            taken.add(Span { range: text.words(without_overshoot(&text.plain.text, guess)), kind: guess.kind });
        }
        taken.spans.sort_by_key(|span| span.range.start);
        taken.spans
    }

    /// Returns whether any value is new.
    fn learn_all(&mut self, texts: &[Text], spans: &[Vec<Span>]) -> bool {
        let before = self.kinds.len();
        for (text, spans) in texts.iter().zip(spans) {
            spans.iter().for_each(|span| self.learn(text.decoded(&span.range), span.kind));
        }
        self.kinds.len() > before
    }

    fn learn(&mut self, value: &str, kind: Kind) {
        // Initials and small numbers, such as a house's, are private only where they stand.
        let is_slight = if value.contains(char::is_alphabetic) { value.len() < 3 } else { value.len() < 5 };
        // One word that the model took for a phone, a date or the like is a slip, which must not spread.
        let is_word = value.chars().all(char::is_alphabetic);
        let is_slip = is_word && !matches!(kind, Kind::Person | Kind::Secret | Kind::Address);
        let key = value.replace('+', " ").to_lowercase();
        let is_known = self.kinds.contains_key(&key) && self.pseudonyms.contains_key(value);
        if is_slight || is_slip || is_known || value.len() > LONGEST_KNOWN {
            return;
        }
        self.kinds.entry(key).or_insert(kind);
        // Styles change a text's case. One word in lower case, such as `mark`, is too likely to be another word.
        self.known.add(value);
        self.known.add(&value.to_uppercase());
        if !is_word {
            self.known.add(&value.to_lowercase());
        }
    }

    fn name(&mut self, value: &str, kind: Kind) -> Pseudonym {
        if let Some(pseudonym) = self.pseudonyms.get(value) {
            return *pseudonym;
        }
        let number = self.last_numbers.entry(kind).or_default();
        loop {
            *number += 1;
            let pseudonym = Pseudonym { kind, number: *number };
            if let std::collections::btree_map::Entry::Vacant(free) = self.values.entry(pseudonym) {
                free.insert(Some(value.to_owned()));
                self.pseudonyms.insert(value.to_owned(), pseudonym);
                return pseudonym;
            }
        }
    }
}
