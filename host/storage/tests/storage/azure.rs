//! What only the Azure back end has to get right.

use std::net::TcpListener;
use std::time::{Duration, Instant, SystemTime};

use futures::future::try_join_all;
use taskbag_storage::Condition::{Absent, Matches};
use taskbag_storage::testing::{Azurite, Fault, FlakyProxy};
use taskbag_storage::{Error, Settings, Store};

use crate::{LONG, NOW, assert_fails, random_bytes};

async fn open(connection_string: &str) -> Result<Store, Error> {
    Store::open_with(&Azurite::new_location(), &Settings::with_connection_string(connection_string)).await
}

async fn behind_a_proxy() -> (Store, FlakyProxy) {
    let proxy = FlakyProxy::counting(Azurite::shared());
    (open(&proxy.connection_string()).await.unwrap(), proxy)
}

async fn use_every_service(Store { queues, blobs, table, .. }: &Store) {
    queues.create("work").await.unwrap();
    queues.send("work", "task".into(), NOW).await.unwrap();
    assert_eq!(queues.receive("work", 1, LONG).await.unwrap()[0].body, "task");
    blobs.put("blob", "bytes".into()).await.unwrap();
    assert_eq!(blobs.get("blob").await.unwrap(), "bytes");
    table.put("p", "k", "value".into(), Absent).await.unwrap();
    table.delete_prefix("p", "").await.unwrap();
    assert_eq!(table.get("p", "k").await.unwrap(), None);
}

#[tokio::test]
async fn a_write_whose_reply_is_lost_is_no_conflict() {
    let (Store { table, .. }, proxy) = behind_a_proxy().await;
    proxy.plan([Fault::DroppedReply, Fault::Busy]);
    let created = table.put("p", "k", "one".into(), Absent).await.unwrap();
    proxy.plan([Fault::TimedOut]);
    let updated = table.put("p", "k", "two".into(), Matches(created)).await.unwrap();
    proxy.plan([Fault::DroppedReply]);
    assert_fails!(table.put("p", "k", "two".into(), Absent).await, Error::Conflict);
    proxy.plan([Fault::DroppedReply]);
    table.delete("p", "k", Some(&updated)).await.unwrap();
    assert_eq!(proxy.faults(), 5);
}

#[tokio::test]
async fn a_lost_reply_loses_a_renewed_lease_but_not_a_deletion() {
    let (Store { queues, .. }, proxy) = behind_a_proxy().await;
    queues.create("work").await.unwrap();
    let deleted = queues.send("work", "one".into(), LONG).await.unwrap();
    let renewed = queues.send("work", "two".into(), LONG).await.unwrap();
    proxy.plan([Fault::DroppedReply]);
    queues.delete("work", &deleted).await.unwrap();
    proxy.plan([Fault::DroppedReply]);
    assert_fails!(queues.renew("work", &renewed, "two".into(), NOW).await, Error::LeaseLost);
    assert_eq!(queues.peek("work", 5).await.unwrap(), ["two"]);
}

#[tokio::test]
async fn nothing_fails_when_one_request_in_five_does() {
    let proxy = FlakyProxy::start(Azurite::shared(), 1);
    let Store { table, blobs, .. } = open(&proxy.connection_string()).await.unwrap();
    let write = async |number: usize| {
        let key = number.to_string();
        let etag = table.put("p", &key, random_bytes(1), Absent).await?;
        table.put("p", &key, random_bytes(number), Matches(etag)).await
    };
    try_join_all((0..40).map(write)).await.unwrap();
    let rows = table.scan("p", "").await.unwrap();
    assert_eq!(rows.iter().filter(|row| row.value == random_bytes(row.key.parse().unwrap())).count(), 40);
    table.delete_prefix("p", "").await.unwrap();
    assert_eq!(table.scan("p", "").await.unwrap(), []);
    blobs.put("large", random_bytes(9 << 20)).await.unwrap();
    assert!(blobs.get("large").await.unwrap() == random_bytes(9 << 20));
    assert!(proxy.faults() > 10);
}

#[tokio::test]
async fn an_account_may_omit_the_server_header() {
    let proxy = FlakyProxy::counting(Azurite::shared());
    proxy.omit_server_header();
    use_every_service(&open(&proxy.connection_string()).await.unwrap()).await;
}

#[tokio::test]
async fn directories_are_not_listed_and_are_deleted_with_their_last_blob() {
    let (Store { blobs, .. }, proxy) = behind_a_proxy().await;
    proxy.use_hierarchical_namespace();
    let names = ["jobs/a/inner/1", "jobs/a/inner/2", "jobs/b/1"];
    try_join_all(names.map(|name| blobs.put(name, random_bytes(0)))).await.unwrap();
    assert_eq!(Vec::from_iter(blobs.list("").await.unwrap().into_iter().map(|blob| blob.name)), names);
    blobs.delete("jobs/a/inner/1").await.unwrap();
    assert_eq!(proxy.directories(), ["jobs", "jobs/a", "jobs/a/inner", "jobs/b"]);
    blobs.delete("jobs/a/inner/2").await.unwrap();
    assert_eq!(proxy.directories(), ["jobs", "jobs/b"]);
}

#[tokio::test]
async fn no_retry_comes_sooner_than_the_service_asked() {
    let (Store { table, .. }, proxy) = behind_a_proxy().await;
    proxy.plan([Fault::BusyFor(1)]);
    let earliest_retry = Instant::now() + Duration::from_secs(1);
    table.get("p", "k").await.unwrap();
    assert!(Instant::now() >= earliest_retry);

    proxy.plan([Fault::BusyFor(u64::MAX)]);
    assert!(assert_fails!(table.get("p", "k").await, Error::Unavailable(_)).contains("asked for a pause"));
}

#[tokio::test]
async fn the_meter_agrees_with_the_wire() {
    let (store, proxy) = behind_a_proxy().await;
    let ((store, meter), opening) = (store.metered(), proxy.requests());
    store.queues.create("work").await.unwrap();
    store.table.put("p", "k", random_bytes(1), Absent).await.unwrap();
    for size in [0, 8 << 20, 9 << 20] {
        store.blobs.put("blob", random_bytes(size)).await.unwrap();
        store.blobs.get("blob").await.unwrap();
    }
    assert_eq!(meter.usage().requests(), proxy.requests() - opening);
}

#[tokio::test]
async fn rows_are_deleted_in_batches() {
    let (Store { table, .. }, proxy) = behind_a_proxy().await;
    for key in ["a", "b", "c"] {
        table.put("p", key, random_bytes(1), Absent).await.unwrap();
    }
    let before = proxy.requests();
    table.delete_prefix("p", "").await.unwrap();
    assert_eq!(proxy.requests() - before, 2);
}

#[tokio::test]
async fn foreign_text_is_delivered_raw_and_our_messages_never_expire() {
    let (azurite, location) = (Azurite::shared(), Azurite::new_location());
    let Store { queues, .. } = Store::open_with(&location, &azurite.settings()).await.unwrap();
    let raw_client = azurite.raw_client(&location);
    queues.create("work").await.unwrap();
    raw_client.send_text("work", "<not> base64 é").await.unwrap();
    assert_eq!(queues.receive("work", 1, LONG).await.unwrap()[0].body, "<not> base64 é");
    queues.send("work", "task".into(), NOW).await.unwrap();
    let a_millennium = Duration::from_secs(1000 * 365 * 24 * 3600);
    assert!(raw_client.expiry("work").await.unwrap().unwrap() > SystemTime::now() + a_millennium);
}

#[tokio::test]
async fn stores_in_one_account_are_separate() {
    let (settings, location) = (Azurite::shared().settings(), Azurite::new_location());
    let open = async |location: &str| Store::open_with(location, &settings).await.unwrap();
    let longer = format!("{location}-b");
    let (first, same, other) = tokio::join!(open(&location), open(&location), open(&longer));
    use_every_service(&first).await;
    assert_eq!(same.queues.list("").await.unwrap(), ["work"]);
    assert!(other.queues.list("").await.unwrap().is_empty() && other.blobs.list("").await.unwrap().is_empty());
}

#[tokio::test]
async fn a_newer_format_is_refused() {
    let (azurite, location) = (Azurite::shared(), Azurite::new_location());
    Store::open_with(&location, &azurite.settings()).await.unwrap().format.set(99).await.unwrap();
    let error = assert_fails!(Store::open_with(&location, &azurite.settings()).await, Error::Refused(_));
    assert!(error.contains("format 99") && error.contains("upgrade"), "{error}");
}

#[tokio::test]
async fn opening_leaves_the_first_format_unchanged() {
    let (settings, location) = (Azurite::shared().settings(), Azurite::new_location());
    Store::open_with(&location, &settings).await.unwrap().format.set(1).await.unwrap();
    assert_eq!(Store::open_with(&location, &settings).await.unwrap().format.get().await.unwrap(), 1);
}

#[tokio::test]
async fn wrong_credentials_give_one_line() {
    let azurite = Azurite::shared();
    let wrong_key = azurite.connection_string().replace("AccountKey=Eby8", "AccountKey=AAAA");
    let wrong_signature = azurite.sas_connection_string().replace("sig=", "sig=AAAA");
    for connection_string in [wrong_key, wrong_signature] {
        let error = assert_fails!(open(&connection_string).await, Error::Refused(_));
        assert!(
            error.contains("rejected the credentials") && !error.contains('\n') && !error.contains("AAAA"),
            "{error}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_closed_or_silent_endpoint_gives_one_line_within_seconds() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind(([127, 0, 0, 1], 0).into()).unwrap();
    for address in [silent.local_addr().unwrap(), closed.local_addr().unwrap()] {
        let endpoints = ["Blob", "Queue", "Table"].map(|service| format!("{service}Endpoint=http://{address}/a"));
        let connection_string = format!("SharedAccessSignature=sig=hush;{}", endpoints.join(";"));
        let opened = tokio::time::timeout(Duration::from_secs(12), open(&connection_string)).await.unwrap();
        let error = assert_fails!(opened, Error::Unavailable(_));
        assert!(error.starts_with("cannot reach") && error.contains(&address.to_string()), "{error}");
        assert!(!error.contains('\n') && !error.contains("hush"), "{error}");
    }
}

#[tokio::test]
async fn a_missing_account_or_a_bad_name_says_what_to_do() {
    let open =
        async |location| assert_fails!(Store::open_with(location, &Settings::default()).await, Error::Refused(_));
    assert!(open("azure://pool").await.contains("set AZURE_STORAGE_CONNECTION_STRING"));
    assert!(open("azure://My Pool").await.contains("lower-case"));
    assert!(open("s3://pool").await.contains("a directory, postgres://USER@HOST/DATABASE or azure://NAME"));
}

#[tokio::test]
async fn keys_and_signatures_work_and_reach_no_log() {
    let (azurite, file) = (Azurite::shared(), tempfile::NamedTempFile::new().unwrap());
    let everything =
        tracing_subscriber::fmt().with_max_level(tracing::Level::TRACE).with_writer(file.reopen().unwrap());
    // For the whole process, so that it also hears whatever other tests provoke.
    everything.init();
    use_every_service(&open(&azurite.connection_string()).await.unwrap()).await;
    use_every_service(&open(&azurite.sas_connection_string()).await.unwrap()).await;
    let log = std::fs::read_to_string(file.path()).unwrap();
    assert!(log.contains("AuthorizationPolicy"), "the crates' logs were not heard");
    for secret in ["Eby8vdM0", "SharedKey", "sig=", "\"sig\""] {
        assert!(!log.contains(secret), "the log holds {secret}");
    }
}
