//! Keeps secret values out of everything that airstep prints or stores.

mod issued;
mod names;
mod search;
mod spelling;

use std::borrow::Cow;
use std::fmt;
use std::sync::{Arc, PoisonError, RwLock};

pub use issued::is_credential_name;
pub use names::{is_listed, is_secret_name};
use search::Needles;

/// What stands in place of a secret.
pub const MASK: &str = "***";

/// How far into one text tokens are looked for.
const MAX_LEARNT_BYTES: usize = 256 << 10;

/// The values to hide. Clones share one set, so a value added during a run is hidden everywhere from then on.
#[derive(Clone, Default)]
pub struct Secrets {
    declared: Arc<RwLock<Needles>>,
    /// Cookies and tokens that servers gave out.
    issued: Arc<RwLock<Needles>>,
}

impl Secrets {
    /// For one flow of many. What is issued to it goes with it, so that a long run does not pile up tokens.
    pub fn for_one_flow(&self) -> Self {
        Self { declared: self.declared.clone(), issued: Arc::default() }
    }

    /// For a setup flow, whose tokens every later flow holds.
    pub fn for_all_flows(&self) -> Self {
        Self { declared: self.declared.clone(), issued: self.declared.clone() }
    }

    /// Hides a credential that a server gave out.
    pub fn add_issued(&self, value: &str) {
        self.issued.write().unwrap_or_else(PoisonError::into_inner).add(value);
    }

    /// Hides the value of a cookie or of a storage item, unless it is a mere preference, and any tokens inside it.
    pub fn add_kept(&self, name: &str, value: &str) {
        let decoded = percent_encoding::percent_decode_str(value.trim_matches('"')).decode_utf8_lossy();
        if issued::is_kept_credential(name, &decoded) {
            self.add_issued(&decoded[..decoded.floor_char_boundary(MAX_LEARNT_BYTES)]);
        }
        self.learn(&decoded);
    }

    /// Hides the tokens that a text shows by their name or form, wherever they turn up from now on.
    pub fn learn(&self, text: &str) {
        issued::credentials_in(&text[..text.floor_char_boundary(MAX_LEARNT_BYTES)])
            .iter()
            .for_each(|token| self.add_issued(token));
    }

    pub fn has_issued(&self) -> bool {
        !self.issued.read().unwrap_or_else(PoisonError::into_inner).is_empty()
    }

    pub fn is_empty(&self) -> bool {
        !self.has_issued() && self.declared.read().unwrap_or_else(PoisonError::into_inner).is_empty()
    }

    /// Hides a value that is known to be secret.
    pub fn add(&self, value: &str) {
        self.declared.write().unwrap_or_else(PoisonError::into_inner).add(value);
    }

    /// Hides a variable's value if its name says that it is secret, unless the value is a mere switch or count.
    pub fn add_variable(&self, name: &str, value: &str) {
        if is_secret_name(name) && !names::is_setting(value) {
            self.add(value);
        }
    }

    /// Replaces each secret, in any of its encodings, with [`MASK`].
    ///
    /// Give it plain text. In serialised JSON or XML a secret could match a key or part of the syntax.
    pub fn redact<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let found = self.find(text);
        if found.is_empty() {
            return Cow::Borrowed(text);
        }
        let mut redacted = String::with_capacity(text.len());
        let mut copied = 0;
        for range in found {
            redacted.push_str(&text[copied..range.start]);
            redacted.push_str(MASK);
            copied = range.end;
        }
        redacted.push_str(&text[copied..]);
        Cow::Owned(redacted)
    }

    /// Where the secrets stand in a text, in order and without overlap.
    pub fn find(&self, text: &str) -> Vec<std::ops::Range<usize>> {
        let mut found = [&self.declared, &self.issued]
            .map(|set| set.read().unwrap_or_else(PoisonError::into_inner).find(text))
            .concat();
        found.sort_by_key(|range| range.start);
        found.dedup_by(|next, last| {
            let overlaps = next.start < last.end;
            if overlaps {
                last.end = last.end.max(next.end);
            }
            overlaps
        });
        found
    }

    pub fn redact_in_place(&self, text: &mut String) {
        if let Cow::Owned(redacted) = self.redact(text) {
            *text = redacted;
        }
    }
}

impl fmt::Debug for Secrets {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Secrets")
    }
}
