//! The parameters of `request` and `sql`.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use serde_json::Value as Json;
use serde_json_path::JsonPath;

use super::header::Fixed;
use crate::config::yaml::record::{Check, record};
use crate::config::yaml::shape::{Entries, Range, Shape};
use crate::config::yaml::word::parsed;
use crate::config::yaml::{Late, Node, Reader};

const TIMEOUT: Duration = Duration::from_secs(30);

/// A JSON value, or `{contains: text}`. A computed scalar in it is compared as text.
pub type Expectation = Node;

record! {
    #[derive(Default)]
    pub struct HttpDefaults {
        /// Relative addresses are appended to this.
        "baseUrl" base_url: Option<String>,
        /// Sent with every request.
        "headers" headers: Entries<String, String>,
        /// Requests use and change the browser's cookies, in place of their own.
        "shareCookies" share_cookies: bool as Fixed = false,
    }

    pub struct Request("url") where Self::check {
        "method" method: String = "GET".into(),
        /// An address, or a path to append to `http.baseUrl`.
        "url" url: String,
        "headers" headers: Entries<String, String>,
        "query" query: Entries<String, String>,
        /// Any value, sent as JSON.
        "json" json: Option<Node>,
        /// Text, sent as it is.
        "body" body: Option<String>,
        /// Without it, any status passes.
        "assert" assert: Option<ResponseCheck>,
        /// Send again every 500 ms until this holds.
        "retryUntil" retry_until: Option<ResponseCheck>,
        /// Milliseconds for the whole step.
        "timeout" timeout: Duration = TIMEOUT,
        /// Variable name to JSONPath.
        "extract" extract: Entries<String, JsonQuery>,
    }

    pub struct ResponseCheck where Self::check {
        /// A number, or a class such as `2xx`.
        "status" status: Option<StatusPattern>,
        /// Header name to expected value, or to `{contains: text}`.
        "headers" headers: Entries<String, Expectation>,
        /// JSONPath to expected value, or to `{contains: text}`.
        "json" json: Entries<JsonQuery, Expectation>,
    }

    /// Has exactly one of `query` and `exec`.
    pub struct Sql where Self::check {
        /// A statement that gives rows.
        "query" query: Option<String>,
        /// A statement that gives none.
        "exec" exec: Option<String>,
        /// Bound to `$1`, `$2` and so on.
        "params" params: Vec<Node>,
        /// Run in a read-only transaction.
        "readOnly" read_only: bool,
        "assert" assert: Option<RowsCheck>,
        /// Run again every 500 ms until this holds.
        "retryUntil" retry_until: Option<RowsCheck>,
        /// Milliseconds for the whole step.
        "timeout" timeout: Duration = TIMEOUT,
        /// Variable name to JSONPath over the list of rows.
        "extract" extract: Entries<String, JsonQuery>,
    }

    pub struct RowsCheck where Self::check {
        /// How many rows were returned, or affected by `exec`.
        "rows" rows: Option<u32> as Option<Range<0, { i32::MAX }>>,
        /// Column name to its expected value in the first row.
        "first" first: Entries<String, Expectation>,
    }
}

impl HttpDefaults {
    /// Without evaluating the other keys, whose variables may not be set yet.
    pub fn says_to_share(defaults: &Late<Self>) -> bool {
        match defaults {
            Late::Ready(defaults) => defaults.share_cookies,
            Late::Pending(pending) => pending
                .node
                .get("shareCookies")
                .is_some_and(|flag| bool::read(flag, &mut Reader::new(&pending.source, pending.form)) == Some(true)),
        }
    }
}

impl Request {
    fn check(&mut self, _: &mut Reader) -> Check {
        (self.json.is_none() || self.body.is_none()).then_some(()).ok_or("takes `json` or `body`, not both")
    }
}

impl ResponseCheck {
    fn check(&mut self, _: &mut Reader) -> Check {
        let has_any = self.status.is_some() || !self.headers.is_empty() || !self.json.is_empty();
        has_any.then_some(()).ok_or("needs `status`, `headers` or `json`")
    }
}

impl Sql {
    fn check(&mut self, _: &mut Reader) -> Check {
        let checks_rows = self.assert.iter().chain(&self.retry_until).any(|check| !check.first.is_empty());
        match (&self.query, &self.exec) {
            (None, Some(_)) if checks_rows || !self.extract.is_empty() => {
                Err("needs `query` for `first` and `extract`, since `exec` gives no rows")
            }
            (Some(_), None) | (None, Some(_)) => Ok(()),
            _ => Err("needs either `query` or `exec`"),
        }
    }
}

impl RowsCheck {
    fn check(&mut self, _: &mut Reader) -> Check {
        (self.rows.is_some() || !self.first.is_empty()).then_some(()).ok_or("needs `rows` or `first`")
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StatusPattern {
    Exactly(u16),
    /// The first digit.
    Class(u16),
}

impl StatusPattern {
    pub fn matches(self, status: u16) -> bool {
        match self {
            Self::Exactly(expected) => status == expected,
            Self::Class(digit) => status / 100 == digit,
        }
    }
}

impl FromStr for StatusPattern {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim().to_lowercase();
        match (text.parse(), text.strip_suffix("xx").map(str::parse)) {
            (Ok(status @ 100..=999), _) => Ok(Self::Exactly(status)),
            (_, Some(Ok(digit @ 1..=5))) => Ok(Self::Class(digit)),
            _ => Err("this is not a status; write a number such as 201, or a class such as 2xx"),
        }
    }
}

impl fmt::Display for StatusPattern {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exactly(status) => write!(formatter, "{status}"),
            Self::Class(digit) => write!(formatter, "{digit}xx"),
        }
    }
}

parsed!(StatusPattern, "a status", { "type": ["integer", "string"] });

/// A JSONPath of RFC 9535.
#[derive(Clone, Debug, PartialEq)]
pub struct JsonQuery {
    text: String,
    path: JsonPath,
}

impl JsonQuery {
    /// One match gives that value, and several give a list.
    pub fn find(&self, document: &Json) -> Option<Json> {
        match self.path.query(document).all()[..] {
            [] => None,
            [only] => Some(only.clone()),
            ref several => Some(several.iter().copied().cloned().collect()),
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum NotAJsonPath {
    #[error("`{0}` is not a JSONPath ({1}); write it like `$.items[0].id` or `$['odd-name']`")]
    Syntax(String, serde_json_path::ParseError),
    #[error("this JSONPath nests brackets more than {MAX_BRACKET_DEPTH} deep")]
    TooDeep,
}

/// The path parser backtracks, so its time doubles with each level.
const MAX_BRACKET_DEPTH: i32 = 8;

impl FromStr for JsonQuery {
    type Err = NotAJsonPath;

    fn from_str(text: &str) -> Result<Self, NotAJsonPath> {
        let mut depth = 0;
        for c in text.chars() {
            depth = (depth + i32::from("[(".contains(c)) - i32::from(")]".contains(c))).max(0);
            if depth > MAX_BRACKET_DEPTH {
                return Err(NotAJsonPath::TooDeep);
            }
        }
        let path = JsonPath::parse(text.trim()).map_err(|error| NotAJsonPath::Syntax(text.into(), error))?;
        Ok(Self { text: text.into(), path })
    }
}

impl fmt::Display for JsonQuery {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

parsed!(JsonQuery, "a JSONPath", { "type": "string" });
