//! The config's `setup`: one login, which every later flow starts from.

use std::sync::Arc;

use tokio::sync::Mutex;

use crate::flow::Flow;
use crate::page::StorageState;
use crate::session::event::{Event, FlowResult, Status};
use crate::session::{Options, Session, Start};

/// What decides the login: the setup's files and the variables given to it.
type Key = (Vec<Option<[u8; 32]>>, Vec<(String, String)>);

/// Keeps the last login for as long as the process lives, since accounts lock after too many.
#[derive(Default)]
pub struct Setup(Mutex<Option<(Key, Arc<Start>)>>);

pub enum Login {
    Kept(Arc<Start>),
    /// There is a start if the flow passed.
    Ran(Box<FlowResult>, Option<Arc<Start>>),
}

impl Setup {
    /// Whether `flow` starts from what `setup` leaves.
    pub fn serves(setup: &Flow, flow: &Flow) -> bool {
        flow.header.setup != Some(false) && (flow.source.sha256.is_none() || flow.source.sha256 != setup.source.sha256)
    }

    /// Runs `setup`, unless it has passed before and nothing of it has changed.
    pub async fn log_in(&self, setup: &Flow, mut options: Options, events: &mut (dyn FnMut(Event) + Send)) -> Login {
        let mut files: Vec<_> = setup.with_called().iter().map(|flow| flow.source.sha256).collect();
        files.sort();
        let variables = &options.variables;
        let key = (files, [&variables.dotenv[..], &variables.config, &variables.overrides].concat());
        let mut kept = self.0.lock().await;
        if let Some((_, start)) = kept.as_ref().filter(|(own, _)| *own == key) {
            return Login::Kept(start.clone());
        }
        (options.secrets, options.case.start, options.case.locks) = (options.secrets.for_all_flows(), None, None);
        let mut session = Session::new(options);
        let mut result = session.run_flow(setup, events).await;
        let left = if result.status == Status::Passed { Some(session.leave_start().await) } else { None };
        session.remember(setup, &result);
        session.close().await;
        let start = left.transpose().map(|start| start.map(Arc::new)).unwrap_or_else(|error| {
            (result.status, result.problem) =
                (error.status(), Some(error.within("cannot keep its login").into_problem()));
            None
        });
        if let Some((start, last)) = start.as_ref().zip(result.steps.last_mut()) {
            last.log.extend(start.browsers.values().flat_map(StorageState::omissions));
        }
        *kept = start.clone().map(|start| (key, start));
        Login::Ran(result.into(), start)
    }
}
