//! Which element a step means. The page script receives it as JSON.

use std::fmt;
use std::str::FromStr;

use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::{Value as Json, json};

use super::locator::{Locator, LocatorShape};
use crate::config::yaml::record::{Check, record};
use crate::config::yaml::shape::{Count, OneOrList, Range, Several, Shape, all, number};
use crate::config::yaml::word::{choice, parsed};
use crate::config::yaml::{Node, Reader};

/// Every key of a selector is optional, and has the same name in YAML and in JSON.
macro_rules! selector {
    ($($(#[doc = $doc:literal])* $key:literal $field:ident: $type:ty $(as $shape:ty)?,)+) => {
        record! {
            /// All keys must hold together.
            #[derive(Default)]
            pub struct Selector("text") as "selector" where Self::check {
                $($(#[doc = $doc])* $key $field: Option<$type> $(as Option<$shape>)?,)+
            }
        }

        impl Serialize for Selector {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                let mut map = serializer.serialize_map(None)?;
                $(if let Some(value) = &self.$field {
                    map.serialize_entry($key, value)?;
                })+
                map.end()
            }
        }
    };
}

selector! {
    /// The whole text: literal in tapstep's form, a regular expression in Maestro's.
    "text" text: String,
    /// A literal part of the text.
    "contains" contains: String,
    /// The id: literal in tapstep's form, a regular expression in Maestro's.
    "id" id: String,
    /// The `data-testid` attribute.
    "testId" test_id: String,
    /// A CSS selector.
    "css" css: String,
    /// Elements as a locator of Playwright finds them.
    "locator" locator: Locator as LocatorShape,
    /// The ARIA role.
    "role" role: String,
    /// The accessible name.
    "name" name: String,
    /// The current value of a field.
    "value" value: String,
    "enabled" enabled: bool,
    "checked" checked: bool,
    "focused" focused: bool,
    "selected" selected: bool,
    /// Which match, from 0. A negative index counts from the end.
    "index" index: i32 as Range<-1_000_000, 1_000_000>,
    /// With `index`: how many matches there must be.
    "of" of: u32 as Count,
    "above" above: Box<Selector> as Anchor,
    "below" below: Box<Selector> as Anchor,
    "leftOf" left_of: Box<Selector> as Anchor,
    "rightOf" right_of: Box<Selector> as Anchor,
    /// The parent in tapstep's form, any ancestor in Maestro's.
    "childOf" child_of: Box<Selector> as Anchor,
    /// A direct child.
    "containsChild" contains_child: Box<Selector> as Anchor,
    /// Each must match at some depth inside.
    "containsDescendants" contains_descendants: Vec<Selector> as Several<OneOrList<Selector>>,
    "width" width: u32 as Count,
    "height" height: u32 as Count,
    /// By how many pixels `width` and `height` may be off.
    "tolerance" tolerance: u32 as Count,
    /// Any of `text`, `long-text` and `square`, with spaces between them.
    "traits" traits: Vec<Trait> as Traits,
    /// `40,90` or `50%,10%`: on the screen when alone, otherwise inside the element.
    "point" point: Point,
}

impl Selector {
    pub fn text(text: impl Into<String>) -> Self {
        Self { text: Some(text.into()), ..Self::default() }
    }

    /// The point on the screen, if this names no element.
    pub fn screen_point(&self) -> Option<Point> {
        self.point.filter(|_| *self == Self { point: self.point, ..Self::default() })
    }

    fn check(&mut self, reader: &mut Reader) -> Check {
        let is_pointed_at = matches!(reader.key, "tapOn" | "doubleTapOn" | "longPressOn" | "hover" | "from");
        if *self == Self::default() {
            Err("needs an element, such as `text: Save` or `testId: save`")
        } else if self.screen_point().is_some() && !is_pointed_at {
            Err("needs an element, and `point` alone names none")
        } else if self.of.is_some() && self.index.is_none() {
            Err("has `of`, which needs `index`")
        } else if self.tolerance.is_some() && self.width.or(self.height).is_none() {
            Err("has `tolerance`, which needs `width` or `height`")
        } else {
            Ok(())
        }
    }
}

/// YAML on one line.
impl fmt::Display for Selector {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        Self::write(self).fmt(formatter)
    }
}

struct Anchor;

impl Shape<Box<Selector>> for Anchor {
    fn read(node: &Node, reader: &mut Reader) -> Option<Box<Selector>> {
        Selector::read(node, reader).map(Box::new)
    }

    fn write(value: &Box<Selector>) -> Node {
        Selector::write(value)
    }

    fn schema() -> Json {
        Selector::schema()
    }
}

choice! {
    pub enum Trait {
        "text" => Text,
        "long-text" => LongText,
        "square" => Square,
    }
}

struct Traits;

impl Shape<Vec<Trait>> for Traits {
    fn read(node: &Node, reader: &mut Reader) -> Option<Vec<Trait>> {
        let words = reader
            .convert(node, "traits, such as `text square`", |text| (!text.is_empty()).then(|| text.to_owned()))?;
        all(words.split_whitespace().map(|word| Trait::read(&Node { span: node.span, ..Node::plain(word) }, reader)))
    }

    fn write(value: &Vec<Trait>) -> Node {
        Node::plain(value.iter().map(Trait::to_string).collect::<Vec<_>>().join(" "))
    }

    fn schema() -> Json {
        json!({ "type": "string" })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct Point {
    pub x: f64,
    pub y: f64,
    /// Both run from 0 to 100, rather than being pixels.
    pub percent: bool,
}

#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not a point; write pixels as \"40,90\", or percentages from 0 to 100 as \"50%,10%\"")]
pub struct NotAPoint(String);

impl FromStr for Point {
    type Err = NotAPoint;

    fn from_str(text: &str) -> Result<Self, NotAPoint> {
        let percent = text.contains('%');
        let axis = |part: &str| {
            let (digits, max) = if percent { (part.trim().strip_suffix('%')?, 100.0) } else { (part, f64::MAX) };
            number(digits).filter(|value| (0.0..=max).contains(value))
        };
        let (x, y) =
            text.split_once(',').and_then(|(x, y)| axis(x).zip(axis(y))).ok_or_else(|| NotAPoint(text.into()))?;
        Ok(Self { x, y, percent })
    }
}

impl fmt::Display for Point {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let unit = if self.percent { "%" } else { "" };
        write!(formatter, "{}{unit},{}{unit}", self.x, self.y)
    }
}

parsed!(Point, "a point, such as \"50%,10%\"", { "type": "string" });
