//! Carries notifications between processes with `NOTIFY` and `LISTEN`, on a channel named after the schema.
//!
//! Each `NOTIFY` is a transaction of its own. As part of a write it would hold a server-wide lock until that write is on
//! disk, so that no two such writes could share a sync.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use tokio::sync::{Notify, watch};
use tokio::task::JoinSet;
use tokio::time::{interval, sleep, timeout};
use tokio_postgres::{Client, Notification};

use super::database::Database;
use super::failure::{Cause, Failure};
use crate::Notifier;
use crate::id::random_id;
use crate::notifier::Relay;

const MAX_FLUSH: Duration = Duration::from_secs(1);
const RECONNECT_PAUSE: Duration = Duration::from_secs(1);
const COUNT_INTERVAL: Duration = Duration::from_secs(10);
/// Every process that is woken polls the store. So after each wake-up, a process ignores the channel for 1 ms for every
/// so many listeners, which limits a pool of any size to a few thousand wake-ups a second.
const LISTENERS_PER_MILLISECOND: u64 = 4;
const LISTENER_NAME: &str = "taskbag listener";

pub(super) fn open(database: &Arc<Database>) -> Notifier {
    let (notifier, sender_id, is_wanted) = (Notifier::default(), random_id(), Arc::new(Notify::new()));
    let ((requested, to_send), (report_sent, sent)) = (watch::channel(0), watch::channel(0));
    let listener = Listener { database: database.clone(), sender_id: sender_id.clone(), notifier: notifier.clone() };
    let mut tasks = JoinSet::new();
    tasks.spawn(send_requested(database.clone(), sender_id, to_send, report_sent));
    tasks.spawn(listener.run_once_wanted(is_wanted.clone()));
    notifier.with_relay(ChannelRelay { requested, sent, is_wanted, _tasks: tasks })
}

struct ChannelRelay {
    /// How many notifications this process has asked for, and how many of those have been dealt with.
    requested: watch::Sender<u64>,
    sent: watch::Receiver<u64>,
    /// Starts the listener, which needs a connection of its own.
    is_wanted: Arc<Notify>,
    /// Dropping the relay ends them.
    _tasks: JoinSet<()>,
}

#[async_trait]
impl Relay for ChannelRelay {
    fn notify(&self) {
        self.requested.send_modify(|count| *count += 1);
    }

    fn listen(&self) {
        self.is_wanted.notify_one();
    }

    async fn flush(&self) {
        let (requested, mut sent) = (*self.requested.borrow(), self.sent.clone());
        timeout(MAX_FLUSH, sent.wait_for(|sent| *sent >= requested)).await.ok();
    }
}

/// All that is requested during one `NOTIFY` goes out as the next.
async fn send_requested(
    database: Arc<Database>,
    sender_id: String,
    mut requested: watch::Receiver<u64>,
    sent: watch::Sender<u64>,
) {
    while requested.changed().await.is_ok() {
        let count = *requested.borrow_and_update();
        // A lost notification only makes the others wait for their next poll.
        database.query("SELECT pg_notify($1, $2)", &[&database.schema, &sender_id]).await.ok();
        sent.send_replace(count);
    }
}

struct Listener {
    database: Arc<Database>,
    /// Marks this process's own notifications, which its subscribers have had already.
    sender_id: String,
    notifier: Notifier,
}

impl Listener {
    async fn run_once_wanted(self, is_wanted: Arc<Notify>) {
        is_wanted.notified().await;
        while let Err(failure) = self.listen().await {
            tracing::debug!("cannot listen to the store: {}", failure.text);
            sleep(RECONNECT_PAUSE).await;
        }
        tracing::info!("a pooler shares the database's sessions, so new work is found by polling alone");
    }

    /// Listens until the connection fails. Returns `Ok` at once if it goes through a pooler.
    async fn listen(&self) -> Result<(), Failure> {
        let ((report_heard, mut heard), own_id) = (watch::channel(()), self.sender_id.clone());
        let on_notification = move |notification: Notification| {
            if notification.payload() != own_id {
                report_heard.send_replace(());
            }
        };
        let client = self.database.servers.connect(on_notification).await?.client;
        if self.shares_sessions(&client).await? {
            return Ok(());
        }
        client
            .batch_execute(&self.database.expand(&format!("LISTEN $schema; SET application_name = '{LISTENER_NAME}'")))
            .await?;
        // The store may have changed while nobody listened.
        self.notifier.notify();
        let (mut next_count, mut pause) = (interval(COUNT_INTERVAL), Duration::ZERO);
        loop {
            tokio::select! {
                _ = next_count.tick() => pause = Duration::from_millis(count_listeners(&client).await? / LISTENERS_PER_MILLISECOND),
                changed = heard.changed() => {
                    changed.map_err(|_| Failure::new(Cause::Unreachable, "the connection closed"))?;
                    self.notifier.notify();
                    if !pause.is_zero() {
                        sleep(pause).await;
                    }
                }
            }
        }
    }

    /// Whether a pooler moves `client` between sessions, or lends its session to others. A `LISTEN` would then stay
    /// behind in a session that other programs use.
    async fn shares_sessions(&self, client: &Client) -> Result<bool, Failure> {
        const SESSION: &str = "SELECT pg_backend_pid()";
        let own_session = || async { Ok::<i32, Failure>(client.query_typed_one(SESSION, &[]).await?.get(0)) };
        let first = own_session().await?;
        let others = self.database.query(SESSION, &[]).await;
        let others = others.map_err(|error| Failure::new(Cause::Unreachable, error.to_string()))?;
        Ok(others.iter().any(|other| other.get::<_, i32>(0) == first) || own_session().await? != first)
    }
}

async fn count_listeners(client: &Client) -> Result<u64, Failure> {
    let sql = format!(
        "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND application_name = '{LISTENER_NAME}'"
    );
    Ok(client.query_typed_one(&sql, &[]).await?.get::<_, i64>(0).unsigned_abs())
}
