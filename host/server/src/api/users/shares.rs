//! Sharing jobs, data sets and plugins.

use axum::Json;
use axum::extract::Path;
use serde::Deserialize;
use taskbag_client::{ResourceKind, ResourceRef, Sharing, UserOperations};
use taskbag_protocol::{Access, UserName};
use utoipa::{IntoParams, ToSchema};

use crate::error::Result;
use crate::state::{Server, Shared};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub struct ResourcePath {
    #[param(inline)]
    kind: ResourceKind,
    name: String,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub struct SharePath {
    #[param(inline)]
    kind: ResourceKind,
    name: String,
    /// A user's name, or `everyone`.
    #[param(value_type = String)]
    user: UserName,
}

/// Who a job, a data set or a plugin is shared with
#[utoipa::path(
    get, path = "/shares/{kind}/{name}", operation_id = "getSharing", params(ResourcePath),
    responses((status = OK, description = "Its owner, and the other users", body = Sharing))
)]
pub async fn show(
    Shared(server): Shared,
    Path(ResourcePath { kind, name }): Path<ResourcePath>,
) -> Result<Json<Sharing>> {
    Ok(Json(server.client.sharing(&ResourceRef { kind, name }).await?))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewShare {
    /// `read` or `write`.
    access: Access,
}

/// Share it with a user
#[utoipa::path(
    put, path = "/shares/{kind}/{name}/{user}", operation_id = "share", params(SharePath), request_body = NewShare,
    responses((status = OK, description = "Its owner, and the other users", body = Sharing))
)]
pub async fn share(
    Shared(server): Shared,
    Path(path): Path<SharePath>,
    Json(new): Json<NewShare>,
) -> Result<Json<Sharing>> {
    set_access(&server, path, Some(new.access)).await
}

/// Stop sharing it with a user
#[utoipa::path(
    delete, path = "/shares/{kind}/{name}/{user}", operation_id = "unshare", params(SharePath),
    responses((status = OK, description = "Its owner, and the other users", body = Sharing))
)]
pub async fn unshare(Shared(server): Shared, Path(path): Path<SharePath>) -> Result<Json<Sharing>> {
    set_access(&server, path, None).await
}

async fn set_access(
    server: &Server,
    SharePath { kind, name, user }: SharePath,
    access: Option<Access>,
) -> Result<Json<Sharing>> {
    let sharing = server.client.share(&ResourceRef { kind, name }, &user, access).await?;
    server.directory.refresh().await;
    Ok(Json(sharing))
}
