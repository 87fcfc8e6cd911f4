//! The state of a client that works through a server.

use std::path::Path;

use serde::Deserialize;
use taskbag_protocol::{Component, Digest};
use taskbag_sandbox::{Inspection, Sandbox};

use super::connection::{Connection, json};
use crate::error::Result;
use crate::types::plugin::{PluginRef, Resolved};

/// A [`Client`](crate::Client) that has only a server's URL and a token. Clones share their connections.
#[derive(Clone)]
pub struct ServerClient {
    pub(super) api: Connection,
    /// Only reads the manifests of components on this machine.
    sandbox: Sandbox,
}

#[derive(Deserialize)]
struct Inspected {
    plugin: String,
    digest: Digest,
    #[serde(flatten)]
    inspection: Inspection,
}

impl ServerClient {
    /// Makes no request. `authorities` is a PEM file of certificate authorities to trust besides the public ones.
    pub fn new(url: &str, token: &str, authorities: Option<&Path>, sandbox: Sandbox) -> Result<Self> {
        Ok(Self { api: Connection::new(url, token, authorities)?, sandbox })
    }

    /// Whether the token travels unencrypted to another machine.
    pub fn is_insecure(&self) -> bool {
        self.api.is_insecure()
    }

    pub(super) async fn find_component(&self, plugin: &PluginRef) -> Result<Resolved> {
        let text = match plugin {
            PluginRef::File(path) => return Resolved::of_file(&self.sandbox, path).await,
            stored => stored.to_string(),
        };
        let Inspected { plugin: label, digest, inspection } = json(self.api.get(&["plugins", &text])).await?;
        // Requests name the component by its label, so that keeps the owner as the user wrote it.
        let label = match (plugin, label.rsplit_once('@')) {
            (PluginRef::Named { name, .. }, Some((_, version))) => format!("{name}@{version}"),
            _ => text,
        };
        let component = Component { label, digest };
        Ok(Resolved { component, inspection, wasm: Default::default(), is_bundled: false, is_stored: true })
    }
}
