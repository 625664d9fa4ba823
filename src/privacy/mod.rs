//! Keeps personal data on this machine: a model, pattern rules and declared secrets find it, and pseudonyms replace it.

mod conversation;
mod detector;
mod json;
mod model;
pub mod pack;
mod patterns;
mod plain;
mod pseudonym;
pub mod source;
mod spans;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde_json::Value;

use crate::payload::model::ModelError;
use crate::secrets::Secrets;
pub use conversation::Pseudonyms;
use conversation::{Conversation, Text};
use detector::Detector;
use plain::Plain;

/// For the prompt of a model that reads masked text.
pub const NOTE: &str = "Private values are replaced by names such as PII_EMAIL_1 or PII_PERSON_2. \
    Use such a name unchanged wherever you need its value, and the real one is put in.";

/// More than a language model takes, and minutes of work.
pub const MAX_BYTES: usize = 4 << 20;

#[derive(Debug, thiserror::Error)]
pub enum PrivacyError {
    #[error(transparent)]
    Model(#[from] ModelError),
    #[error("cannot mask so much text at once; the limit is {} MB, so send less", MAX_BYTES >> 20)]
    TooLong,
    #[error("the masking model failed ({0}); check it with `airstep privacy status`")]
    Failed(#[from] candle_core::Error),
}

/// Masks and restores the texts of one conversation. Clones share its pseudonyms.
#[derive(Clone)]
pub struct Masker(Arc<Mutex<Conversation>>);

impl Masker {
    /// Loads nothing. The model loads at the first text, once in a process.
    pub fn new(secrets: Secrets) -> Self {
        Self::resume(secrets, Pseudonyms::default())
    }

    /// Goes on with a conversation that [`Self::save`] stored.
    pub fn resume(secrets: Secrets, saved: Pseudonyms) -> Self {
        Self(Arc::new(Mutex::new(Conversation::new(secrets, saved))))
    }

    pub fn save(&self) -> Pseudonyms {
        self.conversation().save()
    }

    pub async fn mask(&self, text: &str) -> Result<String, PrivacyError> {
        Ok(self.mask_texts(vec![(String::new(), text.to_owned())]).await?.concat())
    }

    /// Masks several texts in one go, which is faster for short ones.
    pub async fn mask_all(&self, texts: Vec<String>) -> Result<Vec<String>, PrivacyError> {
        self.mask_texts(texts.into_iter().map(|text| (String::new(), text)).collect()).await
    }

    /// Masks strings, long numbers, and keys that are not plain identifiers. A masked number becomes a string.
    pub async fn mask_json(&self, value: &mut Value) -> Result<(), PrivacyError> {
        let mut texts = Vec::new();
        json::rewrite(value, "", &mut |label, text| {
            texts.push((label.to_owned(), text.to_owned()));
            text.to_owned()
        });
        let mut masked = self.mask_texts(texts).await?.into_iter();
        json::rewrite(value, "", &mut |_, _| masked.next().unwrap_or_default());
        Ok(())
    }

    /// The bytes that [`Self::mask`] would replace, in order.
    pub async fn private_spans(&self, text: &str) -> Result<Vec<Range<usize>>, PrivacyError> {
        let spans =
            self.read(vec![(String::new(), text.to_owned())], |conversation, _, texts| conversation.spans(&texts));
        Ok(spans.await?.into_iter().flatten().map(|span| span.range).collect())
    }

    pub fn restore(&self, text: &str) -> String {
        self.restore_with(text, str::to_owned)
    }

    /// Restores with each real value passed through `spell`, for text in which it must be escaped.
    pub fn restore_with(&self, text: &str, spell: impl Fn(&str) -> String) -> String {
        self.conversation().restore(text, spell)
    }

    pub fn restore_json(&self, value: &mut Value) {
        json::rewrite(value, "", &mut |_, text| self.restore(text));
    }

    pub fn restorer(&self) -> Restorer {
        Restorer { masker: self.clone(), held: String::new() }
    }

    fn conversation(&self) -> MutexGuard<'_, Conversation> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn mask_texts(&self, labelled: Vec<(String, String)>) -> Result<Vec<String>, PrivacyError> {
        let masked = self.read(labelled, |conversation, detector, texts| {
            let without_label = |(text, mut masked): (&Text, String)| {
                detector.trust(&Plain::of(&masked).text);
                masked.split_off(text.start)
            };
            texts.iter().zip(conversation.mask(&texts)).map(without_label).collect()
        });
        masked.await
    }

    /// Runs the model on texts, each after its label, and then `finish`, away from the async threads.
    async fn read<T: Send + 'static>(
        &self,
        labelled: Vec<(String, String)>,
        finish: fn(&mut Conversation, &Detector, Vec<Text>) -> T,
    ) -> Result<T, PrivacyError> {
        if labelled.iter().map(|(_, text)| text.len()).sum::<usize>() > MAX_BYTES {
            return Err(PrivacyError::TooLong);
        }
        let masker = self.clone();
        source::blocking(move || {
            let detector = source::detector()?;
            let mut texts: Vec<_> = labelled.iter().map(|(label, text)| Text::new(label, text)).collect();
            let guesses = detector.find(&texts.iter().map(|text| text.plain.text.as_str()).collect::<Vec<_>>())?;
            texts.iter_mut().zip(guesses).for_each(|(text, guesses)| text.guesses = guesses);
            Ok(finish(&mut masker.conversation(), detector, texts))
        })
        .await
    }
}

impl std::fmt::Debug for Masker {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("Masker")
    }
}

/// Restores a stream. It holds back only an ending that may turn out to be a pseudonym.
pub struct Restorer {
    masker: Masker,
    held: String,
}

impl Restorer {
    pub fn push(&mut self, piece: &str) -> String {
        self.held.push_str(piece);
        let unfinished = self.held.split_off(pseudonym::unfinished_from(&self.held));
        self.masker.restore(&std::mem::replace(&mut self.held, unfinished))
    }

    pub fn finish(self) -> String {
        self.masker.restore(&self.held)
    }
}
