//! The routes under `/api/v1`. Each handler's attribute gives its path, and describes it in the OpenAPI document.

mod bags;
mod body;
mod data;
mod events;
mod extract;
mod files;
mod jobs;
mod pipelines;
mod plugins;
mod pool;
mod samples;
mod schedules;
mod submit;
mod tasks;
mod timeline;
mod transfer;
mod users;

use std::sync::Arc;

use axum::extract::DefaultBodyLimit;
use utoipa_axum::router::{OpenApiRouter, UtoipaMethodRouterExt};
use utoipa_axum::routes;

use crate::state::Server;

const MAX_JSON_BYTES: usize = 2 << 20;

pub fn routes() -> OpenApiRouter<Arc<Server>> {
    OpenApiRouter::new()
        .routes(routes!(pool::session))
        .routes(routes!(pool::workers))
        .routes(routes!(pool::demand))
        .routes(routes!(pool::usage))
        .routes(routes!(pool::collect_garbage))
        .routes(routes!(pool::repair))
        .routes(routes!(data::list))
        .routes(routes!(data::upload, data::remove).map(|route| route.layer(DefaultBodyLimit::disable())))
        .routes(routes!(data::add_companions).map(|route| route.layer(DefaultBodyLimit::disable())))
        .routes(routes!(plugins::list, plugins::push))
        .routes(routes!(plugins::inspect, plugins::remove))
        .routes(routes!(plugins::roll_back))
        .routes(routes!(plugins::use_version))
        .routes(routes!(jobs::list::search, submit::submit))
        .routes(routes!(jobs::detail::show, jobs::control::remove))
        .routes(routes!(jobs::request::show))
        .routes(routes!(jobs::detail::info))
        .routes(routes!(jobs::logs::show))
        .routes(routes!(jobs::logs::stream))
        .routes(routes!(tasks::list))
        .routes(routes!(jobs::control::cancel))
        .routes(routes!(jobs::control::retry))
        .routes(routes!(jobs::control::redo))
        .routes(routes!(jobs::control::pause))
        .routes(routes!(jobs::control::resume))
        .routes(routes!(jobs::control::swap))
        .routes(routes!(events::follow))
        .routes(routes!(timeline::show))
        .routes(routes!(samples::predict))
        .routes(routes!(samples::compare))
        .routes(routes!(samples::check))
        .routes(routes!(files::ticket))
        .routes(routes!(files::output))
        .routes(routes!(files::attachment))
        .routes(routes!(files::folder))
        .routes(routes!(files::folder_files))
        .routes(routes!(bags::items::add))
        .routes(routes!(bags::items::add_parsed))
        .routes(routes!(bags::items::close))
        .routes(routes!(bags::results::with_inputs))
        .routes(routes!(bags::results::read))
        .routes(routes!(bags::results::take))
        .routes(routes!(bags::results::acknowledge))
        .merge(pipelines::routes())
        .merge(schedules::routes())
        .merge(transfer::routes())
        .merge(users::routes())
        .layer(DefaultBodyLimit::max(MAX_JSON_BYTES))
}
