//! The routes, and the gate in front of all of them.

use std::io;
use std::sync::{Arc, Mutex};

use axum::extract::{DefaultBodyLimit, Request, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode, Uri, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::serve::ListenerExt;
use axum::{Json, Router};
use subtle::ConstantTimeEq;

use super::{Addresses, Studio, StudioError, api, bundle, new_token, socket, terminal};

/// Above a message with the most attachments, in base64.
const MAX_REQUEST_BYTES: usize = 40 << 20;
/// The editor and the terminal write style elements.
const CONTENT_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src data:; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

/// The token travels in a header, never in a cookie, which the browser would send to every app on localhost.
pub struct Gate {
    port: u16,
    token: String,
    /// It can be traded for the token once.
    ticket: Mutex<Option<String>>,
}

impl Gate {
    pub fn new(port: u16) -> Self {
        Self { port, token: new_token(), ticket: Some(new_token()).into() }
    }

    pub fn addresses(&self) -> Addresses {
        let (start, ticket) = (format!("http://127.0.0.1:{}/#", self.port), self.ticket.lock().unwrap().clone());
        Addresses {
            lasting: format!("{start}token={}", self.token),
            once: format!("{start}ticket={}", ticket.unwrap_or_default()),
        }
    }

    /// The app under test is on localhost too, so the origin's port must be the host's. A tunnel may change both.
    fn knows_host_and_origin(headers: &HeaderMap) -> bool {
        let Some(host) = headers.get(header::HOST).and_then(|host| host.to_str().ok()) else { return false };
        let name = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(name, _)| name);
        matches!(name, "127.0.0.1" | "localhost")
            && headers.get_all(header::ORIGIN).iter().all(|origin| *origin == format!("http://{host}"))
    }

    /// A page can give a WebSocket no header but its subprotocol.
    fn knows_token(&self, headers: &HeaderMap) -> bool {
        let bearer = headers.get(header::AUTHORIZATION).and_then(|value| value.as_bytes().strip_prefix(b"Bearer "));
        let offered = bearer.or(headers.get(header::SEC_WEBSOCKET_PROTOCOL).map(HeaderValue::as_bytes));
        offered.is_some_and(|token| token.ct_eq(self.token.as_bytes()).into())
    }
}

pub async fn serve(listener: tokio::net::TcpListener, gate: Gate, studio: Arc<Studio>) -> io::Result<()> {
    let gate = Arc::new(gate);
    let app = Router::new()
        .route("/api", post(call).layer(DefaultBodyLimit::max(MAX_REQUEST_BYTES)))
        .route("/events", get(socket::events))
        .route("/terminal", get(terminal::open))
        .with_state(studio)
        .route_layer(middleware::from_fn_with_state(gate.clone(), need_token))
        .route("/enter", post(enter).with_state(gate))
        .fallback(async |uri: Uri| bundle::file(uri.path()).ok_or(StatusCode::NOT_FOUND))
        .layer(middleware::from_fn(admit));
    axum::serve(listener.tap_io(|stream| _ = stream.set_nodelay(true)), app).await
}

async fn admit(request: Request, next: Next) -> Response {
    if !Gate::knows_host_and_origin(request.headers()) {
        return (StatusCode::FORBIDDEN, "the studio answers only its own page, at 127.0.0.1 or localhost\n")
            .into_response();
    }
    let headers = [
        (header::CONTENT_SECURITY_POLICY, CONTENT_POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    (headers, next.run(request).await).into_response()
}

async fn need_token(State(gate): State<Arc<Gate>>, request: Request, next: Next) -> Response {
    if gate.knows_token(request.headers()) {
        return next.run(request).await;
    }
    (StatusCode::UNAUTHORIZED, "open the address that `airstep studio` printed\n").into_response()
}

async fn enter(State(gate): State<Arc<Gate>>, offered: String) -> Result<String, StatusCode> {
    let ticket = gate.ticket.lock().unwrap().take_if(|ticket| ticket.as_bytes().ct_eq(offered.as_bytes()).into());
    ticket.map(|_| gate.token.clone()).ok_or(StatusCode::UNAUTHORIZED)
}

async fn call(State(studio): State<Arc<Studio>>, Json(request): Json<api::Request>) -> Response {
    match Box::pin(request.answer(&studio)).await {
        Ok(answer) => Json(answer).into_response(),
        Err(error) => {
            let status = match error {
                StudioError::Changed(_) => StatusCode::CONFLICT,
                _ => StatusCode::BAD_REQUEST,
            };
            (status, studio.bench.redact(&error.to_string())).into_response()
        }
    }
}
