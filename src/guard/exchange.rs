//! One request and its response, as a page or a `request` step made it.

use std::time::{Duration, Instant};

use url::Url;

use super::access::explain_challenge;

/// How many of one browser's, or of one flow's `request` steps, are kept.
pub const MAX_EXCHANGES: usize = 10_000;
const MAX_BODY_BYTES: usize = 1 << 20;

/// Names are in lower case.
#[derive(Clone, Debug, Default)]
pub struct Headers(pub Vec<(String, String)>);

impl Headers {
    pub fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter(move |(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    /// The values of a repeated header are joined by commas.
    pub fn get(&self, name: &str) -> Option<String> {
        let values: Vec<_> = self.all(name).collect();
        (!values.is_empty()).then(|| values.join(", "))
    }
}

impl From<&hyper::HeaderMap> for Headers {
    fn from(map: &hyper::HeaderMap) -> Self {
        Self(
            map.iter()
                .map(|(name, value)| (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into()))
                .collect(),
        )
    }
}

/// Each redirect is an exchange of its own.
#[derive(Clone, Debug)]
pub struct Exchange {
    pub method: String,
    pub url: String,
    pub sent: Headers,
    /// The request's. `None` if it is large, a file or a stream.
    pub body: Option<String>,
    pub status: Option<u16>,
    pub received: Headers,
    pub error: Option<String>,
    pub started: Instant,
    /// `None` while it is under way.
    pub took: Option<Duration>,
    /// An `assertRequest` has counted on it.
    pub is_claimed: bool,
}

impl Exchange {
    pub fn start(method: &str, url: &str, sent: Headers, body: Option<&str>) -> Self {
        let mut exchange = Self {
            method: method.into(),
            url: url.into(),
            sent,
            body: None,
            status: None,
            received: Headers::default(),
            error: None,
            started: Instant::now(),
            took: None,
            is_claimed: false,
        };
        exchange.set_body(body);
        exchange
    }

    pub fn set_body(&mut self, body: Option<&str>) {
        self.body = body.filter(|body| body.len() <= MAX_BODY_BYTES).map(Into::into);
    }

    pub fn finish(&mut self) {
        self.took.get_or_insert(self.started.elapsed());
    }

    /// What to do about it, if the server asked for HTTP authentication.
    pub fn challenge(&self) -> Option<String> {
        let offered = self.received.get("www-authenticate").filter(|_| self.status == Some(401))?;
        explain_challenge(&Url::parse(&self.url).ok()?, &offered)
    }
}

impl std::fmt::Display for Exchange {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{} {} ", self.method, self.url)?;
        match (&self.error, self.status) {
            (_, Some(status)) => write!(formatter, "{status}"),
            (Some(error), None) => write!(formatter, "failed: {error}"),
            (None, None) => write!(formatter, "pending"),
        }
    }
}
