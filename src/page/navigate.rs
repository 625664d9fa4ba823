//! Going to addresses, moving through history and tabs, and waiting for the page to settle.

use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::json;
use url::Url;

use super::events::close_tabs;
use super::state::State;
use super::{Page, PageError, Request, Settle};
use crate::config::EngineKind;
use crate::guard::Cause;

/// A link whose download has not begun by now has failed.
const DOWNLOAD_GRACE: Duration = Duration::from_secs(5);

/// Where the current tab is.
#[derive(Clone, Debug, Deserialize)]
pub struct Place {
    pub url: String,
    pub title: String,
    /// The size of the whole page.
    pub width: u32,
    pub height: u32,
    pub dark: bool,
}

#[derive(Deserialize)]
struct Settled {
    pending: Option<String>,
}

impl Page {
    /// Loads the address anew, even when only its fragment differs from the current one.
    pub async fn load(&mut self, url: &Url) -> Result<(), PageError> {
        if self.is_fragment_of_current(url) {
            self.open_blank().await?;
        }
        self.goto(url).await
    }

    /// Goes to the address as the address bar would.
    pub async fn goto(&mut self, url: &Url) -> Result<(), PageError> {
        self.context.browsers().network().check_url(url).map_err(|refusal| PageError::Failed(refusal.to_string()))?;
        if self.is_fragment_of_current(url) || self.shared.state().tab().is_some_and(|tab| tab.guest) {
            self.call::<()>("jump", json!({ "url": url })).await.or_else(PageError::unless_interrupted)?;
        } else {
            self.start_navigation(url.as_str())?;
        }
        self.await_load().await
    }

    pub async fn open_blank(&mut self) -> Result<(), PageError> {
        let before = self.commits();
        if let Some(tab) = self.shared.state().tab() {
            // Marks this blank page as wanted, unlike the one that a new tab starts with.
            tab.url.clear();
        }
        self.start_navigation("about:blank")?;
        let committed = |state: &mut State| state.tab().filter(|tab| tab.commits > before).map(drop);
        self.until(self.patience, committed).await?.ok_or_else(|| self.hung())
    }

    /// Moves through the history; 0 reloads.
    pub async fn traverse(&mut self, delta: i32) -> Result<(), PageError> {
        self.await_navigation(self.load_timeout()).await?;
        let before = self.commits();
        if let Some(tab) = self.shared.state().tab() {
            tab.failure = None;
        }
        let moved = match self.call("traverse", json!({ "delta": delta, "budget": 1000 })).await {
            Err(PageError::Navigated | PageError::Dialog(_)) => true,
            other => other?,
        };
        let loading = self.shared.state().tab().is_some_and(|tab| tab.is_navigating() || tab.commits > before);
        if moved || loading {
            return self.await_load().await;
        }
        // Going back from the first page of a new tab returns to its opener.
        if delta < 0 && self.tabs().len() > 1 {
            return self.close_tab().await;
        }
        Err(PageError::Failed(format!("there is no page to go {} to", if delta < 0 { "back" } else { "forward" })))
    }

    pub async fn place(&mut self) -> Result<Place, PageError> {
        loop {
            self.await_navigation(self.load_timeout()).await?;
            match self.call("place", json!({})).await {
                Err(PageError::Navigated) => self.pause().await,
                other => return other,
            }
        }
    }

    /// The address of each tab as of its last load, in the order of opening, and whether it is current.
    pub fn tabs(&self) -> Vec<(String, bool)> {
        let state = self.shared.state();
        state.tabs.iter().map(|tab| (tab.url.clone(), state.used.last() == Some(&tab.id))).collect()
    }

    pub fn switch_tab(&mut self, index: usize) -> Result<(), PageError> {
        let mut state = self.shared.state();
        let missing = || PageError::Failed(format!("there is no such tab; {} are open", state.tabs.len()));
        let id = state.tabs.get(index).ok_or_else(missing)?.id.clone();
        state.make_current(&id);
        Ok(())
    }

    /// Closes the current tab, and returns to the one used before it.
    pub async fn close_tab(&mut self) -> Result<(), PageError> {
        let only = self.tabs().len() < 2;
        let current = self.shared.state().tab().filter(|_| !only).map(|tab| (tab.id.clone(), tab.guest));
        let (id, guest) = current.ok_or_else(|| PageError::Failed("the only tab cannot be closed".into()))?;
        if guest {
            self.evaluate("close()", Duration::ZERO).await.or_else(PageError::unless_interrupted)?;
        } else {
            self.context.connection.call("", "Target.closeTarget", json!({ "targetId": id }));
        }
        close_tabs(&mut self.shared.state(), |tab| tab.id == id);
        Ok(())
    }

    /// Waits for the page to finish reacting. Gives what it was still busy with when time ran out.
    pub async fn settle(&mut self, level: Settle, timeout: Duration) -> Result<Option<String>, PageError> {
        let deadline = Instant::now() + timeout;
        loop {
            let left = deadline.saturating_duration_since(Instant::now());
            if let Some(work) = self.await_resources(level, left).await? {
                return Ok(Some(work));
            }
            match self.call("settle", json!({ "level": level, "budget": left.as_millis() })).await {
                Ok(Settled { pending }) if pending.is_some() || self.pending_resource(level).is_none() => {
                    self.shared.state().acted &= level < Settle::Act;
                    return Ok(pending);
                }
                Ok(_) | Err(PageError::Navigated) if left.is_zero() => return Ok(Some("the next page".into())),
                Ok(_) => {}
                Err(PageError::Navigated) => self.pause().await,
                Err(error) => return Err(error),
            }
        }
    }

    /// Waits for the page or file that an action asked for. One that takes longer is the next step's concern.
    pub async fn await_arrivals(&self, timeout: Duration) -> Result<(), PageError> {
        let arrived = |state: &mut State| {
            let saving =
                !state.downloads.is_empty() || state.saving.is_some_and(|since| since.elapsed() < DOWNLOAD_GRACE);
            (!saving && !state.is_navigating()).then_some(())
        };
        self.until(timeout, arrived).await.map(drop).or_else(PageError::unless_interrupted)
    }

    /// Waits until nothing moves or changes. Says whether that happened in time.
    pub async fn await_stillness(&mut self, timeout: Duration) -> Result<bool, PageError> {
        self.await_navigation(timeout).await?;
        self.call("stillness", json!({ "budget": timeout.as_millis() })).await.or_else(PageError::unless_interrupted)
    }

    /// Waits for what the page script cannot see: the next document, scripts and style sheets.
    pub(super) async fn await_resources(&self, level: Settle, timeout: Duration) -> Result<Option<String>, PageError> {
        self.until(timeout, |state| pending_resource(state, level).is_none().then_some(())).await?;
        self.check_loaded()?;
        Ok(self.pending_resource(level))
    }

    pub(super) fn pending_resource(&self, level: Settle) -> Option<String> {
        pending_resource(&mut self.shared.state(), level)
    }

    /// What the engine's proxy knows of hosts that failed or stalled.
    pub(super) fn trouble(&self) -> Vec<String> {
        let trouble = self.context.proxy().map(|proxy| proxy.trouble()).unwrap_or_default();
        trouble.iter().take(3).map(ToString::to_string).collect()
    }

    /// Gives a document that is on its way a moment to arrive.
    pub(super) async fn pause(&self) {
        let _ = tokio::time::timeout(Duration::from_millis(5), self.shared.changed.notified()).await;
    }

    /// Whether there is a loaded document that would answer at once.
    pub fn is_showing_a_page(&self) -> bool {
        let arrived = self
            .shared
            .state()
            .tab()
            .is_some_and(|tab| tab.commits > 0 && tab.failure.is_none() && !tab.is_navigating());
        arrived && self.session().is_ok()
    }

    /// Differs after anything on the page has changed.
    pub async fn fingerprint(&mut self) -> Result<String, PageError> {
        Ok(format!("{} {}", self.commits(), self.call::<String>("fingerprint", json!({})).await?))
    }

    pub(super) fn has_document(&self) -> bool {
        self.engine() == EngineKind::Chromium || self.tabs().len() != 1 || self.commits() > 0
    }

    pub(super) fn commits(&self) -> u64 {
        self.shared.state().tab().map_or(0, |tab| tab.commits)
    }

    fn load_timeout(&self) -> Duration {
        self.patience * 2
    }

    fn is_fragment_of_current(&self, url: &Url) -> bool {
        let bare = |address: &str| address.split('#').next().map(str::to_owned);
        let mut state = self.shared.state();
        url.fragment().is_some()
            && state.tab().is_some_and(|tab| tab.failure.is_none() && bare(&tab.url) == bare(url.as_str()))
    }

    fn start_navigation(&self, url: &str) -> Result<(), PageError> {
        let session = self.session()?;
        if let Some(tab) = self.shared.state().tab() {
            // No request has this id; it keeps the wait going until the real one starts.
            (tab.navigating, tab.fetching, tab.failure) = (Some(Instant::now()), Some(String::new()), None);
        }
        let reply = self.context.connection.call(&session, "Page.navigate", json!({ "url": url }));
        let (shared, url) = (self.shared.clone(), url.to_owned());
        tokio::spawn(async move {
            let refusal = reply
                .await
                .map_or_else(|error| Some(error.to_string()), |answer| answer["errorText"].as_str().map(Into::into));
            let mut state = shared.state();
            let unsent =
                state.tabs.iter_mut().find(|tab| tab.session == session && tab.fetching.as_deref() == Some(""));
            if let (Some(tab), Some(refusal)) = (unsent, refusal) {
                tab.stop_navigating();
                tab.failure = Some((url, refusal));
            }
        });
        Ok(())
    }

    async fn await_navigation(&self, timeout: Duration) -> Result<(), PageError> {
        let arrived = |state: &mut State| (!state.is_navigating()).then_some(());
        self.until(timeout, arrived).await?.ok_or_else(|| self.stalled(timeout))
    }

    async fn await_load(&mut self) -> Result<(), PageError> {
        let timeout = self.load_timeout();
        self.shared.state().acted = true;
        match self.settle(Settle::Brief, timeout).await.or_else(PageError::unless_interrupted)? {
            Some(_) if self.is_loading().await? => Err(self.stalled(timeout)),
            _ => Ok(()),
        }
    }

    async fn is_loading(&mut self) -> Result<bool, PageError> {
        let navigating = self.shared.state().is_navigating();
        Ok(navigating || self.call("isLoading", json!({})).await.or_else(PageError::unless_interrupted)?)
    }

    fn stalled(&self, timeout: Duration) -> PageError {
        PageError::Failed(format!("the page did not load within {} s{}", timeout.as_secs(), self.unanswered(|_| true)))
    }

    /// The requests and hosts that the page still waits for, as clauses to end a message with.
    pub(super) fn unanswered(&self, counts: impl Fn(&Request) -> bool) -> String {
        let waiting = self.requests().into_iter().filter(|request| !request.finished && counts(request)).take(3);
        let causes = waiting.map(|request| format!("{} has not answered", request.url)).chain(self.trouble());
        causes.map(|cause| format!("; {cause}")).collect()
    }

    /// An engine's own error page must not pass for the app.
    pub(super) fn check_loaded(&self) -> Result<(), PageError> {
        let Some((address, error)) = self.shared.state().tab().and_then(|tab| tab.failure.clone()) else {
            return Ok(());
        };
        let known = Url::parse(&address).ok().and_then(|url| self.context.proxy()?.trouble_with(&url));
        let untrusted = ["cert", "ssl", "peerfailed"].iter().any(|word| error.to_lowercase().contains(word));
        let cause = match known {
            Some(trouble) if trouble.is_about_settings() => trouble.to_string(),
            None if let Some(cause @ Cause::ClientCertificate) = Cause::of_tls(&error) => cause.to_string(),
            Some(trouble) => format!("{trouble}; check that the app is running there"),
            None if untrusted => format!("its certificate was refused ({error}); name a private CA in RUNNER_CA_CERT"),
            None => error,
        };
        Err(PageError::Failed(format!("cannot load {address}: {cause}")))
    }
}

fn pending_resource(state: &mut State, level: Settle) -> Option<String> {
    if state.is_navigating() {
        return Some("the next page".into());
    }
    let patience = Duration::from_millis(match level {
        Settle::None | Settle::Brief => return None,
        Settle::Act => 500,
        Settle::Receipt => 2000,
        Settle::Full => 5000,
    });
    let recent = state.requests.iter().rev().take_while(|request| request.started.elapsed() < patience);
    let mut open =
        recent.filter(|request| !request.finished && matches!(&*request.kind, "Script" | "Stylesheet" | "Document"));
    open.next().map(|request| request.url.clone())
}
