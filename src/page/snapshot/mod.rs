//! The page as an agent reads it, and what an action changed in it.

mod lines;
mod print;
mod regions;
mod survey;

use std::fmt;

use serde::Deserialize;
use serde_json::json;

use super::scripts::files;
use super::{Found, Page, PageError};
pub use lines::RefStyle;
pub use print::{Digest, Print};
pub use survey::{Basis, Naming, Ranked, Spot, Surveyed};

/// Few documents are ever read by an agent, so this is sent only to those that are.
pub(super) const SCRIPT: &str = files![
    "snapshot/outline",
    "snapshot/events",
    "snapshot/changes",
    "snapshot/selectors",
    "snapshot/read",
    "snapshot/ink",
    "snapshot/survey"
];
/// Milliseconds that reading a very large page may take beyond the engine's usual patience.
pub(super) const READING_BUDGET: u64 = 60_000;
const EXCERPT_LINES: usize = 200;

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Snapshot {
    /// Differs for each document loaded.
    pub document: String,
    pub url: String,
    pub title: String,
    pub nodes: Vec<Node>,
    foreign_frames: usize,
}

#[derive(Clone, Debug)]
pub enum Node {
    Text(String),
    Element(Box<Element>),
}

/// A control, a text of note or, with children, a container.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Element {
    pub role: String,
    #[serde(rename = "ref")]
    pub reference: Option<u64>,
    pub name: String,
    /// `$testId` or `#id`.
    pub handle: String,
    pub value: String,
    pub states: Vec<String>,
    pub options: Vec<String>,
    pub children: Vec<Node>,
}

/// The document that an action starts from.
#[derive(Deserialize)]
pub struct Watch(String);

#[derive(Deserialize)]
struct Changes {
    document: String,
    url: String,
    title: String,
    moved: bool,
    events: Vec<String>,
}

impl Page {
    /// The page as it is now, or only one element and what it holds.
    pub async fn snapshot(&mut self, scope: Option<&Found>) -> Result<Snapshot, PageError> {
        let args = json!({ "ref": scope.map(|found| found.reference), "budget": READING_BUDGET });
        let frame = scope.and_then(|found| found.frame.as_ref());
        let mut snapshot: Snapshot = self.call_late_in(frame, SCRIPT, "outline", args.clone()).await?;
        let mut unseen = snapshot.foreign_frames;
        for frame in if unseen > 0 { self.foreign_frames().await } else { Vec::new() } {
            let inner: Snapshot = match self.call_late_in(Some(&frame), SCRIPT, "outline", args.clone()).await {
                Err(PageError::Navigated) => continue,
                other => other?,
            };
            unseen = (unseen + inner.foreign_frames).saturating_sub(1);
            if !inner.nodes.is_empty() {
                let frame =
                    Element { role: "frame".into(), name: inner.title, children: inner.nodes, ..Element::default() };
                snapshot.nodes.push(Node::Element(frame.into()));
            }
        }
        let unread = Element { role: "frame".into(), states: vec!["unreadable".into()], ..Element::default() };
        snapshot.nodes.extend(std::iter::repeat_n(Node::Element(unread.into()), unseen));
        Ok(snapshot)
    }

    /// Notes the state of the page, for [`Page::changes`].
    pub async fn watch(&mut self) -> Result<Watch, PageError> {
        self.call_late_in(None, SCRIPT, "watchChanges", json!({})).await
    }

    /// One line for each event since `watch`. `acted` is an element that needs no description.
    pub async fn changes(&mut self, watch: Option<&Watch>, acted: Option<u64>) -> Result<Vec<String>, PageError> {
        let Changes { document, url, title, moved, mut events } =
            self.call_late_in(None, SCRIPT, "changes", json!({ "acted": acted })).await?;
        if moved || watch.is_none_or(|watch| watch.0 != document) {
            events.retain(|event| event != "changed");
            events.insert(0, format!("went {url} {}", Quoted(&title)));
        }
        Ok(events)
    }

    /// The first error message on show, in quotes.
    pub async fn shown_error(&mut self) -> Result<Option<String>, PageError> {
        self.call_late_in(None, SCRIPT, "shownError", json!({})).await
    }
}

impl Snapshot {
    /// The start of the snapshot, for a failure's report.
    pub fn excerpt(&self) -> String {
        let mut lines = self.lines(RefStyle::Short);
        if lines.len() > EXCERPT_LINES {
            let left_out = lines.split_off(EXCERPT_LINES).len();
            lines.push(format!("… and {left_out} more lines"));
        }
        format!("{}\n{}", self.heading(), lines.join("\n"))
    }

    /// Such as `page "Notes" http://localhost:8080/`.
    pub fn heading(&self) -> String {
        format!("page {} {}", Quoted(&self.title), self.url)
    }

    pub fn has(&self, reference: u64) -> bool {
        fn holds(nodes: &[Node], reference: u64) -> bool {
            lines::elements(nodes).any(|one| one.reference == Some(reference) || holds(&one.children, reference))
        }
        holds(&self.nodes, reference)
    }

    /// The element of a later snapshot that was drawn in place of one of this. There is none if any doubt is left.
    pub fn successor(&self, reference: u64, later: &Self) -> Option<u64> {
        let (before, after) = (self.placed(), later.placed());
        let old = before.iter().find(|placed| placed.element.reference == Some(reference))?;
        let likeness = |placed: &lines::Placed| {
            let Element { role, name, handle, .. } = placed.element;
            (role.clone(), name.clone(), handle.clone(), placed.anchor.map(|at| (at.role.clone(), at.name.clone())))
        };
        let only_one_in = |all: &[lines::Placed]| {
            let mut alike = all
                .iter()
                .filter(|placed| placed.element.name == old.element.name && likeness(placed) == likeness(old));
            alike.next().filter(|_| alike.next().is_none())?.element.reference
        };
        // The next dialog has the same buttons, and asks another question.
        let in_dialog = old.anchor.is_some_and(|anchor| anchor.role == "dialog");
        let same_page = (&self.document, &self.url) == (&later.document, &later.url);
        let new = only_one_in(&before).and(only_one_in(&after)).filter(|_| same_page && !in_dialog)?;
        before.iter().all(|placed| placed.element.reference != Some(new)).then_some(new)
    }
}

/// Text in quotes, on one line.
pub struct Quoted<'a>(pub &'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&serde_json::to_string(self.0).map_err(|_| fmt::Error)?)
    }
}

// `untagged` would copy each subtree once for every level above it.
impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl<'de> serde::de::Visitor<'de> for Visitor {
            type Value = Node;

            fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str("a text or an element")
            }

            fn visit_str<E>(self, text: &str) -> Result<Node, E> {
                Ok(Node::Text(text.into()))
            }

            fn visit_map<A: serde::de::MapAccess<'de>>(self, map: A) -> Result<Node, A::Error> {
                Deserialize::deserialize(serde::de::value::MapAccessDeserializer::new(map)).map(Node::Element)
            }
        }

        deserializer.deserialize_any(Visitor)
    }
}
