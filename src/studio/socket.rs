//! WebSockets, and the one on which the page hears of every change.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use futures_util::stream::{self, BoxStream};
use futures_util::{SinkExt, StreamExt};
use hyper::upgrade::Upgraded;
use hyper_util::rt::TokioIo;
use serde::Serialize;
use serde_json::json;
use tokio::sync::watch;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::handshake::derive_accept_key;
use tokio_tungstenite::tungstenite::protocol::Role;

use super::Studio;

/// A state that changes faster is sent only this often.
const PACE: Duration = Duration::from_millis(30);

pub type Socket = WebSocketStream<TokioIo<Upgraded>>;

pub fn accept<F>(mut request: Request, talk: impl FnOnce(Socket) -> F + Send + 'static) -> Response
where
    F: Future<Output = ()> + Send + 'static,
{
    let Some(key) = request.headers().get(header::SEC_WEBSOCKET_KEY) else {
        return StatusCode::UPGRADE_REQUIRED.into_response();
    };
    let headers = [
        (header::CONNECTION, "upgrade".into()),
        (header::UPGRADE, "websocket".into()),
        (header::SEC_WEBSOCKET_ACCEPT, derive_accept_key(key.as_bytes())),
    ];
    let protocol = request.headers().get(header::SEC_WEBSOCKET_PROTOCOL).cloned();
    let protocol = protocol.map(|name| [(header::SEC_WEBSOCKET_PROTOCOL, name)]);
    let upgrade = hyper::upgrade::on(&mut request);
    tokio::spawn(async move {
        if let Ok(stream) = upgrade.await {
            talk(WebSocketStream::from_raw_socket(TokioIo::new(stream), Role::Server, None).await).await;
        }
    });
    (StatusCode::SWITCHING_PROTOCOLS, headers, protocol, ()).into_response()
}

pub fn event(kind: &str, value: &impl Serialize) -> String {
    json!({ "kind": kind, "value": value }).to_string()
}

/// The state as it is, and again after each change.
fn states<T: Serialize + Send + Sync + 'static>(
    kind: &'static str,
    state: &watch::Sender<T>,
) -> BoxStream<'static, Option<String>> {
    let next = move |(mut state, is_first): (watch::Receiver<T>, bool)| async move {
        if !is_first {
            tokio::time::sleep(PACE).await;
            state.changed().await.ok()?;
        }
        let text = event(kind, &*state.borrow_and_update());
        Some((Some(text), (state, false)))
    };
    stream::unfold((state.subscribe(), true), next).boxed()
}

pub async fn events(State(studio): State<Arc<Studio>>, request: Request) -> Response {
    accept(request, move |mut socket| async move {
        let (chat, changes) = studio.chat.subscribe();
        // A page that has fallen behind is cut off, and connects anew.
        let changes = stream::unfold(changes, |mut changes| async { Some((changes.recv().await.ok(), changes)) });
        let first = [event("workspace", &studio.root.to_string_lossy()), chat];
        let mut events = stream::select_all([
            stream::iter(first).map(Some).chain(changes).boxed(),
            states("tree", &studio.tree.listing),
            states("run", &studio.runs.progress),
            states("frame", &studio.screen.frame),
            states("device", &studio.bench.device),
            states("asks", &studio.asks.open),
        ]);
        studio.screen.stir();
        loop {
            tokio::select! {
                event = events.next() => {
                    let Some(text) = event.flatten() else { break };
                    if socket.send(Message::text(text)).await.is_err() {
                        break;
                    }
                }
                heard = socket.next() => if !matches!(heard, Some(Ok(_))) { break },
            }
        }
    })
}
