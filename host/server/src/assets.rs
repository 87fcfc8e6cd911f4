//! The console's files, which are built into the program and need no token.

use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::http::header;
use axum::response::IntoResponse;
use axum::routing::get;

use crate::state::Server;

/// Each file's path in a URL, and its text. The build script lists them.
const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/console_files.rs"));

pub fn routes() -> Router<Arc<Server>> {
    FILES.iter().fold(Router::new().route("/", get(index)), |router, &(path, text)| {
        router.route(path, get(async move || ([(header::CONTENT_TYPE, media_type(path))], text)))
    })
}

async fn index(State(server): State<Arc<Server>>) -> impl IntoResponse {
    let tiles = server.config.base_map.as_ref().map_or("", |map| &map.tiles.origin);
    // Trusted Types make the browser refuse to parse any string as markup.
    let policy = format!(
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob: {tiles}; connect-src 'self'; \
         base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; \
         trusted-types 'none'"
    );
    let headers =
        [(header::CONTENT_TYPE, "text/html; charset=utf-8".into()), (header::CONTENT_SECURITY_POLICY, policy)];
    (headers, include_str!("../console/index.html"))
}

fn media_type(path: &str) -> &'static str {
    match path.rsplit('.').next() {
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    }
}
