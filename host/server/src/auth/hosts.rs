//! The host names that the server answers to.

use std::net::IpAddr;

use axum::http::uri::Authority;

pub struct AllowedHosts {
    /// Names that requests may be addressed to, besides `localhost` and `address`.
    pub names: Vec<String>,
    /// The address that the server listens on.
    pub address: IpAddr,
}

impl AllowedHosts {
    /// Guards against DNS rebinding, in which another site points a name of its own at this machine.
    pub(crate) fn includes(&self, host: &Authority) -> bool {
        let name = host.host().trim_matches(['[', ']']);
        let is_own =
            |address: IpAddr| address.is_loopback() || address == self.address || self.address.is_unspecified();
        name.parse().is_ok_and(is_own)
            || self.names.iter().map(String::as_str).chain(["localhost"]).any(|known| known.eq_ignore_ascii_case(name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_is_known_by_a_listed_name_or_an_address_listened_on() {
        let knows = |address: &str, host: &str| {
            let hosts = AllowedHosts { names: vec!["Pool.example".into()], address: address.parse().unwrap() };
            hosts.includes(&host.parse().unwrap())
        };
        for host in ["localhost:80", "127.0.0.1", "[::1]:8080", "pool.EXAMPLE:443"] {
            assert!(knows("127.0.0.1", host), "{host}");
        }
        for host in ["other.example", "localhost.example", "127.0.0.1.example", "192.0.2.1"] {
            assert!(!knows("127.0.0.1", host), "{host}");
        }
        assert!(knows("0.0.0.0", "192.0.2.1:8080"));
        assert!(!knows("0.0.0.0", "other.example"));
    }
}
