//! From a URL and the `PG*` variables to connections, as PostgreSQL's own client library, libpq, makes them.

mod parameters;
mod password_file;
mod pool;
mod servers;
mod tls;

pub(super) use parameters::Parameters;
pub(super) use pool::ConnectionPool;
pub(super) use servers::Servers;
