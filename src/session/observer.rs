//! For a surface that shows runs and screens as they happen.

use super::event::{Event, FlowResult};
use crate::flow::Flow;
use crate::page::Camera;

pub trait Observer: Send + Sync {
    fn page_opened(&self, camera: Camera);
    fn flow_started(&self, flow: &Flow) -> Box<dyn Follower>;
}

/// Follows one run of one flow. It is dropped without an ending if the run is.
pub trait Follower: Send {
    fn event(&mut self, event: &Event);
    fn finished(self: Box<Self>, result: &FlowResult);
}
