//! Reading a request's job, and its durations.

use std::time::Duration;

use axum::Extension;
use axum::extract::FromRequestParts;
use axum::extract::rejection::ExtensionRejection;
use axum::http::request::Parts;
use taskbag_protocol::JobHandle;
use utoipa::IntoParams;

use crate::authorize::AuthorizedJob;
use crate::error::{Error, Result};

#[derive(IntoParams)]
#[into_params(parameter_in = Path)]
pub struct JobPath {
    /// The job's id, a unique prefix of that, its name, or `last`.
    #[expect(dead_code, reason = "only the OpenAPI document uses it")]
    job: String,
}

/// The job that the request's path names, which the caller may use as the route's rule says. It may not exist.
pub struct JobInPath(pub JobHandle);

impl<S: Sync> FromRequestParts<S> for JobInPath {
    type Rejection = ExtensionRejection;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Self::Rejection> {
        Extension::from_request_parts(parts, &()).await.map(|Extension(AuthorizedJob(handle))| Self(handle))
    }
}

/// `field` names the number in an error.
pub fn parse_seconds(field: &str, seconds: Option<f64>) -> Result<Option<Duration>> {
    let duration = seconds.map(Duration::try_from_secs_f64).transpose();
    duration.map_err(|why| Error::bad_request(format!("{field}: {why}")))
}
