//! Streamable HTTP at `/mcp`, behind a token and checks of `Host` and `Origin`.

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::serve::ListenerExt;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;
use url::{Host, Url};

use super::Server;

pub struct HttpSettings {
    /// `HOST:PORT`, or a port alone on loopback.
    pub address: String,
    pub token: String,
    /// Names by which clients reach this server, beside `localhost` and its own addresses.
    pub hosts: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
#[error("cannot listen on {address}: {source}; give a free address, such as 127.0.0.1:9800")]
pub struct HttpError {
    address: String,
    source: io::Error,
}

struct Gate {
    token: [u8; 32],
    bound: IpAddr,
    hosts: Vec<String>,
}

/// Serves until it is dropped. `listening` is told the address.
pub async fn serve_http(
    server: Server,
    settings: HttpSettings,
    listening: impl FnOnce(SocketAddr),
) -> Result<(), HttpError> {
    serve_tools(server.idle_limit(), server, settings, listening).await
}

/// As [`serve_http`], for any set of tools. `idle` is how long a silent client's pages are kept.
pub async fn serve_tools(
    idle: std::time::Duration,
    server: impl rmcp::ServerHandler + Clone,
    settings: HttpSettings,
    listening: impl FnOnce(SocketAddr),
) -> Result<(), HttpError> {
    let HttpSettings { address, token, mut hosts } = settings;
    let address = match address.trim_start_matches(':').parse::<u16>() {
        Ok(port) => format!("127.0.0.1:{port}"),
        Err(_) => address,
    };
    hosts.extend(address.rsplit_once(':').map(|(host, _)| host.to_owned()));
    let failed = |source| HttpError { address: address.clone(), source };
    let listener = tokio::net::TcpListener::bind(&address).await.map_err(failed)?;
    let bound = listener.local_addr().map_err(failed)?;
    let gate = Arc::new(Gate { token: Sha256::digest(token).into(), bound: bound.ip(), hosts });

    // The gate checks `Host` itself, for addresses that a list of names cannot cover.
    let config = StreamableHttpServerConfig::default().disable_allowed_hosts();
    let mut connections = LocalSessionManager::default();
    // A client that is silent for a while must find its connection alive as long as its pages are.
    connections.session_config.keep_alive = connections.session_config.keep_alive.max(Some(idle));
    let service = StreamableHttpService::new(move || Ok(server.clone()), Arc::new(connections), config);
    let app = axum::Router::new().nest_service("/mcp", service).layer(middleware::from_fn_with_state(gate, admit));
    listening(bound);
    axum::serve(listener.tap_io(|stream| _ = stream.set_nodelay(true)), app).await.map_err(failed)
}

async fn admit(State(gate): State<Arc<Gate>>, request: Request, next: Next) -> Response {
    let headers = request.headers();
    if !gate.knows_host_and_origin(headers) {
        let message = "this Host or Origin is not allowed; name the host in RUNNER_MCP_ALLOWED_HOSTS on the server\n";
        (StatusCode::FORBIDDEN, message).into_response()
    } else if !gate.knows_token(headers) {
        let message = "send the server's RUNNER_MCP_TOKEN as `X-API-Key` or `Authorization: Bearer`\n";
        (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")], message).into_response()
    } else {
        next.run(request).await
    }
}

impl Gate {
    fn knows_token(&self, headers: &HeaderMap) -> bool {
        let bearer =
            headers.get(header::AUTHORIZATION).and_then(|value| value.as_bytes().split_at_checked("bearer ".len()));
        let bearer = bearer.filter(|(scheme, _)| scheme.eq_ignore_ascii_case(b"bearer ")).map(|(_, token)| token);
        // Digests are of one length, so the time tells nothing of the token's either.
        let mut offered = headers.get("x-api-key").map(|key| key.as_bytes()).into_iter().chain(bearer);
        offered.any(|token| Sha256::digest(token.trim_ascii())[..].ct_eq(&self.token).into())
    }

    /// A hostile page reaches a local server under its own name, or sends its own origin.
    fn knows_host_and_origin(&self, headers: &HeaderMap) -> bool {
        let read = |name, scheme: &str| {
            headers.get(name).map(|value| Url::parse(&format!("{scheme}{}", value.to_str().ok()?)).ok())
        };
        let is_named = |url: &Url| {
            url.host_str()
                .is_some_and(|own| own == "localhost" || self.hosts.iter().any(|host| host.eq_ignore_ascii_case(own)))
        };
        let address = |url: &Url| match url.host()? {
            Host::Ipv4(address) => Some(IpAddr::from(address)),
            Host::Ipv6(address) => Some(address.into()),
            Host::Domain(_) => None,
        };
        let is_ours = |url: &Url| {
            is_named(url) || address(url).is_some_and(|address| address.is_loopback() || address == self.bound)
        };
        let host_fits = read(header::HOST, "http://")
            .flatten()
            .is_some_and(|host| is_ours(&host) || (self.bound.is_unspecified() && address(&host).is_some()));
        host_fits && read(header::ORIGIN, "").is_none_or(|origin| origin.as_ref().is_some_and(is_ours))
    }
}
