//! Gives a step another selector, and keeps its other keys, its comments and its quotes.

use serde_json::Value as Json;

use super::RepairError;
use super::draft::{Draft, meaning};
use super::layout::{self, Kind, Part};
use super::patch::{inline, locate};
use crate::config::yaml::Node;
use crate::config::yaml::record::Record;
use crate::config::yaml::shape::Shape;
use crate::flow::Selector;

/// The keys under which some commands have their selector.
const HOLDERS: [&str; 4] = ["element", "visible", "from", "cropOn"];

fn entries(selector: &Selector) -> Vec<(Node, Node)> {
    let mut entries = Vec::new();
    selector.write_fields(&mut entries);
    entries
}

/// The selector of the step at `address`, and its JSON pointer.
fn selector_at<'a>(documents: &'a [Part], address: &str) -> Result<(&'a Part, String), RepairError> {
    let (list, index) = locate(documents, address, false)?;
    let command = list.steps.all[index].value.entries().and_then(|entries| entries.all.first());
    let command = command.ok_or(RepairError::Shared)?;
    let pointer = format!("{}/{index}/{}", list.pointer, command.key);
    let inner = HOLDERS.iter().find_map(|key| Some((command.value.get(key)?, format!("{pointer}/{key}"))));
    Ok(inner.unwrap_or((&command.value, pointer)))
}

/// Ways to put `new` in place of `old`, those in the same quotes first.
fn replacements(text: &str, old: &Part, new: &Node) -> Vec<String> {
    let quoted = new.text().and_then(|new| match text[old.range.clone()].chars().next()? {
        '"' => Some(Json::from(new).to_string()),
        '\'' => Some(format!("'{}'", new.replace('\'', "''"))),
        _ => None,
    });
    let spellings = quoted.into_iter().chain([new.to_string(), inline(new)]);
    spellings.map(|spelling| layout::splice(text, old.range.clone(), &spelling)).collect()
}

impl Draft {
    pub(super) fn reselect(&mut self, address: &str, old: &Selector, new: &Selector) -> Result<(), RepairError> {
        let documents = layout::documents(&self.text);
        let (part, pointer) = selector_at(&documents, address)?;
        if let Kind::Scalar(_) = part.kind {
            if part.holds_template() {
                return Err(RepairError::Computed);
            }
            let node = Selector::write(new);
            return self.commit(&pointer, |value| *value = meaning(&node), replacements(&self.text, part, &node));
        }
        let (old, new) = (entries(old), entries(new));
        let has = |entries: &[(Node, Node)], key: &Node| entries.iter().any(|(own, _)| own == key);
        let mut dropped = old.iter().map(|(key, _)| key).filter(|key| !has(&new, key));
        for entry in new.iter().filter(|entry| !old.contains(entry)) {
            let replaced = if has(&old, &entry.0) { Some(&entry.0) } else { dropped.next() };
            self.set_entry(address, replaced.map(Node::key), Some(entry))?;
        }
        dropped.try_for_each(|key| self.set_entry(address, Some(key.key()), None))
    }

    /// Puts an entry in place of the key `old`. With only one of the two, it adds or removes.
    fn set_entry(&mut self, address: &str, old: Option<&str>, new: Option<&(Node, Node)>) -> Result<(), RepairError> {
        let (text, documents) = (self.text.clone(), layout::documents(&self.text));
        let (part, pointer) = selector_at(&documents, address)?;
        let members = part.entries().ok_or(RepairError::Shared)?;
        let find = |key| members.all.iter().position(|member| member.key == key).ok_or(RepairError::Shared);
        let index = old.map(find).transpose()?;
        if index.is_some_and(|index| members.all[index].value.holds_template()) {
            return Err(RepairError::Computed);
        }
        let piece = |(key, value): &(Node, Node)| [format!("{key}: {}", inline(value))];
        let texts = match (index, new) {
            (Some(index), Some((key, value))) if old == Some(key.key()) => {
                replacements(&text, &members.all[index].value, value)
            }
            (Some(index), Some(entry)) => vec![members.replace(&text, index, &piece(entry))],
            (Some(index), None) => vec![members.delete(&text, index)],
            (None, entry) => {
                entry.iter().map(|entry| members.insert(&text, members.all.len(), &piece(entry))).collect()
            }
        };
        let change = |selector: &mut Json| {
            if let Json::Object(keys) = selector {
                keys.retain(|key, _| Some(key.as_str()) != old);
                keys.extend(new.map(|(key, value)| (key.key().to_owned(), meaning(value))));
            }
        };
        self.commit(&pointer, change, texts)
    }
}
