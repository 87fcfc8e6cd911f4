use std::time::Duration;

use taskbag_storage::Condition::{Absent, Matches};
use taskbag_storage::testing::PostgresServer;
use taskbag_storage::{Error, Store};

use super::{assert_has, open, schema_of, until};
use crate::{LONG, NOW, assert_fails};

#[tokio::test]
async fn what_was_written_survives_a_crash_even_if_the_server_does_not_wait_for_its_disk() {
    let server = PostgresServer::start();
    server.sql("ALTER SYSTEM SET synchronous_commit = off; ALTER SYSTEM SET wal_writer_delay = '10s'");
    server.restart();
    let Store { table, queues, blobs, .. } = open(&server.new_location()).await.unwrap();
    queues.create("work").await.unwrap();
    // Each kind of write is the last before a crash, since a later one would sync it too.
    queues.send("work", "task".into(), NOW).await.unwrap();
    server.restart();
    table.put("p", "k", "row".into(), Absent).await.unwrap();
    server.restart();
    blobs.put("b", "blob".into()).await.unwrap();
    server.restart();
    assert_eq!(queues.receive("work", 1, LONG).await.unwrap()[0].body, "task");
    assert_eq!(table.get("p", "k").await.unwrap().unwrap().value, "row");
    assert_eq!(blobs.get("b").await.unwrap(), "blob");
}

#[tokio::test]
async fn a_write_waits_for_a_standby_to_be_promoted() {
    let primary = PostgresServer::start();
    let standby = primary.start_standby();
    let location = primary.new_location().replace('@', &format!("@127.0.0.1:{},", standby.port));
    let Store { table, .. } = open(&location).await.unwrap();
    let etag = table.put("p", "k", "before".into(), Absent).await.unwrap();
    drop(primary);
    let mut write = table.put("p", "k", "after".into(), Matches(etag));
    assert!(tokio::time::timeout(Duration::from_millis(200), &mut write).await.is_err());
    standby.control("promote");
    write.await.unwrap();
    assert_eq!(table.get("p", "k").await.unwrap().unwrap().value, "after");
}

/// A commit that waits for a standby has taken effect, so ending its session loses only the reply.
#[tokio::test]
async fn a_conditional_write_whose_reply_is_lost_succeeds() {
    let server = PostgresServer::start();
    let Store { table, .. } = open(&server.new_location()).await.unwrap();
    let mut condition = Absent;
    for value in ["created", "updated"] {
        server.sql("ALTER SYSTEM SET synchronous_standby_names = 'missing'");
        server.restart();
        let lose_reply = async {
            let waiting = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'SyncRep'";
            until("the write waits", || server.sql(waiting) == "1").await;
            server.sql("ALTER SYSTEM RESET synchronous_standby_names");
            server.restart();
        };
        let (etag, ()) = tokio::join!(table.put("p", "k", value.into(), condition), lose_reply);
        let row = table.get("p", "k").await.unwrap().unwrap();
        assert_eq!((row.value, &row.etag), (value.into(), &etag.unwrap()));
        condition = Matches(row.etag);
    }
}

#[tokio::test]
async fn a_full_disk_and_a_changed_password_are_outages() {
    let server = PostgresServer::shared();
    server.sql("CREATE ROLE changing LOGIN SUPERUSER PASSWORD 'sesame'");
    let location = server.new_location().replace("//taskbag", "//changing");
    let (Store { table, .. }, schema) = (open(&location).await.unwrap(), schema_of(&location));
    server.sql(&format!(
        "CREATE FUNCTION {schema}.fail() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
         CREATE TRIGGER is_full BEFORE INSERT ON {schema}.records EXECUTE FUNCTION {schema}.fail()"
    ));
    assert_has(&assert_fails!(table.put("p", "k", "x".into(), Absent).await, Error::Unavailable(_)), "more space");
    server.sql(&format!(
        "DROP TRIGGER is_full ON {schema}.records; ALTER ROLE changing PASSWORD 'other';
         SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE usename = 'changing'"
    ));
    assert_has(&assert_fails!(table.get("p", "k").await, Error::Unavailable(_)), "authentication failed");
    server.sql("ALTER ROLE changing PASSWORD 'sesame'");
    table.put("p", "k", "x".into(), Absent).await.unwrap();
}

#[tokio::test]
async fn a_silent_server_does_not_hide_the_next() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let location = PostgresServer::shared().new_location().replace('@', &format!("@{},", silent.local_addr().unwrap()));
    open(&format!("{location}&connect_timeout=2")).await.unwrap().queues.create("work").await.unwrap();
}
