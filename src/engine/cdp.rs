//! The one client of the Chrome DevTools Protocol: calls, replies and events.

use std::collections::HashMap;
use std::pin::Pin;
use std::sync::{Arc, Mutex, Weak};
use std::task::{Context, Poll, ready};

use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};

use super::EngineError;

pub struct Event {
    /// Empty for an event of the whole browser.
    pub session: String,
    pub method: String,
    pub params: Value,
}

/// Hears each event before any reply that the engine sent after it.
pub trait Listener: Send + Sync {
    fn event(&self, event: &Event);
    fn closed(&self, reason: &str);
}

#[derive(Clone)]
pub struct Connection {
    outgoing: mpsc::UnboundedSender<String>,
    inbox: Arc<Inbox>,
}

/// The receiving half, which a transport feeds.
pub(super) struct Inbox {
    outgoing: mpsc::WeakUnboundedSender<String>,
    calls: Mutex<Calls>,
    listeners: Mutex<Vec<Weak<dyn Listener>>>,
}

type Answer = oneshot::Sender<Result<Value, EngineError>>;

#[derive(Default)]
struct Calls {
    last_id: u64,
    waiting: HashMap<u64, (&'static str, Answer)>,
    closed: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Incoming {
    id: Option<u64>,
    method: Option<String>,
    session_id: Option<String>,
    #[serde(default, alias = "result")]
    params: Value,
    error: Option<Value>,
}

/// The answer to a call that has already been sent. It may be dropped unread.
pub struct Reply(oneshot::Receiver<Result<Value, EngineError>>);

impl Future for Reply {
    type Output = Result<Value, EngineError>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let answer = ready!(Pin::new(&mut self.0).poll(context));
        Poll::Ready(answer.unwrap_or_else(|_| Err(EngineError::Crashed("the connection was closed".into()))))
    }
}

impl Connection {
    /// The receiver yields the messages to send, until the last clone is dropped.
    pub(super) fn new() -> (Self, mpsc::UnboundedReceiver<String>, Arc<Inbox>) {
        let (outgoing, messages) = mpsc::unbounded_channel();
        let inbox =
            Arc::new(Inbox { outgoing: outgoing.downgrade(), calls: Mutex::default(), listeners: Mutex::default() });
        (Self { outgoing, inbox: inbox.clone() }, messages, inbox)
    }

    /// Sends at once, so that several calls can share one round trip. An empty `session` means the browser.
    pub fn call(&self, session: &str, method: &'static str, params: Value) -> Reply {
        let (sender, receiver) = oneshot::channel();
        let mut calls = self.inbox.calls.lock().unwrap();
        if let Some(reason) = &calls.closed {
            let _ = sender.send(Err(EngineError::Crashed(reason.clone())));
            return Reply(receiver);
        }
        calls.last_id += 1;
        let id = calls.last_id;
        calls.waiting.insert(id, (method, sender));
        let session = if session.is_empty() { String::new() } else { format!(r#""sessionId":{},"#, json!(session)) };
        let _ = self.outgoing.send(format!(r#"{{"id":{id},{session}"method":"{method}","params":{params}}}"#));
        Reply(receiver)
    }

    pub fn listen(&self, listener: Weak<dyn Listener>) {
        let mut listeners = self.inbox.listeners.lock().unwrap();
        listeners.retain(|other| other.strong_count() > 0);
        listeners.push(listener);
    }

    pub fn is_open(&self) -> bool {
        self.inbox.calls.lock().unwrap().closed.is_none()
    }
}

impl Inbox {
    fn listeners(&self) -> Vec<Arc<dyn Listener>> {
        self.listeners.lock().unwrap().iter().filter_map(Weak::upgrade).collect()
    }

    pub fn receive(self: &Arc<Self>, message: &[u8]) {
        let Ok(Incoming { id, method, session_id, params, error }) = serde_json::from_slice(message) else { return };
        if let Some(method) = method {
            return self.announce(&Event { session: session_id.unwrap_or_default(), method, params });
        }
        if let Some((method, sender)) = id.and_then(|id| self.calls.lock().unwrap().waiting.remove(&id)) {
            let refused = |error: Value| EngineError::Refused {
                method,
                message: error["message"].as_str().unwrap_or_default().into(),
            };
            let _ = sender.send(error.map(refused).map_or(Ok(params), Err));
        }
    }

    fn announce(self: &Arc<Self>, event: &Event) {
        self.listeners().iter().for_each(|listener| listener.event(event));
        // A new tab is paused until now, so that its owner could install the page script. One with no owner must run too.
        if event.params["waitingForDebugger"] == true
            && let (Some(session), Some(outgoing)) = (event.params["sessionId"].as_str(), self.outgoing.upgrade())
        {
            Connection { outgoing, inbox: self.clone() }.call(session, "Runtime.runIfWaitingForDebugger", json!({}));
        }
    }

    pub fn close(&self, reason: String) {
        let mut calls = self.calls.lock().unwrap();
        calls.closed = Some(reason.clone());
        for (_, (_, sender)) in calls.waiting.drain() {
            let _ = sender.send(Err(EngineError::Crashed(reason.clone())));
        }
        drop(calls);
        self.listeners().iter().for_each(|listener| listener.closed(&reason));
    }
}
