//! The user's own proxies, from the usual variables.

use base64::prelude::{BASE64_STANDARD, Engine};
use hyper::header::HeaderValue;
use hyper_util::client::proxy::matcher::Matcher;
use percent_encoding::percent_decode_str;
use url::{Position, Url};

use super::rules::is_loopback;
use super::{Refusal, SettingError};

pub(super) struct UserProxy {
    variable: &'static str,
    pub url: Url,
}

impl UserProxy {
    /// Host and port, without the credentials.
    pub fn name(&self) -> String {
        self.url[Position::BeforeHost..Position::AfterPort].to_owned()
    }

    pub fn authorization(&self) -> Option<HeaderValue> {
        if self.url.username().is_empty() {
            return None;
        }
        let pair = format!("{}:{}", self.url.username(), self.url.password().unwrap_or_default());
        let encoded = BASE64_STANDARD.encode(percent_decode_str(&pair).collect::<Vec<_>>());
        HeaderValue::try_from(format!("Basic {encoded}")).ok()
    }
}

impl std::fmt::Debug for UserProxy {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.name())
    }
}

#[derive(Debug)]
pub(super) struct UserProxies {
    http: Option<UserProxy>,
    https: Option<UserProxy>,
    /// Intercepts every address that `NO_PROXY` does not list.
    unlisted: Matcher,
}

impl UserProxies {
    pub fn read(variable: &impl Fn(&str) -> Option<String>) -> Result<Self, SettingError> {
        let proxy = |names: [&'static str; 4]| {
            let (name, value) = names.into_iter().find_map(|name| Some((name, variable(name)?)))?;
            let address = if value.contains("://") { value } else { format!("http://{value}") };
            Some(Url::parse(&address).map(|url| UserProxy { variable: name, url }).or(Err(SettingError::Proxy(name))))
        };
        // `*.corp` and spaces are common in this list, and the matcher knows neither.
        let listed = ["no_proxy", "NO_PROXY"].map(|name| variable(name).unwrap_or_default()).join(",");
        let listed = listed.replace("*.", ".").replace([' ', ';'], ",");
        Ok(Self {
            http: proxy(["http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"]).transpose()?,
            https: proxy(["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"]).transpose()?,
            unlisted: Matcher::builder().all("http://proxy.invalid").no(listed).build_lossy(),
        })
    }

    pub fn describe(&self) -> String {
        let [http, https] = [&self.http, &self.https].map(|proxy| {
            proxy.as_ref().map_or("direct".into(), |proxy| format!("through {} ({})", proxy.name(), proxy.variable))
        });
        format!("http {http}, https {https}")
    }

    /// The proxy to reach `url` through. As in Chromium, loopback is always reached directly.
    pub fn for_url(&self, url: &Url) -> Result<Option<&UserProxy>, Refusal> {
        let proxy = if url.scheme() == "https" { &self.https } else { &self.http };
        let Some(proxy) = proxy else { return Ok(None) };
        let listed = || url[..Position::BeforePath].parse().is_ok_and(|uri| self.unlisted.intercept(&uri).is_none());
        if url.host().is_some_and(|host| is_loopback(&host)) || listed() {
            return Ok(None);
        }
        match proxy.url.scheme() {
            "http" | "https" => Ok(Some(proxy)),
            scheme => Err(Refusal::ProxyKind { variable: proxy.variable, scheme: scheme.to_owned() }),
        }
    }

    pub fn has_any(&self) -> bool {
        self.http.is_some() || self.https.is_some()
    }
}
