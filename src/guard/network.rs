//! The network settings of one run.

use std::net::IpAddr;
use std::path::PathBuf;
use std::sync::Arc;

use ipnet::IpNet;
use url::{Host, Url};

use super::dial::resolve;
use super::pattern::parse_range;
use super::roots::Roots;
use super::upstream::UserProxies;
use super::{Cause, Refusal, Rules};

#[derive(Debug, thiserror::Error)]
pub enum SettingError {
    #[error("`{0}` in RUNNER_BLOCK_CIDRS is not a range; write ranges such as 10.0.0.0/8, with commas between")]
    Range(String),
    // The value may hold a password, so it is not shown.
    #[error("{0} is not a proxy address; write it as http://HOST:PORT")]
    Proxy(&'static str),
    #[error("cannot read {}, named by RUNNER_CA_CERT: {source}", path.display())]
    UnreadableRoots { path: PathBuf, source: std::io::Error },
    #[error("{}, named by RUNNER_CA_CERT, is not a file of certificates; give the CA's PEM file", .0.display())]
    BadRoots(PathBuf),
}

/// The guard's rules, the user's proxies and the trusted roots. Cheap to make and to clone.
#[derive(Clone, Debug)]
pub struct Network {
    pub(super) rules: Arc<Rules>,
    pub(super) proxies: Arc<UserProxies>,
    pub(super) roots: Arc<Roots>,
}

impl Network {
    pub fn from_env() -> Result<Self, SettingError> {
        Self::from_variables(|name| std::env::var_os(name).map(|value| value.to_string_lossy().into_owned()))
    }

    /// Reads the same settings from `variable`.
    pub fn from_variables(variable: impl Fn(&str) -> Option<String>) -> Result<Self, SettingError> {
        let variable =
            |name: &str| variable(name).map(|value| value.trim().to_owned()).filter(|value| !value.is_empty());
        let rules = match variable("RUNNER_ALLOW_ANY_TARGET").map(|value| value.to_lowercase()).as_deref() {
            Some("1" | "true" | "yes" | "on") => Rules::lifted(),
            _ => Rules::new(parse_ranges(&variable("RUNNER_BLOCK_CIDRS").unwrap_or_default())?),
        };
        Ok(Self {
            rules: Arc::new(rules),
            proxies: Arc::new(UserProxies::read(&variable)?),
            roots: Arc::new(Roots::read(&variable)?),
        })
    }

    /// Checks what can be known without a name lookup. Names are checked when they are resolved.
    pub fn check_url(&self, url: &Url) -> Result<(), Refusal> {
        self.rules.check_url(url)?;
        self.proxies.for_url(url).map(drop)
    }

    /// The addresses of a host, for a connection that is not HTTP. Connect to these, and not to the name.
    pub async fn addresses_of(&self, host: &str) -> Result<Vec<IpAddr>, Cause> {
        let name = host.trim_matches(['[', ']']).to_lowercase();
        let host = match name.parse() {
            Ok(IpAddr::V4(address)) => Host::Ipv4(address),
            Ok(IpAddr::V6(address)) => Host::Ipv6(address),
            Err(_) => Host::Domain(name.as_str()),
        };
        self.rules.check_host(&host)?;
        resolve(&self.rules, host).await
    }

    /// Every trusted root: the host's, or the bundled ones where it has none, and those of `RUNNER_CA_CERT`.
    pub fn roots_pem(&self) -> &[u8] {
        self.roots.pem()
    }

    /// Only the roots of `RUNNER_CA_CERT`, as DER.
    pub fn extra_roots(&self) -> Vec<Vec<u8>> {
        self.roots.extra.iter().map(|root| root.to_vec()).collect()
    }

    /// One line for `doctor`, with no credentials.
    pub fn describe(&self) -> String {
        let guard = if self.rules.is_lifted() { "LIFTED by RUNNER_ALLOW_ANY_TARGET" } else { "on" };
        format!("address guard {guard}; {}; {} extra CA roots", self.proxies.describe(), self.roots.extra.len())
    }
}

fn parse_ranges(text: &str) -> Result<Vec<IpNet>, SettingError> {
    text.split([',', ';', ' ', '\n'])
        .map(str::trim)
        .filter(|part| !part.is_empty())
        .map(|part| parse_range(part).ok_or_else(|| SettingError::Range(part.to_owned())))
        .collect()
}
