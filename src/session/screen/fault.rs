//! From a page's error to a step's.

use crate::page::PageError;
use crate::session::StepError;
use crate::session::event::Problem;

/// A step's failure, before it is put in the session's terms.
pub(super) enum Fault {
    Page(PageError),
    Step(StepError),
}

pub(super) type Outcome<T = ()> = Result<T, Fault>;

impl From<PageError> for Fault {
    fn from(error: PageError) -> Self {
        Self::Page(error)
    }
}

impl From<StepError> for Fault {
    fn from(error: StepError) -> Self {
        Self::Step(error)
    }
}

impl From<PageError> for StepError {
    fn from(error: PageError) -> Self {
        let message = error.to_string();
        match error {
            PageError::Missed(miss) => {
                let (expected, actual) = miss.expected_and_actual();
                let candidates = miss.candidates.iter().map(ToString::to_string).collect();
                Self::failed(Problem {
                    message,
                    candidates,
                    expected: Some(expected),
                    actual: Some(actual),
                    ..Problem::default()
                })
            }
            PageError::Failed(_) | PageError::Dialog(_) | PageError::Navigated => Self::failed(message),
            PageError::Undecided { .. } => Self::undecided(message),
            PageError::Engine(_) | PageError::Device(_) | PageError::Script(_) => Self::error(message),
        }
    }
}
