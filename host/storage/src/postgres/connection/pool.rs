//! A bounded pool of connections, which opens them as they are needed and closes those that are not.

use std::sync::Arc;
use std::time::Duration;

use deadpool::managed::{Manager, Metrics, Object, Pool, PoolError, QueueMode, RecycleError, RecycleResult, WeakPool};
use tokio::runtime::Handle;
use tokio::time::sleep;

use super::servers::{Connection, Servers};
use crate::postgres::failure::{Cause, Failure};

/// The pool has one connection for this long. A short command ends sooner with one than if it opens a second.
const GROW_AFTER: Duration = Duration::from_millis(100);
const MAX_IDLE: Duration = Duration::from_secs(10);

pub struct ConnectionPool(Pool<Connector>);

impl ConnectionPool {
    pub fn new(servers: Arc<Servers>, size: usize) -> Self {
        // Reusing the latest connection lets the others become idle.
        let builder = Pool::builder(Connector { servers, runtime: Handle::current() }).queue_mode(QueueMode::Lifo);
        let pool = builder.max_size(1).build().expect("only a pool with timeouts can fail to build");
        tokio::spawn(maintain(pool.weak(), size));
        Self(pool)
    }

    pub async fn get(&self) -> Result<Object<Connector>, Failure> {
        self.0.get().await.map_err(|error| match error {
            PoolError::Backend(failure) => failure,
            _ => Failure::new(Cause::Unreachable, "its pool of connections has closed"),
        })
    }

    /// Closes the connection at once, even if a statement is under way.
    pub fn discard(connection: Object<Connector>) {
        Object::take(connection).driver.abort();
    }
}

async fn maintain(pool: WeakPool<Connector>, size: usize) {
    sleep(GROW_AFTER).await;
    pool.upgrade().inspect(|pool| pool.resize(size));
    let close_idle = |pool: Pool<Connector>| pool.retain(|_, metrics| metrics.last_used() < MAX_IDLE).retained;
    while pool.upgrade().map(close_idle).is_some() {
        sleep(MAX_IDLE).await;
    }
}

pub struct Connector {
    servers: Arc<Servers>,
    /// The runtime that opened the store. A caller's own may be busy with a guest, or may end before the store does.
    runtime: Handle,
}

impl Manager for Connector {
    type Type = Connection;
    type Error = Failure;

    async fn create(&self) -> Result<Connection, Failure> {
        let servers = self.servers.clone();
        let connected = self.runtime.spawn(async move { servers.connect(drop).await }).await;
        connected.map_err(|error| Failure::new(Cause::Unreachable, error.to_string()))?
    }

    async fn recycle(&self, connection: &mut Connection, _: &Metrics) -> RecycleResult<Failure> {
        if connection.client.is_closed() { Err(RecycleError::message("closed")) } else { Ok(()) }
    }
}
