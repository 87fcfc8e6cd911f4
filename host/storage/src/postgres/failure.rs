//! Why one try at a call failed, and what could make another succeed.

use std::error::Error;
use std::io;

use tokio_postgres::error::{DbError, SqlState};

/// In the order of how likely another try is to succeed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    /// The server answered that it cannot serve the call now.
    Busy,
    /// The server did not answer, or takes no writes.
    Unreachable,
    /// Someone has to free space, or put a credential or a mount right.
    NeedsOperator,
    /// The call itself is wrong.
    Rejected,
}

#[derive(Debug)]
pub struct Failure {
    pub cause: Cause,
    pub text: String,
}

impl Failure {
    pub fn new(cause: Cause, text: impl Into<String>) -> Self {
        Self { cause, text: text.into() }
    }
}

impl From<tokio_postgres::Error> for Failure {
    fn from(error: tokio_postgres::Error) -> Self {
        if let Some(answer) = error.as_db_error() {
            return answer.into();
        }
        let text = sources(&error).map(ToString::to_string).collect::<Vec<_>>().join(": ");
        match find_source::<io::Error>(&error).map(io::Error::kind) {
            // This is how rustls reports a certificate that it does not accept.
            Some(io::ErrorKind::InvalidData) => {
                Self::new(Cause::NeedsOperator, format!("{text}; check sslmode and sslrootcert"))
            }
            None if !error.is_closed() => Self::new(Cause::NeedsOperator, text),
            _ => Self::new(Cause::Unreachable, text),
        }
    }
}

/// Keeps only the message, because an error's details may quote the data of a row.
impl From<&DbError> for Failure {
    fn from(error: &DbError) -> Self {
        let (state, message) = (error.code(), error.message());
        let (cause, advice) = match *state {
            SqlState::DISK_FULL => (Cause::NeedsOperator, "; give the database more space"),
            SqlState::TOO_MANY_CONNECTIONS => (Cause::Busy, "; lower pool_size in the URL, or raise max_connections"),
            SqlState::INVALID_CATALOG_NAME => (Cause::NeedsOperator, "; create it with `createdb`"),
            SqlState::READ_ONLY_SQL_TRANSACTION => (Cause::Unreachable, ""),
            SqlState::LOCK_NOT_AVAILABLE => (Cause::Busy, ""),
            // The first two characters are the class, as in appendix A of PostgreSQL's manual.
            _ => match state.code().get(..2) {
                // The connection. PgBouncer gives this class to all its own errors.
                Some("08") => (Cause::Unreachable, ""),
                // A deadlock or a conflict; too few resources; a shutdown or a start.
                Some("40" | "53" | "57") => (Cause::Busy, ""),
                // Signing in; the server's operating system; an internal error.
                Some("28" | "58" | "XX") => (Cause::NeedsOperator, ""),
                _ => (Cause::Rejected, ""),
            },
        };
        Self::new(cause, format!("{message}{advice}"))
    }
}

/// The error, its source, the source of that, and so on.
pub(super) fn sources<'a>(error: &'a (dyn Error + 'static)) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    std::iter::successors(Some(error), |&error| error.source())
}

pub(super) fn find_source<'a, T: Error + 'static>(error: &'a (dyn Error + 'static)) -> Option<&'a T> {
    sources(error).find_map(|source| source.downcast_ref())
}
