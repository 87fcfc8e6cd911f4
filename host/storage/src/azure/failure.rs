//! Why a request failed, in words that hold no secret.

use std::fmt;

use azure_core::error::ErrorKind;

use crate::Error;

#[derive(Debug, Clone)]
pub(super) struct Failure {
    /// The service and its host, never a whole URL: that may hold a signature.
    pub service: String,
    pub cause: Cause,
    /// Whether an earlier try of the same request may have taken effect.
    pub repeated: bool,
}

#[derive(Debug, Clone)]
pub(super) enum Cause {
    /// The service answered with an error status, and its own code for the error.
    Status(u16, String),
    /// No whole answer came.
    Network(String),
    /// Entra ID gave no token.
    SignIn(String),
    /// The answer was not one that the service gives.
    Garbled(String),
}

impl Failure {
    pub fn new(service: &str, cause: Cause) -> Self {
        Self { service: service.to_owned(), cause, repeated: false }
    }

    pub fn status(&self) -> Option<u16> {
        if let Cause::Status(status, _) = self.cause { Some(status) } else { None }
    }

    pub fn code(&self) -> &str {
        if let Cause::Status(_, code) = &self.cause { code } else { "" }
    }

    /// Whether the queue, message, blob or row does not exist, as opposed to the store itself.
    pub fn is_missing(&self) -> bool {
        self.status() == Some(404) && !self.is_store_missing()
    }

    pub fn is_store_missing(&self) -> bool {
        matches!(self.code(), "TableNotFound" | "ContainerNotFound")
    }

    pub fn is_throttling(&self) -> bool {
        matches!(self.status(), Some(429 | 503)) || self.code() == "OperationTimedOut"
    }

    /// Whether the same request may well succeed in a moment.
    pub fn is_transient(&self) -> bool {
        match self.cause {
            Cause::Status(status, _) => matches!(status, 408 | 429 | 500 | 502 | 503 | 504),
            Cause::Network(_) | Cause::SignIn(_) => true,
            Cause::Garbled(_) => false,
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let service = &self.service;
        match &self.cause {
            Cause::Status(401 | 403, code) => write!(
                f,
                "{service} rejected the credentials ({code}); check the key, signature or role that goes with \
                 AZURE_STORAGE_CONNECTION_STRING, and this machine's clock"
            ),
            Cause::Status(_, code) if self.is_store_missing() => write!(f, "the store is gone from {service} ({code})"),
            Cause::Status(status, code) => write!(f, "{service} answered {status} ({code})"),
            Cause::Network(why) => {
                write!(f, "cannot reach {service}: {why}; check the network and AZURE_STORAGE_CONNECTION_STRING")
            }
            Cause::SignIn(why) => write!(f, "cannot sign in to Entra ID for {service}: {why}"),
            Cause::Garbled(why) => write!(f, "cannot understand the answer of {service}: {why}"),
        }
    }
}

impl std::error::Error for Failure {}

impl From<azure_core::Error> for Failure {
    fn from(error: azure_core::Error) -> Self {
        if let Some(failure) = error.downcast_ref::<Self>() {
            return failure.clone();
        }
        let cause = if *error.kind() == ErrorKind::Credential { Cause::SignIn } else { Cause::Garbled };
        Self::new("Azure Storage", cause(root_cause(&error)))
    }
}

impl From<Failure> for azure_core::Error {
    fn from(failure: Failure) -> Self {
        Self::new(ErrorKind::Other, failure)
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        let may_pass = failure.is_transient() || failure.code().ends_with("BeingDeleted");
        if may_pass { Self::Unavailable(failure.to_string()) } else { Self::Refused(failure.to_string()) }
    }
}

/// The innermost error, on one line.
pub(super) fn root_cause(mut error: &dyn std::error::Error) -> String {
    while let Some(source) = error.source() {
        error = source;
    }
    error.to_string().split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Awaits one of the crates' requests.
pub(super) async fn ask<T>(request: impl IntoFuture<Output = azure_core::Result<T>>) -> Result<T, Failure> {
    Ok(request.await?)
}

/// Counts the absence of the thing as success.
pub(super) fn unless_missing<T>(answer: Result<T, Failure>) -> Result<Option<T>, Failure> {
    match answer {
        Err(failure) if failure.is_missing() => Ok(None),
        other => other.map(Some),
    }
}
