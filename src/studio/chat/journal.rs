//! A chat as it is stored: a line with the format's version, then a line for each change, so a kill loses nothing.

use std::collections::BTreeMap;
use std::fs::OpenOptions;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::said::Said;
use crate::ai::{Message, Usage};
use crate::config::files::{FileError, cannot};
use crate::privacy::Pseudonyms;
use crate::studio::{Result, StudioError};

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Header {
    version: u32,
}

/// One entry of the feed. It holds real values, but no declared secret outside a checkpoint.
#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Item {
    User {
        said: Said,
        is_queued: bool,
    },
    Text {
        text: String,
    },
    Step(Step),
    /// By their paths, the files that changed from here to the next checkpoint.
    Checkpoint {
        files: BTreeMap<String, Kept>,
    },
    Edit {
        path: String,
        diff: String,
        was_there: bool,
        is_there: bool,
    },
    Notice {
        text: String,
    },
    Done {
        outcome: Outcome,
        text: String,
    },
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Step {
    pub tool: String,
    pub subject: String,
    pub input: String,
    /// `None` while it runs.
    pub output: Option<String>,
    pub png: Option<String>,
    pub has_failed: bool,
}

/// `None` stands for no file.
#[derive(Clone, Serialize, Deserialize)]
pub struct Kept {
    /// The bytes, in base64.
    pub before: Option<String>,
    /// The version that the chat left.
    pub after: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Outcome {
    Finished,
    Verified,
    Unverified,
    Stopped,
    Failed,
    Interrupted,
}

/// What the model's side of the chat rests on, beside its messages.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Context {
    pub provider: String,
    pub masks: bool,
    pub pseudonyms: Pseudonyms,
    /// A program's own name for the conversation.
    pub session: Option<String>,
    /// The tokens that a program which counts by the session has told of.
    pub counted: Usage,
    /// What has happened that the model has yet to be told.
    pub news: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Record {
    Put {
        index: usize,
        item: Item,
    },
    Append {
        index: usize,
        text: String,
    },
    Usage(Usage),
    /// They replace those from `from` on.
    Messages {
        from: usize,
        messages: Vec<Message>,
    },
    Context(Context),
}

#[derive(Default)]
pub struct Journal {
    pub path: PathBuf,
    pub items: Vec<Item>,
    pub usage: Usage,
    /// As the model's server has them.
    pub messages: Vec<Message>,
    pub context: Context,
}

/// A line that a kill has torn is left out.
pub fn records(path: &Path) -> Result<impl Iterator<Item = Record> + use<>> {
    let file = std::fs::File::open(path).map_err(cannot("read", path))?;
    let mut lines = BufReader::new(file).split(b'\n').map_while(|line| line.ok());
    let header = serde_json::from_slice(&lines.next().unwrap_or_default());
    match header.map_err(|source| StudioError::Damaged { path: path.into(), source })? {
        Header { version } if version > VERSION => Err(StudioError::TooNew(path.into())),
        _ => Ok(lines.filter_map(|line| serde_json::from_slice(&line).ok())),
    }
}

impl Journal {
    /// Its file is made with its first record.
    pub fn new(folder: &Path) -> Self {
        let name = jiff::Timestamp::now().strftime("%Y%m%dT%H%M%S%.6fZ.jsonl").to_string();
        Self { path: folder.join(name), ..Self::default() }
    }

    pub fn read(path: PathBuf) -> Result<Self> {
        let records = records(&path)?;
        let mut journal = Self { path, ..Self::default() };
        records.for_each(|record| journal.apply(record));
        Ok(journal)
    }

    pub fn id(&self) -> String {
        self.path.file_stem().unwrap_or_default().to_string_lossy().into()
    }

    /// Each record starts its line, so one that follows a torn one is whole.
    pub fn store(&self, record: &Record) -> Result<(), FileError> {
        let storing = || {
            let mut file = OpenOptions::new().append(true).create(true).mode(0o600).open(&self.path)?;
            let is_new = file.metadata()?.len() == 0;
            let header = if is_new { serde_json::to_string(&Header { version: VERSION })? } else { String::new() };
            file.write_all(format!("{header}\n{}", serde_json::to_string(record)?).as_bytes())
        };
        storing().map_err(cannot("write", &self.path))
    }

    pub fn apply(&mut self, record: Record) {
        match record {
            Record::Put { index, item } => match self.items.get_mut(index) {
                Some(old) => *old = item,
                None => self.items.push(item),
            },
            Record::Append { index, text: more } => {
                if let Some(Item::Text { text }) = self.items.get_mut(index) {
                    text.push_str(&more);
                }
            }
            Record::Usage(usage) => self.usage = usage,
            Record::Messages { from, messages } => {
                self.messages.truncate(from);
                self.messages.extend(messages);
            }
            Record::Context(context) => self.context = context,
        }
    }

    /// Whether a turn began and has no end.
    pub fn is_cut_short(&self) -> bool {
        let last = self
            .items
            .iter()
            .rfind(|item| matches!(item, Item::User { .. } | Item::Text { .. } | Item::Step(_) | Item::Done { .. }));
        last.is_some_and(|item| !matches!(item, Item::Done { .. }))
    }
}
