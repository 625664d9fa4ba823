//! Guarded name lookups and connections, each with a bounded wait.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use futures_util::stream::FuturesUnordered;
use futures_util::{StreamExt, TryFutureExt};
use http_body_util::Empty;
use hyper::Uri;
use hyper::body::Bytes;
use hyper::header::{HOST, PROXY_AUTHORIZATION};
use hyper_util::client::legacy::connect::proxy::SocksV5;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::pki_types::ServerName;
use tower::{ServiceExt, service_fn};
use url::{Host, Url};

use super::rules::is_loopback;
use super::trouble::Log;
use super::upstream::UserProxy;
use super::{Cause, Identity, Network, Rules};

/// Long enough for the resolver to give up on one name server (5 s) and ask the next.
const LOOKUP_LIMIT: Duration = Duration::from_secs(8);
pub(super) const CONNECT_LIMIT: Duration = Duration::from_secs(10);
/// How long one address may stay silent before the next is tried beside it (RFC 8305).
const NEXT_ADDRESS_AFTER: Duration = Duration::from_millis(250);
/// Loopback answers at once, or has dropped the call.
const REDIAL_AFTER: Duration = Duration::from_millis(10);

pub(super) trait Duplex: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Duplex for T {}
pub(super) type Stream = Box<dyn Duplex>;

/// The host and port of `url`, as trouble is listed.
pub fn authority(url: &Url) -> String {
    format!("{}:{}", url.host_str().unwrap_or_default(), url.port_or_known_default().unwrap_or_default())
}

/// The addresses of `host`. One refused address refuses them all.
pub(super) async fn resolve(rules: &Rules, host: Host<&str>) -> Result<Vec<IpAddr>, Cause> {
    let addresses = match host {
        Host::Ipv4(address) => vec![address.into()],
        Host::Ipv6(address) => vec![address.into()],
        // Needs no /etc/hosts, and must never become a DNS query.
        Host::Domain(_) if is_loopback(&host) => vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()],
        Host::Domain(name) => {
            keep_to_built_in_resolvers();
            timeout(LOOKUP_LIMIT, tokio::net::lookup_host((name, 0)))
                .await
                .map_err(|_| Cause::SilentNameServer(LOOKUP_LIMIT))?
                .map_err(|error| Cause::UnknownName(error.to_string().rsplit(": ").take(1).collect()))?
                .map(|address| address.ip())
                .collect()
        }
    };
    addresses.iter().try_for_each(|address| rules.check_address(*address))?;
    Ok(addresses)
}

/// A static glibc would load the plug-ins of the host's nsswitch.conf, and crash on those of another version.
fn keep_to_built_in_resolvers() {
    #[cfg(all(target_env = "gnu", target_feature = "crt-static"))]
    {
        unsafe extern "C" {
            fn __nss_configure_lookup(database: *const libc::c_char, services: *const libc::c_char) -> libc::c_int;
        }
        static ONCE: std::sync::Once = std::sync::Once::new();
        // SAFETY: both arguments are static C strings.
        ONCE.call_once(|| _ = unsafe { __nss_configure_lookup(c"hosts".as_ptr(), c"files dns".as_ptr()) });
    }
}

/// Opens connections for one engine, and tells `log` what it waits for.
#[derive(Clone)]
pub(super) struct Dialer {
    pub network: Network,
    pub log: Log,
}

impl Dialer {
    /// A stream of bytes to the host of `url`, tunnelled through the user's proxy where one applies.
    pub async fn open(&self, url: &Url) -> Result<Stream, Cause> {
        let target = authority(url);
        let Some(proxy) = self.network.proxies.for_url(url)? else {
            return Ok(Box::new(self.connect(url, &target, "").await?));
        };
        let stream = self.open_proxy(proxy, &target).await?;
        let _wait = self.log.wait(&target, format!("the proxy {}", proxy.name()));
        let tunnel = timeout(CONNECT_LIMIT, ask_for_tunnel(stream, proxy, &target)).await;
        tunnel.unwrap_or(Err(Cause::NoConnection(CONNECT_LIMIT))).map_err(|cause| blame(proxy, cause))
    }

    /// A stream to the user's proxy itself, on behalf of `target`.
    pub async fn open_proxy(&self, proxy: &UserProxy, target: &str) -> Result<Stream, Cause> {
        let opening = async {
            let stream = self.connect(&proxy.url, target, &format!(" (for the proxy {})", proxy.name())).await?;
            self.secure(Box::new(stream), &proxy.url, None).await
        };
        opening.await.map_err(|cause| blame(proxy, cause))
    }

    /// Adds TLS to `stream` if `url` asks for it.
    pub async fn secure(&self, stream: Stream, url: &Url, identity: Option<&Identity>) -> Result<Stream, Cause> {
        if url.scheme() != "https" {
            return Ok(stream);
        }
        let name = url.host_str().unwrap_or_default().trim_matches(['[', ']']).to_owned();
        let name = ServerName::try_from(name).map_err(broken)?;
        let handshake = TlsConnector::from(Arc::new(self.network.roots.tls(identity))).connect(name, stream);
        let stream = timeout(CONNECT_LIMIT, handshake).await.or(Err(Cause::NoConnection(CONNECT_LIMIT)))?;
        Ok(Box::new(stream.map_err(broken)?))
    }

    async fn connect(&self, url: &Url, target: &str, purpose: &str) -> Result<TcpStream, Cause> {
        let addresses = {
            let _wait = self.log.wait(target, format!("the name server{purpose}"));
            resolve(&self.network.rules, url.host().unwrap_or(Host::Domain(""))).await?
        };
        let _wait = self.log.wait(target, format!("a connection{purpose}"));
        let first = connect_to_any(addresses, url.port_or_known_default().unwrap_or_default());
        timeout(CONNECT_LIMIT, first).await.unwrap_or(Err(Cause::NoConnection(CONNECT_LIMIT)))
    }
}

async fn connect_to_any(addresses: Vec<IpAddr>, port: u16) -> Result<TcpStream, Cause> {
    let mut untried = addresses.into_iter();
    let mut attempts = FuturesUnordered::new();
    let mut cause = None;
    loop {
        attempts.extend(untried.next().map(|address| connect_to(SocketAddr::new(address, port))));
        let attempt = tokio::select! {
            attempt = attempts.next() => attempt,
            () = sleep(NEXT_ADDRESS_AFTER), if untried.len() > 0 => continue,
        };
        match attempt {
            Some(Ok(stream)) => return stream.set_nodelay(true).map(|()| stream).map_err(broken),
            Some(Err(error)) if error.kind() == std::io::ErrorKind::ConnectionRefused => {
                cause = Some(Cause::NotListening);
            }
            Some(Err(error)) => _ = cause.get_or_insert(Cause::Unreachable(error.to_string())),
            None => return Err(cause.unwrap_or(Cause::UnknownName("it has no address".into()))),
        }
    }
}

/// A server whose backlog is full ignores a call, and the kernel would repeat it only after a second.
async fn connect_to(address: SocketAddr) -> std::io::Result<TcpStream> {
    if !address.ip().is_loopback() {
        return TcpStream::connect(address).await;
    }
    loop {
        if let Ok(outcome) = timeout(REDIAL_AFTER, TcpStream::connect(address)).await {
            return outcome;
        }
    }
}

async fn ask_for_tunnel(stream: Stream, proxy: &UserProxy, target: &str) -> Result<Stream, Cause> {
    if proxy.is_socks() {
        return ask_for_socks_tunnel(stream, proxy, target.parse().map_err(broken)?).await;
    }
    let mut request = hyper::Request::connect(target).header(HOST, target);
    if let Some(authorization) = proxy.authorization() {
        request = request.header(PROXY_AUTHORIZATION, authorization);
    }
    let request = request.body(Empty::<Bytes>::new()).map_err(broken)?;
    let (mut sender, connection) = hyper::client::conn::http1::handshake(TokioIo::new(stream)).await.map_err(broken)?;
    tokio::spawn(connection.with_upgrades());
    let response = sender.send_request(request).await.map_err(broken)?;
    if !response.status().is_success() {
        return Err(Cause::Denied(response.status()));
    }
    Ok(Box::new(TokioIo::new(hyper::upgrade::on(response).await.map_err(broken)?)))
}

/// Boxed, since the compiler cannot otherwise prove that a future which holds it is `Send`.
fn ask_for_socks_tunnel(stream: Stream, proxy: &UserProxy, target: Uri) -> BoxFuture<'static, Result<Stream, Cause>> {
    let mut stream = Some(TokioIo::new(stream));
    let connected = service_fn(move |_| std::future::ready(stream.take().ok_or(Cause::NotListening)));
    let mut socks = SocksV5::new(Uri::default(), connected);
    if let Some((name, password)) = proxy.login() {
        socks = socks.with_auth(name, password);
    }
    Box::pin(socks.oneshot(target).map_ok(TokioIo::into_inner).map_err(broken))
}

pub(super) fn blame(proxy: &UserProxy, cause: Cause) -> Cause {
    Cause::UserProxy { proxy: proxy.name(), cause: Box::new(cause) }
}

pub(super) fn broken(error: impl std::error::Error) -> Cause {
    let words = error.source().map_or_else(|| error.to_string(), ToString::to_string);
    Cause::of_tls(&words).unwrap_or(Cause::Broken(words))
}
