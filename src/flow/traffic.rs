//! The parameters of the commands that change or check what goes over the network.

use std::path::PathBuf;
use std::time::Duration;

use super::{Expectation, JsonQuery, StatusPattern};
use crate::config::yaml::record::{Check, record};
use crate::config::yaml::shape::{Count, DataFile, Entries, OneOrList, Range};
use crate::config::yaml::word::{choice, parsed};
use crate::config::yaml::{Node, Reader};
use crate::guard::UrlPattern;

parsed!(UrlPattern, "an address, such as /api/orders/*", { "type": "string" });

choice! {
    pub enum Sender {
        "page" => Page,
        "request" => Request,
    }
}

record! {
    /// Aborts, gives a response, or with `delay` alone lets the request through late.
    pub struct Route where Self::check {
        /// `*` stands for any characters. A host or query that is left out may be any.
        "url" url: UrlPattern,
        /// The default is every method.
        "method" method: Option<String>,
        /// The default is 200.
        "status" status: Option<u32> as Option<Range<200, 599>>,
        "headers" headers: Entries<String, String>,
        /// Any value, sent as JSON.
        "json" json: Option<Node>,
        "body" body: Option<String>,
        /// A file to send as the body.
        "file" file: Option<PathBuf> as Option<DataFile>,
        /// The request fails, as if the network were down.
        "abort" abort: bool,
        /// Milliseconds to wait first.
        "delay" delay: Option<Duration>,
        /// How many requests it takes. The default is all.
        "times" times: Option<u32> as Option<Range<1, 1_000_000>>,
    }

    pub struct Unroute("url") {
        /// As the route has it. The default is every route.
        "url" url: Option<UrlPattern>,
    }

    pub struct AssertRequest("url") {
        /// `*` stands for any characters. A host or query that is left out may be any.
        "url" url: UrlPattern,
        "method" method: Option<String>,
        /// The request's headers: name to expected value, or to `{contains: text}`.
        "headers" headers: Entries<String, Expectation>,
        /// JSONPath in the request's body to expected value, or to `{contains: text}`.
        "json" json: Entries<JsonQuery, Expectation>,
        /// The request's body, or `{contains: text}`.
        "body" body: Option<Expectation>,
        /// The response's: a number, or a class such as `2xx`.
        "status" status: Option<StatusPattern>,
        /// Exactly how many such requests the flow has made so far.
        "times" times: Option<u32> as Option<Count>,
        /// Whose requests count. The default is `page`, or `request` under `device: none`.
        "from" from: Option<Sender>,
    }

    pub struct AssertDownload("name") {
        /// The name that the page gives the file. `*` stands for any characters.
        "name" name: Option<String>,
        /// Texts that the file must hold.
        "contains" contains: Vec<String> as OneOrList<String>,
        /// A file that must have the same bytes.
        "sameAs" same_as: Option<PathBuf> as Option<DataFile>,
        /// The variable that receives the file's text.
        "into" into: Option<String>,
    }
}

impl Route {
    pub fn has_response(&self) -> bool {
        self.status.is_some() || !self.headers.is_empty() || self.bodies() > 0
    }

    fn bodies(&self) -> usize {
        usize::from(self.json.is_some()) + usize::from(self.body.is_some()) + usize::from(self.file.is_some())
    }

    fn check(&mut self, _: &mut Reader) -> Check {
        match (self.abort, self.has_response()) {
            _ if self.bodies() > 1 => Err("takes only one of `json`, `body` and `file`"),
            (true, true) => Err("takes `abort` or a response, not both"),
            (false, false) if self.delay.is_none() => Err("needs `status`, `json`, `body`, `file`, `abort` or `delay`"),
            _ => Ok(()),
        }
    }
}
