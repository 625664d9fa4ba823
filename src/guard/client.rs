//! The guard for airstep's own HTTP clients.

use std::error::Error;
use std::net::SocketAddr;

use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::redirect::Policy;
use url::Host;

use super::dial::{CONNECT_LIMIT, authority, resolve};
use super::{Cause, Identity, Network};

/// As in browsers.
pub const MAX_REDIRECTS: usize = 20;

impl Network {
    /// A client with the user's proxies and roots, which guards resolved names and redirects.
    ///
    /// reqwest shows no hook the first URL of a request: pass that to [`Network::check_url`].
    pub fn client(&self) -> reqwest::ClientBuilder {
        self.client_as(None)
    }

    /// The same, with a client certificate for every host that asks for one.
    pub fn client_as(&self, identity: Option<&Identity>) -> reqwest::ClientBuilder {
        let proxies = self.proxies.clone();
        let mut builder = reqwest::Client::builder().no_proxy();
        // reqwest parses each request's address again to ask a custom proxy.
        if proxies.has_any() {
            builder = builder.proxy(reqwest::Proxy::custom(move |url| Some(proxies.for_url(url).ok()??.url.clone())));
        }
        builder
            .dns_resolver(self.clone())
            .redirect(self.redirects(MAX_REDIRECTS))
            .connect_timeout(CONNECT_LIMIT)
            .tls_backend_preconfigured(self.roots.tls(identity))
    }

    /// The same roots, for a connection that is not HTTP.
    pub fn tls(&self) -> tokio_rustls::rustls::ClientConfig {
        self.roots.tls(None)
    }

    /// Follows up to `max` redirects, each checked by the guard.
    pub fn redirects(&self, max: usize) -> Policy {
        let network = self.clone();
        Policy::custom(move |attempt| match network.check_url(attempt.url()) {
            Err(refusal) => attempt.error(refusal),
            Ok(()) if attempt.previous().len() > max => attempt.error(format!("more than {max} redirects")),
            Ok(()) => attempt.follow(),
        })
    }
}

impl Resolve for Network {
    fn resolve(&self, name: Name) -> Resolving {
        let rules = self.rules.clone();
        Box::pin(async move {
            let addresses = resolve(&rules, Host::Domain(name.as_str())).await?;
            Ok(Box::new(addresses.into_iter().map(|address| SocketAddr::new(address, 0))) as Addrs)
        })
    }
}

/// The host and the root cause of a failed request, which reqwest's own message leaves out.
pub fn explain(error: &reqwest::Error) -> String {
    let causes = || std::iter::successors(Some(error as &dyn Error), |&error| error.source());
    let root = causes().last().unwrap_or(error);
    let refused = |error: &std::io::Error| error.kind() == std::io::ErrorKind::ConnectionRefused;
    let cause = match root.to_string() {
        _ if root.downcast_ref().is_some_and(refused) => Cause::NotListening.to_string(),
        _ if error.is_connect() && error.is_timeout() => Cause::NoConnection(CONNECT_LIMIT).to_string(),
        text => Cause::of_tls(&text).map_or(text, |cause| cause.to_string()),
    };
    match error.url() {
        Some(url) => format!("{}: {cause}", authority(url)),
        None => cause,
    }
}
