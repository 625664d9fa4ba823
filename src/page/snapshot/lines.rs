//! The full notation: a line for each element, and one for each of many like rows.

use std::collections::HashMap;
use std::fmt::Write;

use super::{Element, Node, Quoted, Snapshot};

/// Fewer rows than this keep a line for each control.
const FOLD_FROM: usize = 5;
const MAX_OPTIONS: usize = 12;
const ANCHOR_LETTERS: usize = 40;

/// How the ref that starts a line is written. Inside a folded row it is always short.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RefStyle {
    /// `e7`
    Short,
    /// `ref=7`
    Named,
}

/// An element that holds no others, and the container that tells it from its twins.
pub(super) struct Placed<'a> {
    pub element: &'a Element,
    pub anchor: Option<&'a Element>,
}

pub(super) struct Writer<'a> {
    style: RefStyle,
    twins: HashMap<(&'a str, &'a str), usize>,
    /// The snapshot is of one element, so there is room for all that it has.
    is_scoped: bool,
    lines: Vec<String>,
}

impl Snapshot {
    pub fn lines(&self, style: RefStyle) -> Vec<String> {
        let mut writer = Writer::new(self, style);
        writer.nodes(&self.nodes, None);
        writer.lines
    }

    pub(super) fn placed(&self) -> Vec<Placed<'_>> {
        fn add<'a>(nodes: &'a [Node], anchor: Option<&'a Element>, all: &mut Vec<Placed<'a>>) {
            for element in elements(nodes) {
                if element.children.is_empty() {
                    all.push(Placed { element, anchor });
                }
                add(&element.children, element.as_anchor().or(anchor), all);
            }
        }
        let mut all = Vec::new();
        add(&self.nodes, None, &mut all);
        all
    }
}

pub(super) fn elements(nodes: &[Node]) -> impl Iterator<Item = &Element> {
    nodes.iter().filter_map(|node| match node {
        Node::Element(element) => Some(&**element),
        Node::Text(_) => None,
    })
}

impl Element {
    fn as_anchor(&self) -> Option<&Self> {
        Some(self).filter(|_| !self.holds_rows())
    }

    pub(super) fn holds_rows(&self) -> bool {
        matches!(&*self.role, "table" | "list")
    }

    pub(super) fn is_row(&self) -> bool {
        self.role == "row"
    }

    pub(super) fn is_passive(&self) -> bool {
        matches!(&*self.role, "text" | "heading" | "img" | "status" | "alert")
    }

    pub(super) fn row_count(&self) -> usize {
        elements(&self.children).filter(|row| row.is_row() && row.states != ["header"]).count()
    }

    /// Such as `table "Orders"`.
    pub(super) fn caption(&self) -> String {
        if self.name.is_empty() {
            self.role.clone()
        } else {
            format!("{} {}", self.role, Quoted(&shortened(&self.name)))
        }
    }
}

/// Cuts at a word, so that no part of a secret is left behind unrecognised.
pub(super) fn shortened(text: &str) -> String {
    let end = text.char_indices().skip(ANCHOR_LETTERS).find(|(_, letter)| *letter == ' ');
    end.map_or_else(|| text.into(), |(end, _)| format!("{}…", &text[..end]))
}

pub(super) fn counted(count: usize, noun: &str) -> String {
    let ending = if noun.ends_with(['x', 'h']) { "es" } else { "s" };
    format!("{count} {noun}{}", if count == 1 { "" } else { ending })
}

fn as_flat_row(node: &Node) -> Option<&Element> {
    elements(std::slice::from_ref(node))
        .find(|row| row.is_row() && elements(&row.children).all(|cell| cell.children.is_empty()))
}

/// Text between the bars of a row.
fn cell(text: &str) -> String {
    text.replace('|', "\\|")
}

impl<'a> Writer<'a> {
    pub fn new(snapshot: &'a Snapshot, style: RefStyle) -> Self {
        let mut twins = HashMap::new();
        for Placed { element, .. } in snapshot.placed().iter().filter(|placed| !placed.element.name.is_empty()) {
            *twins.entry((&*element.role, &*element.name)).or_default() += 1;
        }
        Self { style, twins, is_scoped: snapshot.nodes.len() == 1, lines: Vec::new() }
    }

    fn nodes(&mut self, nodes: &'a [Node], anchor: Option<&'a Element>) {
        let are_rows = |a: &Node, b: &Node| {
            elements(std::slice::from_ref(a))
                .chain(elements(std::slice::from_ref(b)))
                .filter(|one| one.is_row())
                .count()
                == 2
        };
        for run in nodes.chunk_by(are_rows) {
            let mut handles_shown = false;
            for node in run {
                match (node, as_flat_row(node)) {
                    (_, Some(row)) if run.len() >= FOLD_FROM => {
                        self.lines.push(self.folded(row, !handles_shown));
                        handles_shown |=
                            elements(&row.children).any(|cell| !cell.is_passive()) && row.states != ["header"];
                    }
                    (_, Some(row)) => self.unfolded(row),
                    (Node::Text(text), _) if text.is_empty() => {}
                    (Node::Text(text), _) => self.lines.push(format!("text {}", Quoted(text))),
                    (Node::Element(element), _) if element.children.is_empty() => {
                        self.lines.push(self.line(element, anchor))
                    }
                    (Node::Element(container), _) => self.container(container, anchor),
                }
            }
        }
    }

    fn container(&mut self, container: &'a Element, anchor: Option<&'a Element>) {
        let caption = format!("{}{}", self.reference(container), container.caption());
        if container.holds_rows() {
            self.lines.push(format!("{caption}: {}", counted(container.row_count(), "row")));
        } else if matches!(&*container.role, "dialog" | "frame")
            || (container.is_row() && container.reference.is_some())
        {
            self.lines.push(caption);
        }
        self.nodes(&container.children, container.as_anchor().or(anchor));
    }

    /// The row's words on one line, then its controls on theirs.
    fn unfolded(&mut self, row: &'a Element) {
        let words =
            row.children.iter().filter_map(|node| if let Node::Text(text) = node { Some(cell(text)) } else { None });
        let words = words.collect::<Vec<_>>().join(" | ");
        if !words.is_empty() || row.reference.is_some() {
            let states: String = row.states.iter().map(|state| format!(" {state}")).collect();
            let caption = if words.starts_with(&row.name) { "row".into() } else { row.caption() };
            self.lines.push(format!("{}{caption}{states}: {words}", self.reference(row)));
        }
        for element in elements(&row.children) {
            self.lines.push(self.line(element, Some(row)));
        }
    }

    /// Like rows have like handles, so only the first shows them.
    fn folded(&self, row: &Element, with_handles: bool) -> String {
        let own = row.reference.map(|reference| format!("e{reference} row"));
        let selected = row.states.iter().find(|state| *state == "selected").cloned();
        let cells = row.children.iter().map(|node| {
            let element = match node {
                Node::Text(text) => return cell(text),
                Node::Element(element) if element.role == "text" => return cell(&element.name),
                Node::Element(element) => element,
            };
            let mut line = format!("e{} ", element.reference.unwrap_or_default());
            if element.role == "button" && !element.name.is_empty() {
                line += &cell(&element.name);
            } else {
                line += &named(element);
            }
            if with_handles && !element.handle.is_empty() {
                let _ = write!(line, " {}", element.handle);
            }
            line + &self.state(element, with_handles)
        });
        own.into_iter().chain(cells).chain(selected).collect::<Vec<_>>().join(" | ")
    }

    pub fn line(&self, element: &Element, anchor: Option<&Element>) -> String {
        let mut line = self.reference(element) + &named(element);
        if !element.handle.is_empty() {
            let _ = write!(line, " {}", element.handle);
        }
        if let Some(count @ 2..) = self.twins.get(&(&*element.role, &*element.name)) {
            let _ = write!(line, " x{count}");
        }
        line += &self.state(element, true);
        if let Some(anchor) = anchor {
            let _ = write!(line, " in:{}", anchor.caption());
        }
        line
    }

    fn state(&self, Element { value, states, options, .. }: &Element, with_options: bool) -> String {
        let mut text = if value.is_empty() { String::new() } else { format!(" ={}", Quoted(value)) };
        states.iter().for_each(|state| _ = write!(text, " {state}"));
        if with_options && !options.is_empty() {
            let shown = if self.is_scoped { options.len() } else { options.len().min(MAX_OPTIONS) };
            let _ = write!(text, " options:{}", serde_json::Value::from(&options[..shown]));
            if shown < options.len() {
                let _ = write!(text, "+{}", options.len() - shown);
            }
        }
        text
    }

    fn reference(&self, element: &Element) -> String {
        match (element.reference, self.style) {
            (None, _) => String::new(),
            (Some(reference), RefStyle::Short) => format!("e{reference} "),
            (Some(reference), RefStyle::Named) => format!("ref={reference} "),
        }
    }
}

fn named(Element { role, name, .. }: &Element) -> String {
    if name.is_empty() { role.clone() } else { format!("{role} {}", Quoted(name)) }
}
