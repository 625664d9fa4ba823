//! Changes, inserts or deletes a step, and keeps every other byte of the file.

use std::fmt;
use std::path::Path;

use serde_json::Value as Json;

use super::RepairError;
use super::draft::{self, Draft, StepList, meaning, step_lists};
use super::layout::{self, Part};
use crate::config::Fence;
use crate::config::yaml::{Node, Value};
use crate::flow::Loader;
use crate::secrets::Secrets;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Replace,
    /// Before the step at the address.
    Insert,
    InsertAfter,
    Delete,
}

pub struct Patch {
    pub operation: Operation,
    /// Such as `4`, `4.2`, `before.1`, `after.end` or `line:12`.
    pub at: String,
    /// One step or a list of them, as YAML.
    pub steps: Option<String>,
    /// The step that must stand at the address now.
    pub was: Option<String>,
}

pub struct Patched {
    pub diff: String,
    pub is_written: bool,
}

impl Operation {
    pub const NAMES: [(&str, Self); 4] = [
        ("replace", Self::Replace),
        ("insert", Self::Insert),
        ("insert-after", Self::InsertAfter),
        ("delete", Self::Delete),
    ];
}

/// The secrets that the flow spells out are added to `secrets`, since the diff quotes its lines.
pub fn patch_flow(
    path: &Path,
    patch: &Patch,
    write: bool,
    fence: &Fence,
    secrets: &Secrets,
) -> Result<Patched, RepairError> {
    let mut draft = Draft::open(path, fence)?;
    draft::parse(path, &draft.text)?.iter().for_each(|document| note_secrets(document, secrets));
    draft.apply(patch)?;

    let loader = || {
        let mut loader = Loader::new(fence.clone());
        loader.draft(path, &draft.text);
        loader
    };
    // A flow that only others call may leave its address to them.
    let is_only_called = || {
        let mut loader = Loader::new(fence.clone());
        loader.load(path).is_none() && loader.load_called(path).is_some()
    };
    let mut alone = loader();
    if alone.load(path).is_none() && !(is_only_called() && loader().load_called(path).is_some()) {
        return Err(RepairError::WouldBeInvalid(alone.diagnostics));
    }
    let diff = draft.diff();
    let is_written = write && !diff.is_empty();
    if is_written {
        draft.write()?;
    }
    Ok(Patched { diff, is_written })
}

/// Hides the secrets that a flow or a config spells out: in `env`, as a parameter's default, or in `basicAuth`.
pub fn note_secrets(node: &Node, secrets: &Secrets) {
    let under = |key| node.get(key).and_then(Node::entries).unwrap_or_default().iter();
    let plain = under("env").chain(under("basicAuth")).map(|entry| (&entry.0, &entry.1));
    let defaults = under("params").filter_map(|(name, param)| Some((name, param.get("default")?)));
    for (name, value) in plain.chain(defaults) {
        secrets.add_variable(name.key(), value.text().filter(|text| !text.contains("${")).unwrap_or_default());
    }
    let values = node.entries().unwrap_or_default().iter().map(|(_, value)| value);
    values.chain(node.items().unwrap_or_default()).for_each(|inner| note_secrets(inner, secrets));
}

/// The YAML of a node on one line, safe between brackets.
pub(super) fn inline(node: &Node) -> String {
    let list = Node::from(Value::List([node.clone()].into())).to_string();
    list[1..list.len() - 1].into()
}

/// Each step of `text`, as a node and as typed.
fn read_steps(text: &str) -> Result<(Vec<Node>, Vec<String>), RepairError> {
    let text = text.replace("\r\n", "\n");
    let documents = draft::parse(Path::new("step"), &text)?;
    let ([document], [part, ..]) = (&documents[..], &layout::documents(&text)[..]) else {
        return Err(RepairError::NoNewStep);
    };
    let as_typed = |part: &Part| {
        let (margin, end) = (layout::column(&text, part.range.start), layout::line_end(&text, part.range.end));
        let lines = text[part.range.start..end].split('\n').map(|line| {
            let indent = line.len() - line.trim_start_matches(' ').len();
            &line[indent.min(margin)..]
        });
        lines.collect::<Vec<_>>().join("\n")
    };
    match document.items().zip(part.items()) {
        Some(([], _)) => Err(RepairError::NoNewStep),
        Some((nodes, parts)) => Ok((nodes.to_vec(), parts.all.iter().map(|step| as_typed(&step.value)).collect())),
        None => Ok((vec![document.clone()], vec![as_typed(part)])),
    }
}

/// The list and the index in it. With `past_end`, the place after the last step counts too.
pub(super) fn locate<'a>(
    documents: &'a [Part],
    at: &str,
    past_end: bool,
) -> Result<(StepList<'a>, usize), RepairError> {
    let (prefix, last) = at.split_at(at.rfind('.').map_or(0, |dot| dot + 1));
    let missing = |known| RepairError::NoStep { at: at.into(), known };
    let Some(list) = step_lists(documents).into_iter().find(|list| list.prefix == prefix) else {
        return Err(missing("no list of steps is written there".into()));
    };
    let count = list.steps.all.len();
    let number = if last == "end" { Some(count + usize::from(past_end)) } else { last.parse().ok() };
    match number.filter(|number| (1..=count + usize::from(past_end)).contains(number)) {
        Some(number) => Ok((list, number - 1)),
        None => Err(missing(format!("that list has {count}"))),
    }
}

impl Draft {
    pub(super) fn apply(&mut self, Patch { operation, at, steps, was }: &Patch) -> Result<(), RepairError> {
        let mut at = at.trim().to_lowercase();
        if let Some(line) = at.strip_prefix("line").and_then(|line| line.trim_start_matches([':', ' ']).parse().ok()) {
            let known = "that line holds none, or several".into();
            at = self.address_at(line, None).ok_or(RepairError::NoStep { at, known })?;
        }
        let (text, documents) = (self.text.clone(), layout::documents(&self.text));
        let (StepList { pointer, steps: list, .. }, index) = locate(&documents, &at, *operation == Operation::Insert)?;
        if let Some(was) = was {
            let now: Json = draft::parse(&self.path, &text)?.iter().map(meaning).collect();
            if now.pointer(&format!("{pointer}/{index}")) != Some(&meaning(&read_steps(was)?.0[0])) {
                let written = list.all.get(index).map_or("", |step| &text[step.value.range.clone()]);
                return Err(RepairError::OtherStep { at, found: written.into() });
            }
        }

        let (nodes, typed) = match (steps, operation) {
            (None, Operation::Delete) if list.all.len() == 1 => return Err(RepairError::OnlyStep),
            (None, Operation::Delete) => Default::default(),
            (Some(_), Operation::Delete) => return Err(RepairError::NeedlessStep),
            (Some(steps), _) => read_steps(steps)?,
            (None, _) => return Err(RepairError::NoNewStep),
        };
        let index = index + usize::from(*operation == Operation::InsertAfter);
        let removed = usize::from(matches!(operation, Operation::Replace | Operation::Delete));
        let edit = |pieces: Vec<String>| match operation {
            Operation::Replace => list.replace(&text, index, &pieces),
            Operation::Insert | Operation::InsertAfter => list.insert(&text, index, &pieces),
            Operation::Delete => list.delete(&text, index),
        };
        // As typed, a block scalar could swallow a comment that follows it.
        let one_line = nodes.iter().map(|node| match node.entries() {
            Some([(name, params)]) if !list.is_inline => format!("{name}: {params}"),
            _ => inline(node),
        });
        let spellings = (!list.is_inline).then_some(typed).into_iter().chain([one_line.collect()]);
        let change = |steps: &mut Json| {
            if let Json::Array(steps) = steps {
                steps.splice(index..index + removed, nodes.iter().map(meaning));
            }
        };
        self.commit(&pointer, change, spellings.map(edit))
    }
}

impl fmt::Display for Patched {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let outcome = match self {
            Self { is_written: true, .. } => "written",
            Self { diff, .. } if diff.is_empty() => "no change: the flow says that already",
            _ => "valid, and not written",
        };
        write!(formatter, "{}{outcome}", self.diff)
    }
}
