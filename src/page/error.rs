//! Why a page could not do what a step asked.

use std::fmt;
use std::time::Duration;

use serde::Deserialize;

use super::Dialog;
use crate::config::EngineKind;
use crate::engine::EngineError;

#[derive(Debug, thiserror::Error)]
pub enum PageError {
    #[error(transparent)]
    Missed(Box<Miss>),
    #[error("{0}")]
    Failed(String),
    #[error("the {engine} engine cannot judge this step: {cause}; run it with --engine {}", better_than(*engine))]
    Undecided { engine: EngineKind, cause: String },
    #[error("{0} is open; answer it first")]
    Dialog(Dialog),
    /// The document went away during a call. Waits take this as a reason to look again.
    #[error("the page navigated away during the step")]
    Navigated,
    #[error(transparent)]
    Engine(#[from] EngineError),
    /// A device, which stands in for the page, cannot be used.
    #[error(transparent)]
    Device(Box<dyn std::error::Error + Send + Sync>),
    #[error("airstep's page script failed, perhaps because the page replaced a built-in: {0}")]
    Script(String),
}

fn better_than(engine: EngineKind) -> &'static str {
    match engine {
        EngineKind::Light => "servo or chromium",
        EngineKind::Servo => "chromium",
        EngineKind::Chromium => "servo, or on a Chromium that airstep starts",
    }
}

impl PageError {
    /// An action that opens a dialog or leaves the page has done its work.
    pub fn unless_interrupted<T: Default>(self) -> Result<T, Self> {
        if matches!(self, Self::Dialog(_) | Self::Navigated) { Ok(T::default()) } else { Err(self) }
    }
}

/// A selector did not lead to an element that the step could use.
#[derive(Clone, Debug, thiserror::Error)]
pub struct Miss {
    pub target: String,
    pub shortfall: Shortfall,
    pub waited: Duration,
    pub candidates: Vec<Candidate>,
    /// Hosts that the page could not reach, which may be the real cause.
    pub trouble: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shortfall {
    None,
    Ambiguous(usize),
    StillThere,
    Blocked(String),
    /// What the page was still waiting for.
    Busy(String),
}

impl Miss {
    pub fn expected_and_actual(&self) -> (String, String) {
        let (wanted, actual) = match &self.shortfall {
            Shortfall::None => ("visible", "no match".into()),
            Shortfall::Ambiguous(count) => ("matched once", format!("{count} matches")),
            Shortfall::StillThere => ("not visible", "visible".into()),
            Shortfall::Blocked(reason) => ("usable", reason.clone()),
            Shortfall::Busy(work) => ("on a loaded page", format!("waiting for {work}")),
        };
        (format!("{} {wanted}", self.target), actual)
    }
}

impl fmt::Display for Miss {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { target, .. } = self;
        let waited = format!("{:.1} s", self.waited.as_secs_f64());
        match &self.shortfall {
            Shortfall::None => write!(formatter, "nothing visible matches {target} after {waited}"),
            Shortfall::Ambiguous(count) => {
                write!(
                    formatter,
                    "{target} is ambiguous: it matches {count} elements; add `role:`, `index:` or `childOf:` to pick one"
                )
            }
            Shortfall::StillThere => write!(formatter, "{target} is still visible after {waited}"),
            Shortfall::Blocked(reason) => write!(formatter, "{target} cannot be used after {waited}: {reason}"),
            Shortfall::Busy(work) => write!(formatter, "still waiting for {work} after {waited}"),
        }?;
        // A slow host is no cause of a second match.
        let mut causes = self.trouble.iter().filter(|_| !matches!(self.shortfall, Shortfall::Ambiguous(_)));
        causes.try_for_each(|trouble| write!(formatter, "; {trouble}"))
    }
}

/// An element that the selector matched, or nearly did.
#[derive(Clone, Debug, Deserialize)]
pub struct Candidate {
    #[serde(rename = "ref")]
    pub reference: u64,
    pub line: String,
    /// How far the name had to be stretched: `exact`, `norm`, `sub` or `score`.
    pub via: String,
    pub note: Option<String>,
}

impl fmt::Display for Candidate {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", self.line)?;
        self.note.iter().try_for_each(|note| write!(formatter, " ({note})"))
    }
}
