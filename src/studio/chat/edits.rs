//! The chat's changes to files: a checkpoint before them, a diff after each, and the way back.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use base64::prelude::*;
use similar::TextDiff;

use super::State;
use super::journal::{Item, Kept, Record};
use crate::config::files::{read_if_there, replace};
use crate::secrets::Secrets;
use crate::studio::error::refuse;
use crate::studio::{Result, Studio, StudioError, files};

const DIFF_PATIENCE: Duration = Duration::from_secs(1);

/// `None` stands for no file.
pub struct Change {
    pub path: String,
    pub old: Option<Vec<u8>>,
    pub new: Option<Vec<u8>>,
}

impl Change {
    pub fn to(path: &Path, new: Option<Vec<u8>>) -> Result<Self> {
        Ok(Self { path: path.to_string_lossy().into(), old: read_if_there(path)?, new })
    }

    pub fn has_happened(&self) -> bool {
        self.old != self.new && read_if_there(Path::new(&self.path)).is_ok_and(|now| now == self.new)
    }

    pub fn item(&self, secrets: &Secrets) -> Item {
        let [old, new] = [&self.old, &self.new].map(|bytes| files::decode(bytes.as_deref().unwrap_or_default()));
        let diff = TextDiff::configure().timeout(DIFF_PATIENCE).diff_lines(old.as_str(), new.as_str());
        let diff = diff.unified_diff().context_radius(2).missing_newline_hint(false).to_string();
        let (was_there, is_there) = (self.old.is_some(), self.new.is_some());
        Item::Edit { path: self.path.clone(), diff: secrets.redact(&diff).into(), was_there, is_there }
    }
}

fn version(bytes: &Option<Vec<u8>>) -> Option<String> {
    bytes.as_deref().map(files::version)
}

impl Kept {
    fn bytes(&self) -> Option<Vec<u8>> {
        self.before.as_ref().and_then(|before| BASE64_STANDARD.decode(before).ok())
    }
}

impl State {
    /// Stores what a change is about to replace, in `checkpoint` or a new one. The change must not be made if this fails.
    pub fn keep(&mut self, checkpoint: &mut Option<usize>, change: &Change) -> Result<()> {
        let (index, mut files) = match checkpoint.map(|index| (index, &self.journal.items[index])) {
            // Someone else's edit in between gets a checkpoint of its own.
            Some((index, Item::Checkpoint { files }))
                if files.get(&change.path).is_none_or(|kept| kept.after == version(&change.old)) =>
            {
                (index, files.clone())
            }
            _ => (self.journal.items.len(), BTreeMap::new()),
        };
        let before = change.old.as_ref().map(|old| BASE64_STANDARD.encode(old));
        files.entry(change.path.clone()).or_insert(Kept { before, after: None }).after = version(&change.new);
        *checkpoint = Some(index);
        Ok(self.record(Record::Put { index, item: Item::Checkpoint { files } })?)
    }

    /// What undoes the chat's edits from a checkpoint on, and the files in which that would undo others' too.
    fn way_back(&self, index: usize) -> Result<(Vec<Change>, Vec<String>)> {
        let Some(items @ [Item::Checkpoint { .. }, ..]) = self.journal.items.get(index..) else {
            return refuse("there is no such checkpoint");
        };
        let mut trails: BTreeMap<&str, Vec<&Kept>> = BTreeMap::new();
        for item in items {
            if let Item::Checkpoint { files } = item {
                files.iter().for_each(|(path, kept)| trails.entry(path).or_default().push(kept));
            }
        }
        let (mut changes, mut shared) = (Vec::new(), Vec::new());
        for (path, trail) in trails {
            let change = Change::to(&files::inside(path)?, trail[0].bytes())?;
            let found = trail.iter().skip(1).map(|kept| version(&kept.bytes())).chain([version(&change.old)]);
            if change.old != change.new {
                shared.extend(found.ne(trail.iter().map(|kept| kept.after.clone())).then(|| path.into()));
                changes.push(change);
            }
        }
        Ok((changes, shared))
    }
}

impl Studio {
    /// It has a checkpoint of its own, so it can be undone too.
    pub async fn restore(self: &Arc<Self>, index: usize, force: bool) -> Result<()> {
        let secrets = self.desk().await?.workspace.secrets().clone();
        let mut state = self.chat.state();
        state.refuse_if_busy()?;
        let (changes, shared) = state.way_back(index)?;
        if changes.is_empty() {
            return refuse("the files are as they were at this checkpoint");
        }
        if !force && !shared.is_empty() {
            return Err(StudioError::Changed(shared));
        }
        let mut checkpoint = None;
        for change in &changes {
            state.keep(&mut checkpoint, change)?;
            match &change.new {
                Some(bytes) => replace(Path::new(&change.path), bytes)?,
                None => files::remove(Path::new(&change.path))?,
            }
            state.add(change.item(&secrets));
        }
        let paths = changes.iter().map(|change| &*change.path).collect::<Vec<_>>().join(", ");
        state.add(Item::Notice { text: format!("Restored {paths}") });
        state.change_context(|context| context.news.push(format!("(The user has undone your edits to {paths}.)")));
        self.tree.refresh();
        Ok(())
    }
}
