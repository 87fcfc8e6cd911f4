//! The routes by which the command line moves large files: resumable uploads, and outputs by option.

mod outputs;
mod uploads;

use std::sync::Arc;

use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::state::Server;

pub fn routes() -> OpenApiRouter<Arc<Server>> {
    OpenApiRouter::new()
        .routes(routes!(uploads::start, uploads::cancel))
        .routes(routes!(uploads::put_part))
        .routes(routes!(uploads::finish))
        .routes(routes!(outputs::list))
        .routes(routes!(outputs::download))
}
