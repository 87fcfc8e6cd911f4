//! The routes of schedules.

use std::sync::Arc;

use utoipa_axum::router::OpenApiRouter;

use crate::state::Server;

pub fn routes() -> OpenApiRouter<Arc<Server>> {
    OpenApiRouter::new()
}
