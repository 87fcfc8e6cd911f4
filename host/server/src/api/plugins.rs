//! The registry of plugins.

use axum::Json;
use axum::body::Body;
use axum::extract::{Path, Query, State};
use serde::{Deserialize, Serialize};
use taskbag_bag::Digest;
use taskbag_client::{PluginRef, PluginVersions, Resolved};
use taskbag_sandbox::{Inspection, MOST_COMPONENT_BYTES};

use super::body::Allowance;
use super::check_name;
use crate::Shared;
use crate::error::Result;

/// Reads `NAME` or `NAME@VERSION`, and never a path.
pub fn named(text: &str) -> Result<PluginRef> {
    check_name("a plugin", text.split_once('@').map_or(text, |(name, _)| name))?;
    Ok(PluginRef::named(text)?)
}

pub async fn list(State(server): Shared) -> Result<Json<Vec<PluginVersions>>> {
    Ok(Json(server.client.plugins().await?))
}

#[derive(Serialize)]
pub struct Inspected {
    plugin: String,
    digest: Digest,
    #[serde(flatten)]
    inspection: Inspection,
}

pub async fn inspect(State(server): Shared, Path(plugin): Path<String>) -> Result<Json<Inspected>> {
    let Resolved { component, inspection, .. } = server.client.resolve(&named(&plugin)?).await?;
    Ok(Json(Inspected { plugin: component.label, digest: component.digest, inspection }))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Naming {
    name: Option<String>,
    /// For a component that has no manifest to name it.
    fallback_name: Option<String>,
}

pub async fn push(State(server): Shared, Query(naming): Query<Naming>, body: Body) -> Result<Json<PluginVersions>> {
    naming.name.iter().try_for_each(|name| check_name("a plugin", name))?;
    let _place = server.uploads.acquire().await?;
    let wasm = Allowance::new("a component", MOST_COMPONENT_BYTES).read_whole(body).await?;
    Ok(Json(server.client.push(wasm, naming.name.as_deref(), naming.fallback_name.as_deref()).await?))
}

pub async fn roll_back(State(server): Shared, Path(name): Path<String>) -> Result<Json<PluginVersions>> {
    check_name("a plugin", &name)?;
    Ok(Json(server.client.roll_back(&name).await?))
}
