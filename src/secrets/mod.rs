//! Keeps secret values out of everything that airstep prints or stores.

mod names;
mod search;
mod spelling;

use std::borrow::Cow;
use std::fmt;
use std::sync::{Arc, PoisonError, RwLock};

pub use names::is_secret_name;
use search::Needles;

/// What stands in place of a secret.
pub const MASK: &str = "***";

/// The values to hide. Clones share one set, so a value added during a run is hidden everywhere from then on.
#[derive(Clone, Default)]
pub struct Secrets(Arc<RwLock<Needles>>);

impl Secrets {
    /// Hides a value that is known to be secret.
    pub fn add(&self, value: &str) {
        self.0.write().unwrap_or_else(PoisonError::into_inner).add(value);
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
        self.0.read().unwrap_or_else(PoisonError::into_inner).find(text)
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
