//! The one executor: a step goes in, a receipt comes out.

mod ai_steps;
mod backend;
mod call;
mod case;
mod control;
mod cookies;
mod error;
mod evaluate;
pub mod event;
mod expect;
mod faults;
mod frame;
mod hosts;
pub mod live;
pub mod observer;
mod options;
mod redact;
mod round;
mod run;
pub mod screen;
mod screen_steps;
mod state;
mod trace;
mod traffic;
pub mod trail;
mod variables;

use tokio_util::sync::CancellationToken;

pub use call::Call;
pub use case::{Case, Start};
pub use error::StepError;
use event::{Event, FlowResult, StepResult};
pub use faults::Fault;
pub use options::Options;
pub use redact::Hider;
pub use round::{Round, Share};
use run::Run;
use screen::Screen;
use state::State;
pub use trace::{TRACE_VERSION, TraceScreens, Tracing};

use crate::config::Viewport;
use crate::flow::{Flow, Step};

/// One screen, and the steps run on it. Flows that must not share cookies or storage each need their own session.
pub struct Session {
    options: Options,
    screen: Screen,
    /// Of the last flow, or of the lone steps so far.
    state: State,
}

impl Session {
    /// Starts nothing until a step needs it.
    pub fn new(options: Options) -> Self {
        Self { screen: Screen::new(&options), state: State::new(&options), options }
    }

    /// Runs on the current screen, with fresh variables, scripts, request cookies and database connections.
    pub async fn run_flow(&mut self, flow: &Flow, events: &mut (dyn FnMut(Event) + Send)) -> FlowResult {
        self.state = State::new(&self.options);
        let mut follower = self.options.observer.as_ref().map(|observer| observer.flow_started(flow));
        let mut tell = |event: Event| {
            follower.iter_mut().for_each(|follower| follower.event(&event));
            events(event);
        };
        let result = Run::new(self, &mut tell).flow(flow).await;
        follower.into_iter().for_each(|follower| follower.finished(&result));
        result
    }

    /// Variables and `output` last from one such step to the next.
    pub async fn run_step(&mut self, step: &Step) -> StepResult {
        Run::new(self, &mut |_| {}).lone_step(step).await
    }

    pub fn screen(&mut self) -> &mut Screen {
        &mut self.screen
    }

    /// Replaces the token of the options, for a session that outlives a cancelled call.
    pub fn cancel_on(&mut self, token: CancellationToken) {
        self.options.cancel = token;
    }

    /// Also the size that the window returns to after a flow with a `viewport` of its own.
    pub async fn set_viewport(&mut self, viewport: Viewport) -> Result<(), StepError> {
        self.options.viewport = viewport;
        self.screen.set_viewport(viewport).await
    }

    pub async fn close(&mut self) {
        self.screen.close().await;
        for (_, connection) in self.state.databases.drain() {
            connection.close().await;
        }
    }
}
