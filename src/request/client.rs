//! Sends a request and follows its redirects. Each hop gets the cookies, headers and routes of its own address.

use std::collections::VecDeque;

use reqwest::cookie::{CookieStore, Jar};
use reqwest::header::{self, HeaderMap, HeaderValue};
use reqwest::redirect;
use reqwest::{Method, StatusCode};

use super::{Body, MAX_BODY_BYTES, Outgoing, RequestError, Response};
use crate::config::Locale;
use crate::guard::{Access, Answer, Exchange, Identity, MAX_EXCHANGES, MAX_REDIRECTS, Network, Routes};

const USER_AGENT: &str = concat!("airstep/", env!("CARGO_PKG_VERSION"));

/// Who sends a request.
#[derive(Clone, Copy)]
pub struct Sender<'a> {
    pub access: &'a Access,
    pub routes: &'a Routes,
    pub locale: Option<&'a Locale>,
    pub cookies: Option<&'a Jar>,
}

/// Keeps its connections open between requests.
pub struct Client {
    network: Network,
    /// By their client certificate.
    pools: Vec<(Option<Identity>, reqwest::Client)>,
    /// The latest, oldest first.
    pub exchanges: VecDeque<Exchange>,
}

impl Client {
    pub fn new(network: &Network) -> Self {
        Self { network: network.clone(), pools: Vec::new(), exchanges: VecDeque::new() }
    }

    /// Any status is a response. The caller sets the deadline.
    pub async fn send(&mut self, mut outgoing: Outgoing, sender: Sender<'_>) -> Result<Response, RequestError> {
        let mut set_cookies = Vec::new();
        for _ in 0..=MAX_REDIRECTS {
            self.network.check_url(&outgoing.url)?;
            let headers = headers_for(&outgoing, sender);
            let mut exchange = Exchange::start(
                outgoing.method.as_str(),
                outgoing.url.as_str(),
                (&headers).into(),
                outgoing.body.text(),
            );
            let sent = self.send_once(&mut outgoing, headers, sender).await;
            match &sent {
                Ok(response) => {
                    (exchange.status, exchange.received) = (Some(response.status().as_u16()), response.headers().into())
                }
                Err(error) => exchange.error = Some(error.to_string()),
            }
            exchange.finish();
            let (headers, challenge) = (exchange.received.clone(), exchange.challenge());
            self.exchanges.drain(..(self.exchanges.len() + 1).saturating_sub(MAX_EXCHANGES));
            self.exchanges.push_back(exchange);

            let response = sent?;
            let given = || response.headers().get_all(header::SET_COOKIE).iter();
            sender.cookies.inspect(|jar| jar.set_cookies(&mut given(), &outgoing.url));
            set_cookies.extend(headers.all("set-cookie").map(|cookie| (outgoing.url.clone(), cookie.to_owned())));
            if !outgoing.follow(&response) {
                let status = response.status().as_u16();
                return Ok(Response { status, headers, set_cookies, challenge, body: read_text(response).await? });
            }
        }
        Err(RequestError::Redirects)
    }

    async fn send_once(
        &mut self,
        outgoing: &mut Outgoing,
        mut headers: HeaderMap,
        sender: Sender<'_>,
    ) -> Result<reqwest::Response, RequestError> {
        match sender.routes.answer(&outgoing.method, &outgoing.url, &headers).await {
            Answer::Stub(response) => return Ok(response.into()),
            Answer::Abort => return Err(RequestError::Aborted),
            Answer::Real => sender.access.check(&outgoing.url)?,
        }
        let pool = self.pool(sender.access.identity_for(&outgoing.url))?;
        let request = pool.request(outgoing.method.clone(), outgoing.url.clone());
        let request = match &mut outgoing.body {
            // Some servers refuse these methods without a length.
            Body::None if matches!(outgoing.method, Method::POST | Method::PUT | Method::PATCH) => {
                request.header("content-length", 0)
            }
            Body::None => request,
            Body::Text(text) => request.body(text.clone()),
            Body::Form(form) => {
                // The form's own content type names its boundary.
                headers.remove(header::CONTENT_TYPE);
                request.multipart(std::mem::take(form))
            }
        };
        Ok(request.headers(headers).send().await?)
    }

    fn pool(&mut self, identity: Option<&Identity>) -> Result<reqwest::Client, RequestError> {
        if let Some((_, pool)) = self.pools.iter().find(|(own, _)| own.as_ref() == identity) {
            return Ok(pool.clone());
        }
        let pool =
            self.network.client_as(identity).redirect(redirect::Policy::none()).user_agent(USER_AGENT).build()?;
        self.pools.push((identity.cloned(), pool.clone()));
        Ok(pool)
    }
}

/// The request's own headers beat all others.
fn headers_for(Outgoing { url, headers: own, .. }: &Outgoing, sender: Sender) -> HeaderMap {
    let mut headers = HeaderMap::new();
    let language = sender.locale.and_then(|locale| HeaderValue::try_from(locale.to_string()).ok());
    headers.extend(language.map(|language| (header::ACCEPT_LANGUAGE, language)));
    headers.extend(sender.cookies.and_then(|jar| Some((header::COOKIE, jar.cookies(url)?))));
    sender.access.add_headers(url, &mut headers);
    headers.extend(own.clone());
    headers
}

impl Outgoing {
    /// Becomes the request that a redirect asks for, as in browsers. Says whether there is one.
    fn follow(&mut self, response: &reqwest::Response) -> bool {
        let location = response.headers().get(header::LOCATION);
        let Some(next) =
            location.and_then(|location| self.url.join(&String::from_utf8_lossy(location.as_bytes())).ok())
        else {
            return false;
        };
        let becomes_get = match response.status() {
            StatusCode::MOVED_PERMANENTLY | StatusCode::FOUND => self.method == Method::POST,
            StatusCode::SEE_OTHER => self.method != Method::HEAD,
            StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT => false,
            _ => return false,
        };
        if becomes_get {
            (self.method, self.body) = (Method::GET, Body::None);
            [header::CONTENT_TYPE, header::CONTENT_LENGTH].iter().for_each(|name| _ = self.headers.remove(name));
        }
        if next.origin() != self.url.origin() {
            let private = [header::AUTHORIZATION, header::COOKIE, header::PROXY_AUTHORIZATION, header::HOST];
            private.iter().for_each(|name| _ = self.headers.remove(name));
        }
        self.url = next;
        // A form's files have been read, and cannot be sent again.
        !matches!(self.body, Body::Form(_))
    }
}

async fn read_text(mut response: reqwest::Response) -> Result<String, RequestError> {
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        if bytes.len() + chunk.len() > MAX_BODY_BYTES {
            return Err(RequestError::TooLarge);
        }
        bytes.extend_from_slice(&chunk);
    }
    let kind = response.headers().get(header::CONTENT_TYPE).and_then(|kind| kind.to_str().ok()).unwrap_or_default();
    // The usual case, which under `load` is worth sparing the second response below.
    if !kind.contains(';') || kind.ends_with("charset=utf-8") {
        return Ok(encoding_rs::UTF_8.decode(&bytes).0.into());
    }
    // reqwest decodes the charset only of a response that it reads whole, with no limit.
    let mut whole = hyper::Response::new(bytes);
    whole
        .headers_mut()
        .extend(response.headers().get(header::CONTENT_TYPE).map(|value| (header::CONTENT_TYPE, value.clone())));
    Ok(reqwest::Response::from(whole).text().await?)
}
