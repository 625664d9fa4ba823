//! The steps that use the screen.

use super::event::Problem;
use super::{Call, Options, StepError};
use crate::config::{EngineKind, Viewport};
use crate::flow::{Command, Selector};

/// Opens its browser at the first step that needs one.
pub struct Screen {}

impl Screen {
    pub fn new(_options: &Options) -> Self {
        Self {}
    }

    /// The future may be dropped at any await, when the flow is cancelled.
    pub async fn run(&mut self, command: &Command, _call: &mut Call) -> Result<(), StepError> {
        Err(StepError::error(format!("`{}` is not built yet", command.name())))
    }

    /// Whether the `visible` or `notVisible` of a condition holds.
    pub async fn holds(&mut self, _selector: &Selector, _visible: bool, _call: &Call) -> Result<bool, StepError> {
        Err(StepError::error("conditions on the screen are not built yet"))
    }

    /// Adds the screenshot, snapshot, console and requests, if a page is open.
    pub async fn explain(&mut self, _problem: &mut Problem) {}

    /// `None` until a browser has been opened.
    pub fn engine(&self) -> Option<EngineKind> {
        None
    }

    pub async fn set_viewport(&mut self, _viewport: Viewport) -> Result<(), StepError> {
        Err(StepError::error("`viewport` is not built yet"))
    }

    pub async fn close(&mut self) {}
}
