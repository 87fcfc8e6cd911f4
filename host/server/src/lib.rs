//! The HTTP API and the web console. All state is in the store, so a server can be killed at any instant.

mod access;
mod api;
mod assets;
mod error;
mod guard;
mod metrics;

use std::sync::Arc;
use std::time::Duration;

use axum::routing::get;
use axum::serve::ListenerExt;
use axum::{Router, middleware};
use taskbag_client::Client;
use tokio::net::TcpListener;
use tokio::sync::{Mutex, Semaphore};
use tokio_util::sync::CancellationToken;

pub use access::{Access, Token};

/// Each holds a part in memory, so further ones wait.
const MOST_UPLOADS_AT_ONCE: usize = 8;
/// How long requests under way get to finish once the server is told to stop.
const GRACE: Duration = Duration::from_secs(5);

pub struct Config {
    pub access: Access,
    /// For a data set with its companions.
    pub most_upload_bytes: u64,
}

/// What every request is given.
struct Server {
    client: Client,
    config: Config,
    uploads: Semaphore,
    /// Held while a request runs tasks in this process, which has room for one sample beside its slots.
    rehearsal: Arc<Mutex<()>>,
    responses: metrics::Responses,
    stop: CancellationToken,
}

type Shared = axum::extract::State<Arc<Server>>;

/// Answers requests until `stop` is cancelled.
pub async fn serve(
    listener: TcpListener,
    client: Client,
    config: Config,
    stop: CancellationToken,
) -> std::io::Result<()> {
    let (uploads, responses) = (Semaphore::new(MOST_UPLOADS_AT_ONCE), metrics::Responses::default());
    let server = Arc::new(Server { client, config, uploads, rehearsal: Arc::default(), responses, stop: stop.clone() });
    // Progress comes in small writes, which should not wait for company.
    let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
    let serving = axum::serve(listener, router(server)).with_graceful_shutdown(stop.clone().cancelled_owned());
    let out_of_grace = async {
        stop.cancelled().await;
        tokio::time::sleep(GRACE).await;
    };
    tokio::select! {
        outcome = serving => outcome,
        () = out_of_grace => Ok(()),
    }
}

fn router(server: Arc<Server>) -> Router {
    let private = Router::new().nest("/api/v1", api::routes()).route("/metrics", get(metrics::report));
    private
        .layer(middleware::from_fn_with_state(server.clone(), guard::require_token))
        .merge(assets::routes())
        .fallback(async || error::Error::not_found("nothing is here: /api/v1/openapi.json lists what there is"))
        .layer(middleware::from_fn_with_state(server.clone(), guard::require_own_site))
        // Probes come by the address of the machine, whatever names the server goes by.
        .route("/healthz", get(metrics::health))
        .layer(middleware::from_fn_with_state(server.clone(), guard::finish))
        .with_state(server)
}
