//! A session that an agent or a person steers one call at a time, through MCP or the step commands.

mod action;
mod checks;
mod doing;
mod error;
mod flows;
mod look;
mod receipt;
mod recording;
mod sessions;
mod target;

use std::sync::Arc;
use std::time::Duration;

pub use action::{Action, TabMove, is_check};
pub use checks::Check;
pub use doing::{tap, with_scheme};
pub use error::LiveError;
pub use look::{Detail, each_string, page_of};
pub use receipt::{Manner, Receipt};
pub use recording::flow_text;
pub use sessions::{Limits, Sessions, Turn};
pub use target::{Target, read_selector, selector_of};

use super::screen::View;
use super::state::State;
use super::{Call, Options, Session};
use crate::config::EngineKind;
use crate::device::Driver;
use crate::page::{Page, Snapshot, Watch};
use crate::secrets::Secrets;

pub struct Live {
    session: Session,
    /// The last snapshot of the whole page.
    seen: Option<Snapshot>,
    /// Of an action whose receipt a dialog has cut short.
    watch: Option<Watch>,
    /// Requests and console lines up to this mark are not reported.
    captured_from: u64,
    /// The engine crashed or hung, and the page went with it.
    is_lost: bool,
    /// Each gets a variable of its own in recorded steps.
    passwords_typed: indexmap::IndexSet<String>,
}

impl Live {
    pub fn new(options: Options) -> Self {
        let mut session = Session::new(options);
        session.screen.terse = true;
        Self { session, seen: None, watch: None, captured_from: 0, is_lost: false, passwords_typed: Default::default() }
    }

    /// `None` until a browser has been opened.
    pub fn engine(&self) -> Option<EngineKind> {
        self.session.screen.engine()
    }

    pub fn secrets(&self) -> Secrets {
        self.session.options.secrets.clone()
    }

    pub fn session(&mut self) -> &mut Session {
        &mut self.session
    }

    /// The page, which is opened if need be. A blank one never stands in for one that was lost.
    pub async fn page(&mut self) -> Result<&mut Page, LiveError> {
        self.bury_if_broken().await;
        if self.is_lost {
            return Err(LiveError::Lost);
        }
        Ok(self.session.screen.page().await?)
    }

    /// The page, as [`Self::page`] gives it, or the device.
    pub async fn view(&mut self) -> Result<View<'_>, LiveError> {
        if self.driver().is_phone() { Ok(self.session.screen.view().await?) } else { self.page().await.map(View::Page) }
    }

    pub fn driver(&self) -> Driver {
        self.session.screen.driver()
    }

    /// Whether a browser or a device has been opened.
    pub fn has_screen(&self) -> bool {
        self.engine().is_some() || (self.driver().is_phone() && self.session.screen.used().is_some())
    }

    /// Whether a page of some site is open, to which a path could be relative.
    pub async fn has_site(&mut self) -> bool {
        self.engine().is_some() && self.address().await.is_ok_and(|url| url.starts_with("http"))
    }

    /// Of the current tab. On a phone, the package that is in front.
    pub async fn address(&mut self) -> Result<String, LiveError> {
        if let View::Device(device) = self.view().await? {
            return Ok(Box::pin(device.app()).await?);
        }
        Ok(self.page().await?.tabs().into_iter().find_map(|(url, current)| current.then_some(url)).unwrap_or_default())
    }

    /// Ends an engine that has crashed or hung, which would otherwise keep a core busy.
    async fn bury_if_broken(&mut self) {
        if !self.is_lost
            && self.engine().is_some()
            && self.session.screen.page().await.is_ok_and(|page| page.is_broken())
        {
            self.close_screen().await;
            self.is_lost = true;
        }
    }

    async fn close_screen(&mut self) {
        self.session.screen.close().await;
        (self.seen, self.watch, self.captured_from) = (None, None, 0);
    }

    /// For what opens a page of its own, and so needs nothing of a lost one.
    async fn revive(&mut self) {
        self.bury_if_broken().await;
        self.is_lost = false;
    }

    /// For a line that was added to `.env` while the session was open.
    pub fn add_variable(&mut self, name: &str, value: &str) {
        Arc::make_mut(&mut self.session.options.variables).dotenv.push((name.into(), value.into()));
        self.session.state = State::new(&self.session.options);
    }

    /// How long a step of a flow would wait for its element.
    fn flow_wait(&self) -> Duration {
        self.session.screen.wait(&Call::default())
    }
}
