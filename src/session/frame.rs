//! The files that are running. A called flow takes from its callers the header keys that it lacks.

use crate::flow::Flow;

/// The default is that of a lone step, which has no file.
#[derive(Clone, Copy, Default)]
pub struct Frame<'a> {
    flow: Option<&'a Flow>,
    caller: Option<&'a Frame<'a>>,
}

impl<'a> Frame<'a> {
    pub fn calling(&'a self, flow: &'a Flow) -> Self {
        Self { flow: Some(flow), caller: Some(self) }
    }

    /// The current flow, then its callers.
    pub fn flows(self) -> impl Iterator<Item = &'a Flow> {
        std::iter::successors(Some(self), |frame| frame.caller.copied()).filter_map(|frame| frame.flow)
    }
}
