//! The client's error type.

use std::fmt::Display;

/// Why an operation failed, grouped by what the caller can do about it. Each variant holds a message for the user.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// An argument or option is wrong, so nothing was attempted.
    #[error("{0}")]
    Usage(String),
    /// Something that the caller supplied, such as a component or a file of items, cannot be used.
    #[error("{0}")]
    InvalidInput(String),
    /// No job, plugin or data set has the name.
    #[error("{0}")]
    NotFound(String),
    /// The caller's token, grants or limits do not allow it.
    #[error("{0}")]
    Forbidden(String),
    /// The pool refused the request, usually because of the job's current state.
    #[error("{0}")]
    Conflict(String),
    /// The store or the server is unreachable, busy or full. The same call may succeed later.
    #[error("{0}")]
    Unavailable(String),
    /// Any other failure, such as damaged data or a local file that cannot be written.
    #[error("{0}")]
    Failed(String),
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl From<taskbag_protocol::Error> for Error {
    fn from(error: taskbag_protocol::Error) -> Self {
        match error {
            taskbag_protocol::Error::Unknown(message) => Self::NotFound(message),
            taskbag_protocol::Error::Invalid(message) => Self::Conflict(message),
            _ if error.is_transient() => Self::Unavailable(error.to_string()),
            _ => Self::Failed(error.to_string()),
        }
    }
}

impl From<taskbag_sandbox::Error> for Error {
    fn from(error: taskbag_sandbox::Error) -> Self {
        use taskbag_sandbox::Error::{Incompatible, NeedsNewerHost};
        match error {
            Incompatible(_) | NeedsNewerHost { .. } => Self::InvalidInput(error.to_string()),
            _ => Self::Failed(error.to_string()),
        }
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::Failed(error.to_string())
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::Failed(error.to_string())
    }
}

impl From<tokio::task::JoinError> for Error {
    fn from(error: tokio::task::JoinError) -> Self {
        Self::Failed(error.to_string())
    }
}

pub(crate) trait Context<T> {
    /// Puts `context` in front of the error's message. The kind of error stays the same.
    fn with_context<C: Display>(self, context: impl FnOnce() -> C) -> Result<T>;
}

impl<T, E: Into<Error>> Context<T> for Result<T, E> {
    fn with_context<C: Display>(self, context: impl FnOnce() -> C) -> Result<T> {
        self.map_err(|error| {
            let mut error: Error = error.into();
            let (Error::Usage(message)
            | Error::InvalidInput(message)
            | Error::NotFound(message)
            | Error::Forbidden(message)
            | Error::Conflict(message)
            | Error::Unavailable(message)
            | Error::Failed(message)) = &mut error;
            *message = format!("{}: {message}", context());
            error
        })
    }
}

/// Returns an [`Error::Usage`] from the enclosing function, whose error type may be any that it converts into.
#[macro_export]
macro_rules! usage_error {
    ($($message:tt)*) => {
        return Err($crate::Error::Usage(format!($($message)*)).into())
    };
}

/// Returns an [`Error::InvalidInput`] from the enclosing function.
macro_rules! invalid_input {
    ($($message:tt)*) => {
        return Err($crate::error::Error::InvalidInput(format!($($message)*)))
    };
}
pub(crate) use invalid_input;

/// Returns an [`Error::Failed`] from the enclosing function.
macro_rules! fail {
    ($($message:tt)*) => {
        return Err($crate::error::Error::Failed(format!($($message)*)))
    };
}
pub(crate) use fail;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn context_extends_the_message_and_keeps_the_kind() {
        let unknown: Result<(), _> = Err(taskbag_protocol::Error::Unknown("no such plugin".into()));
        let error = unknown.with_context(|| "overlay needs a clipper").unwrap_err();
        assert!(matches!(error, Error::NotFound(_)));
        assert_eq!(error.to_string(), "overlay needs a clipper: no such plugin");
    }
}
