//! The console's files and the API's description, which are built into the program and need no token.

use std::sync::Arc;

use axum::Router;
use axum::http::header;
use axum::routing::get;

use crate::Server;

macro_rules! console_files {
    ($($path:literal)*) => {
        &[$((concat!("/console/", $path), include_str!(concat!("../console/", $path)))),*]
    };
}

const CONSOLE: &[(&str, &str)] = console_files! {
    "icon.svg" "main.js"
    "form/field.js" "form/options.js" "form/prediction.js" "form/settings.js"
    "job/change-code.js" "job/panels.js" "job/timeline.js"
    "lib/api.js" "lib/catalog.js" "lib/dom.js" "lib/endings.js" "lib/format.js" "lib/uploads.js" "lib/widgets.js"
    "map/camera.js" "map/gestures.js" "map/painter.js" "map/source.js" "map/view.js"
    "pages/data.js" "pages/job.js" "pages/jobs.js" "pages/new-job.js" "pages/plugins.js" "pages/sign-in.js"
    "pages/workers.js"
    "style/controls.css" "style/job.css" "style/layout.css" "style/theme.css"
};

const DOCUMENTS: [(&str, &str); 2] =
    [("/", include_str!("../console/index.html")), ("/api/v1/openapi.json", include_str!("../openapi.json"))];

pub fn routes() -> Router<Arc<Server>> {
    CONSOLE.iter().chain(&DOCUMENTS).fold(Router::new(), |router, &(path, text)| {
        router.route(path, get(async move || ([(header::CONTENT_TYPE, media_type(path))], text)))
    })
}

fn media_type(path: &str) -> &'static str {
    match path.rsplit('.').next() {
        Some("css") => "text/css; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("json") => "application/json",
        Some("svg") => "image/svg+xml",
        _ => "text/html; charset=utf-8",
    }
}
