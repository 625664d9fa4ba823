//! The HTTP requests that flows and their scripts send, through the address guard.

mod client;

use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Method, multipart};
use serde_json::{Value as Json, json};
use url::Url;

use crate::flow::{HttpDefaults, Request};
use crate::guard::{self, Headers, MAX_REDIRECTS, Refusal};
pub use client::{Client, Sender};

const MAX_BODY_BYTES: usize = 64 << 20;

#[derive(Debug, thiserror::Error)]
pub enum RequestError {
    #[error("`{0}` is not a full address; start it with http://, or set `http: {{ baseUrl: … }}` in the header")]
    NoBase(String),
    #[error("`{0}` is not an address: {1}")]
    Address(String, url::ParseError),
    #[error("`{0}` is not an HTTP method")]
    Method(String),
    #[error(
        "the header `{0}` cannot be sent: its name or value has a line break or another character that HTTP forbids"
    )]
    Header(String),
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error("the request failed: {}", guard::explain(.0))]
    Transport(#[from] reqwest::Error),
    #[error("the response is larger than {} MiB", MAX_BODY_BYTES >> 20)]
    TooLarge,
    #[error("the request failed: more than {MAX_REDIRECTS} redirects")]
    Redirects,
    #[error("the request failed: a route aborted it")]
    Aborted,
}

pub enum Body {
    None,
    Text(String),
    Form(multipart::Form),
}

impl Body {
    fn text(&self) -> Option<&str> {
        match self {
            Self::None => Some(""),
            Self::Text(text) => Some(text),
            Self::Form(_) => None,
        }
    }
}

/// A later header replaces an earlier one of the same name.
pub fn header_map<'a>(headers: impl IntoIterator<Item = (&'a str, &'a str)>) -> Result<HeaderMap, RequestError> {
    let mut map = HeaderMap::new();
    for (name, value) in headers {
        let header = HeaderName::try_from(name).ok().zip(HeaderValue::from_bytes(value.trim().as_bytes()).ok());
        let (name, value) = header.ok_or_else(|| RequestError::Header(name.into()))?;
        map.try_insert(name.clone(), value).map_err(|_| RequestError::Header(name.to_string()))?;
    }
    Ok(map)
}

pub fn method_named(name: &str) -> Result<Method, RequestError> {
    name.trim().to_uppercase().parse().map_err(|_| RequestError::Method(name.into()))
}

pub struct Outgoing {
    pub method: Method,
    pub url: Url,
    headers: HeaderMap,
    body: Body,
}

impl Outgoing {
    pub fn new<'a>(
        method: &str,
        url: &str,
        headers: impl IntoIterator<Item = (&'a str, &'a str)>,
        body: Body,
    ) -> Result<Self, RequestError> {
        Ok(Self {
            method: method_named(method)?,
            url: Url::parse(url).map_err(|error| RequestError::Address(url.into(), error))?,
            headers: header_map(headers)?,
            body,
        })
    }

    pub fn of_step(request: &Request, defaults: &HttpDefaults) -> Result<Self, RequestError> {
        let json_type = request.json.as_ref().map(|_| (CONTENT_TYPE.as_str(), "application/json"));
        let headers = defaults.headers.iter().chain(request.headers.iter());
        let headers = json_type.into_iter().chain(headers.map(|(name, value)| (name.as_str(), value.as_str())));
        let body = request.json.as_ref().map(|json| json.to_json()).or_else(|| request.body.clone());
        let url = full_address(request.url.trim(), defaults.base_url.as_deref())?;
        let mut outgoing = Self::new(&request.method, &url, headers, body.map_or(Body::None, Body::Text))?;
        if !request.query.is_empty() {
            outgoing.url.query_pairs_mut().extend_pairs(request.query.iter());
        }
        Ok(outgoing)
    }
}

/// Appends a relative address to the base's path. The queries of both are kept.
pub fn full_address(url: &str, base: Option<&str>) -> Result<String, RequestError> {
    if url.split_once("://").is_some_and(|(scheme, _)| scheme.chars().all(|c| c.is_ascii_alphabetic())) {
        return Ok(url.into());
    }
    let base = base.ok_or_else(|| RequestError::NoBase(url.into()))?.trim();
    let [(base, base_query), (path, query)] = [base, url].map(|text| text.split_once('?').unwrap_or((text, "")));
    let mut full = match path {
        "" => base.to_owned(),
        _ => format!("{}/{}", base.trim_end_matches('/'), path.trim_start_matches('/')),
    };
    for (query, separator) in [base_query, query].into_iter().filter(|query| !query.is_empty()).zip(['?', '&']) {
        full = format!("{full}{separator}{query}");
    }
    Ok(full)
}

#[derive(Debug)]
pub struct Response {
    pub status: u16,
    pub headers: Headers,
    pub body: String,
    /// Each `Set-Cookie` on the way, with the address that gave it.
    pub set_cookies: Vec<(Url, String)>,
    /// What to do, if the server asked for HTTP authentication.
    pub challenge: Option<String>,
}

impl Response {
    /// As scripts see it.
    pub fn to_json(&self) -> Json {
        let headers: Json = self.headers.0.iter().map(|(name, _)| (name.as_str(), self.headers.get(name))).collect();
        json!({ "ok": (200..300).contains(&self.status), "status": self.status, "body": self.body, "headers": headers })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_relative_address_keeps_the_path_and_query_of_its_base() {
        let cases = [
            ("http://a/api", "/notes", "http://a/api/notes"),
            ("http://a/api/", "notes?x=1", "http://a/api/notes?x=1"),
            ("http://a/api?key=1", "/notes?x=1", "http://a/api/notes?key=1&x=1"),
            ("http://a/api", "?x=1", "http://a/api?x=1"),
            ("http://a", "/go?to=http://b", "http://a/go?to=http://b"),
            ("http://a/api", "HTTPS://b/c", "HTTPS://b/c"),
        ];
        for (base, url, full) in cases {
            assert_eq!(full_address(url, Some(base)).unwrap(), full);
        }
    }
}
