/// A store's errors, grouped by what the caller can do about them.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    /// The named queue or blob does not exist.
    #[error("{0} does not exist")]
    NotFound(String),
    /// The row was not in the state that the write's condition required. Nothing changed.
    #[error("the record was changed by someone else")]
    Conflict,
    /// The message was deleted or given to another receiver.
    #[error("the lease on the message has passed to someone else")]
    LeaseLost,
    /// The store is out of reach, busy or full. Trying later may work.
    #[error("{0}")]
    Unavailable(String),
    /// Trying again cannot help: wrong credentials, a request past a limit, a format that is too new.
    #[error("{0}")]
    Refused(String),
}

impl Error {
    pub(crate) fn no_queue(name: &str) -> Self {
        Self::NotFound(format!("the queue {name}"))
    }

    pub(crate) fn no_blob(name: &str) -> Self {
        Self::NotFound(format!("the blob {name}"))
    }

    #[cfg(not(all(feature = "azure", feature = "postgres")))]
    pub(crate) fn left_out(store: &str, back_end: &str) -> Self {
        Self::Refused(format!(
            "cannot open {store}: this taskbag was built without {back_end}, as `make run` builds it. \
             Build it with `make build`, or install it with `cargo install --locked --path host/cli`"
        ))
    }
}

pub type Result<T, E = Error> = std::result::Result<T, E>;
