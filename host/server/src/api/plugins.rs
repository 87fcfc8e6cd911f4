//! The registry of plugins.

use axum::Json;
use axum::body::Body;
use axum::extract::{Path, Query};
use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use taskbag_client::{Client, PluginRef, PluginVersions, Resolved, check_owned_name};
use taskbag_protocol::Access;
use taskbag_sandbox::{Inspection, MAX_COMPONENT_BYTES, Manifest};
use utoipa::{IntoParams, ToSchema};

use super::body::{Binary, BodyLimit};
use crate::error::{Error, Result};
use crate::state::{Server, Shared};

/// List the plugins
#[utoipa::path(
    get, path = "/plugins", operation_id = "listPlugins",
    responses((status = OK, description = "The plugins and their versions", body = Vec<PluginVersions>))
)]
pub async fn list(Shared(server): Shared) -> Result<Json<Vec<PluginVersions>>> {
    Ok(Json(server.client.plugins().await?))
}

#[derive(Serialize, ToSchema)]
pub struct Component {
    plugin: String,
    digest: String,
    /// As docs/reference/plugin-interface.md describes it. Null if the component only fills imports.
    #[schema(value_type = Option<Object>, required)]
    manifest: Option<Manifest>,
    imports: Vec<String>,
    exports: Vec<String>,
    /// Whether it is a WASI command.
    is_command: bool,
}

/// Describe NAME or NAME@VERSION
#[utoipa::path(
    get, path = "/plugins/{plugin}", operation_id = "inspectPlugin", params(("plugin" = String, Path)),
    responses((status = OK, description = "Its manifest and interfaces", body = Component))
)]
pub async fn inspect(Shared(server): Shared, Path(plugin): Path<String>) -> Result<Json<Component>> {
    let Resolved { component, inspection, .. } = server.client.resolve(&PluginRef::named(&plugin)?).await?;
    let Inspection { manifest, imports, exports, is_command } = inspection;
    Ok(Json(Component {
        plugin: component.label,
        digest: component.digest.to_string(),
        manifest,
        imports,
        exports,
        is_command,
    }))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct PushQuery {
    /// Instead of the name in its manifest.
    name: Option<String>,
    /// For a component that has no manifest to name it.
    fallback_name: Option<String>,
    /// Without it, the answer is 409 if the current version is a component of another kind.
    #[serde(default)]
    force: bool,
}

/// Make a component the next version of its name
#[utoipa::path(
    post, path = "/plugins", operation_id = "pushPlugin", params(PushQuery),
    request_body(content((Binary = "application/wasm"))),
    responses((status = OK, description = "The plugin", body = PluginVersions))
)]
pub async fn push(Shared(server): Shared, Query(query): Query<PushQuery>, body: Body) -> Result<Json<PluginVersions>> {
    query.name.iter().try_for_each(|name| check_owned_name("a plugin", name))?;
    let _permit = server.uploads.acquire().await?;
    let wasm = BodyLimit::new("a component", MAX_COMPONENT_BYTES).read_whole(body).await?;
    changed(
        &server,
        "push",
        server.client.push(wasm, query.name.as_deref(), query.fallback_name.as_deref(), query.force).await?,
    )
    .await
}

/// Point NAME at the version that was in use before
///
/// With NAME@VERSION, the answer is 409 unless that is the version to return to.
#[utoipa::path(
    post, path = "/plugins/{plugin}/rollback", operation_id = "rollBackPlugin", params(("plugin" = String, Path)),
    responses((status = OK, description = "The plugin", body = PluginVersions))
)]
pub async fn roll_back(Shared(server): Shared, Path(plugin): Path<String>) -> Result<Json<PluginVersions>> {
    let PluginRef::Named { name, version } = PluginRef::named(&plugin)? else {
        return Err(Error::bad_request("write NAME or NAME@VERSION"));
    };
    changed(&server, "roll back to", server.client.roll_back(&name, version).await?).await
}

/// Make NAME@VERSION the current version of its name
#[utoipa::path(
    post, path = "/plugins/{plugin}/use", operation_id = "usePluginVersion", params(("plugin" = String, Path)),
    responses((status = OK, description = "The plugin", body = PluginVersions))
)]
pub async fn use_version(Shared(server): Shared, Path(plugin): Path<String>) -> Result<Json<PluginVersions>> {
    let PluginRef::Named { name, version: Some(version) } = PluginRef::named(&plugin)? else {
        return Err(Error::bad_request("write NAME@VERSION"));
    };
    changed(&server, "use", server.client.use_version(&name, version).await?).await
}

/// Delete NAME with all its versions
#[utoipa::path(
    delete, path = "/plugins/{plugin}", operation_id = "removePlugin", params(("plugin" = String, Path)),
    responses((status = NO_CONTENT, description = "It is deleted"))
)]
pub async fn remove(Shared(server): Shared, Path(name): Path<String>) -> Result<StatusCode> {
    let full_name = server.client.plugin_name(&name, Access::Write).await?;
    server.client.remove_plugin(&name).await?;
    server.directory.refresh().await;
    server.client.log_change("remove", format!("plugin {full_name}")).await;
    Ok(StatusCode::NO_CONTENT)
}

async fn changed(server: &Server, action: &str, plugin: PluginVersions) -> Result<Json<PluginVersions>> {
    server.client.log_change(action, format!("plugin {}", plugin.plugin)).await;
    Ok(Json(plugin))
}
