//! The loopback proxy that an engine sends all its traffic through.
//!
//! A request that fails gets no response at all. The page then sees a network error, never a page of ours.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use http_body_util::{Either, Full};
use hyper::body::{Bytes, Incoming};
use hyper::client::conn::http1::SendRequest;
use hyper::header::{PROXY_AUTHORIZATION, UPGRADE};
use hyper::service::service_fn;
use hyper::upgrade::OnUpgrade;
use hyper::{Method, Request, Response, StatusCode, Uri};
use hyper_util::rt::TokioIo;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinHandle;
use tokio_util::sync::{CancellationToken, DropGuard};
use url::Url;

use super::dial::{Dialer, Stream, authority, blame, broken};
use super::peer::{self, Peer};
use super::trouble::Log;
use super::{Cause, Identity, Network, Policy, Trouble, issuer};

/// hyper's default of 100 is less than browsers take.
const MAX_HEADERS: usize = 512;
const WANTED_DESCRIPTORS: u64 = 65_536;
const TLS_HANDSHAKE: u8 = 0x16;

pub(super) type Reply = Response<Either<Incoming, Full<Bytes>>>;

/// Serves this user's connections until it is dropped.
pub struct Proxy {
    address: SocketAddr,
    log: Log,
    session: Arc<Mutex<Session>>,
    _stop: DropGuard,
}

#[derive(Default)]
struct Session {
    policy: Arc<Policy>,
    /// The tunnels whose bytes pass unread, with where they lead.
    unread: Vec<(Url, JoinHandle<()>)>,
}

impl Proxy {
    /// Must be called within a Tokio runtime.
    pub fn start(network: &Network) -> std::io::Result<Self> {
        // Each open request holds two descriptors here, so the usual soft limit of 1024 is soon reached.
        if let Ok((soft, hard)) = getrlimit(Resource::RLIMIT_NOFILE)
            && soft < hard.min(WANTED_DESCRIPTORS)
        {
            _ = setrlimit(Resource::RLIMIT_NOFILE, hard.min(WANTED_DESCRIPTORS), hard);
        }
        let socket = tokio::net::TcpSocket::new_v4()?;
        socket.bind((Ipv4Addr::LOCALHOST, 0).into())?;
        let listener = socket.listen(1024)?;
        let address = listener.local_addr()?;
        let relay = Relay {
            dialer: Dialer { network: network.clone(), log: Log::default() },
            session: Arc::default(),
            stop: Default::default(),
        };
        let proxy = Self {
            address,
            log: relay.dialer.log.clone(),
            session: relay.session.clone(),
            _stop: relay.stop.clone().drop_guard(),
        };
        relay.spawn(relay.clone().accept(listener));
        Ok(proxy)
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// From now on. Tunnels that the policy would have to read or to block are cut, so that the engine opens new ones.
    pub async fn enforce(&self, policy: &Policy) {
        let escapes = |(url, _): &mut (Url, _)| policy.reads(url) || policy.access.check(url).is_err();
        let cut: Vec<_> = {
            let mut session = self.session.lock().unwrap();
            session.policy = Arc::new(policy.clone());
            session.unread.extract_if(.., escapes).collect()
        };
        for (_, tunnel) in cut {
            tunnel.abort();
            _ = tunnel.await;
        }
    }

    /// The hosts that `allowedHosts` has blocked, with their ports.
    pub fn blocked(&self) -> Vec<String> {
        self.log.blocked()
    }

    /// The hosts that are stalled now, and those whose last connection failed.
    pub fn trouble(&self) -> Vec<Trouble> {
        self.log.list()
    }

    pub fn trouble_with(&self, url: &Url) -> Option<Trouble> {
        let host = authority(url);
        self.trouble().into_iter().find(|trouble| trouble.host == host)
    }

    /// Drops the failures so far, so that the next flow is not blamed for them.
    pub fn forget(&self) {
        self.log.forget();
    }
}

#[derive(Clone)]
struct Relay {
    dialer: Dialer,
    session: Arc<Mutex<Session>>,
    stop: CancellationToken,
}

/// The onward connection kept for the next request of one engine connection, with its host and client certificate.
type Onward = Arc<Mutex<Option<((String, Option<Identity>), SendRequest<Incoming>)>>>;

impl Relay {
    fn spawn(&self, task: impl Future<Output = impl Send + 'static> + Send + 'static) {
        tokio::spawn(self.stop.clone().run_until_cancelled_owned(task));
    }

    async fn accept(self, listener: TcpListener) {
        loop {
            match listener.accept().await {
                Ok((stream, _)) if self.admits(&stream) => self.serve(Box::new(stream), None),
                Ok(_) => {}
                // Out of descriptors: give other connections time to end.
                Err(_) => tokio::time::sleep(Duration::from_millis(20)).await,
            }
        }
    }

    /// Another user could otherwise borrow this user's proxy credentials.
    fn admits(&self, stream: &TcpStream) -> bool {
        let (Ok(SocketAddr::V4(from)), Ok(SocketAddr::V4(to))) = (stream.peer_addr(), stream.local_addr()) else {
            return false;
        };
        match peer::identify(from, to) {
            Some(Peer::User(owner)) => owner == nix::unistd::geteuid().as_raw() && stream.set_nodelay(true).is_ok(),
            Some(Peer::Gone) => false,
            None => {
                self.dialer.log.failed(&to.to_string(), Cause::UnknownPeer);
                false
            }
        }
    }

    /// Serves the requests on `stream`. Inside a tunnel they name no host, and all go to `tunnel_to`.
    fn serve(&self, stream: Stream, tunnel_to: Option<Url>) {
        let (relay, onward) = (self.clone(), Onward::default());
        let service = service_fn(move |request| relay.clone().answer(request, tunnel_to.clone(), onward.clone()));
        let mut server = hyper::server::conn::http1::Builder::new();
        server.preserve_header_case(true).auto_date_header(false).max_headers(MAX_HEADERS);
        self.spawn(server.serve_connection(TokioIo::new(stream), service).with_upgrades());
    }

    async fn answer(
        self,
        mut request: Request<Incoming>,
        tunnel_to: Option<Url>,
        onward: Onward,
    ) -> Result<Reply, Cause> {
        let origin = match tunnel_to {
            Some(origin) => origin,
            None => origin_of(&request).ok_or(Cause::Denied(StatusCode::BAD_REQUEST))?,
        };
        let reply = async {
            self.dialer.network.rules.check_url(&origin)?;
            let policy = self.session.lock().unwrap().policy.clone();
            if request.method() == Method::CONNECT {
                return self.tunnel(request, &origin, &policy).await;
            }
            match policy.apply(&mut request, &origin).await? {
                Some(reply) => Ok(reply),
                None => self.forward(request, &origin, policy.access.identity_for(&origin), onward).await,
            }
        };
        reply.await.inspect_err(|cause| self.dialer.log.failed(&authority(&origin), cause.clone()))
    }

    async fn tunnel(&self, request: Request<Incoming>, origin: &Url, policy: &Policy) -> Result<Reply, Cause> {
        let host = authority(origin);
        let secure = Url::parse(&format!("https://{host}")).map_err(broken)?;
        let engine = hyper::upgrade::on(request);
        let (relay, plain, reads) = (self.clone(), origin.clone(), policy.reads(origin));
        if !reads {
            policy.access.check(origin)?;
        }
        if !reads && [origin, &secure].iter().all(|url| matches!(self.dialer.network.proxies.for_url(url), Ok(None))) {
            let server = self.dialer.open(origin).await?;
            self.spawn(async move { upgraded(engine).await.map(|engine| relay.leave_unread(engine, server, plain)) });
        } else {
            self.spawn(relay.tunnel_by_content(engine, plain, secure, reads));
        }
        Ok(Response::new(Either::Right(Full::default())))
    }

    /// Servo tunnels plain http too. Users' proxies refuse such tunnels, and the two schemes may have
    /// different proxies, so the first byte decides the way.
    async fn tunnel_by_content(self, engine: OnUpgrade, plain: Url, secure: Url, reads: bool) -> Option<()> {
        let mut engine = BufReader::new(upgraded(engine).await?);
        if *engine.fill_buf().await.ok()?.first()? != TLS_HANDSHAKE {
            self.serve(Box::new(engine), Some(plain));
            return Some(());
        }
        let host = authority(&secure);
        let failed = |cause| self.dialer.log.failed(&host, cause);
        if reads {
            let acceptor = issuer::acceptor_for(secure.host_str()?).map_err(failed).ok()?;
            self.serve(Box::new(acceptor.accept(engine).await.ok()?), Some(secure));
        } else {
            let server = self.dialer.open(&secure).await.map_err(failed).ok()?;
            self.leave_unread(Box::new(engine), server, plain);
        }
        Some(())
    }

    fn leave_unread(&self, engine: Stream, server: Stream, url: Url) {
        let mut session = self.session.lock().unwrap();
        // A route may have come while the server was being reached.
        if !session.policy.reads(&url) {
            let (relay, host) = (self.clone(), authority(&url));
            let copying = async move { _ = relay.stop.run_until_cancelled(relay.splice(engine, server, &host)).await };
            session.unread.retain(|(_, tunnel)| !tunnel.is_finished());
            session.unread.push((url, tokio::spawn(copying)));
        }
    }

    /// Copies bytes both ways, and notes while the server owes an answer.
    async fn splice(&self, engine: Stream, server: Stream, host: &str) -> Option<()> {
        self.dialer.log.reached(host);
        let (engine, server) = (tokio::io::split(engine), tokio::io::split(server));
        let owed = Mutex::new(None);
        let note = |wait| _ = owed.lock().map(|mut owed| *owed = wait);
        let mut first = true;
        let up = pump(engine.0, server.1, |bytes| {
            // A greeting or a plain request is owed an answer; a TLS record or a WebSocket frame may not be.
            if std::mem::take(&mut first) || bytes[0].is_ascii_uppercase() {
                note(Some(self.dialer.log.wait(host, "an answer")));
            }
        });
        tokio::try_join!(up, pump(server.0, engine.1, |_| note(None))).map(drop).ok()
    }

    async fn forward(
        &self,
        mut request: Request<Incoming>,
        origin: &Url,
        identity: Option<&Identity>,
        onward: Onward,
    ) -> Result<Reply, Cause> {
        let host = authority(origin);
        // HTTPS, a WebSocket or SOCKS needs a tunnel through the user's proxy, which `Dialer::open` makes.
        let upgrade = request.headers().contains_key(UPGRADE).then(|| hyper::upgrade::on(&mut request));
        let is_plain = upgrade.is_none() && origin.scheme() == "http";
        let proxy = self.dialer.network.proxies.for_url(origin)?.filter(|proxy| is_plain && !proxy.is_socks());

        let path = request.uri().path_and_query().map_or("/", |path| path.as_str());
        let base = proxy.map(|_| origin.origin().ascii_serialization()).unwrap_or_default();
        *request.uri_mut() = Uri::try_from(base + path).map_err(broken)?;
        let headers = request.headers_mut();
        headers.remove("proxy-connection");
        headers.remove(PROXY_AUTHORIZATION);
        headers.extend(proxy.and_then(|proxy| Some((PROXY_AUTHORIZATION, proxy.authorization()?))));

        let kept = onward.lock().ok().and_then(|mut kept| kept.take());
        let way = (host.clone(), identity.cloned());
        let mut kept = kept.filter(|kept| kept.0 == way && upgrade.is_none()).map(|kept| kept.1);
        let (sender, mut response) = loop {
            let reused = kept.is_some();
            let mut sender = match (kept.take(), proxy) {
                (Some(sender), _) => sender,
                (None, Some(proxy)) => self.handshake(self.dialer.open_proxy(proxy, &host).await?).await?,
                (None, None) => {
                    let stream = self.dialer.open(origin).await?;
                    self.handshake(self.dialer.secure(stream, origin, identity).await?).await?
                }
            };
            let through = proxy.map(|proxy| format!(" through the proxy {}", proxy.name())).unwrap_or_default();
            let _wait = self.dialer.log.wait(&host, format!("an answer{through}"));
            // If the server has closed, the send below hands the request back.
            _ = sender.ready().await;
            match sender.try_send_request(request).await {
                Ok(response) => break (sender, response),
                Err(mut failure) => match failure.take_message() {
                    Some(unsent) if reused => request = unsent,
                    _ => return Err(broken(failure.into_error())),
                },
            }
        };
        if let (Some(proxy), StatusCode::PROXY_AUTHENTICATION_REQUIRED) = (proxy, response.status()) {
            return Err(blame(proxy, Cause::Denied(response.status())));
        }
        self.dialer.log.reached(&host);
        if let (Some(engine), StatusCode::SWITCHING_PROTOCOLS) = (upgrade, response.status()) {
            let server = hyper::upgrade::on(&mut response);
            self.spawn(async move {
                tokio::io::copy_bidirectional(&mut upgraded(engine).await?, &mut upgraded(server).await?).await.ok()
            });
        } else if let Ok(mut kept) = onward.lock() {
            *kept = Some((way, sender));
        }
        Ok(response.map(Either::Left))
    }

    async fn handshake(&self, stream: Stream) -> Result<SendRequest<Incoming>, Cause> {
        // As lenient as browsers are with old servers.
        let (sender, connection) = hyper::client::conn::http1::Builder::new()
            .preserve_header_case(true)
            .max_headers(MAX_HEADERS)
            .allow_spaces_after_header_name_in_responses(true)
            .allow_obsolete_multiline_headers_in_responses(true)
            .ignore_invalid_headers_in_responses(true)
            .handshake(TokioIo::new(stream))
            .await
            .map_err(broken)?;
        self.spawn(connection.with_upgrades());
        Ok(sender)
    }
}

/// Where a proxy request is headed. Parsing it as a URL brings every spelling of an address to one form.
fn origin_of(request: &Request<Incoming>) -> Option<Url> {
    let (uri, connect) = (request.uri(), request.method() == Method::CONNECT);
    if !connect && !matches!(uri.scheme_str()?, "http" | "ws") {
        return None;
    }
    Url::parse(&format!("http://{}:{}", uri.host()?, uri.port_u16().unwrap_or(80))).ok()
}

async fn upgraded(connection: OnUpgrade) -> Option<Stream> {
    Some(Box::new(TokioIo::new(connection.await.ok()?)))
}

async fn pump(
    mut from: impl AsyncRead + Unpin,
    mut to: impl AsyncWrite + Unpin,
    mut watch: impl FnMut(&[u8]),
) -> std::io::Result<()> {
    let mut buffer = Vec::with_capacity(32 * 1024);
    while from.read_buf(&mut buffer).await? > 0 {
        watch(&buffer);
        to.write_all(&buffer).await?;
        to.flush().await?;
        buffer.clear();
    }
    to.shutdown().await
}
