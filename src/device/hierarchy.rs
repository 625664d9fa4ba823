//! A device's screen as a tree of widgets, in terms that both platforms share.

use std::collections::HashMap;

use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};
use serde::Serialize;

use super::DeviceError;

/// A screen has a few hundred widgets, or some thousands with a web page in it.
const MAX_WIDGETS: usize = 50_000;
/// React Native nests about 100 deep.
const MAX_DEPTH: usize = 500;

/// `js/types.d.ts` mirrors it.
#[derive(Debug, Default, Serialize)]
pub struct Hierarchy {
    /// The package or bundle that is in front.
    pub app: String,
    /// In the unit of taps: pixels on Android, points on iOS.
    pub width: u32,
    pub height: u32,
    /// Pixels of a screenshot in one such unit.
    pub scale: u32,
    pub keyboard: Option<Bounds>,
    /// Each comes before those that it holds.
    pub widgets: Vec<Widget>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Bounds {
    pub left: i32,
    pub top: i32,
    pub right: i32,
    pub bottom: i32,
}

#[derive(Debug, Default, Serialize)]
pub struct Widget {
    pub depth: usize,
    /// Its class or type, without a prefix: `Button`.
    pub kind: String,
    pub role: &'static str,
    pub id: String,
    pub text: String,
    /// The content description or accessibility label.
    pub label: String,
    pub hint: String,
    pub bounds: Bounds,
    /// Among its siblings, higher is drawn later. 0 is unknown.
    pub layer: u32,
    pub visible: bool,
    pub enabled: bool,
    pub clickable: bool,
    pub scrollable: bool,
    pub focused: bool,
    pub selected: bool,
    pub password: bool,
    /// `None` for what cannot be checked.
    pub checked: Option<bool>,
}

/// What one look at the screen gave.
pub enum Reading {
    Shown(Hierarchy),
    /// What has to happen before the screen can be read.
    Pending(String),
}

/// An element of a dump.
pub(super) struct Tag {
    pub depth: usize,
    attributes: HashMap<String, String>,
}

impl Tag {
    /// Empty if it is missing.
    pub fn text(&self, name: &str) -> &str {
        self.attributes.get(name).map_or("", String::as_str)
    }

    pub fn is(&self, name: &str) -> bool {
        self.text(name) == "true"
    }

    fn read(start: &BytesStart, depth: usize) -> Result<Self, quick_xml::Error> {
        let mut attributes = HashMap::new();
        for attribute in start.attributes() {
            let attribute = attribute?;
            let value = attribute.normalized_value(XmlVersion::Implicit1_0)?;
            attributes.insert(String::from_utf8_lossy(attribute.key.as_ref()).into(), value.into());
        }
        Ok(Self { depth, attributes })
    }
}

/// The root element and all inside it, in document order. One that is cut short is an error, never a smaller screen.
pub(super) fn tags(xml: &str) -> Result<Vec<Tag>, DeviceError> {
    let garbled = |error: quick_xml::Error| DeviceError::Garbled(format!("its hierarchy is not XML: {error}"));
    let (mut reader, mut tags, mut depth) = (Reader::from_str(xml), Vec::new(), 0);
    while depth > 0 || tags.is_empty() {
        match reader.read_event().map_err(garbled)? {
            Event::Start(start) => {
                tags.push(Tag::read(&start, depth).map_err(garbled)?);
                depth += 1;
            }
            Event::Empty(start) => tags.push(Tag::read(&start, depth).map_err(garbled)?),
            Event::End(_) => depth -= 1,
            Event::Eof => return Err(DeviceError::Garbled("its hierarchy is cut short".into())),
            _ => {}
        }
        if tags.len() > MAX_WIDGETS || depth > MAX_DEPTH {
            let limits = format!("{MAX_WIDGETS} elements, or nests more than {MAX_DEPTH} deep");
            return Err(DeviceError::Garbled(format!("its hierarchy has more than {limits}")));
        }
    }
    Ok(tags)
}
