//! The open sessions. Each takes one call at a time, and none waits for another.

use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use indexmap::IndexMap;
use tokio::sync::OwnedMutexGuard;
use tokio_util::sync::CancellationToken;

use super::{Live, LiveError};
use crate::config::EngineKind;
use crate::device::Driver;
use crate::session::Options;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// A session with no call for this long is closed.
    pub idle: Duration,
    /// `None` allows as many as fit in `memory`.
    pub sessions: Option<usize>,
    /// Bytes.
    pub memory: u64,
}

pub struct Sessions {
    pub limits: Limits,
    table: Mutex<Table>,
}

#[derive(Default)]
struct Table {
    /// In the order of opening.
    open: IndexMap<String, Arc<Slot>>,
    opened: u64,
}

struct Slot {
    live: Arc<tokio::sync::Mutex<Live>>,
    /// The bytes that it is reckoned to take.
    weight: u64,
    driver: Driver,
    used: Mutex<Use>,
}

struct Use {
    at: Instant,
    /// Ends the call that holds the session.
    call: Option<CancellationToken>,
    is_closed: bool,
}

/// One call's hold on a session.
pub struct Turn {
    pub id: String,
    live: OwnedMutexGuard<Live>,
    slot: Arc<Slot>,
}

fn weight(engine: EngineKind) -> u64 {
    let megabytes = match engine {
        EngineKind::Light => 4,
        EngineKind::Servo | EngineKind::Chromium => 150,
    };
    megabytes << 20
}

impl Sessions {
    pub fn new(limits: Limits) -> Self {
        Self { limits, table: Mutex::default() }
    }

    /// Gives the new session's id. Its browser starts with the first call that needs one.
    pub fn open(&self, options: Options, engine: EngineKind) -> Result<String, LiveError> {
        let mut table = self.table.lock().unwrap();
        let (count, taken) = (table.browsers().count(), table.open.values().map(|slot| slot.weight).sum::<u64>());
        if self.limits.sessions.map_or(count > 0 && taken + weight(engine) > self.limits.memory, |most| count >= most) {
            return Err(LiveError::Full(count));
        }
        table.opened += 1;
        let id = format!("s{}", table.opened);
        table.open.insert(id.clone(), Slot::new(options, weight(engine)));
        Ok(id)
    }

    /// A device or an app has one session, which takes no room among the browsers.
    pub fn open_device(&self, id: &str, options: Options) {
        self.table.lock().unwrap().open.entry(id.into()).or_insert_with(|| Slot::new(options, 0));
    }

    pub fn has(&self, id: &str) -> bool {
        self.table.lock().unwrap().open.contains_key(id)
    }

    /// Of the browsers.
    pub fn ids(&self) -> Vec<String> {
        self.table.lock().unwrap().browsers().cloned().collect()
    }

    /// `id`, or else the only session.
    pub fn named_or_only(&self, id: Option<&str>) -> Result<String, LiveError> {
        if let Some(id) = id {
            return Ok(id.into());
        }
        let mut ids = self.ids();
        match ids.len() {
            0 => Err(LiveError::NoSession),
            1 => Ok(ids.remove(0)),
            _ => Err(LiveError::WhichSession(ids)),
        }
    }

    /// Of the sessions whose driver `suits`.
    pub fn last_used(&self, suits: impl Fn(Driver) -> bool) -> Option<(String, Driver)> {
        let table = self.table.lock().unwrap();
        let suitable = table.open.iter().filter(|(_, slot)| suits(slot.driver));
        suitable.max_by_key(|(_, slot)| slot.used.lock().unwrap().at).map(|(id, slot)| (id.clone(), slot.driver))
    }

    /// Waits for the session's earlier calls. Closing the session cancels `call`.
    pub async fn enter(&self, id: &str, call: &CancellationToken) -> Result<Turn, LiveError> {
        let slot = self.table.lock().unwrap().open.get(id).cloned().ok_or(());
        let slot = slot.map_err(|()| self.unknown(id))?;
        let mut live = slot.live.clone().lock_owned().await;
        let is_closed = {
            let mut used = slot.used.lock().unwrap();
            (used.at, used.call) = (Instant::now(), Some(call.clone()));
            used.is_closed
        };
        if is_closed {
            return Err(self.unknown(id));
        }
        live.session.cancel_on(call.clone());
        Ok(Turn { id: id.into(), live, slot })
    }

    /// Ends the call that the session is in, if any.
    pub async fn close(&self, id: &str) -> Result<(), LiveError> {
        let slot = self.table.lock().unwrap().open.shift_remove(id);
        slot.ok_or_else(|| self.unknown(id))?.close().await;
        Ok(())
    }

    pub async fn close_all(&self) {
        let slots = std::mem::take(&mut self.table.lock().unwrap().open);
        join_all(slots.values().map(|slot| slot.close())).await;
    }

    /// Closes the idle sessions, and ends engines that have hung.
    pub async fn tidy(&self) {
        let slots: Vec<_> =
            self.table.lock().unwrap().open.iter().map(|(id, slot)| (id.clone(), slot.clone())).collect();
        for (id, slot) in slots {
            let Ok(mut live) = slot.live.try_lock() else { continue };
            live.bury_if_broken().await;
            drop(live);
            if slot.used.lock().unwrap().at.elapsed() >= self.limits.idle {
                let _ = self.close(&id).await;
            }
        }
    }

    fn unknown(&self, id: &str) -> LiveError {
        LiveError::UnknownSession { id: id.into(), open: self.ids() }
    }
}

impl Table {
    fn browsers(&self) -> impl Iterator<Item = &String> {
        self.open.iter().filter(|(_, slot)| slot.driver == Driver::Web).map(|(id, _)| id)
    }
}

impl Slot {
    fn new(options: Options, weight: u64) -> Arc<Self> {
        let used = Mutex::new(Use { at: Instant::now(), call: None, is_closed: false });
        let driver = options.device.default_driver();
        Arc::new(Self { live: Arc::new(Live::new(options).into()), weight, driver, used })
    }

    async fn close(&self) {
        {
            let mut used = self.used.lock().unwrap();
            used.is_closed = true;
            used.call.take().inspect(|call| call.cancel());
        }
        let mut live = self.live.lock().await;
        // A page in an endless script would be waited for as long as any other call.
        let _ = tokio::time::timeout(Duration::from_secs(2), live.session.close()).await;
    }
}

impl Deref for Turn {
    type Target = Live;

    fn deref(&self) -> &Live {
        &self.live
    }
}

impl DerefMut for Turn {
    fn deref_mut(&mut self) -> &mut Live {
        &mut self.live
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        let mut used = self.slot.used.lock().unwrap();
        (used.at, used.call) = (Instant::now(), None);
    }
}
