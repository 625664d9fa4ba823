//! `request_secret`: the value goes from a dialog to `.env`, and past the chat.

use std::collections::HashMap;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::Serialize;
use tokio::sync::{oneshot, watch};

use super::error::refuse;
use super::{Result, Studio, bench, files, new_token};
use crate::config::files::cannot;
use crate::secrets::is_secret_name;

const PATIENCE: Duration = Duration::from_secs(600);

#[derive(Default)]
pub struct Asks {
    pub open: watch::Sender<Vec<Ask>>,
    /// Each is told whether the value was given.
    waiting: Mutex<HashMap<String, oneshot::Sender<bool>>>,
}

#[derive(Clone, Serialize)]
pub struct Ask {
    id: String,
    name: String,
    reason: String,
}

/// Closes the dialog, however the call ends.
struct Withdraw<'a>(&'a Asks, String);

impl Drop for Withdraw<'_> {
    fn drop(&mut self) {
        self.0.waiting.lock().unwrap().remove(&self.1);
        self.0.open.send_modify(|open| open.retain(|ask| ask.id != self.1));
    }
}

impl Asks {
    pub async fn ask(&self, name: &str, reason: String, replaces: bool) -> Result<String> {
        let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if !is_plain || name.starts_with(|c: char| c.is_ascii_digit()) || name.starts_with("RUNNER_") {
            return refuse("`name` must be a variable of the project's own, such as ADMIN_PASSWORD");
        }
        if !is_secret_name(name) {
            return refuse(format!(
                "only a name that says password, secret, token or key stays hidden; use {name}_SECRET"
            ));
        }
        if !replaces && bench::config()?.variables(None, Vec::new())?.is_set(name) {
            return Ok(format!(
                "{name} is set already; write ${{{name}}}. If its value is wrong, call again with replace."
            ));
        }
        if self.open.receiver_count() == 0 {
            return refuse("the studio's page is not open, so nobody can be asked");
        }
        let (id, (sender, answer)) = (new_token(), oneshot::channel());
        self.waiting.lock().unwrap().insert(id.clone(), sender);
        let _withdraw = Withdraw(self, id.clone());
        self.open.send_modify(|open| open.push(Ask { id, name: name.into(), reason }));
        match tokio::time::timeout(PATIENCE, answer).await {
            Ok(Ok(true)) => Ok(format!("{name} is now in .env; write ${{{name}}} wherever its value is needed")),
            _ => refuse(format!("the user gave no value for {name}; do not ask for it in the chat")),
        }
    }
}

/// `None` declines.
pub async fn answer(studio: &Arc<Studio>, id: &str, value: Option<String>) -> Result<()> {
    let ask = studio.asks.open.borrow().iter().find(|ask| ask.id == id).cloned();
    let Some(Ask { name, .. }) = ask else { return refuse("this request is over") };
    if let Some(value) = &value {
        let workspace = studio.desk().await?.workspace.clone();
        workspace.secrets().add(value);
        store(&name, value)?;
        for id in workspace.sessions.ids() {
            workspace.sessions.enter(&id, &studio.stop.child_token()).await?.add_variable(&name, value);
        }
    }
    if let Some(waiting) = studio.asks.waiting.lock().unwrap().remove(id) {
        _ = waiting.send(value.is_some());
    }
    Ok(())
}

/// Into the `.env` that flows read. The last line for a name is the one that counts, so earlier ones can stay.
fn store(name: &str, value: &str) -> Result<()> {
    let own = bench::project_folder().join(".env");
    let path = if !own.is_file() && Path::new(".env").is_file() { ".env".into() } else { own };
    if !path.is_file() {
        let ignored = path.with_file_name(".gitignore");
        if !files::read(&ignored).is_ok_and(|old| old.text.lines().any(|line| line == ".env")) {
            add_line(&ignored, ".env")?;
        }
        std::fs::OpenOptions::new()
            .append(true)
            .create(true)
            .mode(0o600)
            .open(&path)
            .map_err(cannot("write", &path))?;
    }
    add_line(&path, &format!("{name}=\"{}\"", value.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n")))
}

fn add_line(path: &Path, line: &str) -> Result<()> {
    let (text, seen) = files::read_or_empty(path)?;
    files::write(path, &text.lines().chain([line, ""]).collect::<Vec<_>>().join("\n"), seen.as_deref()).map(drop)
}
