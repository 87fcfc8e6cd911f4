//! Users, their tokens, and the log of changes.

use axum::Json;
use axum::extract::{Path, Query};
use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use taskbag_client::{ChangePage, NewToken, UserInfo, UserOperations};
use taskbag_protocol::{UserName, UserSettings};
use utoipa::{IntoParams, ToSchema};

use crate::error::{Error, Result};
use crate::state::Shared;

const DEFAULT_CHANGES_LISTED: usize = 100;

#[derive(Serialize, ToSchema)]
pub struct UserList {
    users: Vec<UserInfo>,
}

/// List the users
#[utoipa::path(
    get, path = "/users", operation_id = "listUsers",
    responses((status = OK, description = "The users, by name", body = UserList))
)]
pub async fn list(Shared(server): Shared) -> Result<Json<UserList>> {
    Ok(Json(UserList { users: server.client.users().await? }))
}

#[derive(Deserialize, ToSchema)]
pub struct NewUser {
    name: UserName,
    /// Read separately, because a flattened struct cannot refuse unknown fields.
    #[serde(flatten)]
    #[schema(value_type = UserSettings)]
    settings: Value,
}

/// Add a user
#[utoipa::path(
    post, path = "/users", operation_id = "addUser", request_body = NewUser,
    responses((status = CREATED, description = "The user's first token", body = NewToken))
)]
pub async fn add(Shared(server): Shared, Json(new): Json<NewUser>) -> Result<(StatusCode, Json<NewToken>)> {
    let settings = serde_json::from_value(new.settings).map_err(|why| Error::bad_request(why.to_string()))?;
    let token = server.client.add_user(&new.name, settings).await?;
    server.directory.refresh().await;
    Ok((StatusCode::CREATED, Json(token)))
}

/// Replace a user's role, grants and limits
#[utoipa::path(
    put, path = "/users/{name}", operation_id = "setUser", params(("name" = String, Path)), request_body = UserSettings,
    responses((status = OK, description = "The user", body = UserInfo))
)]
pub async fn set(
    Shared(server): Shared,
    Path(name): Path<UserName>,
    Json(settings): Json<UserSettings>,
) -> Result<Json<UserInfo>> {
    let user = server.client.set_user(&name, settings).await?;
    server.directory.refresh().await;
    Ok(Json(user))
}

/// Delete a user, with their tokens and schedules
#[utoipa::path(
    delete, path = "/users/{name}", operation_id = "removeUser", params(("name" = String, Path)),
    responses((status = NO_CONTENT, description = "The user is deleted"))
)]
pub async fn remove(Shared(server): Shared, Path(name): Path<UserName>) -> Result<StatusCode> {
    server.client.remove_user(&name).await?;
    server.directory.refresh().await;
    Ok(StatusCode::NO_CONTENT)
}

/// Give a user another token
#[utoipa::path(
    post, path = "/users/{name}/tokens", operation_id = "addToken", params(("name" = String, Path)),
    responses((status = CREATED, description = "The token", body = NewToken))
)]
pub async fn add_token(Shared(server): Shared, Path(name): Path<UserName>) -> Result<(StatusCode, Json<NewToken>)> {
    let token = server.client.add_token(&name).await?;
    server.directory.refresh().await;
    Ok((StatusCode::CREATED, Json(token)))
}

/// Revoke a token
#[utoipa::path(
    delete, path = "/users/{name}/tokens/{id}", operation_id = "revokeToken",
    params(("name" = String, Path), ("id" = String, Path)),
    responses((status = NO_CONTENT, description = "It is revoked"))
)]
pub async fn revoke_token(Shared(server): Shared, Path((name, id)): Path<(UserName, String)>) -> Result<StatusCode> {
    server.client.revoke_token(&name, &id).await?;
    server.directory.refresh().await;
    Ok(StatusCode::NO_CONTENT)
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ChangeQuery {
    /// The `next` of the page before.
    after: Option<String>,
    /// From 1 to 10,000, and 100 if left out.
    limit: Option<usize>,
}

/// Who changed what
#[utoipa::path(
    get, path = "/changes", operation_id = "listChanges", params(ChangeQuery),
    responses((status = OK, description = "A page of changes", body = ChangePage))
)]
pub async fn changes(Shared(server): Shared, Query(query): Query<ChangeQuery>) -> Result<Json<ChangePage>> {
    Ok(Json(server.client.changes(query.after.as_deref(), query.limit.unwrap_or(DEFAULT_CHANGES_LISTED)).await?))
}
