//! The user's own proxies, from the usual variables.

use hyper::header::HeaderValue;
use hyper_util::client::proxy::matcher::Matcher;
use percent_encoding::percent_decode_str;
use url::{Position, Url};

use super::access::basic_authorization;
use super::rules::is_loopback;
use super::{Refusal, SettingError};

/// SOCKS 5 in which the proxy resolves names, as Chromium has it. Behind `ssh -D` only the far side knows them.
const SOCKS: &str = "socks5h";
const SOCKS_PORT: u16 = 1080;

pub(super) struct UserProxy {
    variable: &'static str,
    pub url: Url,
}

impl UserProxy {
    fn parse(variable: &'static str, value: &str) -> Result<Self, SettingError> {
        let (scheme, rest) = value.split_once("://").unwrap_or(("http", value));
        let is_socks = ["socks", "socks5", SOCKS].iter().any(|own| own.eq_ignore_ascii_case(scheme));
        let url = Url::parse(&format!("{}://{rest}", if is_socks { SOCKS } else { scheme }));
        let mut url = url.or(Err(SettingError::Proxy(variable)))?;
        if is_socks && url.port().is_none() {
            url.set_port(Some(SOCKS_PORT)).or(Err(SettingError::Proxy(variable)))?;
        }
        Ok(Self { variable, url })
    }

    /// Host and port, without the credentials.
    pub fn name(&self) -> String {
        self.url[Position::BeforeHost..Position::AfterPort].to_owned()
    }

    pub fn is_socks(&self) -> bool {
        self.url.scheme() == SOCKS
    }

    /// The user's name and password.
    pub fn login(&self) -> Option<(String, String)> {
        let decode = |part| percent_decode_str(part).decode_utf8_lossy().into_owned();
        let name = Some(self.url.username()).filter(|name| !name.is_empty())?;
        Some((decode(name), decode(self.url.password().unwrap_or_default())))
    }

    pub fn authorization(&self) -> Option<HeaderValue> {
        self.login().and_then(|(name, password)| basic_authorization(&name, &password))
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
            names.into_iter().find_map(|name| Some(UserProxy::parse(name, &variable(name)?)))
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
            "http" | "https" | SOCKS => Ok(Some(proxy)),
            scheme => Err(Refusal::ProxyKind { variable: proxy.variable, scheme: scheme.to_owned() }),
        }
    }

    pub fn has_any(&self) -> bool {
        self.http.is_some() || self.https.is_some()
    }
}
