//! The pool of running engines, which lends out isolated browser contexts.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::Path;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use serde_json::json;
use tokio::time::timeout;

use super::host::{self, Located};
use super::instance::Instance;
use super::{Connection, EngineError};
use crate::config::{EngineChoice, EngineKind};
use crate::guard::{Network, Proxy};

/// Up to this many contexts get a process each, so that a crash ends only one. Further ones share, where the engine can.
const OWN_PROCESSES: usize = 8;
/// An engine is replaced after this many contexts, which bounds whatever it leaks.
const CONTEXTS_PER_ENGINE: u32 = 200;
const CONTEXT_PATIENCE: Duration = Duration::from_secs(15);

pub struct Browsers {
    network: Network,
    cdp_url: Option<String>,
    located: tokio::sync::Mutex<HashMap<EngineChoice, Located>>,
    pool: Mutex<Pool>,
}

#[derive(Default)]
struct Pool {
    idle: Vec<Seat>,
    running: Vec<Weak<Instance>>,
}

/// Room for one context in an engine. The engine ends with its last seat.
struct Seat {
    instance: Arc<Instance>,
    connection: Option<Connection>,
    served: u32,
}

/// A profile of its own in a running engine. Dropping it without `close` gives up the engine.
pub struct Context {
    pub id: String,
    pub connection: Connection,
    /// Whether the user asked for this engine by name, and so accepts what it cannot judge.
    pub named: bool,
    seat: Seat,
    browsers: Arc<Browsers>,
}

impl Browsers {
    pub fn new(network: Network, cdp_url: Option<String>) -> Arc<Self> {
        Arc::new(Self { network, cdp_url, located: Default::default(), pool: Default::default() })
    }

    pub fn network(&self) -> &Network {
        &self.network
    }

    /// Starts an engine for a later `open`, without waiting for it.
    pub async fn prepare(&self, choice: EngineChoice) -> Result<EngineKind, EngineError> {
        let seat = self.take_seat(choice).await?;
        let kind = seat.instance.kind;
        self.pool.lock().unwrap().idle.push(seat);
        Ok(kind)
    }

    pub async fn open(self: &Arc<Self>, choice: EngineChoice) -> Result<Context, EngineError> {
        let mut seat = self.take_seat(choice).await?;
        let connection = match seat.connection.take() {
            Some(connection) => connection,
            None => seat.instance.connect().await?,
        };
        let creating = connection.call("", "Target.createBrowserContext", json!({ "disposeOnDetach": true }));
        let created = timeout(CONTEXT_PATIENCE, creating).await.map_err(|_| EngineError::Hung(CONTEXT_PATIENCE))??;
        let id = created["browserContextId"].as_str().unwrap_or_default().into();
        Ok(Context { id, connection, named: choice != EngineChoice::Auto, seat, browsers: self.clone() })
    }

    /// Ends the engines that are not in use.
    pub async fn shutdown(&self) {
        self.pool.lock().unwrap().idle.clear();
    }

    async fn take_seat(&self, choice: EngineChoice) -> Result<Seat, EngineError> {
        let remote = matches!(choice, EngineChoice::Auto | EngineChoice::Named(EngineKind::Chromium));
        let instance = if let Some(url) = self.cdp_url.as_ref().filter(|_| remote) {
            match self.free_seat(EngineKind::Chromium) {
                Some(seat) => return Ok(seat),
                None => Instance::attach(url).await?,
            }
        } else {
            let located = self.locate(choice).await?;
            match self.free_seat(located.kind) {
                Some(seat) => return Ok(seat),
                None => Instance::spawn(&located, &self.network)?,
            }
        };
        let instance = Arc::new(instance);
        self.pool.lock().unwrap().running.push(Arc::downgrade(&instance));
        Ok(Seat { instance, connection: None, served: 0 })
    }

    async fn locate(&self, choice: EngineChoice) -> Result<Located, EngineError> {
        let mut located = self.located.lock().await;
        if let Entry::Vacant(unknown) = located.entry(choice) {
            unknown.insert(host::locate(choice).await?);
        }
        Ok(located[&choice].clone())
    }

    fn free_seat(&self, kind: EngineKind) -> Option<Seat> {
        let mut pool = self.pool.lock().unwrap();
        pool.idle.retain(|seat| seat.instance.is_running() && seat.connection.as_ref().is_none_or(Connection::is_open));
        pool.running.retain(|instance| instance.strong_count() > 0);
        if let Some(position) = pool.idle.iter().rposition(|seat| seat.instance.kind == kind) {
            return Some(pool.idle.remove(position));
        }
        let alike = |instance: &Arc<Instance>| instance.kind == kind && instance.is_running();
        let running: Vec<_> = pool.running.iter().filter_map(Weak::upgrade).filter(alike).collect();
        // Servo's cookies and storage belong to its process.
        let may_share = kind != EngineKind::Servo && running.len() >= OWN_PROCESSES;
        let instance = running.into_iter().min_by_key(Arc::strong_count).filter(|_| may_share)?;
        Some(Seat { instance, connection: None, served: 0 })
    }
}

impl Context {
    pub fn kind(&self) -> EngineKind {
        self.seat.instance.kind
    }

    pub fn browsers(&self) -> &Arc<Browsers> {
        &self.browsers
    }

    /// Where the engine may save downloads.
    pub fn folder(&self) -> &Path {
        self.seat.instance.folder()
    }

    /// `None` for a browser that airstep did not start.
    pub fn proxy(&self) -> Option<&Proxy> {
        self.seat.instance.proxy()
    }

    /// Erases the profile, and frees the engine for another context if nothing of this one is left in it.
    pub async fn close(self) {
        let Self { id, connection, mut seat, browsers, .. } = self;
        let disposing = connection.call("", "Target.disposeBrowserContext", json!({ "browserContextId": id }));
        let disposed = timeout(Duration::from_secs(2), disposing).await;
        seat.served += 1;
        if matches!(disposed, Ok(Ok(answer)) if answer["reusable"] != false) && seat.served < CONTEXTS_PER_ENGINE {
            seat.instance.proxy().inspect(|proxy| proxy.forget());
            seat.connection = Some(connection);
            let mut pool = browsers.pool.lock().unwrap();
            if pool.idle.len() < OWN_PROCESSES {
                pool.idle.push(seat);
            }
        }
    }
}
