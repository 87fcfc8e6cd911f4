//! The parameters of a connection. Each comes from the URL, or else from its variable, or else has a default.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;

use crate::Settings;
use crate::location::{UrlParts, split_port};

const DEFAULT_PORT: u16 = 5432;
const DEFAULT_POOL_SIZE: usize = 8;
const MAX_POOL_SIZE: usize = 256;
const SOCKET_FOLDER: &str = "/var/run/postgresql";

const VARIABLES: [(&str, &str); 16] = [
    ("host", "PGHOST"),
    ("hostaddr", "PGHOSTADDR"),
    ("port", "PGPORT"),
    ("dbname", "PGDATABASE"),
    ("user", "PGUSER"),
    ("password", "PGPASSWORD"),
    ("passfile", "PGPASSFILE"),
    ("options", "PGOPTIONS"),
    ("application_name", "PGAPPNAME"),
    ("connect_timeout", "PGCONNECT_TIMEOUT"),
    ("channel_binding", "PGCHANNELBINDING"),
    ("sslmode", "PGSSLMODE"),
    ("sslnegotiation", "PGSSLNEGOTIATION"),
    ("sslrootcert", "PGSSLROOTCERT"),
    ("sslcert", "PGSSLCERT"),
    ("sslkey", "PGSSLKEY"),
];

/// With these, a broken link is noticed in about 15 s, whether or not a statement is under way.
const DEFAULTS: [(&str, &str); 6] = [
    ("application_name", "taskbag"),
    ("connect_timeout", "10"),
    ("keepalives_idle", "5"),
    ("keepalives_interval", "5"),
    ("keepalives_retries", "2"),
    ("tcp_user_timeout", "15000"),
];

/// The parameters that the driver is not given, because this module or a neighbour acts on them.
const OWN: [&str; 10] = [
    "host",
    "port",
    "passfile",
    "sslmode",
    "sslrootcert",
    "sslcert",
    "sslkey",
    "schema",
    "pool_size",
    "target_session_attrs",
];

/// It holds the password, so it cannot be printed. Errors are texts that say what to change.
pub struct Parameters {
    values: BTreeMap<String, String>,
    home: Option<PathBuf>,
}

impl Parameters {
    pub fn parse(url: &str, Settings { variables, .. }: &Settings) -> Result<Self, String> {
        let parts = UrlParts::split(url).ok_or(
            "it is not of the form postgres://USER:PASSWORD@HOST:PORT/DATABASE?NAME=VALUE; \
             in a password, write / as %2F and ? as %3F, or use PGPASSWORD",
        )?;
        let (hosts, ports): (Vec<_>, Vec<_>) = parts.hosts.split(',').map(split_port).unzip();
        let (hosts, ports) = (hosts.join(","), ports.join(","));
        let placed = [
            ("user", parts.user),
            ("password", parts.password),
            ("dbname", parts.database),
            ("host", &hosts),
            ("port", &ports),
        ];

        // Later sources replace earlier ones.
        let mut values = BTreeMap::from(DEFAULTS.map(|(name, value)| (name.to_owned(), value.to_owned())));
        for (name, variable) in [("user", "USER")].into_iter().chain(VARIABLES) {
            values.extend(variables.get(variable).map(|value| (name.to_owned(), value.clone())));
        }
        for (name, value) in
            placed.into_iter().filter(|(_, value)| !value.trim_matches(',').is_empty()).chain(parts.parameters)
        {
            let value = percent_decode_str(value).decode_utf8().map_err(|_| format!("its {name} is not UTF-8"))?;
            // The driver has another name for this one than libpq has.
            values.insert(name.replace("keepalives_count", "keepalives_retries"), value.into_owned());
        }
        if variables.contains_key("PGSERVICE") && !values.contains_key("host") {
            return Err("PGSERVICE is not supported: name the host in the URL or in PGHOST".into());
        }
        Ok(Self { values, home: variables.get("HOME").map(PathBuf::from) })
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.values.get(name).map(String::as_str)
    }

    /// The file that the parameter names, or else the one at `default` in the home folder, if that exists.
    pub fn file(&self, name: &str, default: &str) -> Option<PathBuf> {
        self.get(name)
            .map(PathBuf::from)
            .or_else(|| Some(self.home.as_ref()?.join(default)).filter(|file| file.exists()))
    }

    /// The name is safe to put between either kind of quotes in SQL.
    pub fn schema(&self) -> Result<String, String> {
        let name = self.get("schema").unwrap_or("taskbag");
        let is_valid = (1..=63).contains(&name.len()) && name.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '_'));
        if is_valid {
            Ok(name.into())
        } else {
            Err("its schema must be 1 to 63 lower-case letters, digits and `_`".into())
        }
    }

    pub fn pool_size(&self) -> Result<usize, String> {
        let size = self.get("pool_size").map_or(Some(DEFAULT_POOL_SIZE), |size| size.parse().ok());
        size.filter(|size| (1..=MAX_POOL_SIZE).contains(size))
            .ok_or(format!("its pool_size must be from 1 to {MAX_POOL_SIZE}"))
    }

    /// Each host, or folder of a socket, with its port.
    pub fn addresses(&self) -> Result<Vec<(&str, u16)>, String> {
        let default_host = if Path::new(SOCKET_FOLDER).is_dir() { SOCKET_FOLDER } else { "localhost" };
        let hosts: Vec<_> = self.get("host").or(self.get("hostaddr")).unwrap_or(default_host).split(',').collect();
        let ports = self.get("port").unwrap_or_default().split(',');
        let ports = ports.map(|port| if port.is_empty() { Ok(DEFAULT_PORT) } else { port.parse() });
        let ports: Vec<_> = ports.collect::<Result<_, _>>().map_err(|_| "its port is not a number up to 65535")?;
        if ports.len() != 1 && ports.len() != hosts.len() {
            return Err("give one port, or one for each host".into());
        }
        Ok(hosts.into_iter().zip(ports.into_iter().cycle()).collect())
    }

    /// The parameters that the driver acts on, in its `NAME='VALUE'` form.
    pub fn for_driver(&self) -> String {
        let passed = self.values.iter().filter(|(name, _)| !OWN.contains(&name.as_str()));
        passed.map(|(name, value)| format!("{name}='{}' ", value.replace('\\', r"\\").replace('\'', r"\'"))).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(url: &str, variables: &[(&str, &str)]) -> Parameters {
        Parameters::parse(url, &Settings::default().with_variables(variables.iter().copied())).unwrap()
    }

    #[test]
    fn the_url_comes_before_the_variables() {
        let variables =
            [("PGHOST", "far"), ("PGPORT", "7"), ("PGUSER", "bob"), ("USER", "root"), ("PGDATABASE", "old")];
        let parameters = parse("postgres://near/pool", &variables);
        assert_eq!(parameters.addresses().unwrap(), [("near", 7)]);
        assert_eq!([parameters.get("user"), parameters.get("dbname")], [Some("bob"), Some("pool")]);
        assert_eq!(parse("postgres://", &variables).addresses().unwrap(), [("far", 7)]);
    }

    #[test]
    fn hosts_may_be_names_addresses_or_sockets() {
        let parameters = parse("postgres://a:1,[::1],%2Frun%2Fdb:3/pool", &[]);
        assert_eq!(parameters.addresses().unwrap(), [("a", 1), ("::1", 5432), ("/run/db", 3)]);
        assert_eq!(parse("postgres:///pool?host=/run/db", &[]).addresses().unwrap(), [("/run/db", 5432)]);
    }

    #[test]
    fn a_password_reaches_the_driver_unchanged() {
        let config: tokio_postgres::Config =
            parse(r"postgres://ann:a'%20b\%2F@c+@db", &[]).for_driver().parse().unwrap();
        assert_eq!(config.get_password().unwrap(), br"a' b\/@c+");
    }
}
