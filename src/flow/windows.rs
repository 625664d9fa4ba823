//! The parameters of the commands for browsers, tabs, dialogs, dragging and the clock.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use jiff::{Timestamp, civil};

use super::Selector;
use crate::config::World;
use crate::config::yaml::Reader;
use crate::config::yaml::record::{Check, record};
use crate::config::yaml::shape::Range;
use crate::config::yaml::word::parsed;

record! {
    pub struct SwitchBrowser("name") {
        ..world: World,
        /// Any name. A flow starts in `main`.
        "name" name: String,
    }

    pub struct StateFile("path") {
        /// A JSON file of cookies and storage.
        "path" path: PathBuf,
    }

    /// Has at least one of its keys, and all that it has must hold.
    pub struct SwitchTab("index") where Self::check {
        /// From 0, in the order of opening. A negative index counts from the end.
        "index" index: Option<i32> as Option<Range<-1000, 1000>>,
        /// A part of the tab's address.
        "url" url: Option<String>,
        /// A part of the tab's title.
        "title" title: Option<String>,
    }

    pub struct OpenTab("link") {
        /// No scheme means `https://`, and `/x` joins the header's address.
        "link" link: String,
    }

    pub struct AcceptDialog("message") {
        /// A part of what the dialog must say.
        "message" message: Option<String>,
        /// The answer to a prompt.
        "input" input: Option<String>,
    }

    pub struct DismissDialog("message") {
        /// A part of what the dialog must say.
        "message" message: Option<String>,
    }

    pub struct DragAndDrop {
        "from" from: Selector,
        "to" to: Selector,
    }

    pub struct SetClock("time") {
        /// Such as `2027-01-31T23:59`, in the flow's time zone unless it has an offset.
        "time" time: Moment,
        /// The clock stands still.
        "frozen" frozen: bool,
    }
}

impl SwitchTab {
    fn check(&mut self, _: &mut Reader) -> Check {
        let has_any = self.index.is_some() || self.url.is_some() || self.title.is_some();
        has_any.then_some(()).ok_or("needs `index`, `url` or `title`")
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Moment {
    Exact(Timestamp),
    /// In the page's time zone.
    Local(civil::DateTime),
}

impl FromStr for Moment {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let moment = text.trim().parse().map(Self::Exact).or_else(|_| text.trim().parse().map(Self::Local));
        moment.map_err(|_| format!("`{text}` is not a time; write one such as 2027-01-31T23:59 or 2027-01-31T22:59Z"))
    }
}

/// In a form that JavaScript's `Date` reads alike.
impl fmt::Display for Moment {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exact(time) => write!(formatter, "{time}"),
            Self::Local(time) => write!(formatter, "{time}"),
        }
    }
}

parsed!(Moment, "a time, such as 2027-01-31T23:59", { "type": "string" });
