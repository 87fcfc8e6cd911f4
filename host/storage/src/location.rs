//! The parts of a store's URL, and showing it without its password.

use std::fmt;

/// The parts of `SCHEME://USER:PASSWORD@HOSTS/DATABASE?NAME=VALUE&…`, still percent-encoded. A missing part is empty.
///
/// A general URL parser would refuse PostgreSQL's lists of hosts.
pub(crate) struct UrlParts<'a> {
    scheme: &'a str,
    pub user: &'a str,
    #[cfg_attr(not(feature = "postgres"), expect(dead_code))]
    pub password: &'a str,
    pub hosts: &'a str,
    pub database: &'a str,
    pub parameters: Vec<(&'a str, &'a str)>,
}

impl<'a> UrlParts<'a> {
    /// Returns `None` if the URL is malformed, as it is when a password has a `/` or `?` that is not encoded.
    pub fn split(url: &'a str) -> Option<Self> {
        let cut = |text: &'a str, at| text.split_once(at).unwrap_or((text, ""));
        let (scheme, rest) = url.split_once("://")?;
        let (rest, query) = cut(rest, '?');
        let (authority, database) = cut(rest, '/');
        let (credentials, hosts) = authority.rsplit_once('@').unwrap_or(("", authority));
        let (user, password) = cut(credentials, ':');
        let pairs = query.split('&').filter(|pair| !pair.is_empty());
        let parameters: Vec<_> = pairs.map(|pair| pair.split_once('=')).collect::<Option<_>>()?;
        let is_name = |name: &str| name.chars().all(|c| c.is_ascii_lowercase() || c == '_');
        let is_valid = !database.contains('@')
            && parameters.iter().all(|(name, _)| is_name(name))
            && hosts.split(',').all(|host| split_port(host).1.chars().all(|c| c.is_ascii_digit()));
        is_valid.then_some(Self { scheme, user, password, hosts, database, parameters })
    }
}

/// Leaves the password out.
impl fmt::Display for UrlParts<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { scheme, user, hosts, database, .. } = self;
        let at = if user.is_empty() { "" } else { "@" };
        write!(f, "{scheme}://{user}{at}{hosts}/{database}")?;
        for (index, (name, value)) in self.parameters.iter().filter(|(name, _)| !name.contains("password")).enumerate()
        {
            write!(f, "{}{name}={value}", if index == 0 { '?' } else { '&' })?;
        }
        Ok(())
    }
}

/// Splits `HOST:PORT` or `[IPV6]:PORT`. The port may be empty.
pub(crate) fn split_port(address: &str) -> (&str, &str) {
    match address.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        Some((host, port)) => (host, port.trim_start_matches(':')),
        None => address.split_once(':').unwrap_or((address, "")),
    }
}

pub(crate) fn is_postgres(location: &str) -> bool {
    location.starts_with("postgres://") || location.starts_with("postgresql://")
}

/// A store's location as it may appear in a log or a message.
pub fn without_password(location: &str) -> String {
    if !is_postgres(location) {
        return location.into();
    }
    UrlParts::split(location).map_or_else(|| "postgres://…".into(), |parts| parts.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_password_is_left_out() {
        for (location, shown) in [
            ("postgres://ann:sesame@db:5432/pool", "postgres://ann@db:5432/pool"),
            ("postgresql://ann:ses@m:e@a,[::1]:6/pool", "postgresql://ann@a,[::1]:6/pool"),
            ("postgres:///pool?password=sesame&user=a@b&sslmode=require", "postgres:///pool?user=a@b&sslmode=require"),
            ("postgres://ann:12/sesame@db/pool", "postgres://…"),
            ("postgres://ann:12?sesame@db/pool?sslmode=require", "postgres://…"),
            ("postgres://ann:sesame/pool", "postgres://…"),
            ("azure://pool", "azure://pool"),
            ("a:b@folder", "a:b@folder"),
        ] {
            assert_eq!(without_password(location), shown);
        }
    }
}
