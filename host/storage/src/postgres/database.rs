//! Runs statements on the pool's connections, with retries and time limits.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use tokio::sync::Semaphore;
use tokio::time::timeout;
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Client, Row};

use super::connection::{ConnectionPool, Parameters, Servers};
use super::failure::{Cause, Failure};
use super::retry::Retry;
use crate::{Error, Result, Settings, without_password};

/// A statement that evaluates this is on disk when it returns, even if the server is set not to wait for that.
pub(super) const SYNCED: &str = "CASE current_setting('synchronous_commit') \
    WHEN 'off' THEN set_config('synchronous_commit', 'on', true) END";
/// A statement that evaluates this returns sooner, and a crash of the server may undo it.
pub(super) const UNSYNCED: &str = "set_config('synchronous_commit', 'off', true)";

/// These only catch a server that hangs. TCP notices a broken link sooner.
const TIME_LIMIT: Duration = Duration::from_secs(60);
const BULK_TIME_LIMIT: Duration = Duration::from_secs(600);

/// A value for `$1`, `$2`… that knows its type, which saves the round trip of asking the server.
pub(super) trait Value: ToSql + Sync {
    fn sql_type(&self) -> Type;
}

macro_rules! values {
    ($($rust:ty => $sql:ident),*) => {$(
        impl Value for $rust {
            fn sql_type(&self) -> Type {
                Type::$sql
            }
        }
    )*};
}
values!(&str => TEXT, String => TEXT, &[u8] => BYTEA, i32 => INT4, i64 => INT8, f64 => FLOAT8);

/// In every statement, `$schema` stands for the store's schema.
pub(super) struct Database {
    /// Has no password.
    pub location: String,
    pub schema: String,
    pub servers: Arc<Servers>,
    pool: ConnectionPool,
    /// Keeps half of the connections free for quick statements, such as the renewal of a lease.
    bulk_permits: Semaphore,
    retry: Retry,
}

impl Database {
    /// Checks the URL, but does not connect yet.
    pub fn new(url: &str, settings: &Settings) -> Result<Self> {
        let location = without_password(url);
        let service = format!("the store {location}");
        let refused = |why: String| Error::Refused(format!("cannot use {service}: {why}"));
        let parameters = Parameters::parse(url, settings).map_err(refused)?;
        let (schema, pool_size) = (parameters.schema().map_err(refused)?, parameters.pool_size().map_err(refused)?);
        let servers = Arc::new(Servers::new(&parameters).map_err(refused)?);
        let pool = ConnectionPool::new(servers.clone(), pool_size);
        Ok(Self {
            location,
            schema,
            servers,
            pool,
            bulk_permits: Semaphore::new(pool_size.div_ceil(2)),
            retry: Retry::new(service),
        })
    }

    /// Runs one statement, which must be safe to repeat.
    pub async fn query(&self, sql: &str, values: &[&dyn Value]) -> Result<Vec<Row>> {
        self.run(Request::Statement(&self.expand(sql), values), TIME_LIMIT).await
    }

    /// Like [`query`](Self::query), for a statement that may move many bytes or touch many rows.
    pub async fn bulk_query(&self, sql: &str, values: &[&dyn Value]) -> Result<Vec<Row>> {
        let _permit = self.bulk_permits.acquire().await;
        self.run(Request::Statement(&self.expand(sql), values), BULK_TIME_LIMIT).await
    }

    /// Runs several statements as one transaction.
    pub async fn run_script(&self, sql: &str) -> Result<()> {
        self.run(Request::Script(&self.expand(sql)), TIME_LIMIT).await.map(drop)
    }

    pub fn expand(&self, sql: &str) -> String {
        sql.replace("$schema", &format!("\"{}\"", self.schema))
    }

    async fn run(&self, request: Request<'_>, time_limit: Duration) -> Result<Vec<Row>> {
        self.retry.run(|| self.try_once(request, time_limit)).await
    }

    async fn try_once(&self, request: Request<'_>, time_limit: Duration) -> Result<Vec<Row>, Failure> {
        let connection = self.pool.get().await?;
        let failure = match timeout(time_limit, request.send(&connection.client)).await {
            Ok(Ok(rows)) => return Ok(rows),
            Ok(Err(error)) => error.into(),
            Err(_) => Failure::new(Cause::Unreachable, format!("it gave no answer in {} s", time_limit.as_secs())),
        };
        // After a failover, only a new connection finds the new primary.
        if failure.cause == Cause::Unreachable {
            ConnectionPool::discard(connection);
        }
        Err(failure)
    }
}

#[derive(Clone, Copy)]
enum Request<'a> {
    Statement(&'a str, &'a [&'a dyn Value]),
    Script(&'a str),
}

impl Request<'_> {
    async fn send(self, client: &Client) -> Result<Vec<Row>, tokio_postgres::Error> {
        match self {
            Self::Statement(sql, values) => {
                let typed: Vec<_> =
                    values.iter().map(|&value| (value as &(dyn ToSql + Sync), value.sql_type())).collect();
                client.query_typed(sql, &typed).await
            }
            Self::Script(sql) => client.batch_execute(sql).await.map(|()| Vec::new()),
        }
    }
}

pub(super) fn bytes_of(row: &Row, column: &str) -> Bytes {
    Bytes::copy_from_slice(row.get(column))
}
