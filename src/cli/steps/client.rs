//! The step command's side: find the session's browser or start it, and ask it one thing.

use std::fs::{self, DirBuilder, File};
use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::os::fd::OwnedFd;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use nix::unistd::geteuid;
use sha2::{Digest, Sha256};

use super::Command;
use super::browser::SUBCOMMAND;
use super::wire::{Build, Failure, QUIT, Request, Response};
use crate::payload::places;

/// The kernel's limit on a socket's path is 107 bytes.
const MAX_FOLDER_BYTES: usize = 80;
const GREETING_PATIENCE: Duration = Duration::from_secs(20);
/// A browser may be ending just as it is reached, and the next be that of an older airstep.
const ATTEMPTS: usize = 4;

#[derive(Debug, thiserror::Error)]
enum ClientError {
    #[error("no private folder can hold the browser's socket:{}\nSet XDG_RUNTIME_DIR or TMPDIR to a writable folder with a short path", places::list(.0))]
    NoFolder(Vec<(PathBuf, io::Error)>),
    #[error("cannot use the Unix socket {}: {source}; the step commands need one, but `airstep mcp` and `airstep test` do not", path.display())]
    Socket { path: PathBuf, source: io::Error },
    #[error("cannot start the background browser: {0}")]
    Start(io::Error),
    #[error("the background browser ended before it answered; run the command again to start a new one")]
    Ended,
}

pub fn send(session: &str, request: &Request) -> Response {
    exchange(session, request).unwrap_or_else(|error| Err(Failure::not_run(error)))
}

fn exchange(session: &str, request: &Request) -> Result<Response, ClientError> {
    let path = socket_path(session)?;
    let program = std::env::current_exe().map_err(ClientError::Start)?;
    let own = Build::of(&program).map_err(ClientError::Start)?;
    let is_closing = matches!(request.command, Command::Close);
    for _ in 0..ATTEMPTS {
        let stream = match connect(&path)? {
            Some(stream) => stream,
            None if is_closing => return Ok(Ok("no browser is open".into())),
            None => start(&program, &path, request)?,
        };
        let mut stream = BufReader::new(stream);
        let _ = stream.get_ref().set_read_timeout(Some(GREETING_PATIENCE));
        let Some::<Build>(running) = receive(&mut stream) else { continue };
        let _ = stream.get_ref().set_read_timeout(None);
        if is_closing || own.replaces(running) {
            // Its end of the socket closes once its engine has gone.
            let _ = writeln!(stream.get_mut(), "{QUIT}").and_then(|()| io::copy(&mut stream, &mut io::sink()));
            if is_closing {
                return Ok(Ok("closed".into()));
            }
            eprintln!("note: the browser of an earlier airstep was closed, and its page with it");
            continue;
        }
        let line = serde_json::to_string(request).map_err(|error| ClientError::Start(error.into()))? + "\n";
        stream.get_mut().write_all(line.as_bytes()).map_err(|_| ClientError::Ended)?;
        return receive(&mut stream).ok_or(ClientError::Ended);
    }
    Err(ClientError::Ended)
}

fn receive<T: serde::de::DeserializeOwned>(stream: &mut impl BufRead) -> Option<T> {
    let mut line = String::new();
    stream.read_line(&mut line).ok().and_then(|_| serde_json::from_str(&line).ok())
}

/// `None` when no browser listens there.
fn connect(path: &Path) -> Result<Option<UnixStream>, ClientError> {
    match UnixStream::connect(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::ConnectionRefused) => Ok(None),
        connected => connected.map(Some).map_err(|source| ClientError::Socket { path: path.into(), source }),
    }
}

/// The socket is made here and handed over as the browser's stdin, so there is nothing to wait for.
fn start(program: &Path, path: &Path, request: &Request) -> Result<UnixStream, ClientError> {
    let denied = |source| ClientError::Socket { path: path.into(), source };
    let folder = File::open(path.parent().unwrap_or(path)).map_err(denied)?;
    folder.lock().map_err(denied)?;
    if let Some(stream) = connect(path)? {
        return Ok(stream);
    }
    let _ = fs::remove_file(path);
    let listener = OwnedFd::from(UnixListener::bind(path).map_err(denied)?);
    let stream = UnixStream::connect(path).map_err(denied)?;
    let mut browser = std::process::Command::new(program);
    let flags = [("engine", &request.engine), ("driver", &request.driver), ("device", &request.device)];
    browser
        .arg(SUBCOMMAND)
        .args(flags.iter().filter_map(|(name, value)| Some(format!("--{name}={}", value.as_ref()?))));
    browser.stdin(listener).stdout(Stdio::null()).stderr(Stdio::null()).spawn().map_err(ClientError::Start)?;
    Ok(stream)
}

/// A session belongs to one home and cache, so that CI jobs of one user which have their own do not meet.
fn socket_path(session: &str) -> Result<PathBuf, ClientError> {
    let owner = ["HOME", "RUNNER_CACHE_DIR"].map(places::setting);
    let name = hex::encode(&Sha256::digest(format!("{session:?} {owner:?}"))[..8]);
    let mut tried = Vec::new();
    for parent in places::setting("XDG_RUNTIME_DIR").into_iter().chain(places::temporary()) {
        let folder = parent.join(format!("airstep-steps-{}", geteuid()));
        match make_private(&folder) {
            Ok(()) => return Ok(folder.join(name)),
            Err(error) => tried.push((folder, error)),
        }
    }
    Err(ClientError::NoFolder(tried))
}

/// Whoever can enter the folder can steer the browser.
fn make_private(folder: &Path) -> io::Result<()> {
    if folder.as_os_str().len() > MAX_FOLDER_BYTES {
        return Err(io::Error::other("its path is too long for a socket"));
    }
    let created = DirBuilder::new().mode(0o700).create(folder);
    let found = fs::symlink_metadata(folder).map_err(|error| created.err().unwrap_or(error))?;
    if found.is_dir() && found.uid() == geteuid().as_raw() && found.mode() & 0o077 == 0 {
        return Ok(());
    }
    Err(io::Error::other("another user owns it or can enter it"))
}
