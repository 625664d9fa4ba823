//! One running browser, and connections to it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::net::{TcpStream, UnixStream};
use tokio::sync::OnceCell;
use tokio::time::timeout;
use url::Url;

use super::host::{Located, Process};
use super::{Connection, EngineError, Profile, arguments, transport};
use crate::config::EngineKind;
use crate::guard::{Network, Proxy};

/// What `engines/servo` answers to `Browser.getVersion`.
const SERVO_HELPER: &str = "airstep-servo 1";
const START_PATIENCE: Duration = Duration::from_secs(30);

pub(super) struct Instance {
    pub kind: EngineKind,
    /// Of its first context.
    pub profile: Profile,
    place: Place,
    /// `None` for Lightpanda, which serves one context on each connection.
    pub shared: Option<Connection>,
    greeted: OnceCell<()>,
}

enum Place {
    Child { process: Process, proxy: Proxy },
    Remote { downloads: TempDir },
}

impl Instance {
    /// Returns without waiting for the engine, which starts meanwhile.
    pub fn spawn(located: &Located, network: &Network, profile: &Profile) -> Result<Self, EngineError> {
        let kind = located.kind;
        let proxy = start_proxy(kind, network)?;
        let mut process = Process::spawn(located, arguments::launch(kind, network, &proxy.url(), &profile.region)?)?;
        let shared = process.take_pipe().map(|pipe| transport::over_pipe(pipe, why_closed(&process)));
        Ok(Self {
            kind,
            profile: profile.clone(),
            place: Place::Child { process, proxy },
            shared,
            greeted: OnceCell::new(),
        })
    }

    /// `address` is a browser's WebSocket address, or the HTTP address that tells it.
    pub async fn attach(address: &str) -> Result<Self, EngineError> {
        let attaching = async {
            let mut url = Url::parse(address)?;
            if url.scheme() == "http" {
                let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build()?;
                let version: Value = client.get(url.join("/json/version")?).send().await?.json().await?;
                url = version["webSocketDebuggerUrl"].as_str().ok_or("it gave no debugger address")?.parse()?;
            }
            if url.scheme() != "ws" {
                return Err("the address must start with http:// or ws://".into());
            }
            let stream = TcpStream::connect(&*url.socket_addrs(|| None)?).await?;
            stream.set_nodelay(true)?;
            let closed = async { "the browser closed the connection".into() };
            let shared = Some(transport::over_websocket(url.as_str(), stream, closed).await?);
            let place = Place::Remote { downloads: tempfile::tempdir()? };
            Ok(Self {
                kind: EngineKind::Chromium,
                profile: Profile::default(),
                place,
                shared,
                greeted: OnceCell::new(),
            })
        };
        let attached: Result<Self, Box<dyn std::error::Error + Send + Sync>> =
            timeout(Duration::from_secs(10), attaching).await.unwrap_or_else(|_| Err("it did not answer".into()));
        attached.map_err(|error| EngineError::Connect { url: address.into(), cause: error.to_string() })
    }

    /// Waits until the engine answers.
    pub async fn connect(&self) -> Result<Connection, EngineError> {
        let connecting = async {
            match (&self.shared, &self.place) {
                (Some(shared), _) => self.greeted.get_or_try_init(|| self.greet(shared)).await.map(|()| shared.clone()),
                (None, Place::Child { process, .. }) => {
                    let connection = connect_to_socket(process).await?;
                    attach_to_new_tabs(&connection, false).await.map(|()| connection)
                }
                (None, Place::Remote { .. }) => unreachable!("a remote browser always has its connection"),
            }
        };
        let connected = timeout(START_PATIENCE, connecting).await;
        let cause = |error| match error {
            EngineError::Crashed(cause) => EngineError::Start { kind: self.kind, cause },
            other => other,
        };
        connected.unwrap_or(Err(EngineError::Hung(START_PATIENCE))).map_err(cause)
    }

    async fn greet(&self, connection: &Connection) -> Result<(), EngineError> {
        let version = connection.call("", "Browser.getVersion", json!({}));
        let attached = attach_to_new_tabs(connection, true);
        let product = version.await?["product"].take();
        if self.kind == EngineKind::Servo && product != SERVO_HELPER {
            let cause = format!("it is {product}, not {SERVO_HELPER:?}; use the helper of this release");
            return Err(EngineError::Start { kind: self.kind, cause });
        }
        attached.await
    }

    /// A private folder that the engine may write to.
    pub fn folder(&self) -> &Path {
        match &self.place {
            Place::Child { process, .. } => process.scratch(),
            Place::Remote { downloads } => downloads.path(),
        }
    }

    pub fn proxy(&self) -> Option<&Proxy> {
        match &self.place {
            Place::Child { proxy, .. } => Some(proxy),
            Place::Remote { .. } => None,
        }
    }

    /// The file that the process runs, which behind a wrapper script is not the one that was started.
    pub fn executable(&self) -> Option<PathBuf> {
        let Place::Child { process, .. } = &self.place else { return None };
        std::fs::read_link(format!("/proc/{}/exe", process.id())).ok()
    }

    pub fn is_running(&self) -> bool {
        let exited = matches!(&self.place, Place::Child { process, .. } if process.exit().is_some());
        !exited && self.shared.as_ref().is_none_or(Connection::is_open)
    }
}

pub(super) fn start_proxy(kind: EngineKind, network: &Network) -> Result<Proxy, EngineError> {
    Proxy::start(network).map_err(|error| EngineError::Start {
        kind,
        cause: format!("its proxy cannot listen on 127.0.0.1 ({error}); bring the loopback interface up"),
    })
}

fn attach_to_new_tabs(connection: &Connection, paused: bool) -> impl Future<Output = Result<(), EngineError>> + use<> {
    let params = json!({ "autoAttach": true, "waitForDebuggerOnStart": paused, "flatten": true });
    let reply = connection.call("", "Target.setAutoAttach", params);
    async { reply.await.map(drop) }
}

async fn connect_to_socket(process: &Process) -> Result<Connection, EngineError> {
    let path = arguments::light_socket(process.scratch());
    let crashed = |cause: &dyn std::fmt::Display| EngineError::Crashed(cause.to_string());
    loop {
        use std::io::ErrorKind::{ConnectionRefused, NotFound, WouldBlock};
        match (UnixStream::connect(&path).await, process.exit()) {
            (_, Some(exit)) => return Err(crashed(&exit)),
            (Ok(stream), None) => {
                let connecting = transport::over_websocket("ws://localhost/", stream, why_closed(process));
                return connecting.await.map_err(|error| crashed(&error));
            }
            // Lightpanda gives no sign of when it listens.
            (Err(error), None) if matches!(error.kind(), NotFound | ConnectionRefused | WouldBlock) => {
                tokio::time::sleep(Duration::from_millis(1)).await;
            }
            (Err(error), None) => {
                return Err(crashed(&format_args!("Unix sockets are denied here ({error}); use --engine servo")));
            }
        }
    }
}

fn why_closed(process: &Process) -> impl Future<Output = String> + Send + use<> {
    let exited = process.exited();
    async move {
        let exit = timeout(Duration::from_secs(1), exited).await;
        exit.map_or_else(|_| "it closed its connection".into(), |exit| exit.to_string())
    }
}
