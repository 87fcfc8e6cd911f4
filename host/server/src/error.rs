//! Converting an error to a status code and `{"error": "…"}`.

use axum::Json;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use taskbag_client::Error as ClientError;
use utoipa::ToSchema;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug)]
pub struct Error {
    pub status: StatusCode,
    pub message: String,
    /// Whether the command line would exit with the code for wrong usage.
    is_usage: bool,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Error)]
pub struct ErrorBody {
    /// A message for people.
    error: String,
    /// Present if an argument or an option is wrong, as opposed to the data that it names.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[schema(required = false)]
    usage: bool,
}

impl Error {
    pub fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self { status, message: message.into(), is_usage: false }
    }

    pub fn bad_request(message: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    pub fn forbidden(message: impl Into<String>) -> Self {
        Self::new(StatusCode::FORBIDDEN, message)
    }

    pub fn not_found(message: impl Into<String>) -> Self {
        Self::new(StatusCode::NOT_FOUND, message)
    }

    /// A 400, unless the store or the sandbox caused the error.
    pub fn blaming_input(error: anyhow::Error) -> Self {
        Self::classify(&error, StatusCode::BAD_REQUEST)
    }

    fn classify(error: &anyhow::Error, otherwise: StatusCode) -> Self {
        let status = error.chain().find_map(status_of).unwrap_or(otherwise);
        let is_usage = matches!(error.downcast_ref(), Some(ClientError::Usage(_)));
        Self { status, message: format!("{error:#}"), is_usage }
    }
}

impl<E: Into<anyhow::Error>> From<E> for Error {
    fn from(error: E) -> Self {
        Self::classify(&error.into(), StatusCode::INTERNAL_SERVER_ERROR)
    }
}

/// Returns `None` unless `cause` is an error of the client or of a layer below it.
fn status_of(cause: &(dyn std::error::Error + 'static)) -> Option<StatusCode> {
    use taskbag_sandbox::Error::{Incompatible, NeedsNewerHost};
    if let Some(error) = cause.downcast_ref::<ClientError>() {
        return Some(client_status(error));
    }
    if let Some(error) = cause.downcast_ref::<taskbag_protocol::Error>() {
        return Some(client_status(&error.clone().into()));
    }
    cause.downcast_ref::<taskbag_sandbox::Error>().map(|error| match error {
        Incompatible(_) | NeedsNewerHost { .. } => StatusCode::BAD_REQUEST,
        _ => StatusCode::INTERNAL_SERVER_ERROR,
    })
}

fn client_status(error: &ClientError) -> StatusCode {
    match error {
        ClientError::Usage(_) | ClientError::InvalidInput(_) => StatusCode::BAD_REQUEST,
        ClientError::Forbidden(_) => StatusCode::FORBIDDEN,
        ClientError::NotFound(_) => StatusCode::NOT_FOUND,
        ClientError::Conflict(_) => StatusCode::CONFLICT,
        ClientError::Unavailable(_) => StatusCode::SERVICE_UNAVAILABLE,
        ClientError::Failed(_) => StatusCode::INTERNAL_SERVER_ERROR,
    }
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        if self.status.is_server_error() {
            tracing::warn!(error = ?self.message, "a request failed");
        }
        let mut response = (self.status, Json(ErrorBody { error: self.message, usage: self.is_usage })).into_response();
        if self.status == StatusCode::UNAUTHORIZED {
            response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}
