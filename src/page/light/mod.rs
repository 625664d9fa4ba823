//! What Lightpanda needs done for it, since it has no layout and draws nothing.

use super::input::Input;
use super::scripts::files;
use super::{Page, PageError};

pub(super) const SCRIPT: &str = files!["light/engine"];

impl Page {
    pub(super) async fn light_screenshot(&mut self) -> Result<Vec<u8>, PageError> {
        Err(PageError::Failed("the light engine draws no pixels; use --engine servo".into()))
    }

    pub(super) async fn light_input(&mut self, events: &[Input]) -> Result<(), PageError> {
        self.send_input(events).await
    }
}
