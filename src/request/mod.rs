//! The HTTP requests that flows and their scripts send, through the address guard.

use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Method, multipart};
use serde_json::{Value as Json, json};
use url::Url;

use crate::flow::{HttpDefaults, Request};
use crate::guard::{self, Network, Refusal};

const MAX_BODY_BYTES: usize = 64 << 20;
const USER_AGENT: &str = concat!("airstep/", env!("CARGO_PKG_VERSION"));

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
}

pub enum Body {
    None,
    Text(String),
    Form(multipart::Form),
}

pub struct Outgoing {
    pub method: Method,
    pub url: Url,
    headers: HeaderMap,
    body: Body,
}

impl Outgoing {
    /// A later header replaces an earlier one of the same name.
    pub fn new<'a>(
        method: &str,
        url: &str,
        headers: impl IntoIterator<Item = (&'a str, &'a str)>,
        body: Body,
    ) -> Result<Self, RequestError> {
        let mut map = HeaderMap::new();
        for (name, value) in headers {
            let header = HeaderName::try_from(name).ok().zip(HeaderValue::from_bytes(value.trim().as_bytes()).ok());
            let (name, value) = header.ok_or_else(|| RequestError::Header(name.into()))?;
            map.try_insert(name.clone(), value).map_err(|_| RequestError::Header(name.to_string()))?;
        }
        Ok(Self {
            method: method.trim().to_uppercase().parse().map_err(|_| RequestError::Method(method.into()))?,
            url: Url::parse(url).map_err(|error| RequestError::Address(url.into(), error))?,
            headers: map,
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
    headers: HeaderMap,
    pub body: String,
}

impl Response {
    /// The values of a repeated header are joined by commas. The name's case is ignored.
    pub fn header(&self, name: &str) -> Option<String> {
        let values: Vec<_> =
            self.headers.get_all(name).iter().map(|value| String::from_utf8_lossy(value.as_bytes())).collect();
        (!values.is_empty()).then(|| values.join(", "))
    }

    /// As scripts see it.
    pub fn to_json(&self) -> Json {
        let headers: Json = self.headers.keys().map(|name| (name.as_str(), self.header(name.as_str()))).collect();
        json!({ "ok": (200..300).contains(&self.status), "status": self.status, "body": self.body, "headers": headers })
    }
}

/// Keeps its connections open between requests.
pub struct Client {
    network: Network,
    client: reqwest::Client,
}

impl Client {
    pub fn new(network: &Network, keeps_cookies: bool) -> Result<Self, RequestError> {
        let client = network.client().cookie_store(keeps_cookies).user_agent(USER_AGENT).build()?;
        Ok(Self { network: network.clone(), client })
    }

    /// Any status is a response. The caller sets the deadline.
    pub async fn send(&self, outgoing: Outgoing) -> Result<Response, RequestError> {
        self.network.check_url(&outgoing.url)?;
        let expects_body = matches!(outgoing.method, Method::POST | Method::PUT | Method::PATCH);
        let request = self.client.request(outgoing.method, outgoing.url);
        let request = match outgoing.body {
            // Some servers refuse these methods without a length.
            Body::None if expects_body => request.header("content-length", 0).headers(outgoing.headers),
            Body::None => request.headers(outgoing.headers),
            Body::Text(text) => request.body(text).headers(outgoing.headers),
            Body::Form(form) => {
                // The form's own content type names its boundary.
                let mut headers = outgoing.headers;
                headers.remove(CONTENT_TYPE);
                request.multipart(form).headers(headers)
            }
        };
        let mut response = request.send().await?;
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await? {
            if bytes.len() + chunk.len() > MAX_BODY_BYTES {
                return Err(RequestError::TooLarge);
            }
            bytes.extend_from_slice(&chunk);
        }
        // reqwest decodes the charset only of a response that it reads whole, with no limit.
        let mut whole = hyper::Response::new(bytes);
        whole.headers_mut().extend(response.headers().get(CONTENT_TYPE).map(|value| (CONTENT_TYPE, value.clone())));
        let body = reqwest::Response::from(whole).text().await?;
        Ok(Response { status: response.status().as_u16(), headers: std::mem::take(response.headers_mut()), body })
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
