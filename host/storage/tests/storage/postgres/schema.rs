use futures::future::try_join_all;
use taskbag_storage::testing::{PgBouncer, PostgresServer};
use taskbag_storage::{Error, FORMAT};

use super::{assert_has, open, schema_of};
use crate::assert_fails;

async fn race_to_create(location: &str) {
    let stores = try_join_all([location; 16].map(open)).await.unwrap();
    stores[0].queues.create("work").await.unwrap();
    assert_eq!(stores[15].queues.list("").await.unwrap(), ["work"]);
    assert_eq!(PostgresServer::shared().sql(&format!("SELECT count(*) FROM {}.store", schema_of(location))), "1");
}

#[tokio::test]
async fn many_processes_create_one_store_at_once() {
    race_to_create(&PostgresServer::shared().new_location()).await;
}

#[tokio::test]
async fn many_processes_create_one_store_through_pgbouncer() {
    race_to_create(&PgBouncer::shared().new_location()).await;
}

#[tokio::test]
async fn a_user_needs_only_a_schema() {
    let server = PostgresServer::shared();
    server.sql("CREATE ROLE modest LOGIN PASSWORD 'sesame'; CREATE SCHEMA granted AUTHORIZATION modest");
    let location = format!("postgres://modest:sesame@127.0.0.1:{}/postgres", server.port);
    assert_has(&assert_fails!(open(&location).await, Error::Refused(_)), "permission denied for database postgres");
    open(&format!("{location}?schema=granted")).await.unwrap().queues.create("work").await.unwrap();
}

#[tokio::test]
async fn a_newer_store_and_a_foreign_table_are_refused() {
    let server = PostgresServer::shared();
    let location = server.new_location();
    open(&location).await.unwrap().format.set(FORMAT + 1).await.unwrap();
    assert_has(&assert_fails!(open(&location).await, Error::Refused(_)), "knows formats up to");
    server.sql(&format!("UPDATE {}.store SET version = version + 1", schema_of(&location)));
    assert_has(&assert_fails!(open(&location).await, Error::Refused(_)), "has tables of version 2");

    let location = server.new_location();
    server.sql(&format!("CREATE SCHEMA {0}; CREATE TABLE {0}.store AS SELECT 'shoes' AS sells", schema_of(&location)));
    assert_has(&assert_fails!(open(&location).await, Error::Refused(_)), "is not taskbag's");
}
