//! What stands between text and a model: secrets always, and pseudonyms when masking is on.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

use crate::config::yaml::{self, Source, template};
use crate::privacy::{Masker, PrivacyError};
use crate::secrets::Secrets;

/// One conversation's. Clones share their pseudonyms.
#[derive(Clone)]
pub struct Veil {
    secrets: Secrets,
    masker: Option<Masker>,
}

impl Veil {
    pub fn new(secrets: &Secrets, masks: bool) -> Self {
        Self::with(secrets, masks.then(|| Masker::new(secrets.clone())))
    }

    /// For a conversation that goes on from stored pseudonyms.
    pub fn with(secrets: &Secrets, masker: Option<Masker>) -> Self {
        Self { secrets: secrets.clone(), masker }
    }

    pub fn secrets(&self) -> &Secrets {
        &self.secrets
    }

    /// `None` when masking is off.
    pub fn masker(&self) -> Option<&Masker> {
        self.masker.as_ref()
    }

    pub async fn hide(&self, text: &str) -> Result<String, PrivacyError> {
        match &self.masker {
            Some(masker) => masker.mask(text).await,
            None => Ok(self.secrets.redact(text).into()),
        }
    }

    /// The bytes that [`Self::hide`] would replace, in order.
    pub async fn hidden_spans(&self, text: &str) -> Result<Vec<Range<usize>>, PrivacyError> {
        match &self.masker {
            Some(masker) => masker.private_spans(text).await,
            None => Ok(self.secrets.find(text)),
        }
    }

    pub fn restore(&self, text: &str) -> String {
        self.masker.as_ref().map_or_else(|| text.into(), |masker| masker.restore(text))
    }

    pub fn restore_json(&self, value: &mut Value) {
        self.masker.iter().for_each(|masker| masker.restore_json(value));
    }

    /// For JavaScript or CSS, where a pseudonym stands inside quotes that its value must not end.
    pub fn restore_quoted(&self, code: &str) -> String {
        let escape = |c: char| match c {
            '\\' | '"' | '\'' | '`' | '$' => format!("\\{c}"),
            '\n' => "\\n".into(),
            _ => c.into(),
        };
        self.restore_with(code, |value| value.chars().map(escape).collect())
    }

    /// For a step or a flow. Values go into the parsed text, so a quote, a colon or a `${` in one stays text.
    pub fn restore_yaml(&self, text: &str) -> String {
        let restore = |scalar: &str| Some(self.restore_with(scalar, template::escape)).filter(|real| real != scalar);
        let source = restore(text).and_then(|_| Source::new(Path::new(""), text).ok());
        // Whoever reads broken YAML says what is wrong with it.
        let Some(documents) = source.and_then(|source| yaml::parse(&Arc::new(source)).ok()) else { return text.into() };
        let lines: Vec<_> = documents.iter().map(|document| document.fill(&mut &restore).to_string()).collect();
        lines.join("\n---\n")
    }

    fn restore_with(&self, text: &str, spell: impl Fn(&str) -> String) -> String {
        self.masker.as_ref().map_or_else(|| text.into(), |masker| masker.restore_with(text, spell))
    }
}
