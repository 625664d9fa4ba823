//! Selectors for an element, or for the elements that a failing step may have meant.

use std::fmt;
use std::path::Path;

use super::RepairError;
use super::examine::{Candidate, Examination, target_of};
use super::heal::Trouble;
use super::judge::{Purpose, Sought};
use super::trial::{Drafts, Healed, Progress, Trial};
use crate::flow::{Form, Selector, Step};
use crate::page::snapshot::{Naming, Ranked};
use crate::session::Options;
use crate::session::live::{Live, LiveError, Target, read_selector};

/// What to suggest selectors for.
pub struct Subject {
    target: Target,
    purpose: Purpose,
}

pub enum Suggestions {
    /// The one element that was named.
    Element(Candidate),
    /// What a selector with no match, or with several, may mean.
    Candidates(Box<Selector>, Vec<Candidate>),
    /// The step at which a flow fails.
    Failure(Trouble),
    /// The flow has no failing step.
    Passing,
}

impl Subject {
    /// A ref, a step, CSS that starts with `#`, `.` or `[`, or a selector as a flow writes it.
    pub fn parse(written: &str) -> Result<Self, LiveError> {
        if Target::reference(written).is_some() || written.trim().starts_with(['#', '.', '[']) {
            return Ok(Target::parse(written).into());
        }
        let of_step = Step::parse(written).ok().and_then(|step| target_of(step.command.ready()?, None));
        let purpose = of_step.as_ref().map_or(Purpose::Point, |(_, purpose)| *purpose);
        let selector = of_step.map_or_else(|| read_selector(written), |(selector, _)| Ok(selector))?;
        Ok(Self { target: Target::Selector(selector.into()), purpose })
    }
}

impl From<Target> for Subject {
    fn from(target: Target) -> Self {
        Self { target, purpose: Purpose::Point }
    }
}

/// It touches nothing.
pub async fn suggest_on_screen(live: &mut Live, subject: &Subject) -> Result<Suggestions, LiveError> {
    let (form, secrets) = (Form::Tapstep, live.secrets());
    match (live.only_match(&subject.target).await, &subject.target) {
        (Ok(found), _) => {
            let Naming { line, selectors, .. } = live.page().await?.naming(&(&found).into(), form, None).await?;
            Ok(Suggestions::Element(Candidate { reference: found.reference, line, notes: Vec::new(), selectors }))
        }
        (Err(LiveError::Missed(_)), Target::Selector(selector)) => {
            let sought = Sought::new(selector, subject.purpose, None);
            let finding = Examination { page: live.page().await?, sought, form, secrets: &secrets }.run().await?;
            Ok(Suggestions::Candidates(selector.clone(), finding.candidates))
        }
        (Err(error), _) => Err(error),
    }
}

/// Runs the flow in a fresh session, as far as it goes.
pub async fn suggest_for_flow(
    path: &Path,
    options: &Options,
    progress: Progress<'_>,
) -> Result<Suggestions, RepairError> {
    let flow = Drafts::default().load(path, options)?;
    let Err(mut trial) = Trial::every_row(&flow, None, Some(&Healed::new()), options, progress).await else {
        return Ok(Suggestions::Passing);
    };
    let candidates = trial.take_miss().and_then(|(_, finding)| finding.ok()).map(|finding| finding.candidates);
    Ok(Suggestions::Failure(Trouble::of(&trial, candidates.unwrap_or_default())))
}

impl Suggestions {
    /// Whether something was sought, and nothing like it found.
    pub fn is_empty(&self) -> bool {
        match self {
            Self::Element(_) | Self::Passing => false,
            Self::Candidates(_, candidates) | Self::Failure(Trouble { candidates, .. }) => candidates.is_empty(),
        }
    }
}

impl Candidate {
    /// A line for the element, and one for each of its first selectors.
    pub(super) fn described(&self, selectors: usize) -> String {
        let notes = if self.notes.is_empty() { String::new() } else { format!(" ({})", self.notes.join(", ")) };
        let lines = self.selectors.iter().take(selectors);
        let lines: Vec<_> = lines.map(|Ranked { selector, basis }| format!("\n  {selector}  # {basis}")).collect();
        let lines = if lines.is_empty() {
            "\n  no selector finds it alone; give it a data-testid".into()
        } else {
            lines.concat()
        };
        format!("{}{notes}{lines}", self.line)
    }
}

impl fmt::Display for Suggestions {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Element(element) => write!(formatter, "e{} {}", element.reference, element.described(usize::MAX)),
            Self::Candidates(selector, candidates) if candidates.is_empty() => {
                write!(formatter, "nothing is like `{selector}`; take a snapshot, and ask for a ref")
            }
            Self::Candidates(selector, candidates) => {
                write!(formatter, "`{selector}` does not match exactly one element; the likeliest first:")?;
                candidates.iter().try_for_each(|one| write!(formatter, "\ne{} {}", one.reference, one.described(3)))
            }
            Self::Failure(trouble) if trouble.candidates.is_empty() => {
                write!(formatter, "{trouble}\nno element to suggest")
            }
            Self::Failure(trouble) => trouble.fmt(formatter),
            Self::Passing => formatter.write_str("PASSED: no step needs another selector"),
        }
    }
}
