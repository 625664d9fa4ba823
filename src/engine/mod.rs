//! Browser processes and the protocol that drives them.

mod arguments;
mod browsers;
mod cdp;
pub mod host;
mod instance;
mod transport;

use std::time::Duration;

pub use browsers::{Browsers, Context};
pub use cdp::{Connection, Event, Listener, Reply};

use crate::config::{EngineKind, Locale, TimeZone};
use crate::guard::Access;

/// Where the user is. An engine learns this as it starts, so contexts of different regions get different processes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Region {
    pub locale: Option<Locale>,
    pub time_zone: Option<TimeZone>,
}

/// What a browser context is opened with.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Profile {
    pub region: Region,
    pub access: Access,
}

#[derive(Debug, thiserror::Error)]
pub enum EngineError {
    #[error(transparent)]
    Host(#[from] host::HostError),
    #[error("the {kind} engine could not start: {cause}")]
    Start { kind: EngineKind, cause: String },
    #[error("cannot connect to the browser at {url}: {cause}; check that it runs with --remote-debugging-port")]
    Connect { url: String, cause: String },
    #[error(
        "{0} cannot be used with the chromium behind --cdp-url, which keeps its own settings; let airstep start the engine"
    )]
    NotOwn(&'static str),
    #[error("the app at port {0} has no window open")]
    NoWindow(u16),
    #[error("the engine crashed: {0}")]
    Crashed(String),
    #[error("the engine did not answer within {} s; the page may be stuck in an endless script", .0.as_secs())]
    Hung(Duration),
    #[error("the engine did not answer within {} s{}", .0.as_secs(), .1)]
    Stalled(Duration, String),
    #[error("the engine refused {method}: {message}")]
    Refused { method: &'static str, message: String },
}
