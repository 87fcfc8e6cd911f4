//! The OpenAPI document. Its paths and schemas come from the handlers, and this adds what they all share.

use std::sync::Arc;

use axum::routing::get;
use axum::{Json, Router};
use utoipa::OpenApi as _;
use utoipa::openapi::security::{ApiKey, ApiKeyValue, Http, HttpAuthScheme, SecurityScheme};
use utoipa::openapi::{Content, OpenApi, Ref, ResponseBuilder};

use crate::error::ErrorBody;
use crate::state::Server;

#[derive(utoipa::OpenApi)]
#[openapi(
    info(title = "Taskbag", version = "1", description = "docs/reference/access.md says who may use each route."),
    security(("token" = [])),
    components(schemas(ErrorBody))
)]
struct Base;

/// The document without any paths.
pub fn base() -> OpenApi {
    let mut document = Base::openapi();
    let components = document.components.get_or_insert_default();
    components.add_security_scheme("token", SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer)));
    components.add_security_scheme("ticket", SecurityScheme::ApiKey(ApiKey::Query(ApiKeyValue::new("ticket"))));
    let error = ResponseBuilder::new()
        .description("The request was refused, or it failed.")
        .content("application/json", Content::new(Some(Ref::from_schema_name("Error"))));
    components.responses.insert("Error".into(), error.build().into());
    document
}

/// Serves `document`, with the error response added to every operation.
pub fn route(mut document: OpenApi) -> Router<Arc<Server>> {
    for path in document.paths.paths.values_mut() {
        for operation in [&mut path.get, &mut path.put, &mut path.post, &mut path.delete].into_iter().flatten() {
            operation.responses.responses.insert("default".into(), Ref::from_response_name("Error").into());
        }
    }
    let document = Arc::new(document);
    Router::new().route("/api/v1/openapi.json", get(async move || Json(document)))
}
