//! Reading a device's screen. Each call means what the page's call of that name does.

use std::time::{Duration, Instant};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::handset::Handset;
use super::hierarchy::Reading;
use super::{Device, POLL};
use crate::config::Viewport;
use crate::flow::Selector;
use crate::page::{
    Facts, Found, Ink, Lookout, Matches, Miss, Need, PageError, Query, ReadMode, Rect, Settle, Shortfall, Sight,
    Snapshot, Watch, await_sight,
};

/// A look takes seconds on a phone, so one that has just ended serves the next call too.
const FRESH: Duration = Duration::from_millis(500);
/// A screen that still changes this long after an action is judged as it stands.
const REACTION: Duration = Duration::from_secs(3);

/// The keys of a selector that the script proposes.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Proposal {
    id: Option<String>,
    text: Option<String>,
    role: Option<String>,
    name: Option<String>,
    index: Option<i32>,
    of: Option<u32>,
    right_of: Option<Box<Self>>,
    left_of: Option<Box<Self>>,
}

impl From<Proposal> for Selector {
    fn from(Proposal { id, text, role, name, index, of, right_of, left_of }: Proposal) -> Self {
        let [right_of, left_of] = [right_of, left_of].map(|anchor| anchor.map(|anchor| Box::new((*anchor).into())));
        Self { id, text, role, name, index, of, right_of, left_of, ..Self::default() }
    }
}

impl Lookout for Device {
    async fn sight(&mut self, arguments: Value, level: Settle, _: Duration) -> Result<Sight, PageError> {
        if arguments["pause"] != 0 || arguments["need"] == "gone" {
            self.is_outdated = true;
        }
        match self.glance(level).await? {
            Some(work) => Ok(Sight::waiting_for(work)),
            None => self.call("look", arguments).await,
        }
    }

    async fn wait(
        &mut self,
        query: &Query,
        need: Need,
        mut level: Settle,
        timeout: Duration,
    ) -> Result<Option<Found>, PageError> {
        let started = Instant::now();
        match await_sight(self, query, need, &mut level, timeout).await? {
            (None, sight) => Ok(sight.found),
            (Some(shortfall), _) => Err(self.miss(query, shortfall, started.elapsed()).await),
        }
    }
}

impl Device {
    /// Reads the hierarchy.
    async fn look(&mut self) -> Result<(), PageError> {
        let previous = self.looked.take();
        if let Some(ended) = previous {
            tokio::time::sleep(POLL.saturating_sub(ended.elapsed())).await;
        }
        self.pending = match self.handset.read().await? {
            Reading::Pending(work) => Some(work),
            Reading::Shown(hierarchy) => {
                let shown = json!(hierarchy).to_string();
                let is_same = shown == self.shown;
                // uiautomator itself waits for the screen to be idle.
                self.is_still = matches!(self.handset, Handset::Android(_)) || (is_same && previous.is_some());
                if !is_same {
                    self.shown.clear();
                    self.judge.call::<()>("load", shown.clone()).await?;
                    (self.shown, self.size) = (shown, Viewport { width: hierarchy.width, height: hierarchy.height });
                }
                None
            }
        };
        (self.looked, self.is_outdated) = (Some(Instant::now()), false);
        Ok(())
    }

    /// Looks, unless the last look will do. Gives what stands in the way of judging the screen.
    async fn glance(&mut self, level: Settle) -> Result<Option<String>, PageError> {
        let is_reacting = |own: &Self| level > Settle::Brief && !own.is_still && own.acted.elapsed() < REACTION;
        let is_fresh = !self.is_outdated && self.looked.is_some_and(|ended| ended.elapsed() < FRESH);
        // That something is absent is never judged by an earlier look.
        if !is_fresh || self.pending.is_some() || is_reacting(self) || level == Settle::Full {
            self.look().await?;
        }
        Ok(self.pending.clone().or_else(|| is_reacting(self).then(|| "the screen to stop changing".into())))
    }

    /// Asks about the last hierarchy. An older one never stands in for one that could not be read.
    pub(super) async fn call<T: DeserializeOwned>(&mut self, command: &str, arguments: Value) -> Result<T, PageError> {
        if self.looked.is_none() {
            self.look().await?;
        }
        match &self.pending {
            Some(work) => Err(PageError::Failed(format!("the screen cannot be read; still waiting for {work}"))),
            None => self.judge.call(command, arguments.to_string()).await,
        }
    }

    pub async fn settle(&mut self, level: Settle, timeout: Duration) -> Result<Option<String>, PageError> {
        let deadline = Instant::now() + timeout;
        loop {
            let pending = self.glance(level).await?;
            if pending.is_none() || Instant::now() >= deadline {
                return Ok(pending);
            }
        }
    }

    pub async fn await_change(&mut self) -> Result<(), PageError> {
        self.look().await
    }

    pub async fn await_stillness(&mut self, timeout: Duration) -> Result<bool, PageError> {
        let deadline = Instant::now() + timeout;
        loop {
            self.look().await?;
            let is_still = self.is_still && self.pending.is_none();
            if is_still || Instant::now() >= deadline {
                return Ok(is_still);
            }
        }
    }

    pub fn can_be_read(&self) -> bool {
        self.pending.is_none()
    }

    pub async fn miss(&mut self, query: &Query, shortfall: Shortfall, waited: Duration) -> PageError {
        let candidates = match shortfall {
            Shortfall::Busy(_) => Ok(Vec::new()),
            _ => self.call("candidates", json!({ "query": query })).await,
        };
        let miss = |candidates| Miss { target: query.to_string(), shortfall, waited, candidates, trouble: Vec::new() };
        candidates.map_or_else(|error| error, |candidates| PageError::Missed(miss(candidates).into()))
    }

    pub async fn matches(&mut self, query: &Query, limit: usize) -> Result<Matches, PageError> {
        self.call("matches", json!({ "query": query, "limit": limit })).await
    }

    pub async fn snapshot(&mut self, scope: Option<&Found>) -> Result<Snapshot, PageError> {
        self.outline(json!({ "ref": scope.map(|found| found.reference) })).await
    }

    /// A snapshot in the platform's own terms: each element with its class and its centre.
    pub async fn source(&mut self) -> Result<Snapshot, PageError> {
        self.outline(json!({ "native": true })).await
    }

    async fn outline(&mut self, arguments: Value) -> Result<Snapshot, PageError> {
        let mut snapshot: Snapshot = self.call("outline", arguments).await?;
        snapshot.title.clone_from(&self.id);
        Ok(snapshot)
    }

    /// The package or bundle that is in front.
    pub async fn app(&mut self) -> Result<String, PageError> {
        self.glance(Settle::Brief).await?;
        self.call("app", json!({})).await
    }

    pub async fn watch(&mut self) -> Result<Watch, PageError> {
        self.glance(Settle::Brief).await?;
        self.call("watchChanges", json!({})).await
    }

    pub async fn changes(&mut self, watch: Option<&Watch>, acted: Option<u64>) -> Result<Vec<String>, PageError> {
        self.call("changes", json!({ "acted": acted, "isWatched": watch.is_some() })).await
    }

    pub async fn read(&mut self, query: Option<&Query>, _: ReadMode) -> Result<Vec<String>, PageError> {
        self.call("read", json!({ "query": query })).await
    }

    pub async fn facts(&mut self, found: &Found, _: Option<&str>) -> Result<Facts, PageError> {
        self.call("facts", json!({ "ref": found.reference })).await
    }

    pub async fn selector_for(&mut self, found: &Found) -> Result<Option<Selector>, PageError> {
        let proposal: Option<Proposal> = self.call("selectorFor", json!({ "ref": found.reference })).await?;
        Ok(proposal.map(Selector::from))
    }

    pub async fn text_of(&mut self, query: &Query, timeout: Duration) -> Result<(Found, String), PageError> {
        let found = self.find(query, Need::One, timeout).await?;
        let text = self.call("textOf", json!({ "ref": found.reference })).await?;
        Ok((found, text))
    }

    pub async fn fingerprint(&mut self) -> Result<String, PageError> {
        self.glance(Settle::Brief).await?;
        Ok(self.pending.clone().unwrap_or_else(|| self.shown.clone()))
    }

    /// A point needs no hierarchy, so this also answers on a screen that never stops moving.
    pub async fn size(&mut self) -> Result<Viewport, PageError> {
        self.settle(Settle::Act, REACTION).await?;
        Ok(self.size)
    }

    pub async fn screenshot(&mut self) -> Result<Vec<u8>, PageError> {
        Ok(self.handset.screenshot().await?)
    }

    /// Where an element lies in a screenshot.
    pub async fn frame(&mut self, query: &Query, timeout: Duration) -> Result<Rect, PageError> {
        let found = self.find(query, Need::One, timeout).await?;
        self.call("frame", json!({ "ref": found.reference })).await
    }

    /// It looks anew each time, since its caller compares two to learn whether the screen moved.
    pub async fn ink(&mut self) -> Result<Ink, PageError> {
        self.look().await?;
        self.call("ink", json!({})).await
    }

    pub async fn is_dark(&mut self) -> Result<bool, PageError> {
        Ok(self.handset.is_dark().await?)
    }
}
