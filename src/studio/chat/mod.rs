//! The chat: its feed, its stored history, and whether a turn is under way.

mod dialect;
mod direct;
mod edits;
mod journal;
mod program;
mod reading;
mod said;
mod stream;
mod turn;
mod work;

use std::collections::HashMap;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde::Serialize;
use serde_json::{Value, json};
use tokio::sync::{Notify, broadcast};
use tokio_util::sync::CancellationToken;

pub use dialect::Program;
use journal::{Context, Item, Journal, Outcome, Record, Step};
pub use said::Said;
pub use work::Work;

use super::error::refuse;
use super::socket::event;
use super::{Result, Studio, StudioError, files, machine};
use crate::ai::{Usage, Veil};
use crate::config::files::{FileError, cannot};
use crate::payload::places;

const MAX_TITLE_CHARACTERS: usize = 80;
const SHUTDOWN_PATIENCE: Duration = Duration::from_secs(2);

pub struct Chat {
    /// The project's, among the user's data, where no tool and no commit reaches it.
    folder: PathBuf,
    state: Mutex<State>,
    /// A message has come, or a turn has ended.
    news: Notify,
    _lock: std::fs::File,
}

struct State {
    journal: Journal,
    changes: broadcast::Sender<String>,
    turn: Option<CancellationToken>,
    phase: Option<Phase>,
    /// The item that the model's next words go to.
    open_text: Option<usize>,
    /// The version of each file that the model has read or written.
    seen: HashMap<PathBuf, String>,
    /// Why the chat is not being saved.
    fault: Option<String>,
}

#[derive(Clone, PartialEq, Serialize)]
#[serde(tag = "name", content = "subject", rename_all = "camelCase")]
enum Phase {
    Thinking,
    Working(String),
    Verifying(String),
}

impl State {
    fn record(&mut self, record: Record) -> Result<(), FileError> {
        let stored = self.journal.store(&record);
        if matches!(record, Record::Put { .. } | Record::Append { .. } | Record::Usage(_)) {
            _ = self.changes.send(event("record", &record));
        }
        self.journal.apply(record);
        stored
    }

    /// A turn goes on when the disk is full, and says so at its end.
    fn note(&mut self, record: Record) {
        if let Err(error) = self.record(record) {
            self.fault = Some(error.to_string());
        }
    }

    fn add(&mut self, item: Item) -> usize {
        let index = self.journal.items.len();
        self.open_text = matches!(item, Item::Text { .. }).then_some(index);
        self.note(Record::Put { index, item });
        index
    }

    fn write(&mut self, text: &str) {
        match self.open_text {
            Some(index) => self.note(Record::Append { index, text: text.into() }),
            None if text.trim().is_empty() => {}
            None => _ = self.add(Item::Text { text: text.into() }),
        }
    }

    fn count(&mut self, more: Usage) {
        let mut usage = self.journal.usage;
        usage += more;
        self.note(Record::Usage(usage));
    }

    fn enter(&mut self, phase: Option<Phase>) {
        if self.phase != phase {
            _ = self.changes.send(event("phase", &phase));
            self.phase = phase;
        }
    }

    fn change_context(&mut self, change: impl FnOnce(&mut Context)) {
        let mut context = self.journal.context.clone();
        change(&mut context);
        if json!(context) != json!(self.journal.context) {
            self.note(Record::Context(context));
        }
    }

    /// The messages that the model has yet to get, with their places.
    fn queued(&self) -> Vec<(usize, Said)> {
        let queued = |(index, item): (usize, &Item)| match item {
            Item::User { said, is_queued: true } => Some((index, said.clone())),
            _ => None,
        };
        self.journal.items.iter().enumerate().filter_map(queued).collect()
    }

    fn end_turn(&mut self, outcome: Outcome, text: String) {
        for index in 0..self.journal.items.len() {
            if let Item::Step(step @ Step { output: None, .. }) = &self.journal.items[index] {
                let step = Step { output: Some("cut short".into()), has_failed: true, ..step.clone() };
                self.note(Record::Put { index, item: Item::Step(step) });
            }
        }
        if let Some(fault) = self.fault.take() {
            self.add(Item::Notice { text: format!("This chat is not fully saved: {fault}") });
        }
        self.add(Item::Done { outcome, text });
    }

    fn show(&mut self, journal: Journal) {
        (self.journal, self.open_text, self.seen) = (journal, None, HashMap::new());
        if self.journal.is_cut_short() {
            self.end_turn(Outcome::Interrupted, "The studio quit during this turn. Write to go on.".into());
        }
        _ = self.changes.send(self.whole());
    }

    fn whole(&self) -> String {
        let Journal { items, usage, .. } = &self.journal;
        event("chat", &json!({ "id": self.journal.id(), "items": items, "usage": usage, "phase": self.phase }))
    }

    fn refuse_if_busy(&self) -> Result<()> {
        if self.turn.is_some() { refuse("the agent is at work; stop it, or wait until it is done") } else { Ok(()) }
    }
}

impl Chat {
    /// Goes on with the project's latest chat.
    pub fn open(workspace: &Path) -> Result<Self> {
        let project = files::version(workspace.as_os_str().as_bytes());
        let folder = machine::user_folder("XDG_DATA_HOME", ".local/share")?.join("chats").join(project);
        let lock = places::create_private(&folder).and_then(|()| std::fs::File::create(folder.join("lock")));
        let lock = lock.map_err(cannot("write", &folder))?;
        if let Err(std::fs::TryLockError::WouldBlock) = lock.try_lock() {
            return Err(StudioError::AlreadyOpen);
        }
        let (journal, changes) = (Journal::new(&folder), broadcast::channel(4096).0);
        let state =
            State { journal, changes, turn: None, phase: None, open_text: None, seen: HashMap::new(), fault: None };
        let chat = Self { folder, state: state.into(), news: Notify::new(), _lock: lock };
        if let Some(Ok(latest)) = chat.stored().into_iter().next().map(|(_, path)| Journal::read(path)) {
            chat.state().show(latest);
        }
        Ok(chat)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The chat as it is, and every change after that.
    pub fn subscribe(&self) -> (String, broadcast::Receiver<String>) {
        let state = self.state();
        (state.whole(), state.changes.subscribe())
    }

    pub fn refuse_if_busy(&self) -> Result<()> {
        self.state().refuse_if_busy()
    }

    /// Before a model sees them, or after a kill the same name could come to mean another value.
    pub fn keep_pseudonyms(&self, veil: &Veil) {
        if let Some(masker) = veil.masker() {
            self.state().change_context(|context| context.pseudonyms = masker.save());
        }
    }

    pub fn stop(&self) {
        self.state().turn.iter().for_each(CancellationToken::cancel);
    }

    pub async fn until_idle(&self) {
        _ = tokio::time::timeout(SHUTDOWN_PATIENCE, self.until(|state| state.turn.is_none())).await;
    }

    async fn until(&self, holds: impl Fn(&State) -> bool) {
        loop {
            let news = self.news.notified();
            if holds(&self.state()) {
                return;
            }
            news.await;
        }
    }

    /// The last changed comes first.
    fn stored(&self) -> Vec<(jiff::Timestamp, PathBuf)> {
        let paths = self.folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        let dated = |path: PathBuf| Some((path.metadata().ok()?.modified().ok()?.try_into().ok()?, path));
        let mut chats: Vec<_> =
            paths.filter(|path| path.extension() == Some("jsonl".as_ref())).filter_map(dated).collect();
        chats.sort_by(|left, right| right.cmp(left));
        chats
    }

    fn find(&self, id: &str) -> Result<PathBuf> {
        let found = self.stored().into_iter().find(|(_, path)| path.file_stem() == Some(id.as_ref()));
        found.map_or_else(|| refuse("there is no such chat"), |(_, path)| Ok(path))
    }

    pub fn history(&self) -> Vec<Value> {
        let entry = |(changed_at, path): (jiff::Timestamp, PathBuf)| {
            let title = match journal::records(&path).map(|mut records| records.next()) {
                Ok(Some(Record::Put { item: Item::User { said, .. }, .. })) => said.text,
                _ => String::new(),
            };
            let title: String = title.chars().take(MAX_TITLE_CHARACTERS).collect();
            json!({ "id": path.file_stem().map(|id| id.to_string_lossy()), "title": title, "changedAt": changed_at })
        };
        self.stored().into_iter().map(entry).collect()
    }

    pub fn switch_to(&self, id: Option<&str>) -> Result<()> {
        let mut state = self.state();
        state.refuse_if_busy()?;
        state.show(id.map_or_else(|| Ok(Journal::new(&self.folder)), |id| Journal::read(self.find(id)?))?);
        Ok(())
    }

    pub fn remove(&self, id: &str) -> Result<()> {
        let path = self.find(id)?;
        if self.state().journal.path == path {
            self.switch_to(None)?;
        }
        files::remove(&path)
    }
}

impl Studio {
    /// Starts a turn, or joins the one that is under way.
    pub async fn say(self: &Arc<Self>, said: Said) -> Result<()> {
        let masks = self.choice().is_ok_and(|choice| choice.masks);
        let said = said.checked(self.desk().await?.workspace.secrets(), masks)?;
        let mut state = self.chat.state();
        let index = state.journal.items.len();
        state.note(Record::Put { index, item: Item::User { said, is_queued: true } });
        if state.turn.is_none() {
            let cancel = state.turn.insert(self.stop.child_token()).clone();
            state.enter(Some(Phase::Thinking));
            tokio::spawn(turn::take(self.clone(), cancel));
        }
        self.chat.news.notify_waiters();
        Ok(())
    }
}
