//! The config's `webServer`: a folder served on loopback, or the app started by a command.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use axum::extract::Request;
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::serve::ListenerExt;
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe;
use tokio::process::{Child, ChildStdin, Command};
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};
use tower_http::services::ServeDir;
use url::Url;

use crate::config::WebServer;
use crate::guard::{self, Network, Refusal};

const START_LIMIT: Duration = Duration::from_secs(120);
const STOP_LIMIT: Duration = Duration::from_secs(5);
const PROBE_INTERVAL: Duration = Duration::from_millis(20);
/// How much of the app's output an error shows.
const OUTPUT_TAIL: usize = 4096;

/// Runs `$1` beside a watcher that ends the process group when stdin closes, as it does even if airstep is killed.
const SUPERVISOR: &str = r#"exec 3<&0 </dev/null
(trap '' TERM; read -r _ <&3; kill -TERM 0; sleep 3; kill -KILL 0) >/dev/null 2>&1 &
exec /bin/sh -c "$1" 3<&-"#;

#[derive(Debug, thiserror::Error)]
pub enum ServerError {
    #[error("the webServer folder {0} does not exist; `dir` is relative to the config")]
    NoFolder(PathBuf),
    #[error("the webServer url `{0}` is not an http address; write one such as http://localhost:3000")]
    BadUrl(String),
    #[error("the webServer url is refused: {0}")]
    Refused(#[from] Refusal),
    #[error("{0} answers already, so the flows might test another app; stop that server, or change the webServer url")]
    Taken(String),
    #[error("the webServer command ended ({status}) before {url} answered{output}")]
    Ended { status: ExitStatus, url: String, output: String },
    #[error("the webServer was not ready after {} s ({reason}); check that its command serves {url}{output}", START_LIMIT.as_secs())]
    Silent { url: String, reason: String, output: String },
    #[error("cannot start the webServer: {0}")]
    Io(#[from] io::Error),
}

pub struct Server {
    /// With no `/` at its end.
    pub base: String,
    config: WebServer,
    running: Running,
}

enum Running {
    Folder(JoinHandle<io::Result<()>>),
    Command(Box<App>),
}

impl Server {
    /// A command runs in `folder`.
    pub async fn start(config: &WebServer, folder: &Path, network: &Network) -> Result<Self, ServerError> {
        let (base, running) = match (&config.command, &config.url) {
            (Some(command), Some(url)) => {
                let app = App::start(command, url, folder, network).await?;
                (url.trim_end_matches('/').to_owned(), Running::Command(Box::new(app)))
            }
            _ => serve(config.dir.as_deref().unwrap_or(folder)).await?,
        };
        Ok(Self { base, config: config.clone(), running })
    }

    pub fn serves(&self, wanted: &WebServer) -> bool {
        let WebServer { dir, command, url } = &self.config;
        (dir, command, url) == (&wanted.dir, &wanted.command, &wanted.url)
    }

    pub async fn stop_any(server: Option<Self>) {
        match server.map(|server| server.running) {
            Some(Running::Folder(task)) => task.abort(),
            Some(Running::Command(app)) => _ = app.stop().await,
            None => {}
        }
    }
}

async fn serve(folder: &Path) -> Result<(String, Running), ServerError> {
    let root = Path::new(".").join(folder);
    if !root.is_dir() {
        return Err(ServerError::NoFolder(folder.into()));
    }
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    let base = format!("http://{}", listener.local_addr()?);
    let files = axum::Router::new().fallback_service(ServeDir::new(root)).layer(middleware::from_fn(public_file));
    let listener = listener.tap_io(|stream| _ = stream.set_nodelay(true));
    Ok((base, Running::Folder(tokio::spawn(axum::serve(listener, files).into_future()))))
}

/// Other users of the host can reach the port, so `.env`, `.git` and the like stay out.
async fn public_file(request: Request, next: Next) -> Response {
    let path = percent_encoding::percent_decode_str(request.uri().path()).decode_utf8_lossy();
    if path.split('/').any(|name| name.starts_with('.') && name != ".well-known") {
        return StatusCode::NOT_FOUND.into_response();
    }
    let mut response = next.run(request).await;
    // A browser that outlives an edit, as under `--watch`, must not show the old file.
    response.headers_mut().insert(header::CACHE_CONTROL, HeaderValue::from_static("no-cache"));
    response
}

struct App {
    child: Child,
    group: Pid,
    /// Ends when every process of the app has closed its output.
    output: JoinHandle<Vec<u8>>,
    _lifeline: Option<ChildStdin>,
}

impl App {
    async fn start(command: &str, url: &str, folder: &Path, network: &Network) -> Result<Self, ServerError> {
        let parsed = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = parsed.ok_or_else(|| ServerError::BadUrl(url.into()))?;
        network.check_url(&url)?;
        let client = network.client().redirect(reqwest::redirect::Policy::none()).build().map_err(io::Error::other)?;
        let probe = async || match client.get(url.clone()).send().await {
            Ok(response) if response.status().is_server_error() => Err(format!("it answers {}", response.status())),
            Ok(_) => Ok(()),
            Err(error) => Err(guard::explain(&error)),
        };
        if let Ok(Ok(())) = timeout(STOP_LIMIT, probe()).await {
            return Err(ServerError::Taken(url.into()));
        }

        let mut app = Self::spawn(command, folder)?;
        let mut reason = "no answer".to_owned();
        let ready = timeout(START_LIMIT, async {
            while let Err(latest) = probe().await {
                reason = latest;
                // A command may succeed at once and leave the app running behind it.
                if let Some(status) = app.child.try_wait().ok().flatten().filter(|status| !status.success()) {
                    return Err(status);
                }
                sleep(PROBE_INTERVAL).await;
            }
            Ok(())
        });
        match ready.await {
            Ok(Ok(())) => Ok(app),
            Ok(Err(status)) => Err(ServerError::Ended { status, url: url.into(), output: app.stop().await }),
            Err(_) => Err(ServerError::Silent { url: url.into(), reason, output: app.stop().await }),
        }
    }

    fn spawn(command: &str, folder: &Path) -> io::Result<Self> {
        let (reader, writer) = io::pipe()?;
        let mut child = Command::new("/bin/sh")
            .args(["-c", SUPERVISOR, "webServer", command])
            .current_dir(Path::new(".").join(folder))
            .stdin(Stdio::piped())
            .stdout(writer.try_clone()?)
            .stderr(writer)
            .process_group(0)
            .spawn()?;
        let group = Pid::from_raw(child.id().ok_or(io::ErrorKind::NotFound)?.cast_signed());
        let mut reader = pipe::Receiver::from_owned_fd(reader.into())?;
        let output = tokio::spawn(async move {
            let mut tail = Vec::with_capacity(2 * OUTPUT_TAIL);
            while let Ok(1..) = reader.read_buf(&mut tail).await {
                // Whole lines go, since part of a secret could not be hidden.
                let excess = tail.len().saturating_sub(OUTPUT_TAIL);
                if excess > 0 {
                    let line_end = tail[excess..].iter().position(|byte| *byte == b'\n');
                    tail.drain(..line_end.map_or(tail.len(), |end| excess + end + 1));
                }
            }
            tail
        });
        Ok(Self { _lifeline: child.stdin.take(), child, group, output })
    }

    /// Returns the end of its output, worded to follow an error.
    async fn stop(self) -> String {
        _ = killpg(self.group, Signal::SIGTERM);
        let output = timeout(STOP_LIMIT, self.output).await.ok().and_then(Result::ok).unwrap_or_default();
        _ = killpg(self.group, Signal::SIGKILL);
        match String::from_utf8_lossy(&output).trim_end() {
            "" => String::new(),
            output => format!("\nIts last output:\n{output}"),
        }
    }
}
