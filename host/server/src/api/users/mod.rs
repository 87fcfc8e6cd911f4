//! The routes for users, shares and the log of changes.

mod accounts;
mod shares;

use std::sync::Arc;

use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::state::Server;

pub fn routes() -> OpenApiRouter<Arc<Server>> {
    OpenApiRouter::new()
        .routes(routes!(accounts::list, accounts::add))
        .routes(routes!(accounts::set, accounts::remove))
        .routes(routes!(accounts::add_token))
        .routes(routes!(accounts::revoke_token))
        .routes(routes!(accounts::changes))
        .routes(routes!(shares::show))
        .routes(routes!(shares::share, shares::unshare))
}
