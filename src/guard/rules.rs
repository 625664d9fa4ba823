//! The address guard, as pure functions.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::{IpNet, Ipv4Net, Ipv6Net};
use url::{Host, Url};

const fn v4(address: [u8; 4], prefix: u8) -> IpNet {
    IpNet::V4(Ipv4Net::new_assert(Ipv4Addr::from_octets(address), prefix))
}

const fn v6(address: [u16; 8], prefix: u8) -> IpNet {
    IpNet::V6(Ipv6Net::new_assert(Ipv6Addr::from_segments(address), prefix))
}

const METADATA_RANGES: [IpNet; 8] = [
    // Link-local, where most clouds serve credentials.
    v4([169, 254, 0, 0], 16),
    v6([0xfe80, 0, 0, 0, 0, 0, 0, 0], 10),
    // Alibaba Cloud, Azure's host agent and Oracle's first cloud.
    v4([100, 100, 100, 200], 32),
    v4([168, 63, 129, 16], 32),
    v4([192, 0, 0, 192], 32),
    // AWS, Google Cloud and Oracle over IPv6.
    v6([0xfd00, 0xec2, 0, 0, 0, 0, 0, 0], 64),
    v6([0xfd20, 0xce, 0, 0, 0, 0, 0, 0x254], 128),
    v6([0xfd00, 0xc1, 0, 0, 0, 0, 0xa9fe, 0xa9fe], 128),
];

/// Refused by name as well, since behind the user's proxy airstep does not see what a name resolves to.
const METADATA_NAMES: [&str; 4] =
    ["metadata.google.internal", "metadata.goog", "instance-data.ec2.internal", "metadata.tencentyun.com"];

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("`{0}:` addresses are refused; pages and requests use http or https, so serve the files over one of them")]
    Scheme(String),
    #[error(
        "the address guard refused {0}, a link-local or cloud metadata address; \
         set RUNNER_ALLOW_ANY_TARGET=1 if you mean to reach it"
    )]
    Metadata(String),
    #[error(
        "the address guard refused {address}, which is in {range} of RUNNER_BLOCK_CIDRS; \
         set RUNNER_ALLOW_ANY_TARGET=1 if you mean to reach it"
    )]
    Listed { address: IpAddr, range: IpNet },
    #[error("{0} is blocked, since it is not in the config's `allowedHosts`")]
    NotAllowed(String),
    #[error("{variable} names a {scheme} proxy; give an http, https or socks5 proxy, or list this host in NO_PROXY")]
    ProxyKind { variable: &'static str, scheme: String },
}

/// The addresses that may not be reached.
#[derive(Clone, Debug)]
pub struct Rules {
    ranges: Vec<IpNet>,
}

impl Rules {
    /// Refuses link-local and cloud metadata addresses, and the `listed` ranges.
    pub fn new(listed: impl IntoIterator<Item = IpNet>) -> Self {
        Self { ranges: METADATA_RANGES.into_iter().chain(listed).collect() }
    }

    /// Allows every address. The scheme must still be http or https.
    pub fn lifted() -> Self {
        Self { ranges: Vec::new() }
    }

    pub fn is_lifted(&self) -> bool {
        self.ranges.is_empty()
    }

    /// Checks what can be known without a name lookup.
    pub fn check_url(&self, url: &Url) -> Result<(), Refusal> {
        match (url.scheme(), url.host()) {
            ("http" | "https", Some(host)) => self.check_host(&host),
            (scheme, _) => Err(Refusal::Scheme(scheme.to_owned())),
        }
    }

    pub(super) fn check_host(&self, host: &Host<impl AsRef<str>>) -> Result<(), Refusal> {
        match host {
            Host::Ipv4(address) => self.check_address((*address).into()),
            Host::Ipv6(address) => self.check_address((*address).into()),
            Host::Domain(name) => {
                let name = name.as_ref().trim_end_matches('.');
                if !self.is_lifted() && METADATA_NAMES.contains(&name) {
                    return Err(Refusal::Metadata(name.to_owned()));
                }
                Ok(())
            }
        }
    }

    pub fn check_address(&self, address: IpAddr) -> Result<(), Refusal> {
        let reached = reached_by(address);
        match self.ranges.iter().find(|range| range.contains(&address) || range.contains(&reached)) {
            None => Ok(()),
            Some(range) if METADATA_RANGES.contains(range) => Err(Refusal::Metadata(address.to_string())),
            Some(range) => Err(Refusal::Listed { address, range: *range }),
        }
    }
}

/// Where a packet to `address` ends up: IPv6 has several ways to spell an IPv4 address.
fn reached_by(address: IpAddr) -> IpAddr {
    let embedded = |high: u16, low: u16| Ipv4Addr::from_bits(u32::from(high) << 16 | u32::from(low)).into();
    match address {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => Ipv4Addr::LOCALHOST.into(),
        IpAddr::V4(_) => address,
        IpAddr::V6(Ipv6Addr::UNSPECIFIED | Ipv6Addr::LOCALHOST) => Ipv6Addr::LOCALHOST.into(),
        IpAddr::V6(v6) => match v6.segments() {
            // Compatible, mapped, translated, NAT64 and 6to4.
            [0, 0, 0, 0, 0, 0 | 0xffff, high, low]
            | [0, 0, 0, 0, 0xffff, 0, high, low]
            | [0x64, 0xff9b, _, _, _, _, high, low]
            | [0x2002, high, low, ..] => reached_by(embedded(high, low)),
            _ => address,
        },
    }
}

/// Whether `host` is this machine, by address or by a name that RFC 6761 reserves for it.
pub fn is_loopback(host: &Host<impl AsRef<str>>) -> bool {
    match host {
        Host::Ipv4(address) => address.is_loopback() || address.is_unspecified(),
        Host::Ipv6(address) => address.to_canonical().is_loopback() || address.is_unspecified(),
        Host::Domain(name) => name.as_ref().trim_end_matches('.').rsplit('.').next() == Some("localhost"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(rules: &Rules, url: &str) -> Result<(), Refusal> {
        rules.check_url(&url.parse().unwrap())
    }

    #[test]
    fn metadata_addresses_are_refused_in_every_spelling() {
        for host in [
            "169.254.169.254",
            "169.254.169.254.",
            "2852039166",
            "0xA9FEA9FE",
            "0251.0376.0251.0376",
            "169.254.43518",
            "%31%36%39.254.169.254",
            "１６９。２５４。１６９。２５４",
            "example.com@169.254.170.2",
            "[::ffff:169.254.169.254]",
            "[::a9fe:a9fe]",
            "[::ffff:0:a9fe:a9fe]",
            "[64:ff9b::a9fe:a9fe]",
            "[2002:a9fe:a9fe::]",
            "[fe80::1]",
            "[FD00:EC2::254]",
            "100.100.100.200",
            "Metadata.Google.Internal.",
        ] {
            let url = format!("http://{host}/");
            assert!(matches!(check(&Rules::new([]), &url), Err(Refusal::Metadata(_))), "{host}");
            assert_eq!(check(&Rules::lifted(), &url), Ok(()), "{host}");
        }
    }

    #[test]
    fn loopback_private_and_public_addresses_are_allowed() {
        for host in ["localhost", "127.0.0.1", "[::1]", "10.1.2.3", "192.168.0.1", "[fd12::1]", "169.255.0.1", "a.test"]
        {
            assert_eq!(check(&Rules::new([]), &format!("https://{host}/")), Ok(()), "{host}");
        }
    }

    #[test]
    fn other_schemes_are_refused_even_with_the_guard_lifted() {
        for url in ["file:///etc/passwd", "ftp://a.test/", "data:text/html,x", "view-source:http://a.test/"] {
            assert!(matches!(check(&Rules::lifted(), url), Err(Refusal::Scheme(_))), "{url}");
        }
    }

    #[test]
    fn a_listed_range_covers_its_other_spellings() {
        let rules = Rules::new(["127.0.0.0/30".parse().unwrap()]);
        for host in ["127.1", "0.0.0.0", "[::ffff:127.0.0.2]", "[::ffff:0.0.0.0]"] {
            assert!(matches!(check(&rules, &format!("http://{host}/")), Err(Refusal::Listed { .. })), "{host}");
        }
        assert_eq!(check(&rules, "http://127.0.0.4/"), Ok(()));
    }
}
