//! What a call can do to the page.

use std::path::PathBuf;

use super::{Live, LiveError, Target};
use crate::config::Viewport;
use crate::flow::{Direction, Key, Step};
use crate::session::StepError;
use crate::session::event::{StepResult, StepStatus};

#[derive(Clone, Debug)]
pub enum Action {
    /// A flow's step, on the element of a ref if there is one.
    Step(Box<Step>, Option<u64>),
    Open(String),
    Back,
    Forward,
    Reload,
    Click(Target),
    DoubleClick(Target),
    Hover(Target),
    Check(Target, bool),
    /// Replaces the value.
    Fill(Target, String),
    /// Adds to the value.
    Type(Option<Target>, String),
    Press(Option<Target>, Key),
    /// Each is a label or a value.
    Select(Target, Vec<String>),
    Drag(Target, Target),
    Scroll(Option<Target>, Direction),
    Reveal(Target),
    Upload(Target, Vec<PathBuf>),
    Resize(Viewport),
    /// The text is for a prompt.
    Answer {
        accept: bool,
        text: Option<String>,
    },
    Tab(TabMove),
}

#[derive(Clone, Copy, Debug)]
pub enum TabMove {
    List,
    Close,
    /// Counted from 1.
    To(usize),
}

/// Whether the step only waits for the page to be some way.
pub fn is_check(step: &Step) -> bool {
    ["assert", "wait", "extendedWait"].iter().any(|start| step.name.starts_with(start))
}

impl Live {
    /// A step that does not pass is an error.
    pub(super) async fn run_step(&mut self, step: &Step, reference: Option<u64>) -> Result<StepResult, LiveError> {
        let screen = &mut self.session.screen;
        (screen.aimed_at, screen.missed, screen.acted_on) = (reference, None, None);
        let result = self.session.run_step(step).await;
        self.session.screen.aimed_at = None;
        let error = match result.status {
            StepStatus::Passed | StepStatus::Warned | StepStatus::Skipped => return Ok(result),
            StepStatus::Failed => StepError::Failed,
            StepStatus::Undecided => StepError::Undecided,
            StepStatus::Error => StepError::Error,
        };
        if let Some(miss) = self.session.screen.missed.take().filter(|_| result.steps.is_empty()) {
            return Err(LiveError::Missed(miss.into()));
        }
        let mut trail = std::iter::successors(Some(&result), |step| {
            step.steps
                .iter()
                .rfind(|inner| !matches!(inner.status, StepStatus::Passed | StepStatus::Warned | StepStatus::Skipped))
        });
        Err(error(trail.find_map(|step| step.problem.clone()).unwrap_or_default().into()).into())
    }
}
