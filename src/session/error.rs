//! The ways in which a step does not pass.

use super::event::{Problem, Status, StepStatus};
use crate::config::OutsideFence;
use crate::config::yaml::{Source, Span};
use crate::flow::Diagnostics;

#[derive(Clone, Debug, thiserror::Error)]
pub enum StepError {
    /// The app, or the step, is wrong. Only this is softened by `optional` and tried again by `retry`.
    #[error("{}", .0.message)]
    Failed(Box<Problem>),
    /// The engine cannot tell what Chromium would do.
    #[error("{}", .0.message)]
    Undecided(Box<Problem>),
    /// The run could not be made: a crash, a hang or an interrupt.
    #[error("{}", .0.message)]
    Error(Box<Problem>),
}

impl StepError {
    /// Takes a message or a whole [`Problem`], as do the next two.
    pub fn failed(problem: impl Into<Problem>) -> Self {
        Self::Failed(Box::new(problem.into()))
    }

    pub fn undecided(problem: impl Into<Problem>) -> Self {
        Self::Undecided(Box::new(problem.into()))
    }

    pub fn error(problem: impl Into<Problem>) -> Self {
        Self::Error(Box::new(problem.into()))
    }

    pub fn mismatch(message: impl Into<String>, expected: impl Into<String>, actual: impl Into<String>) -> Self {
        Self::failed(Problem { expected: Some(expected.into()), actual: Some(actual.into()), ..message.into().into() })
    }

    pub fn interrupted() -> Self {
        Self::error("the run was interrupted")
    }

    /// Puts `context` before the message.
    pub fn within(mut self, context: &str) -> Self {
        self.problem_mut().message.insert_str(0, &format!("{context}: "));
        self
    }

    /// Names the line of the value at fault.
    pub fn at(self, source: &Source, span: Span) -> Self {
        self.within(&format!("{}:{}", source.path.display(), span.line))
    }

    pub fn problem(&self) -> &Problem {
        let (Self::Failed(problem) | Self::Undecided(problem) | Self::Error(problem)) = self;
        problem
    }

    pub fn problem_mut(&mut self) -> &mut Problem {
        let (Self::Failed(problem) | Self::Undecided(problem) | Self::Error(problem)) = self;
        problem
    }

    pub fn into_problem(self) -> Problem {
        let (Self::Failed(problem) | Self::Undecided(problem) | Self::Error(problem)) = self;
        *problem
    }

    pub fn status(&self) -> Status {
        match self {
            Self::Failed(_) => Status::Failed,
            Self::Undecided(_) => Status::Undecided,
            Self::Error(_) => Status::Error,
        }
    }

    pub fn step_status(&self) -> StepStatus {
        match self {
            Self::Failed(_) => StepStatus::Failed,
            Self::Undecided(_) => StepStatus::Undecided,
            Self::Error(_) => StepStatus::Error,
        }
    }
}

impl From<String> for Problem {
    fn from(message: String) -> Self {
        Self { message, ..Self::default() }
    }
}

impl From<&str> for Problem {
    fn from(message: &str) -> Self {
        message.to_owned().into()
    }
}

impl From<OutsideFence> for StepError {
    fn from(error: OutsideFence) -> Self {
        Self::failed(error.to_string())
    }
}

/// A value or a file that turned out wrong only once it was computed.
impl From<Diagnostics> for StepError {
    fn from(diagnostics: Diagnostics) -> Self {
        Self::failed(diagnostics.summary())
    }
}
