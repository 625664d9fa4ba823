//! Rules that answer, abort or delay requests in place of a server.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use hyper::body::Bytes;
use hyper::header::{self, HeaderValue};
use hyper::{HeaderMap, Method, Response, StatusCode};
use url::Url;

use super::UrlPattern;

/// Marks a response that a route gave.
pub const ROUTE_HEADER: &str = "x-airstep-route";

#[derive(Clone, Debug)]
pub struct Route {
    pub url: UrlPattern,
    pub method: Option<Method>,
    pub delay: Duration,
    /// How many more requests it takes.
    pub times: Option<u32>,
    pub answer: Answer,
}

#[derive(Clone, Debug)]
pub enum Answer {
    /// The server's own.
    Real,
    Abort,
    Stub(Response<Bytes>),
}

/// Clones share one list.
#[derive(Clone, Debug, Default)]
pub struct Routes(Arc<Mutex<Table>>);

#[derive(Debug, Default)]
struct Table {
    routes: Vec<Route>,
    is_expected: bool,
}

impl Routes {
    /// It beats the earlier ones.
    pub fn add(&self, route: Route) {
        self.0.lock().unwrap().routes.push(route);
    }

    pub fn is_empty(&self) -> bool {
        self.0.lock().unwrap().routes.is_empty()
    }

    /// Removes those of one pattern, or all. Says how many there were.
    pub fn remove(&self, url: Option<&UrlPattern>) -> usize {
        self.0.lock().unwrap().routes.extract_if(.., |route| url.is_none_or(|url| route.url == *url)).count()
    }

    /// Has connections opened so that a later route reaches them, and need not cut them.
    pub fn expect_some(&self) {
        self.0.lock().unwrap().is_expected = true;
    }

    pub(super) fn may_apply_on(&self, url: &Url) -> bool {
        let table = self.0.lock().unwrap();
        table.is_expected || table.routes.iter().any(|route| route.url.may_match_on(url))
    }

    /// Waits for the delay of the route that takes this request, and gives its answer.
    pub async fn answer(&self, method: &Method, url: &Url, headers: &HeaderMap) -> Answer {
        let asked = headers.get(header::ACCESS_CONTROL_REQUEST_METHOD).filter(|_| method == Method::OPTIONS);
        let preflight = asked.and_then(|asked| Method::from_bytes(asked.as_bytes()).ok());
        let (delay, mut answer) = {
            let mut table = self.0.lock().unwrap();
            let method = preflight.as_ref().unwrap_or(method);
            let takes = |route: &&mut Route| {
                route.times != Some(0)
                    && route.method.as_ref().is_none_or(|own| own == method)
                    && route.url.matches(url)
            };
            match table.routes.iter_mut().rfind(takes) {
                None => return Answer::Real,
                Some(Route { answer: Answer::Real, .. }) if preflight.is_some() => return Answer::Real,
                // The server behind a stub may not be there to permit the request.
                Some(_) if preflight.is_some() => (Duration::ZERO, Answer::Stub(permission(headers))),
                Some(route) => {
                    route.times = route.times.map(|times| times - 1);
                    (route.delay, route.answer.clone())
                }
            }
        };
        if !delay.is_zero() {
            tokio::time::sleep(delay).await;
        }
        if let Answer::Stub(response) = &mut answer {
            complete(response.headers_mut(), headers.get(header::ORIGIN));
        }
        answer
    }
}

fn permission(asking: &HeaderMap) -> Response<Bytes> {
    let mut response = Response::default();
    *response.status_mut() = StatusCode::NO_CONTENT;
    response.headers_mut().insert(header::ACCESS_CONTROL_MAX_AGE, 0.into());
    for (asked, allowed) in [
        (header::ACCESS_CONTROL_REQUEST_METHOD, header::ACCESS_CONTROL_ALLOW_METHODS),
        (header::ACCESS_CONTROL_REQUEST_HEADERS, header::ACCESS_CONTROL_ALLOW_HEADERS),
    ] {
        response.headers_mut().extend(asking.get(asked).map(|value| (allowed, value.clone())));
    }
    response
}

/// A stub does not outlive its route in a cache, and pages of any origin may read it unless it says otherwise.
fn complete(headers: &mut HeaderMap, origin: Option<&HeaderValue>) {
    headers.insert(ROUTE_HEADER, HeaderValue::from_static("stub"));
    headers.entry(header::CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
    if let Some(origin) = origin.filter(|_| !headers.contains_key(header::ACCESS_CONTROL_ALLOW_ORIGIN)) {
        headers.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin.clone());
        headers.insert(header::ACCESS_CONTROL_ALLOW_CREDENTIALS, HeaderValue::from_static("true"));
    }
}
