//! The HTTP API and the web console. All state is in the store, so a server can be killed at any instant.

mod api;
mod assets;
mod auth;
mod authorize;
mod base_map;
mod connection;
mod error;
mod middleware;
mod monitoring;
mod openapi;
mod state;

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::middleware::from_fn_with_state;
use taskbag_client::StoreClient;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

pub use auth::AllowedHosts;
pub use base_map::{BaseMap, TileUrl};
pub use state::Config;

use crate::auth::Rules;
use crate::connection::{ConnectionHandle, Listener};
use crate::error::Error;
use crate::state::Server;

/// How long requests under way get to finish once the server is told to stop.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(5);

/// Answers requests until `stop` is cancelled.
pub async fn serve(
    listener: TcpListener,
    client: StoreClient,
    config: Config,
    stop: CancellationToken,
) -> std::io::Result<()> {
    let router = router(Arc::new(Server::new(client, config, stop.clone())));
    let serving = axum::serve(Listener(listener), router.into_make_service_with_connect_info::<ConnectionHandle>())
        .with_graceful_shutdown(stop.clone().cancelled_owned());
    let grace_expired = async {
        stop.cancelled().await;
        tokio::time::sleep(SHUTDOWN_GRACE).await;
    };
    tokio::select! {
        outcome = serving => outcome,
        () = grace_expired => Ok(()),
    }
}

/// Each layer applies to the routes above it.
fn router(server: Arc<Server>) -> Router {
    let (router, description) = OpenApiRouter::with_openapi(openapi::base())
        .nest("/api/v1", api::routes())
        .routes(routes!(monitoring::metrics))
        .split_for_parts();
    let rules = Arc::new(Rules::of(&description));
    let (health, health_description) = OpenApiRouter::new().routes(routes!(monitoring::health)).split_for_parts();
    router
        .route_layer(from_fn_with_state((server.clone(), rules), authorize::authorize))
        .merge(assets::routes())
        .merge(openapi::route(description.merge_from(health_description)))
        .fallback(async || Error::not_found("there is no such route: /api/v1/openapi.json lists them all"))
        .layer(from_fn_with_state(server.clone(), middleware::require_own_site))
        // A health probe uses the machine's address, whatever names the server has been given.
        .merge(health)
        .layer(from_fn_with_state(server.clone(), middleware::finish_response))
        .with_state(server)
}
