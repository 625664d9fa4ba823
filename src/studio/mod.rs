//! The workbench and chat, served to the user's own browser. The front end's sources are in `studio/`.

mod ai_block;
mod api;
mod asks;
mod bench;
mod bridge;
mod bundle;
mod chat;
mod check;
mod error;
mod files;
mod gestures;
mod history;
mod http;
mod keys;
mod machine;
mod runs;
mod screen;
mod settings;
mod socket;
mod terminal;
mod tools;
mod tree;

use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::sync::Arc;

use tokio_util::sync::CancellationToken;

pub use bundle::{libraries, library_notices};
pub use error::StudioError;
pub use tools::{chat_tools, own_tools};

use crate::config::EngineChoice;
use crate::device::Choice;

type Result<T, E = StudioError> = std::result::Result<T, E>;

/// The workspace is the working folder.
struct Studio {
    root: PathBuf,
    asks: asks::Asks,
    bench: bench::Bench,
    chat: chat::Chat,
    keys: keys::Keys,
    machine: machine::Machine,
    /// The MCP server for other agents, while it is switched on.
    mcp: tokio::sync::Mutex<Option<bridge::Endpoint>>,
    runs: runs::Runs,
    screen: screen::Screen,
    tree: tree::Tree,
    stop: CancellationToken,
}

pub struct Addresses {
    pub lasting: String,
    /// For a browser's command line, which other users can read. It admits one visit.
    pub once: String,
}

/// Serves until `stop`.
pub async fn serve(
    port: u16,
    engine: Option<EngineChoice>,
    screen: Choice,
    stop: CancellationToken,
    listening: impl FnOnce(Addresses),
) -> Result<()> {
    let root = std::env::current_dir().map_err(StudioError::Folder)?;
    let cannot_listen = |source| StudioError::Listen { port, source };
    let listener = tokio::net::TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(cannot_listen)?;
    let gate = http::Gate::new(listener.local_addr().map_err(cannot_listen)?.port());
    let studio = Arc::new(Studio {
        asks: Default::default(),
        bench: bench::Bench::new(engine, screen),
        chat: chat::Chat::open(&root)?,
        keys: Default::default(),
        machine: machine::Machine::read()?,
        mcp: Default::default(),
        runs: Default::default(),
        screen: Default::default(),
        tree: Default::default(),
        stop: stop.clone(),
        root,
    });
    listening(gate.addresses());
    tokio::spawn(tree::keep_current(studio.clone()));
    tokio::spawn(screen::film(studio.clone()));
    let served = stop.run_until_cancelled(http::serve(listener, gate, studio.clone())).await;
    studio.chat.until_idle().await;
    studio.bench.close().await;
    served.unwrap_or(Ok(())).map_err(cannot_listen)
}

fn new_token() -> String {
    hex::encode(rand::random::<[u8; 24]>())
}
