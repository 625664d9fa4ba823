//! What the proxy does for the session that uses it, beyond the address guard.

use http_body_util::{BodyExt, Either, Full};
use hyper::body::Incoming;
use hyper::header::{HeaderValue, LOCATION};
use hyper::{Request, Response, StatusCode};
use url::Url;

use super::dial::broken;
use super::proxy::Reply;
use super::{Access, Answer, Cause, ROUTE_HEADER, Routes};

#[derive(Clone, Debug, Default)]
pub struct Policy {
    pub access: Access,
    pub routes: Routes,
}

impl Policy {
    /// Whether the proxy must read the requests in a tunnel to the host and port of `url`.
    pub(super) fn reads(&self, url: &Url) -> bool {
        self.access.has_credentials_at(url) || self.routes.may_apply_on(url)
    }

    /// Gives a route's reply, or else makes the request ready for its server.
    pub(super) async fn apply(&self, request: &mut Request<Incoming>, origin: &Url) -> Result<Option<Reply>, Cause> {
        if self.routes.may_apply_on(origin) {
            let path = request.uri().path_and_query().map_or("/", |path| path.as_str());
            let url = Url::parse(&(origin.origin().ascii_serialization() + path)).map_err(broken)?;
            let response = match self.routes.answer(request.method(), &url, request.headers()).await {
                Answer::Real => None,
                Answer::Abort => Some(abortion()),
                Answer::Stub(response) => Some(response),
            };
            if let Some(response) = response {
                // An engine that is still sending would take an early reply for a broken connection.
                while let Some(Ok(_)) = request.body_mut().frame().await {}
                return Ok(Some(response.map(|body| Either::Right(Full::new(body)))));
            }
        }
        self.access.check(origin)?;
        self.access.add_headers(origin, request.headers_mut());
        Ok(None)
    }
}

/// A redirect to nowhere is a network error in every engine. After a closed connection Chromium would ask again.
fn abortion() -> Response<hyper::body::Bytes> {
    let mut response = Response::default();
    *response.status_mut() = StatusCode::FOUND;
    response.headers_mut().insert(LOCATION, HeaderValue::from_static("http://["));
    response.headers_mut().insert(ROUTE_HEADER, HeaderValue::from_static("abort"));
    response
}
