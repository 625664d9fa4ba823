//! Where each part of a YAML text lies, to the byte, and edits that touch only one part.
//!
//! The parser's spans are for messages: they leave out dashes and commas, and take in what follows a value. So this
//! follows the parser's events along the text itself.

use std::ops::Range;

use saphyr_parser::{Event, Parser, ScalarStyle, StrInput};

const BLANKS: [char; 4] = [' ', '\t', '\r', '\n'];
const BREAKS: [char; 2] = ['\r', '\n'];

pub struct Part {
    /// With its anchor and tag.
    pub range: Range<usize>,
    pub kind: Kind,
}

pub enum Kind {
    Scalar(String),
    Alias,
    List(Members),
    Map(Members),
}

pub struct Members {
    /// Between brackets or braces.
    pub is_inline: bool,
    /// Just after the opening bracket.
    opening: usize,
    pub all: Vec<Member>,
}

pub struct Member {
    /// Its dash, its key, or else its value.
    pub start: usize,
    /// The comma before it.
    comma: Option<usize>,
    /// Empty in a list.
    pub key: String,
    pub value: Part,
}

impl Part {
    pub fn items(&self) -> Option<&Members> {
        if let Kind::List(items) = &self.kind { Some(items) } else { None }
    }

    pub fn entries(&self) -> Option<&Members> {
        if let Kind::Map(entries) = &self.kind { Some(entries) } else { None }
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        self.entries()?.all.iter().find(|entry| entry.key == key).map(|entry| &entry.value)
    }

    pub fn holds_template(&self) -> bool {
        match &self.kind {
            Kind::Scalar(text) => crate::config::yaml::template::is_template(text),
            Kind::Alias => false,
            Kind::List(members) | Kind::Map(members) => members.all.iter().any(|member| member.value.holds_template()),
        }
    }
}

/// The documents of a text that `config::yaml::parse` accepts.
pub fn documents(text: &str) -> Vec<Part> {
    let mut walk = Walk { text, at: 0, events: Parser::new_from_str(text) };
    let mut documents = Vec::new();
    while let Some(Ok((event, _))) = walk.events.next_event() {
        if let Event::DocumentStart(is_marked) = event {
            walk.skip_gap();
            while walk.rest().starts_with("...") || is_marked && walk.rest().starts_with('%') {
                walk.at = line_end(text, walk.at);
                walk.skip_gap();
            }
            walk.take(if is_marked { "---" } else { "" });
            documents.extend(walk.next().map(|event| walk.part(event, false)));
        }
    }
    documents
}

struct Walk<'a> {
    text: &'a str,
    at: usize,
    events: Parser<'a, StrInput<'a>>,
}

impl<'a> Walk<'a> {
    /// `None` at the end of a collection.
    fn next(&mut self) -> Option<Event<'a>> {
        let (event, _) = self.events.next_event()?.ok()?;
        (!matches!(event, Event::SequenceEnd | Event::MappingEnd)).then_some(event)
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    /// Blanks and comments.
    fn skip_gap(&mut self) -> usize {
        loop {
            self.at = self.text.len() - self.rest().trim_start_matches(BLANKS).len();
            if !self.rest().starts_with('#') {
                return self.at;
            }
            self.at = line_end(self.text, self.at);
        }
    }

    /// Moves past `mark` and gives its place, if it comes next.
    fn take(&mut self, mark: &str) -> Option<usize> {
        let before = self.at;
        let found = Some(self.skip_gap()).filter(|_| self.rest().starts_with(mark));
        self.at = found.map_or(before, |at| at + mark.len());
        found
    }

    /// An anchor, an alias or a tag.
    fn skip_name(&mut self) {
        self.skip_gap();
        self.at += self.rest().find(|c| BLANKS.contains(&c) || ",[]{}".contains(c)).unwrap_or(self.rest().len());
    }

    fn part(&mut self, event: Event<'a>, is_inline: bool) -> Part {
        let before = self.at;
        let start = self.skip_gap();
        self.at = before;
        if let Event::Scalar(_, _, anchor, tag) | Event::SequenceStart(anchor, tag) | Event::MappingStart(anchor, tag) =
            &event
        {
            (0..usize::from(*anchor != 0) + usize::from(tag.is_some())).for_each(|_| self.skip_name());
        }
        let kind = match event {
            Event::Scalar(value, style, ..) => {
                self.skip_scalar(&value, style);
                Kind::Scalar(value.into_owned())
            }
            Event::SequenceStart(..) => Kind::List(self.members(false, is_inline)),
            Event::MappingStart(..) => Kind::Map(self.members(true, is_inline)),
            _ => {
                self.skip_name();
                Kind::Alias
            }
        };
        Part { range: start.min(self.at)..self.at, kind }
    }

    fn skip_scalar(&mut self, value: &str, style: ScalarStyle) {
        if value.is_empty() && style == ScalarStyle::Plain {
            return;
        }
        self.skip_gap();
        let letters = value.chars().filter(|c| !BLANKS.contains(c)).count();
        let quote = match style {
            ScalarStyle::SingleQuoted => b'\'',
            ScalarStyle::DoubleQuoted => b'"',
            // With no escapes, the text ends after as many letters as its value has.
            _ => {
                if style != ScalarStyle::Plain {
                    self.at = line_end(self.text, self.at);
                }
                let last = self.rest().char_indices().filter(|(_, c)| !BLANKS.contains(c)).take(letters).last();
                self.at += last.map_or(0, |(at, letter)| at + letter.len_utf8());
                return;
            }
        };
        let (bytes, mut at) = (self.rest().as_bytes(), 1);
        while let Some(&byte) = bytes.get(at) {
            let is_escape = if quote == b'"' { byte == b'\\' } else { bytes[at..].starts_with(b"''") };
            at += 1 + usize::from(is_escape);
            if byte == quote && !is_escape {
                break;
            }
        }
        self.at += at.min(bytes.len());
    }

    fn members(&mut self, is_map: bool, is_inline: bool) -> Members {
        let is_bracketed = self.take(if is_map { "{" } else { "[" }).is_some();
        let mut members = Members { is_inline: is_inline || is_bracketed, opening: self.at, all: Vec::new() };
        while let Some(mut event) = self.next() {
            let comma = if is_bracketed { self.take(",") } else { None };
            let start = self.skip_gap();
            let mut key = String::new();
            if is_map {
                self.take("? ");
                if let Kind::Scalar(text) = self.part(event, members.is_inline).kind {
                    key = text;
                }
                self.take(":");
                let Some(value) = self.next() else { break };
                event = value;
            } else if !is_bracketed {
                self.take("-");
            }
            members.all.push(Member { start, comma, key, value: self.part(event, members.is_inline) });
        }
        if is_bracketed {
            self.take(",");
            self.take(if is_map { "}" } else { "]" });
        }
        members
    }
}

pub fn line_start(text: &str, at: usize) -> usize {
    text[..at].rfind(BREAKS).map_or(0, |end| end + 1)
}

pub fn line_end(text: &str, at: usize) -> usize {
    text[at..].find(BREAKS).map_or(text.len(), |length| at + length)
}

/// The line break that starts `text`, if one does.
fn leading_break(text: &str) -> &'static str {
    ["\r\n", "\n", "\r"].into_iter().find(|mark| text.starts_with(mark)).unwrap_or_default()
}

/// Where the next line starts, or the end of the text.
pub fn next_line(text: &str, at: usize) -> usize {
    let end = line_end(text, at);
    end + leading_break(&text[end..]).len()
}

/// The break of the line at `at`, or else of the first.
fn line_break(text: &str, at: usize) -> &'static str {
    let mut breaks = [at, 0].into_iter().map(|at| leading_break(&text[line_end(text, at)..]));
    breaks.find(|mark| !mark.is_empty()).unwrap_or("\n")
}

pub fn column(text: &str, at: usize) -> usize {
    text[line_start(text, at)..at].chars().count()
}

pub fn splice(text: &str, range: Range<usize>, new: &str) -> String {
    [&text[..range.start], new, &text[range.end..]].concat()
}

/// A piece is the text of a member without its dash, with line feeds, and indented as if it began a line.
impl Members {
    /// What stands between two members, and what starts each.
    fn joints(&self, text: &str, index: usize) -> (String, String) {
        let Some(model) = self.all.get(index).or(self.all.last()) else { return (", ".into(), String::new()) };
        let margin = &text[line_start(text, model.start)..model.start];
        let new_line = line_break(text, model.start).to_owned() + &" ".repeat(margin.chars().count());
        if self.is_inline {
            return (if margin.trim().is_empty() { format!(",{new_line}") } else { ", ".into() }, String::new());
        }
        let dash = &text[model.start..model.value.range.start];
        let is_usual = dash.len() > 1 && dash[1..].bytes().all(|byte| byte == b' ');
        (
            new_line,
            if is_usual {
                dash
            } else if model.key.is_empty() {
                "- "
            } else {
                ""
            }
            .into(),
        )
    }

    /// The pieces as members, to stand where the one at `index` starts.
    fn spell(&self, text: &str, index: usize, pieces: &[String]) -> String {
        let (between, dash) = self.joints(text, index);
        let new_line = format!("{between}{}", " ".repeat(dash.len()));
        let bare_break = between.trim_end_matches(' ');
        let member = |piece: &String| {
            let lines = piece.split('\n').enumerate().flat_map(|(number, line)| match number {
                0 => [dash.as_str(), line],
                _ if line.is_empty() => [bare_break, line],
                _ => [new_line.as_str(), line],
            });
            lines.collect::<String>()
        };
        pieces.iter().map(member).collect::<Vec<_>>().join(&between)
    }

    pub fn replace(&self, text: &str, index: usize, pieces: &[String]) -> String {
        let member = &self.all[index];
        splice(text, member.start..member.value.range.end, &self.spell(text, index, pieces))
    }

    /// Comments above the member at `index` stay with it.
    pub fn insert(&self, text: &str, index: usize, pieces: &[String]) -> String {
        let ((between, _), new) = (self.joints(text, index), self.spell(text, index, pieces));
        let (at, new) = match (index.checked_sub(1).map(|before| &self.all[before]), self.all.get(index)) {
            (Some(before), _) if !self.is_inline => (end_with_remarks(text, before), between + &new),
            (_, Some(after)) => (after.start, new + &between),
            (Some(before), None) => (before.value.range.end, between + &new),
            (None, None) => (self.opening, new),
        };
        splice(text, at..at, &new)
    }

    /// In a block, the member's lines go whole.
    pub fn delete(&self, text: &str, index: usize) -> String {
        let member = &self.all[index];
        let (start, end) = (member.start, member.value.range.end);
        if !self.is_inline {
            let (start, end) = (line_start(text, start), next_line(text, end));
            let before = &text[..start];
            // A file with no final line break stays so.
            let is_last = !text[..end].ends_with(BREAKS);
            let kept = before.strip_suffix("\r\n").or(before.strip_suffix(BREAKS)).filter(|_| is_last);
            return splice(text, kept.unwrap_or(before).len()..end, "");
        }
        let is_blank = |range: Range<usize>| text[range].trim().is_empty();
        match self.all.get(index + 1).and_then(|next| next.comma.map(|comma| (comma, next.start))) {
            Some((comma, next)) => {
                let rest = splice(text, comma..if is_blank(comma + 1..next) { next } else { comma + 1 }, "");
                splice(&rest, start..end, "")
            }
            None => {
                let rest = splice(text, start..end, "");
                let Some(comma) = member.comma else { return rest };
                splice(&rest, comma..if is_blank(comma + 1..start) { start } else { comma + 1 }, "")
            }
        }
    }
}

/// The end of the member's last line, or of the comments that are indented under it.
fn end_with_remarks(text: &str, member: &Member) -> usize {
    let mut end = line_end(text, member.value.range.end);
    loop {
        let start = next_line(text, end);
        let line = &text[start..line_end(text, start)];
        let remark = line.trim_start();
        if !remark.starts_with('#') || line.len() - remark.len() <= column(text, member.start) {
            return end;
        }
        end = start + line.len();
    }
}
