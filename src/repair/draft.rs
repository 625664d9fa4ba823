//! A flow file with edits that are not yet written.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use encoding_rs::{Encoding, UTF_8, UTF_16LE};
use serde_json::Value as Json;
use similar::TextDiff;

use super::RepairError;
use super::layout::{self, Members, Part};
use crate::config::Fence;
use crate::config::files::{self, cannot};
use crate::config::yaml::{self, Node, Source};
use crate::flow::Step;

const DIFF_PATIENCE: Duration = Duration::from_secs(2);
const HOOKS: [(&str, &str); 4] =
    [("before", "before."), ("onFlowStart", "before."), ("after", "after."), ("onFlowComplete", "after.")];

#[derive(Clone)]
pub struct Draft {
    pub path: PathBuf,
    /// As read.
    bytes: Arc<[u8]>,
    /// Without the byte order mark, and with the file's own line breaks.
    pub text: String,
}

/// A list of steps: the commands, a hook, or those inside a step.
pub struct StepList<'a> {
    /// What the addresses of its steps start with, such as `4.` or `after.`.
    pub prefix: String,
    /// Into the JSON of the documents.
    pub pointer: String,
    pub steps: &'a Members,
}

pub fn parse(path: &Path, text: &str) -> Result<Vec<Node>, RepairError> {
    Ok(yaml::parse(&Arc::new(Source::new(path, text)?))?)
}

/// What a node means, however it is spelt.
pub fn meaning(node: &Node) -> Json {
    serde_json::from_str(&node.to_json()).unwrap_or_default()
}

/// Outer lists come before those inside them.
pub fn step_lists(documents: &[Part]) -> Vec<StepList<'_>> {
    fn add<'a>(prefix: String, pointer: String, list: Option<&'a Part>, all: &mut Vec<StepList<'a>>) {
        let Some(steps) = list.and_then(Part::items) else { return };
        all.push(StepList { prefix: prefix.clone(), pointer: pointer.clone(), steps });
        for (index, step) in steps.all.iter().enumerate() {
            if let Some(command) = step.value.entries().and_then(|entries| entries.all.first())
                && let nested @ Some(_) = command.value.get("commands")
            {
                add(
                    format!("{prefix}{}.", index + 1),
                    format!("{pointer}/{index}/{}/commands", command.key),
                    nested,
                    all,
                );
            }
        }
    }
    let mut all = Vec::new();
    for (number, document) in documents.iter().enumerate() {
        add(String::new(), format!("/{number}"), Some(document), &mut all);
        for (key, prefix) in [("commands", "")].into_iter().chain(HOOKS) {
            add(prefix.into(), format!("/{number}/{key}"), document.get(key), &mut all);
        }
    }
    all
}

impl Draft {
    pub fn open(path: &Path, fence: &Fence) -> Result<Self, RepairError> {
        fence.check(path)?;
        // It has the limits and the messages.
        Source::read(path)?;
        let bytes = fs::read(path).map_err(cannot("read", path))?;
        let text = UTF_8.decode(&bytes).0.into_owned();
        parse(path, &text)?;
        Ok(Self { path: path.into(), bytes: bytes.into(), text })
    }

    /// Whether the step was read from this very text.
    pub fn is_source_of(&self, step: &Step) -> bool {
        Source::new(&self.path, &self.text).is_ok_and(|own| own.text() == step.source.text())
    }

    /// The address of the innermost step on this line, or at this column of it.
    pub fn address_at(&self, line: u32, column: Option<u32>) -> Option<String> {
        let text = &self.text;
        let start = (1..line).try_fold(0, |at, _| (at < text.len()).then(|| layout::next_line(text, at)))?;
        let end = layout::line_end(text, start);
        let point = column.and_then(|column| text[start..end].char_indices().nth(column.saturating_sub(1) as usize));
        let (first, last) = point.map_or((start, end), |(at, _)| (start + at, start + at));
        let documents = layout::documents(text);
        let mut innermost: Option<String> = None;
        for StepList { prefix, steps, .. } in step_lists(&documents) {
            for (number, step) in (1..).zip(&steps.all) {
                if line > 0 && step.start <= last && first < step.value.range.end {
                    // Steps side by side on one line.
                    if innermost.is_some_and(|outer| !prefix.starts_with(&format!("{outer}."))) {
                        return None;
                    }
                    innermost = Some(format!("{prefix}{number}"));
                }
            }
        }
        innermost
    }

    /// Takes the first of `texts` that means what the file means after `change` to its value at `pointer`.
    /// So no edit, however it was spliced, alters anything but its step.
    pub fn commit(
        &mut self,
        pointer: &str,
        change: impl FnOnce(&mut Json),
        texts: impl IntoIterator<Item = String>,
    ) -> Result<(), RepairError> {
        let read =
            |text: &str| parse(&self.path, text).map(|documents| documents.iter().map(meaning).collect::<Json>());
        let mut wanted = read(&self.text)?;
        change(wanted.pointer_mut(pointer).ok_or(RepairError::Shared)?);
        let text = texts.into_iter().find(|text| read(text).is_ok_and(|got| got == wanted));
        self.text = text.ok_or(RepairError::Shared)?;
        Ok(())
    }

    /// In the unified format. It is empty when nothing differs.
    pub fn diff(&self) -> String {
        let (old, name) = (UTF_8.decode(&self.bytes).0, self.path.to_string_lossy());
        let diff = TextDiff::configure().timeout(DIFF_PATIENCE).diff_lines(&*old, self.text.as_str());
        diff.unified_diff().context_radius(1).header(&name, &name).to_string()
    }

    pub fn check_writable(&self) -> Result<(), RepairError> {
        if files::read_if_there(&self.path)?.as_deref() != Some(&*self.bytes) {
            return Err(RepairError::Changed(self.path.clone()));
        }
        // A rename would replace it all the same.
        let is_locked = fs::metadata(&self.path).is_ok_and(|file| file.permissions().readonly());
        if is_locked { Err(RepairError::ReadOnly(self.path.clone())) } else { Ok(()) }
    }

    /// In the file's own encoding.
    pub fn write(&self) -> Result<(), RepairError> {
        let (encoding, mark) = Encoding::for_bom(&self.bytes).unwrap_or((UTF_8, 0));
        let mut bytes = self.bytes[..mark].to_vec();
        if encoding == UTF_8 {
            bytes.extend(self.text.bytes());
        } else {
            let order = if encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
            bytes.extend(self.text.encode_utf16().flat_map(order));
        }
        self.check_writable()?;
        Ok(files::replace(&self.path, &bytes)?)
    }
}
