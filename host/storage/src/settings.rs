use std::collections::BTreeMap;

/// What opening a store needs besides its location. It holds secrets, so it cannot be printed.
#[derive(Clone, Default)]
pub struct Settings {
    /// Names the Azure account and, unless Entra ID is used, holds its key or a shared access signature.
    pub connection_string: Option<String>,
    /// How to sign in by Entra ID: `workload-identity`, `managed-identity`, `client-secret` or `azure-cli`.
    pub entra_method: Option<String>,
    /// The address of Entra ID, for a cloud other than Azure's public one.
    pub authority_host: Option<String>,
    /// The variables that clients of PostgreSQL and S3 read: `PG*`, `AWS_*`, `HOME` and `USER`.
    pub variables: BTreeMap<String, String>,
}

impl Settings {
    /// Reads `AZURE_STORAGE_CONNECTION_STRING`, `TASKBAG_AZURE_AUTH`, `AZURE_AUTHORITY_HOST` and the
    /// [variables](Self::variables). One that is empty counts as unset.
    pub fn from_env() -> Self {
        let read = |name: &str| std::env::var(name).ok().filter(|value| !value.trim().is_empty());
        let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
        let names =
            names.filter(|name| name.starts_with("PG") || name.starts_with("AWS_") || name == "HOME" || name == "USER");
        Self {
            connection_string: read("AZURE_STORAGE_CONNECTION_STRING"),
            entra_method: read("TASKBAG_AZURE_AUTH"),
            authority_host: read("AZURE_AUTHORITY_HOST"),
            variables: names.filter_map(|name| read(&name).map(|value| (name, value))).collect(),
        }
    }

    pub fn with_connection_string(connection_string: impl Into<String>) -> Self {
        Self { connection_string: Some(connection_string.into()), ..Self::default() }
    }

    /// Adds to the [variables](Self::variables), or replaces them.
    pub fn with_variables<'a>(mut self, variables: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        self.variables.extend(variables.into_iter().map(|(name, value)| (name.into(), value.into())));
        self
    }
}
