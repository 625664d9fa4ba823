//! The pool of running engines, which lends out isolated browser contexts.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, Weak};
use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::timeout;

use super::arguments::NO_BYPASS;
use super::host::{self, Located};
use super::instance::{Instance, start_proxy};
use super::{Connection, EngineError, Profile, Reply};
use crate::config::{EngineChoice, EngineKind};
use crate::guard::{Network, Policy, Proxy, Routes};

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
    chromium: OnceLock<Option<PathBuf>>,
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
    /// It is an app's own profile, which has no id and is never erased.
    pub is_borrowed: bool,
    /// In a Chromium that serves other contexts too.
    own_proxy: Option<Proxy>,
    seat: Seat,
    browsers: Arc<Browsers>,
}

impl Browsers {
    pub fn new(network: Network, cdp_url: Option<String>) -> Arc<Self> {
        Arc::new(Self {
            network,
            cdp_url,
            located: Default::default(),
            pool: Default::default(),
            chromium: OnceLock::new(),
        })
    }

    pub fn network(&self) -> &Network {
        &self.network
    }

    /// The program of the Chromium that has served a context, unless it was another's to start.
    pub fn chromium_program(&self) -> Option<PathBuf> {
        self.chromium.get()?.clone()
    }

    /// Starts an engine for a later `open`, without waiting for it.
    pub async fn prepare(&self, choice: EngineChoice) -> Result<EngineKind, EngineError> {
        let seat = self.take_seat(choice, &Profile::default()).await?;
        let kind = seat.instance.kind;
        self.pool.lock().unwrap().idle.push(seat);
        Ok(kind)
    }

    pub async fn open(
        self: &Arc<Self>,
        choice: EngineChoice,
        profile: &Profile,
        routes: &Routes,
    ) -> Result<Context, EngineError> {
        let mut seat = self.take_seat(choice, profile).await?;
        let connection = match seat.connection.take() {
            Some(connection) => connection,
            None => seat.instance.connect().await?,
        };
        let (instance, mut params, mut own_proxy) = (&seat.instance, json!({ "disposeOnDetach": true }), None);
        if instance.kind == EngineKind::Chromium {
            self.chromium.get_or_init(|| instance.executable());
            if instance.proxy().is_some() && Arc::strong_count(instance) > 1 {
                let proxy = own_proxy.insert(start_proxy(instance.kind, &self.network)?);
                (params["proxyServer"], params["proxyBypassList"]) = (proxy.url().into(), NO_BYPASS.into());
            }
        }
        if let Some(proxy) = own_proxy.as_ref().or(instance.proxy()) {
            // Other contexts may share a Lightpanda's proxy, so it takes no routes.
            let routes = if instance.kind == EngineKind::Light { Routes::default() } else { routes.clone() };
            proxy.enforce(&Policy { access: profile.access.clone(), routes }).await;
        }
        let creating = connection.call("", "Target.createBrowserContext", params);
        let created = timeout(CONTEXT_PATIENCE, creating).await.map_err(|_| EngineError::Hung(CONTEXT_PATIENCE))??;
        let id = created["browserContextId"].as_str().unwrap_or_default().into();
        Ok(Context {
            id,
            connection,
            named: choice != EngineChoice::Auto,
            is_borrowed: false,
            own_proxy,
            seat,
            browsers: self.clone(),
        })
    }

    /// A connection of its own to the app at a debugging port.
    pub async fn borrow_app(self: &Arc<Self>, port: u16) -> Result<Context, EngineError> {
        let instance = Arc::new(Instance::attach(&format!("http://127.0.0.1:{port}")).await?);
        let connection = instance.shared.clone().expect("a remote browser always has its connection");
        let (seat, browsers) = (Seat { instance, connection: None, served: 0 }, self.clone());
        Ok(Context { id: String::new(), connection, named: true, is_borrowed: true, own_proxy: None, seat, browsers })
    }

    /// Ends the engines that are not in use.
    pub async fn shutdown(&self) {
        self.pool.lock().unwrap().idle.clear();
    }

    async fn take_seat(&self, choice: EngineChoice, profile: &Profile) -> Result<Seat, EngineError> {
        let remote = matches!(choice, EngineChoice::Auto | EngineChoice::Named(EngineKind::Chromium));
        let instance = if let Some(url) = self.cdp_url.as_ref().filter(|_| remote) {
            let Profile { region, access } = profile;
            let asked = [
                (region.locale.is_some(), "`locale`"),
                (region.time_zone.is_some(), "`timeZone`"),
                (!access.allowed_hosts.is_empty(), "`allowedHosts`"),
                (!access.credentials.is_empty(), "`origins`"),
            ];
            if let Some((_, setting)) = asked.into_iter().find(|(is_set, _)| *is_set) {
                return Err(EngineError::NotOwn(setting));
            }
            match self.free_seat(EngineKind::Chromium, profile) {
                Some(seat) => return Ok(seat),
                None => Instance::attach(url).await?,
            }
        } else {
            let located = self.locate(choice).await?;
            match self.free_seat(located.kind, profile) {
                Some(seat) => return Ok(seat),
                None => Instance::spawn(&located, &self.network, profile)?,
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

    fn free_seat(&self, kind: EngineKind, profile: &Profile) -> Option<Seat> {
        // The contexts of a Lightpanda share its proxy.
        let suits = |Instance { kind: own, profile: Profile { region, access }, .. }: &Instance| {
            *own == kind && *region == profile.region && (kind != EngineKind::Light || *access == profile.access)
        };
        let mut pool = self.pool.lock().unwrap();
        pool.idle.retain(|seat| seat.instance.is_running() && seat.connection.as_ref().is_none_or(Connection::is_open));
        pool.running.retain(|instance| instance.strong_count() > 0);
        if let Some(position) = pool.idle.iter().rposition(|seat| suits(&seat.instance)) {
            return Some(pool.idle.remove(position));
        }
        let alike = |instance: &Arc<Instance>| suits(instance) && instance.is_running();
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

    /// For the methods of the browser that name a context.
    pub fn call(&self, method: &'static str, mut params: Value) -> Reply {
        if !self.is_borrowed {
            params["browserContextId"] = self.id.as_str().into();
        }
        self.connection.call("", method, params)
    }

    /// Announces a borrowed context's windows to those who listen by now.
    pub async fn attach_to_windows(&self) -> Result<(), EngineError> {
        self.seat.instance.connect().await.map(drop)
    }

    /// Where the engine may save downloads.
    pub fn folder(&self) -> &Path {
        self.seat.instance.folder()
    }

    /// `None` for a browser that airstep did not start.
    pub fn proxy(&self) -> Option<&Proxy> {
        self.own_proxy.as_ref().or(self.seat.instance.proxy())
    }

    /// Erases the profile, and frees the engine for another context if nothing of this one is left in it.
    pub async fn close(self) {
        if self.is_borrowed {
            return;
        }
        let Self { id, connection, own_proxy, mut seat, browsers, .. } = self;
        let disposing = connection.call("", "Target.disposeBrowserContext", json!({ "browserContextId": id }));
        let disposed = timeout(Duration::from_secs(2), disposing).await;
        seat.served += 1;
        if matches!(disposed, Ok(Ok(answer)) if answer["reusable"] != false) && seat.served < CONTEXTS_PER_ENGINE {
            own_proxy.as_ref().or(seat.instance.proxy()).inspect(|proxy| proxy.forget());
            seat.connection = Some(connection);
            let mut pool = browsers.pool.lock().unwrap();
            // The oldest makes room, since it may be of a region that no flow will ask for again.
            if pool.idle.len() >= OWN_PROCESSES {
                pool.idle.remove(0);
            }
            pool.idle.push(seat);
        }
    }
}
