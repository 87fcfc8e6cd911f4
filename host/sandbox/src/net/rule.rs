//! Which hosts and addresses a job may reach. Nothing here touches the network.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::str::FromStr;

use http::Uri;
use http::uri::Scheme;
use url::Host;

const HTTP_PORT: u16 = 80;
const HTTPS_PORT: u16 = 443;
/// The limit of DNS.
const MAX_NAME_BYTES: usize = 253;

/// Blocks that IANA's special-purpose registry does not mark as globally reachable, multicast, and the address at
/// which every Azure machine finds its platform's services.
const NON_PUBLIC_V4: [(Ipv4Addr, u32); 15] = [
    (Ipv4Addr::new(0, 0, 0, 0), 8),
    (Ipv4Addr::new(10, 0, 0, 0), 8),
    (Ipv4Addr::new(100, 64, 0, 0), 10),
    (Ipv4Addr::new(127, 0, 0, 0), 8),
    (Ipv4Addr::new(168, 63, 129, 16), 32),
    (Ipv4Addr::new(169, 254, 0, 0), 16),
    (Ipv4Addr::new(172, 16, 0, 0), 12),
    (Ipv4Addr::new(192, 0, 0, 0), 24),
    (Ipv4Addr::new(192, 0, 2, 0), 24),
    (Ipv4Addr::new(192, 88, 99, 0), 24),
    (Ipv4Addr::new(192, 168, 0, 0), 16),
    (Ipv4Addr::new(198, 18, 0, 0), 15),
    (Ipv4Addr::new(198, 51, 100, 0), 24),
    (Ipv4Addr::new(203, 0, 113, 0), 24),
    (Ipv4Addr::new(224, 0, 0, 0), 3),
];

/// One entry of `--allow-net`: `HOST`, `*.DOMAIN` or `*`, each with an optional `:PORT`.
///
/// `docs/reference/sandbox.md` says which addresses each form covers.
///
/// ```
/// # use taskbag_sandbox::NetRule;
/// assert!("*.example.org:443".parse::<NetRule>().is_ok());
/// assert!("https://example.org/".parse::<NetRule>().is_err());
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NetRule {
    hosts: Hosts,
    port: Option<u16>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Hosts {
    Any,
    /// The names with this suffix, which starts with a dot.
    Subdomains(String),
    Exactly(Host),
}

/// Text that is not a valid [`NetRule`].
#[derive(Debug, thiserror::Error)]
#[error("{0:?} names no host: write HOST, *.DOMAIN or *, with :PORT if wanted, and an IPv6 address in brackets")]
pub struct InvalidNetRule(String);

impl FromStr for NetRule {
    type Err = InvalidNetRule;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let invalid = || InvalidNetRule(text.to_owned());
        let (hosts, port) = match text.rsplit_once(':').filter(|_| !text.ends_with(']')) {
            Some((hosts, port)) => (hosts, Some(port.parse().map_err(|_| invalid())?)),
            None => (text, None),
        };
        let hosts = match (hosts, hosts.strip_prefix("*.").map(parse_host)) {
            ("*", _) => Hosts::Any,
            (_, Some(Some(Host::Domain(domain)))) => Hosts::Subdomains(format!(".{domain}")),
            _ => Hosts::Exactly(parse_host(hosts).ok_or_else(invalid)?),
        };
        Ok(Self { hosts, port })
    }
}

impl NetRule {
    /// Whether this rule allows all that `other` does. A wildcard does not cover an exact host, which may be private.
    pub fn covers(&self, other: &Self) -> bool {
        let covers_hosts = match (&self.hosts, &other.hosts) {
            (Hosts::Any, Hosts::Any | Hosts::Subdomains(_)) => true,
            (Hosts::Subdomains(suffix), Hosts::Subdomains(longer)) => longer.ends_with(suffix),
            (Hosts::Exactly(host), Hosts::Exactly(same)) => host == same,
            _ => false,
        };
        covers_hosts && (self.port.is_none() || self.port == other.port)
    }

    fn permission(&self, site: &Site) -> Permission {
        match (&self.hosts, &site.host) {
            _ if self.port.is_some_and(|port| port != site.port) => Permission::Denied,
            (Hosts::Exactly(named), host) if named == host => Permission::AnyAddress,
            (Hosts::Subdomains(suffix), Host::Domain(name)) if name.ends_with(suffix) => Permission::PublicAddresses,
            (Hosts::Any, _) => Permission::PublicAddresses,
            _ => Permission::Denied,
        }
    }
}

/// Parses a job's rules. One that this release cannot read allows nothing.
pub(super) fn readable_rules(rules: &[String]) -> Vec<NetRule> {
    rules.iter().filter_map(|rule| rule.parse().ok()).collect()
}

/// Where a request goes.
#[derive(Clone, Debug)]
pub(super) struct Site {
    pub host: Host,
    pub port: u16,
}

impl Site {
    pub fn new(host: &str, port: u16) -> Option<Self> {
        Some(Self { host: parse_host(host)?, port })
    }

    pub fn of(uri: &Uri) -> Option<Self> {
        let usual_port = if uri.scheme() == Some(&Scheme::HTTPS) { HTTPS_PORT } else { HTTP_PORT };
        Self::new(uri.host()?, uri.port_u16().unwrap_or(usual_port))
    }

    /// A host's HTTP and HTTPS ports share one rate limit.
    pub fn rate_limit_key(&self) -> String {
        if matches!(self.port, HTTP_PORT | HTTPS_PORT) { self.host.to_string() } else { self.to_string() }
    }

    /// The widest permission that any of the rules gives to this site.
    pub fn permission(&self, rules: &[NetRule]) -> Permission {
        rules.iter().map(|rule| rule.permission(self)).max().unwrap_or(Permission::Denied)
    }
}

impl fmt::Display for Site {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.host, self.port)
    }
}

/// The addresses at which a site may be reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Permission {
    Denied,
    PublicAddresses,
    AnyAddress,
}

impl Permission {
    pub fn covers(self, address: IpAddr) -> bool {
        self == Self::AnyAddress || (self == Self::PublicAddresses && is_public(address))
    }
}

/// Gives each host one spelling, as browsers do: `EXAMPLE.org.` is `example.org`, and `0x7f.1` is `127.0.0.1`.
fn parse_host(text: &str) -> Option<Host> {
    let host = Host::parse(text.strip_suffix('.').unwrap_or(text)).ok()?;
    let is_label = |label: &str| {
        !label.is_empty() && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
    };
    match &host {
        Host::Domain(name) if name.len() > MAX_NAME_BYTES || !name.split('.').all(is_label) => None,
        _ => Some(host),
    }
}

fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => is_public_v4(address),
        IpAddr::V6(address) => is_public_v6(address),
    }
}

fn is_public_v4(address: Ipv4Addr) -> bool {
    !NON_PUBLIC_V4.iter().any(|(block, prefix)| (address.to_bits() ^ block.to_bits()).leading_zeros() >= *prefix)
}

fn is_public_v6(address: Ipv6Addr) -> bool {
    match address.segments() {
        // NAT64 leads to the IPv4 address in the last 32 bits.
        [0x64, 0xff9b, 0, 0, 0, 0, ..] => is_public_v4(Ipv4Addr::from_bits(address.to_bits() as u32)),
        // Protocol assignments such as Teredo, documentation, and 6to4.
        [0x2001, ..0x200 | 0xdb8, ..] | [0x3fff, ..0x1000, ..] | [0x2002, ..] => false,
        [first, ..] => (0x2000..0x4000).contains(&first),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_covers_only_narrower_ones() {
        let covers = |wide: &str, narrow: &str| wide.parse::<NetRule>().unwrap().covers(&narrow.parse().unwrap());
        for (wide, narrow) in [("*", "*.a.org:80"), ("*.a.org", "*.b.a.org"), ("A.org", "a.org:443")] {
            assert!(covers(wide, narrow) && !covers(narrow, wide), "{wide} {narrow}");
        }
        for (one, other) in [("*", "a.org"), ("*.a.org", "b.a.org"), ("*.a.org", "*.ba.org"), ("a.org:1", "a.org:2")] {
            assert!(!covers(one, other) && !covers(other, one), "{one} {other}");
        }
    }

    fn permission(rules: &[&str], host: &str, port: u16) -> Permission {
        let rules: Vec<_> = rules.iter().map(|rule| rule.parse().unwrap()).collect();
        Site::new(host, port).unwrap().permission(&rules)
    }

    #[test]
    fn a_named_host_is_matched_whole_in_any_spelling() {
        assert_eq!(permission(&[], "example.org", 80), Permission::Denied);
        assert_eq!(permission(&["Example.org"], "EXAMPLE.ORG.", 8080), Permission::AnyAddress);
        assert_eq!(permission(&["bücher.example"], "xn--bcher-kva.example", 80), Permission::AnyAddress);
        assert_eq!(permission(&["[::1]"], "[0::1]", 80), Permission::AnyAddress);
        assert_eq!(permission(&["*", "127.0.0.1:81"], "0x7f.1", 81), Permission::AnyAddress);
        assert_eq!(permission(&["example.org"], "www.example.org", 80), Permission::Denied);
        assert_eq!(permission(&["example.org:443"], "example.org", 80), Permission::Denied);
    }

    #[test]
    fn a_wildcard_matches_whole_labels_below_its_domain() {
        assert_eq!(permission(&["*.example.org"], "a.b.example.org", 80), Permission::PublicAddresses);
        assert_eq!(permission(&["*:443"], "example.org", 443), Permission::PublicAddresses);
        for host in ["example.org", "badexample.org", "a.example.org.example.com"] {
            assert_eq!(permission(&["*.example.org"], host, 80), Permission::Denied, "{host}");
        }
    }

    #[test]
    fn a_wildcard_covers_only_public_addresses() {
        let non_public = "0.0.0.0 10.1.2.3 100.64.0.1 127.9.9.9 168.63.129.16 169.254.169.254 172.31.255.255 \
            192.168.0.1 198.19.0.1 224.0.0.1 255.255.255.255 :: ::1 ::10.0.0.1 ::ffff:127.0.0.1 64:ff9b::10.0.0.1 \
            64:ff9b:1::1 2001::1 2001:db8::1 2002:a00:1:: fc00::1 fe80::1 fec0::1 ff02::1";
        for address in non_public.split_whitespace().map(|text| text.parse().unwrap()) {
            assert!(!Permission::PublicAddresses.covers(address), "{address}");
            assert!(Permission::AnyAddress.covers(address), "{address}");
        }
        let public = "9.255.255.255 11.0.0.0 100.128.0.1 172.32.0.0 ::ffff:11.0.0.1 64:ff9b::11.0.0.1 2600::1";
        for address in public.split_whitespace().map(|text| text.parse().unwrap()) {
            assert!(Permission::PublicAddresses.covers(address), "{address}");
            assert!(!Permission::Denied.covers(address), "{address}");
        }
    }

    #[test]
    fn malformed_rules_are_refused() {
        for text in ["", "*.", "a*.org", "*.*.org", "*.10.0.0.1", "::1", "a.org:", "a.org:65536", "a.org/x", "a,b"] {
            assert!(text.parse::<NetRule>().is_err(), "{text}");
        }
    }
}
