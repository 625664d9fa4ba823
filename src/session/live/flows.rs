//! Running a flow file on the current screen.

use std::sync::Arc;

use super::{Action, Live, LiveError, Manner};
use crate::config::Variables;
use crate::flow::{Flow, Row};
use crate::session::event::{Event, FlowResult};
use crate::session::screen::Screen;
use crate::session::state::State;
use crate::session::{Session, Start};

/// The cookies, storage and address that the browsers had at some moment.
pub struct Checkpoint {
    start: Start,
    address: Option<String>,
}

impl Live {
    /// Later steps see the session's own variables again.
    pub async fn run_flow(
        &mut self,
        flow: &Flow,
        row: Option<Arc<Row>>,
        variables: Variables,
        events: &mut (dyn FnMut(Event) + Send),
    ) -> FlowResult {
        self.revive().await;
        let restore = Restore {
            variables: std::mem::replace(&mut self.session.options.variables, Arc::new(variables)),
            session: &mut self.session,
        };
        (restore.session.screen.terse, restore.session.options.case.row) = (false, row);
        let result = restore.session.run_flow(flow, events).await;
        restore.session.remember(flow, &result);
        result
    }

    pub async fn checkpoint(&mut self) -> Result<Checkpoint, LiveError> {
        self.revive().await;
        let address = if self.has_site().await { Some(self.page().await?.place().await?.url) } else { None };
        Ok(Checkpoint {
            start: Start { browsers: self.session.screen.all_states().await?, ..Start::default() },
            address,
        })
    }

    /// Replaces the browsers, so that nothing is left of what happened since the checkpoint.
    pub async fn rewind(&mut self, Checkpoint { start, address }: &Checkpoint) -> Result<(), LiveError> {
        self.close_screen().await;
        self.session.screen = Screen::new(&self.session.options);
        self.session.screen.terse = true;
        self.session.screen.start_from(start).await?;
        match address {
            Some(address) => self.act(&Action::Open(address.clone()), Manner::default()).await.map(drop),
            None => Ok(()),
        }
    }
}

/// Undoes what `run_flow` set, even if its call is cancelled halfway.
struct Restore<'a> {
    session: &'a mut Session,
    variables: Arc<Variables>,
}

impl Drop for Restore<'_> {
    fn drop(&mut self) {
        (self.session.screen.terse, self.session.options.case.row) = (true, None);
        self.session.options.variables = self.variables.clone();
        self.session.state = State::new(&self.session.options);
    }
}
