//! What the engine's events have told of a session: its tabs, frames, requests and dialogs.

use std::collections::{HashMap, VecDeque};
use std::fmt;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use tokio::sync::Notify;

use super::Settings;
use super::requests::{Early, Request};
use super::storage::Origin;
use crate::config::{EngineKind, Locale, Viewport};
use crate::engine::{Connection, Context, Reply};

/// How many console lines and happenings are kept, and how many requests count as the latest.
pub(super) const HISTORY: usize = 500;
/// A navigation that has sent no request by now was called off.
const NAVIGATION_GRACE: Duration = Duration::from_secs(1);

pub(super) struct Shared {
    pub connection: Connection,
    pub context: String,
    pub kind: EngineKind,
    pub named: bool,
    pub is_borrowed: bool,
    pub folder: PathBuf,
    pub locale: Option<Locale>,
    pub changed: Notify,
    state: Mutex<State>,
}

#[derive(Default)]
pub(super) struct State {
    pub tabs: Vec<Tab>,
    /// Tabs' ids in the order of their use. The last is current.
    pub used: Vec<String>,
    pub viewport: Viewport,
    pub settings: Settings,
    /// The tabs' settings scripts are out of date.
    pub settings_stale: bool,
    pub dialog: Option<Dialog>,
    pub requests: VecDeque<Request>,
    pub early: Early,
    pub console: VecDeque<ConsoleLine>,
    pub happenings: VecDeque<Happening>,
    /// Names of the downloads under way, by the engine's id.
    pub downloads: HashMap<String, String>,
    /// When a link started a download that the engine has yet to announce.
    pub saving: Option<Instant>,
    /// The local storage of the origins that tabs have left.
    pub origins: Vec<Origin>,
    /// It has been given cookies or storage, perhaps before its first page.
    pub is_restored: bool,
    pub serial: u64,
    /// An action's effects have yet to be waited for.
    pub acted: bool,
    /// Why the engine can no longer be used.
    pub broken: Option<String>,
    pub light: super::light::Notes,
}

#[derive(Default)]
pub(super) struct Tab {
    /// The id of the tab's main frame.
    pub id: String,
    pub session: String,
    /// Lightpanda keeps a new tab in its opener's session.
    pub guest: bool,
    pub url: String,
    pub frames: Vec<Frame>,
    pub navigating: Option<Instant>,
    pub commits: u64,
    /// The request for the tab's next document.
    pub fetching: Option<String>,
    /// The address that could not be loaded, and the engine's reason.
    pub failure: Option<(String, String)>,
    /// Answered once the tab reports its events and has the page script.
    pub ready: Option<Reply>,
    pub settings_script: Option<Reply>,
}

#[derive(Clone, Default)]
pub(super) struct Frame {
    pub id: String,
    pub parent: Option<String>,
    pub context: Option<i64>,
}

#[derive(Clone, Debug)]
pub struct Dialog {
    /// `alert`, `confirm` or `prompt`.
    pub kind: String,
    pub message: String,
    pub default: String,
    pub(super) typed: Option<String>,
    pub(super) session: String,
}

#[derive(Clone, Debug)]
pub struct ConsoleLine {
    pub serial: u64,
    pub level: String,
    pub text: String,
}

#[derive(Clone, Debug)]
pub enum Happening {
    TabOpened,
    TabClosed,
    Downloaded(Download),
}

#[derive(Clone, Debug)]
pub struct Download {
    /// The name that the page suggests. It may be anything.
    pub name: String,
    /// In the engine's folder, which is gone once the page is closed.
    pub file: PathBuf,
}

impl Shared {
    pub fn new(context: &Context, locale: Option<Locale>, viewport: Viewport) -> Self {
        Self {
            connection: context.connection.clone(),
            context: context.id.clone(),
            kind: context.kind(),
            named: context.named,
            is_borrowed: context.is_borrowed,
            folder: context.folder().into(),
            locale,
            changed: Notify::new(),
            state: Mutex::new(State { viewport, ..State::default() }),
        }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }
}

impl State {
    /// Whether the current tab waits for its next document.
    pub fn is_navigating(&mut self) -> bool {
        self.tab().is_some_and(|tab| tab.is_navigating())
    }

    pub fn tab(&mut self) -> Option<&mut Tab> {
        let current = self.used.last()?;
        self.tabs.iter_mut().find(|tab| tab.id == *current)
    }

    pub fn tab_of(&mut self, frame: &str) -> Option<&mut Tab> {
        self.tabs.iter_mut().find(|tab| tab.frames.iter().any(|own| own.id == frame))
    }

    pub fn make_current(&mut self, id: &str) {
        self.used.retain(|other| other != id);
        self.used.push(id.into());
    }

    pub fn next_serial(&mut self) -> u64 {
        self.serial += 1;
        self.serial
    }
}

pub(super) fn remember<T>(history: &mut VecDeque<T>, item: T) {
    if history.len() == HISTORY {
        history.pop_front();
    }
    history.push_back(item);
}

impl Tab {
    pub fn is_navigating(&self) -> bool {
        self.navigating.is_some_and(|since| self.fetching.is_some() || since.elapsed() < NAVIGATION_GRACE)
    }

    pub fn stop_navigating(&mut self) {
        self.navigating = None;
        self.fetching = None;
    }
}

impl fmt::Display for Dialog {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} dialog {:?}", self.kind, self.message)
    }
}

impl fmt::Display for ConsoleLine {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.level, self.text)
    }
}
