//! `/api/v1`, as `openapi.json` describes it. Fields and routes are only ever added.

mod bags;
mod body;
mod data;
mod events;
mod files;
mod jobs;
mod plugins;
mod pool;
mod rehearsals;
mod submit;
mod timeline;

use std::sync::Arc;

use axum::Router;
use axum::extract::{DefaultBodyLimit, FromRequestParts, Path};
use axum::http::request::Parts;
use axum::routing::{get, post, put};
use serde::Deserialize;
use taskbag_bag::Bag;

pub use self::jobs::statuses;
use crate::Server;
use crate::error::{Error, Result};

const MOST_JSON_BYTES: usize = 2 << 20;

pub fn routes() -> Router<Arc<Server>> {
    Router::new()
        .route("/session", get(pool::session))
        .route("/workers", get(pool::workers))
        .route("/demand", get(pool::demand))
        .route("/predict", post(rehearsals::predict))
        .route("/data", get(data::list))
        .route("/data/{name}", put(data::upload).delete(data::remove).layer(DefaultBodyLimit::disable()))
        .route("/plugins", get(plugins::list).post(plugins::push))
        .route("/plugins/{plugin}", get(plugins::inspect))
        .route("/plugins/{plugin}/rollback", post(plugins::roll_back))
        .route("/jobs", get(jobs::list).post(submit::submit))
        .route("/jobs/{job}", get(jobs::show).delete(jobs::remove))
        .route("/jobs/{job}/events", get(events::follow))
        .route("/jobs/{job}/timeline", get(timeline::show))
        .route("/jobs/{job}/logs", get(jobs::logs))
        .route("/jobs/{job}/cancel", post(jobs::cancel))
        .route("/jobs/{job}/retry", post(jobs::retry))
        .route("/jobs/{job}/swap", post(jobs::swap))
        .route("/jobs/{job}/compare", post(rehearsals::compare))
        .route("/jobs/{job}/ticket", get(files::ticket))
        .route("/jobs/{job}/files/{name}", get(files::output))
        .route("/jobs/{job}/attachments/{name}", get(files::attachment))
        .route("/jobs/{job}/items", post(bags::add))
        .route("/jobs/{job}/results", get(bags::results))
        .route("/jobs/{job}/take", post(bags::take))
        .route("/jobs/{job}/close", post(bags::close))
        .layer(DefaultBodyLimit::max(MOST_JSON_BYTES))
}

/// The job that a path names.
struct InPath(Bag);

impl FromRequestParts<Arc<Server>> for InPath {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, server: &Arc<Server>) -> Result<Self> {
        #[derive(Deserialize)]
        struct Named {
            job: String,
        }
        let path = Path::<Named>::from_request_parts(parts, server).await;
        Ok(Self(server.client.bag(&path.map_err(|why| Error::mistake(why.body_text()))?.job)?))
    }
}

/// A name that no state of the store could make right is a mistake, not a conflict.
fn check_name(what: &str, name: &str) -> Result<()> {
    taskbag_bag::check_name(what, name).map_err(|why| Error::mistake(why.to_string()))
}
