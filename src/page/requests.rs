//! The requests that a session's pages make, as the engine tells of them.

use std::collections::VecDeque;
use std::ops::{Deref, DerefMut};
use std::time::Instant;

use serde_json::{Value, json};
use url::Url;

use super::events::text;
use super::state::{HISTORY, State, Tab, remember};
use super::{Page, PageError};
use crate::config::EngineKind;
use crate::guard::{Exchange, Headers, MAX_EXCHANGES, Policy, ROUTE_HEADER, authority};

const ABORTED: &str = "a route aborted it";

#[derive(Clone, Debug)]
pub struct Request {
    pub serial: u64,
    /// The protocol's resource type, such as `Document` or `Fetch`.
    pub kind: String,
    pub finished: bool,
    exchange: Exchange,
    id: String,
    /// Whether the headers are those that went over the wire, cookies included: the request's, and the response's.
    is_exact: [bool; 2],
}

impl Deref for Request {
    type Target = Exchange;

    fn deref(&self) -> &Exchange {
        &self.exchange
    }
}

impl DerefMut for Request {
    fn deref_mut(&mut self) -> &mut Exchange {
        &mut self.exchange
    }
}

impl std::fmt::Display for Request {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.exchange.fmt(formatter)
    }
}

/// The protocol puts the values of a repeated header on lines of their own.
fn headers(object: &Value) -> Headers {
    let named = object.as_object().into_iter().flatten().filter(|(name, _)| !name.starts_with(':'));
    Headers(
        named
            .flat_map(|(name, values)| text(values).split('\n').map(|value| (name.to_lowercase(), value.into())))
            .collect(),
    )
}

fn body(request: &Value) -> Option<&str> {
    request["postData"].as_str().or((request["hasPostData"] != true).then_some(""))
}

impl Request {
    /// Scripts, styles, fonts and images that loaded explain nothing.
    pub fn is_of_note(&self) -> bool {
        let is_file = matches!(&*self.kind, "Script" | "Stylesheet" | "Image" | "Font" | "Media");
        let went_wrong = self.error.is_some() || self.status.is_some_and(|status| status >= 400);
        (!is_file || went_wrong) && !self.url.ends_with("/favicon.ico")
    }

    fn end(&mut self) {
        self.finished = true;
        self.finish();
    }

    fn answer(&mut self, status: &Value, received: &Value) {
        if !self.is_exact[1] && received.is_object() {
            self.received = headers(received);
        }
        self.status = status.as_u64().map(|status| status as u16).or(self.status);
        if self.received.all(ROUTE_HEADER).eq(["abort"]) {
            (self.exchange.status, self.exchange.error) = (None, Some(ABORTED.into()));
        }
    }

    /// Takes in an `ExtraInfo` event.
    fn learn(&mut self, is_response: bool, params: &Value) {
        if is_response {
            // After a 304 the page sees the status of what was cached.
            self.answer(if self.status.is_none() { &params["statusCode"] } else { &Value::Null }, &params["headers"]);
        } else {
            self.sent = headers(&params["headers"]);
            if params.get("hasPostData").is_some() {
                self.set_body(body(params));
            }
        }
        self.is_exact[usize::from(is_response)] = true;
    }
}

/// Chromium's network process may tell of a request before the page's process does.
pub(super) type Early = VecDeque<(bool, Value)>;

pub(super) fn network_event(state: &mut State, name: &str, params: &Value) {
    let id = text(&params["requestId"]);
    if let Some(subject) = name.strip_suffix("ExtraInfo") {
        let is_response = subject == "responseReceived";
        let start = state.requests.len().saturating_sub(HISTORY);
        let is_waiting = |request: &&mut Request| request.id == id && !request.is_exact[usize::from(is_response)];
        return match state.requests.range_mut(start..).find(is_waiting) {
            Some(request) => request.learn(is_response, params),
            None => remember(&mut state.early, (is_response, params.clone())),
        };
    }
    let known = state.requests.iter_mut().rev().find(|request| request.id == id);
    if name == "requestWillBeSent" {
        if let Some(redirected) = known {
            redirected.answer(&params["redirectResponse"]["status"], &params["redirectResponse"]["headers"]);
            redirected.end();
        }
        return request_started(state, id, params);
    }
    let Some(request) = known else { return };
    let tab = state.tabs.iter_mut().find(|tab| tab.fetching.as_deref() == Some(id));
    match name {
        "responseReceived" => {
            request.answer(&params["response"]["status"], &params["response"]["headers"]);
            tab.filter(|_| matches!(request.status, Some(204 | 205))).into_iter().for_each(Tab::stop_navigating);
        }
        "loadingFinished" => request.end(),
        "loadingFailed" => {
            let error = request.error.get_or_insert_with(|| text(&params["errorText"]).into()).clone();
            request.end();
            let called_off = params["canceled"] == true || error.contains("ABORTED") || error.contains("ancel");
            match tab {
                Some(tab) if called_off => {
                    tab.stop_navigating();
                    // Chromium calls off a page that turns out to be a file before it announces the download.
                    if request.status == Some(200) {
                        state.saving = Some(Instant::now());
                    }
                }
                Some(tab) => {
                    tab.failure = Some((request.url.clone(), error));
                    (tab.fetching, tab.navigating) = (None, Some(Instant::now()));
                }
                None => {}
            }
        }
        _ => {}
    }
}

fn request_started(state: &mut State, id: &str, params: &Value) {
    let (asked, kind) = (&params["request"], text(&params["type"]).to_owned());
    if !text(&asked["url"]).starts_with("http") {
        return;
    }
    if let Some(tab) = state.tabs.iter_mut().find(|tab| kind == "Document" && params["frameId"] == *tab.id) {
        (tab.navigating, tab.fetching, tab.failure) = (Some(Instant::now()), Some(id.into()), None);
    }
    let exchange =
        Exchange::start(text(&asked["method"]), text(&asked["url"]), headers(&asked["headers"]), body(asked));
    let mut request =
        Request { serial: state.next_serial(), kind, finished: false, exchange, id: id.into(), is_exact: [false; 2] };
    for is_response in [false, true] {
        let position = state.early.iter().position(|(own, params)| *own == is_response && params["requestId"] == id);
        position
            .and_then(|position| state.early.remove(position))
            .inspect(|(_, params)| request.learn(is_response, params));
    }
    if state.requests.len() == MAX_EXCHANGES {
        state.requests.pop_front();
    }
    state.requests.push_back(request);
}

impl Page {
    /// The latest requests, oldest first.
    pub fn requests(&self) -> Vec<Request> {
        let state = self.shared.state();
        state.requests.range(state.requests.len().saturating_sub(HISTORY)..).cloned().collect()
    }

    /// Lends all the requests that are kept, oldest first.
    pub fn with_requests<T>(&self, look: impl FnOnce(&mut [Request]) -> T) -> T {
        look(self.shared.state().requests.make_contiguous())
    }

    /// What to do about a request for HTTP authentication that the latest document has met.
    pub fn challenge(&self) -> Option<String> {
        let state = self.shared.state();
        let since = state.requests.iter().rposition(|request| request.kind == "Document")?;
        state.requests.range(since..).rev().find_map(|request| request.challenge())
    }

    /// The hosts that `allowedHosts` has kept from this session.
    pub fn blocked(&self) -> Vec<String> {
        let mut blocked = self.context.proxy().map(|proxy| proxy.blocked()).unwrap_or_default();
        if self.engine() == EngineKind::Light {
            // Other sessions may use the same proxy.
            let is_to =
                |host: &str, request: &Request| Url::parse(&request.url).is_ok_and(|url| authority(&url) == host);
            blocked.retain(|host| self.shared.state().requests.iter().any(|request| is_to(host, request)));
        }
        blocked
    }

    /// Makes the routes as they are now hold, also for open connections and for what is cached.
    pub async fn enforce(&mut self, policy: &Policy) -> Result<(), PageError> {
        let proxy = self.context.proxy().filter(|_| self.engine() != EngineKind::Light);
        proxy.ok_or_else(|| self.refuse("`route`"))?.enforce(policy).await;
        let sessions: Vec<_> = self.shared.state().tabs.iter().map(|tab| tab.session.clone()).collect();
        let (method, params) = match self.engine() {
            EngineKind::Chromium => ("Network.setCacheDisabled", json!({ "cacheDisabled": true })),
            _ => ("Network.clearBrowserCache", json!({})),
        };
        for session in sessions {
            let reply = self.context.connection.call(&session, method, params.clone());
            self.await_reply(reply, Default::default()).await.map(drop).or_else(PageError::unless_interrupted)?;
        }
        Ok(())
    }
}
