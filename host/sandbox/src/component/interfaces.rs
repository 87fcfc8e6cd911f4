//! The names of interfaces, and which of them the host offers.

use semver::Version;

use crate::Error;

/// What a task plugin exports.
pub(crate) const PLUGIN_INTERFACE: &str = "taskbag:task/plugin@1.0.0";

/// What a plugin may also export, to say when two runs count as equal.
pub(crate) const MEASURES_INTERFACE: &str = "taskbag:compare/measures@1.0.0";
/// What a WASI 0.2 command exports.
pub(crate) const COMMAND_INTERFACE: &str = "wasi:cli/run@0.2.0";

const OWN_PACKAGES: [(&str, Version); 5] = [
    ("taskbag:task", Version::new(1, 0, 0)),
    ("taskbag:ranks", Version::new(1, 0, 0)),
    ("taskbag:net", Version::new(1, 0, 0)),
    ("taskbag:folders", Version::new(1, 0, 0)),
    ("taskbag:ranges", Version::new(1, 0, 0)),
];
const WASI_PACKAGES: [&str; 7] =
    ["wasi:cli", "wasi:clocks", "wasi:filesystem", "wasi:http", "wasi:io", "wasi:random", "wasi:sockets"];
const WASI_VERSION: Version = Version::new(0, 2, 12);

/// Lists the host's packages, for error messages.
pub(crate) fn offered() -> String {
    let wasi = WASI_PACKAGES.join(", ");
    let own = OWN_PACKAGES.map(|(package, version)| format!("{package}@{version}")).join(", ");
    format!("{own} and WASI {WASI_VERSION} ({wasi})")
}

/// The name that manifests and `--with` use: `clipper` for `taskbag:clipper/clipper@1.0.0`.
pub(crate) fn short_name(interface: &str) -> &str {
    let unversioned = interface.split_once('@').map_or(interface, |(name, _)| name);
    unversioned.rsplit_once('/').map_or(unversioned, |(_, name)| name)
}

/// An interface from one of the host's packages, at any version.
pub(crate) struct HostInterface<'a> {
    name: &'a str,
    package: &'a str,
    wanted: Option<Version>,
    offered: Version,
}

impl<'a> HostInterface<'a> {
    /// Returns `None` for an interface of another package.
    pub fn parse(name: &'a str) -> Option<Self> {
        let (package, rest) = name.split_once('/')?;
        let own = OWN_PACKAGES.into_iter().find(|(own, _)| *own == package).map(|(_, version)| version);
        let offered = own.or(WASI_PACKAGES.contains(&package).then_some(WASI_VERSION))?;
        let wanted = rest.split_once('@').and_then(|(_, version)| version.parse().ok());
        Some(Self { name, package, wanted, offered })
    }

    pub fn is_newer(&self) -> bool {
        self.wanted.as_ref().is_some_and(|wanted| *wanted > self.offered)
    }

    /// Toolchains move to WASI's patch releases without using what those add, so there the linker decides.
    pub fn is_too_new(&self) -> bool {
        let series = |version: &Version| (version.major, version.minor);
        self.wanted.as_ref().is_some_and(|wanted| series(wanted) > series(&self.offered))
    }

    pub fn needs_newer_host(&self) -> Error {
        Error::NeedsNewerHost { wanted: self.name.to_owned(), offered: format!("{}@{}", self.package, self.offered) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_names_drop_the_package_and_the_version() {
        assert_eq!(short_name("taskbag:clipper/clipper@1.0.0"), "clipper");
        assert_eq!(short_name("acme:tools/scorer"), "scorer");
        assert_eq!(short_name("scorer"), "scorer");
    }

    #[test]
    fn only_a_later_series_is_too_new() {
        let is_too_new = |name| HostInterface::parse(name).map(|interface| interface.is_too_new());
        assert_eq!(is_too_new(PLUGIN_INTERFACE), Some(false));
        assert_eq!(is_too_new("taskbag:task/task@1.1.0"), Some(true));
        assert_eq!(is_too_new("wasi:io/poll@0.2.0"), Some(false));
        assert_eq!(is_too_new("wasi:io/poll@0.2.99"), Some(false));
        assert_eq!(is_too_new("wasi:cli/stdout@0.3.0"), Some(true));
        assert_eq!(is_too_new("wasi:keyvalue/store@0.2.0"), None);
    }
}
