//! The patterns by which users name hosts and requests.

use std::fmt;
use std::net::IpAddr;
use std::str::FromStr;

use ipnet::IpNet;
use percent_encoding::percent_decode_str;
use url::{Host, Position, Url};

/// Whether `text` is `pattern`, in which `*` stands for any characters.
pub fn fits_wildcards(pattern: &str, text: &str) -> bool {
    let mut parts = pattern.split('*');
    let Some(rest) = parts.next().and_then(|first| text.strip_prefix(first)) else { return false };
    let Some(last) = parts.next_back() else { return rest.is_empty() };
    parts.try_fold(rest, |rest, part| Some(rest.split_once(part)?.1)).is_some_and(|rest| rest.ends_with(last))
}

/// A range such as `10.0.0.0/8`, or one address.
pub(super) fn parse_range(text: &str) -> Option<IpNet> {
    text.parse().or_else(|_| text.parse::<IpAddr>().map(IpNet::from)).ok()
}

/// One entry of `allowedHosts`.
#[derive(Clone, Debug, PartialEq)]
pub enum HostPattern {
    /// The name may start with `*.`. With no port, every port fits.
    Name(String, Option<u16>),
    Range(IpNet),
}

#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not a host; write it like app.corp, app.corp:8443, \"*.corp\" or 10.0.0.0/8")]
pub struct NotAHost(String);

impl FromStr for HostPattern {
    type Err = NotAHost;

    fn from_str(text: &str) -> Result<Self, NotAHost> {
        let text = text.trim();
        if let Some(range) = parse_range(text) {
            return Ok(Self::Range(range));
        }
        let authority = text.split_once("://").map_or(text, |(_, rest)| rest.split('/').next().unwrap_or(rest));
        let (wildcard, bare) = match authority.strip_prefix("*.").or(authority.strip_prefix('.')) {
            Some(bare) => ("*.", bare),
            None => ("", authority),
        };
        let with_port = bare.rsplit_once(':').and_then(|(host, port)| Some((host, Some(port.parse().ok()?))));
        let (host, port) = with_port.unwrap_or((bare, None));
        match Host::parse(host.trim_end_matches('.')) {
            Ok(host) if !bare.contains(['*', ',']) => Ok(Self::Name(format!("{wildcard}{host}"), port)),
            _ => Err(NotAHost(text.into())),
        }
    }
}

impl fmt::Display for HostPattern {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(name, Some(port)) => write!(formatter, "{name}:{port}"),
            Self::Name(name, None) => name.fmt(formatter),
            Self::Range(range) => range.fmt(formatter),
        }
    }
}

impl HostPattern {
    pub fn matches(&self, url: &Url) -> bool {
        match (self, url.host()) {
            (Self::Name(name, port), _) => {
                fits_wildcards(name, url.host_str().unwrap_or_default().trim_end_matches('.'))
                    && port.is_none_or(|port| url.port_or_known_default() == Some(port))
            }
            (Self::Range(range), Some(Host::Ipv4(address))) => range.contains(&IpAddr::from(address)),
            (Self::Range(range), Some(Host::Ipv6(address))) => range.contains(&IpAddr::from(address)),
            (Self::Range(_), _) => false,
        }
    }
}

/// An address in which `*` stands for any characters. What it leaves out, such as the host or the query, may be anything.
#[derive(Clone, Debug, PartialEq)]
pub struct UrlPattern(String);

impl FromStr for UrlPattern {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let pattern = Self(text.trim().into());
        let Parts { scheme, host, .. } = pattern.parts();
        let is_host = host.contains(['.', ':', '*']) || host.eq_ignore_ascii_case("localhost");
        if pattern.0.starts_with('/') || scheme.is_some() || is_host {
            return Ok(pattern);
        }
        Err("this is not an address; start it with `/`, `*` or `http://`, as in /api/orders/*")
    }
}

impl fmt::Display for UrlPattern {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

struct Parts<'a> {
    scheme: Option<&'a str>,
    /// With its port.
    host: &'a str,
    /// With its query.
    path: &'a str,
}

impl UrlPattern {
    fn parts(&self) -> Parts<'_> {
        let split = self.0.split_once("://").filter(|(scheme, _)| !scheme.contains(['/', '?']));
        let rest = split.map_or(&*self.0, |(_, rest)| rest);
        let (host, path) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
        Parts { scheme: split.map(|(scheme, _)| scheme), host, path }
    }

    pub fn matches(&self, url: &Url) -> bool {
        let Parts { scheme, host, path } = self.parts();
        let end = if path.contains('?') { Position::AfterQuery } else { Position::AfterPath };
        let fits = |pattern: &str, text: &str| {
            fits_wildcards(pattern, text) || fits_wildcards(pattern, &percent_decode_str(text).decode_utf8_lossy())
        };
        // As in `**/api/orders` and `*.png`, a wildcard at the start reaches past the host.
        if scheme.is_none() && host.starts_with('*') && fits(&self.0, &url[..end]) {
            return true;
        }
        let hosts = [url[Position::BeforeHost..Position::AfterPort].to_owned(), super::authority(url)];
        scheme.is_none_or(|scheme| fits_wildcards(&scheme.to_lowercase(), url.scheme()))
            && (host.is_empty() || hosts.iter().any(|own| fits_wildcards(&host.to_lowercase(), own)))
            && (path.is_empty() || fits(path, &url[Position::BeforePath..end]))
    }

    /// Whether some address on the host of `url` might match.
    pub(super) fn may_match_on(&self, url: &Url) -> bool {
        let host = self.parts().host.to_lowercase();
        host.is_empty() || host.contains('*') || host.starts_with(url.host_str().unwrap_or_default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_url_pattern_leaves_out_may_be_anything() {
        let url = Url::parse("https://api.corp/v1/orders/7%20a?page=2").unwrap();
        let matches = |pattern: &str| pattern.parse::<UrlPattern>().unwrap().matches(&url);
        for pattern in
            ["/v1/orders/*", "/v1/orders/7 a", "**/orders/*", "API.corp", "https://api.corp:443/v1/*", "*.corp"]
        {
            assert!(matches(pattern), "{pattern}");
        }
        for pattern in ["/v1/orders", "/orders/*", "http://api.corp", "api.corp:8443", "/v1/*?page=3", "*.png"] {
            assert!(!matches(pattern), "{pattern}");
        }
        assert!(matches("/v1/*?page=2") && "api/orders".parse::<UrlPattern>().is_err());
    }

    #[test]
    fn a_host_pattern_admits_no_lookalike() {
        let matches = |pattern: &str, url: &str| pattern.parse::<HostPattern>().unwrap().matches(&url.parse().unwrap());
        assert!(matches("*.corp", "http://a.b.corp./") && matches("https://App.corp:8443/x", "http://app.corp:8443/"));
        assert!(matches("10.0.0.0/8", "http://10.1.2.3/") && matches("[::1]:81", "http://[::1]:81/"));
        assert!(!matches("*.corp", "http://acorp/") && !matches("app.corp", "http://app.corp.example/"));
        assert!(!matches("app.corp:80", "https://app.corp/") && "a, b".parse::<HostPattern>().is_err());
    }

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn wildcards_agree_with_a_regular_expression(pattern in "[ab*]{0,6}", text in "[ab]{0,8}") {
            let regex = regex::Regex::new(&format!("^{}$", pattern.replace('*', ".*"))).unwrap();
            proptest::prop_assert_eq!(fits_wildcards(&pattern, &text), regex.is_match(&text));
        }
    }
}
