use std::net::{SocketAddr, TcpListener};
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::body::{Body, Bytes};
use axum::http::{HeaderMap, header};
use axum::middleware::{self, Next};
use axum::routing::{MethodRouter, any};
use tokio::sync::oneshot;

/// The routes of a test server: `Site::new().page("/", "<h1>Hi</h1>").serve()`.
#[derive(Default)]
pub struct Site(Router);

impl Site {
    pub fn new() -> Self {
        Self::default()
    }

    /// Answers every method with this HTML, in UTF-8 and standards mode.
    pub fn page(self, path: &str, html: &str) -> Self {
        self.file(path, "text/html; charset=utf-8", format!("<!doctype html>{html}"))
    }

    pub fn file(self, path: &str, content_type: &'static str, content: impl Into<Bytes>) -> Self {
        let response = ([(header::CONTENT_TYPE, content_type)], content.into());
        self.route(path, any(move || async move { response }))
    }

    /// Takes requests and never answers.
    pub fn stall(self, path: &str) -> Self {
        self.route(path, any(std::future::pending::<()>))
    }

    pub fn route(self, path: &str, route: MethodRouter) -> Self {
        Self(self.0.route(path, route))
    }

    /// Serves on a free loopback port, from a thread of its own, until the result is dropped.
    pub fn serve(self) -> Server {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let address = listener.local_addr().unwrap();
        let requests = Arc::<Mutex<Vec<Request>>>::default();
        let log = requests.clone();
        let app = self.0.layer(middleware::from_fn(move |request: axum::extract::Request, next: Next| {
            let log = log.clone();
            async move {
                let (parts, body) = request.into_parts();
                let body = axum::body::to_bytes(body, usize::MAX).await.unwrap_or_default();
                log.lock().unwrap().push(Request {
                    method: parts.method.to_string(),
                    path: parts.uri.path().to_owned(),
                    query: parts.uri.query().unwrap_or_default().to_owned(),
                    headers: parts.headers.clone(),
                    body: body.clone(),
                });
                next.run(axum::extract::Request::from_parts(parts, Body::from(body))).await
            }
        }));
        let (stop, stopped) = oneshot::channel();
        std::thread::spawn(move || {
            tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
                tokio::spawn(axum::serve(tokio::net::TcpListener::from_std(listener).unwrap(), app).into_future());
                stopped.await.ok();
            });
        });
        Server { address, requests, _stop: stop }
    }
}

pub struct Server {
    pub address: SocketAddr,
    requests: Arc<Mutex<Vec<Request>>>,
    _stop: oneshot::Sender<()>,
}

impl Server {
    /// `url("")` is the origin.
    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    pub fn requests_to(&self, path: &str) -> Vec<Request> {
        self.requests().into_iter().filter(|request| request.path == path).collect()
    }
}

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    pub path: String,
    pub query: String,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }

    /// A decoded field of the query or of a form body.
    pub fn field(&self, name: &str) -> Option<String> {
        let mut fields =
            url::form_urlencoded::parse(self.query.as_bytes()).chain(url::form_urlencoded::parse(&self.body));
        fields.find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
    }
}
