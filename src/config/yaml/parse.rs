//! YAML events to [`Node`]s, with aliases and merge keys resolved and hostile input refused.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use saphyr_parser::{Event, Marker, Parser, ScalarStyle, ScanError, StrInput, Tag};

use super::{Diagnostic, Node, Source, Span, Style, Value};

const MAX_DEPTH: usize = 64;
/// How much aliases may add to one file.
const MAX_ALIAS_BYTES: usize = 4 << 20;
/// What a node counts towards that, beside its text.
const NODE_BYTES: usize = 16;

/// The documents of a file, less the empty ones at its end.
pub fn parse(source: &Arc<Source>) -> Result<Vec<Node>, Diagnostic> {
    let events = Parser::new_from_str(source.text());
    let mut builder = Builder { source, events, anchors: HashMap::new(), alias_bytes: 0 };
    let mut documents = Vec::new();
    loop {
        match builder.next()? {
            (Event::StreamEnd, _) => break,
            (Event::DocumentStart(_), _) => documents.extend(builder.node(0)?.map(|built| built.node)),
            _ => {}
        }
    }
    while documents.pop_if(|document| document.is_null()).is_some() {}
    Ok(documents)
}

#[derive(Clone)]
struct Built {
    node: Node,
    bytes: usize,
    height: usize,
}

struct Builder<'a> {
    source: &'a Arc<Source>,
    events: Parser<'a, StrInput<'a>>,
    anchors: HashMap<usize, Built>,
    alias_bytes: usize,
}

impl<'a> Builder<'a> {
    fn next(&mut self) -> Result<(Event<'a>, Span), Diagnostic> {
        match self.events.next_event() {
            Some(Ok((event, span))) => Ok((event, span_between(span.start, span.end))),
            Some(Err(error)) => Err(self.syntax_error(&error)),
            None => Ok((Event::StreamEnd, Span::default())),
        }
    }

    /// The next node, or `None` at the end of the collection that holds it.
    fn node(&mut self, depth: usize) -> Result<Option<Built>, Diagnostic> {
        let (event, span) = self.next()?;
        self.check_depth(depth, span)?;
        let is_map = matches!(event, Event::MappingStart(..));
        let (built, anchor) = match event {
            Event::Alias(anchor) => return self.alias(anchor, depth, span).map(Some),
            Event::Scalar(text, style, anchor, tag) => {
                self.check_tag(tag.as_deref(), span)?;
                let is_plain = style == ScalarStyle::Plain && tag.is_none_or(|tag| tag.suffix != "str");
                let value = Value::Scalar((*text).into(), if is_plain { Style::Plain } else { Style::Quoted });
                (Built { node: Node { value, span }, bytes: NODE_BYTES + text.len(), height: 0 }, anchor)
            }
            Event::SequenceStart(anchor, tag) | Event::MappingStart(anchor, tag) => {
                self.check_tag(tag.as_deref(), span)?;
                let (mut children, mut bytes, mut height) = (Vec::new(), NODE_BYTES, 0);
                while let Some(child) = self.node(depth + 1)? {
                    bytes += child.bytes;
                    height = height.max(child.height + 1);
                    children.push(child.node);
                }
                let span = children.first().filter(|_| is_map).map_or(span, |key| key.span);
                let value = if is_map { self.mapping(children)? } else { Value::List(children.into()) };
                (Built { node: Node { value, span }, bytes, height }, anchor)
            }
            _ => return Ok(None),
        };
        if anchor != 0 {
            self.anchors.insert(anchor, built.clone());
        }
        Ok(Some(built))
    }

    fn alias(&mut self, anchor: usize, depth: usize, span: Span) -> Result<Built, Diagnostic> {
        let Some(built) = self.anchors.get(&anchor).cloned() else {
            return Err(self.error(span, "this alias is inside the value it names", "move it out of that value"));
        };
        self.alias_bytes += built.bytes;
        if self.alias_bytes > MAX_ALIAS_BYTES {
            let message = format!("aliases expand this file by more than {} MiB", MAX_ALIAS_BYTES >> 20);
            return Err(self.error(span, message, "share steps with `runFlow` or `repeat` instead"));
        }
        self.check_depth(depth + built.height, span)?;
        Ok(built)
    }

    fn mapping(&self, children: Vec<Node>) -> Result<Value, Diagnostic> {
        let mut entries = Vec::with_capacity(children.len() / 2);
        let mut merged = Vec::new();
        let mut seen = HashSet::new();
        for [key, value] in children.as_chunks().0 {
            let Value::Scalar(name, style) = &key.value else {
                let message = format!("a key must be text, but this is {}", key.kind());
                return Err(self.error(key.span, message, "put quotes around text that starts with `{` or `[`"));
            };
            if &**name == "<<" && *style == Style::Plain {
                merged.extend(value.items().unwrap_or(std::slice::from_ref(value)));
            } else if seen.insert(&**name) {
                // The parser places a missing value at whatever comes next.
                let span = if value.is_blank() { key.span } else { value.span };
                entries.push((key.clone(), Node { span, ..value.clone() }));
            } else {
                return Err(self.error(key.span, format!("`{name}` is given twice"), "remove one of the two"));
            }
        }
        for base in merged {
            let Some(inherited) = base.entries() else {
                return Err(self.error(
                    base.span,
                    "`<<` merges mappings only",
                    "name a mapping, as in `<<: *defaults`",
                ));
            };
            entries.extend(inherited.iter().filter(|(key, _)| seen.insert(key.key())).cloned());
        }
        Ok(Value::Map(entries.into()))
    }

    fn check_depth(&self, depth: usize, span: Span) -> Result<(), Diagnostic> {
        if depth <= MAX_DEPTH {
            return Ok(());
        }
        Err(self.error(
            span,
            format!("this is nested more than {MAX_DEPTH} levels deep"),
            "move a part to another file",
        ))
    }

    fn check_tag(&self, tag: Option<&Tag>, span: Span) -> Result<(), Diagnostic> {
        match tag.filter(|tag| !tag.is_yaml_core_schema()) {
            Some(tag) => Err(self.error(
                span,
                format!("YAML reads `{tag}` as a tag"),
                "put quotes around text that starts with `!`",
            )),
            None => Ok(()),
        }
    }

    fn syntax_error(&self, error: &ScanError) -> Diagnostic {
        let span = span_between(*error.marker(), *error.marker());
        // What a copy from a chat or a web page leaves behind upsets the parser only some lines later.
        let mut lines_so_far = (1..=span.line).zip(self.source.text().lines());
        let pasted = lines_so_far.find(|(_, text)| text.starts_with("```") || text.contains(":\u{a0}"));
        let span = pasted.map_or(span, |(line, _)| Span { line, column: 1, width: u32::MAX });
        let line = self.source.line(span.line);
        let indent = &line[..line.len() - line.trim_start().len()];
        let help = if line.starts_with("```") {
            "remove the Markdown fences"
        } else if pasted.is_some() {
            "replace the no-break space after the colon with an ordinary one"
        } else if indent.contains(|c| c != ' ') {
            "indent with ordinary spaces, not tabs"
        } else if line.contains("${") {
            "put quotes around a value that holds `${…}`"
        } else {
            "check the indentation, and put quotes around text that holds `: ` or starts with a symbol"
        };
        self.error(span, format!("invalid YAML: {}", error.info()), help)
    }

    fn error(&self, span: Span, message: impl Into<String>, help: &str) -> Diagnostic {
        Diagnostic::error(message).at(self.source, span).help(help.to_owned())
    }
}

fn span_between(start: Marker, end: Marker) -> Span {
    let width = if start.line() == end.line() { end.col().saturating_sub(start.col()).max(1) as u32 } else { u32::MAX };
    Span { line: start.line() as u32, column: start.col() as u32 + 1, width }
}
