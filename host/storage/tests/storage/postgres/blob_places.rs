use std::fs;
use std::path::Path;
use std::time::SystemTime;

use taskbag_storage::testing::{MockServer, PostgresServer, S3Server, response};
use taskbag_storage::{Error, Result, Settings, Store};

use super::{assert_has, open, schema_of};
use crate::assert_fails;

async fn init(location: &str, folder: &Path) -> Result<Option<String>> {
    Store::init(location, folder.to_str(), &Settings::default()).await
}

#[tokio::test]
async fn a_process_that_started_before_init_uses_the_same_place() {
    let (location, folder) = (PostgresServer::shared().new_location(), tempfile::tempdir().unwrap());
    let early = open(&location).await.unwrap();
    assert_eq!(early.blobs.list("").await.unwrap(), []);
    for _ in 0..2 {
        assert_eq!(init(&location, folder.path()).await.unwrap().as_deref(), folder.path().to_str());
    }
    early.blobs.put("a/b", "x".into()).await.unwrap();
    assert_eq!(fs::read(folder.path().join("a/b")).unwrap(), b"x");
    assert_eq!(open(&location).await.unwrap().blobs.get("a/b").await.unwrap(), "x");
}

#[tokio::test]
async fn a_store_has_one_place_and_a_place_has_one_store() {
    let [first, second] = [(); 2].map(|()| PostgresServer::shared().new_location());
    let folder = tempfile::tempdir().unwrap();
    let [used, unused] = ["used", "unused"].map(|name| folder.path().join(name));
    init(&first, &used).await.unwrap();
    assert_has(&assert_fails!(init(&first, &unused).await, Error::Refused(_)), "cannot be moved");
    assert_has(&assert_fails!(init(&second, &used).await, Error::Refused(_)), "new or empty");
    open(&second).await.unwrap().blobs.put("a", "x".into()).await.unwrap();
    assert_has(&assert_fails!(init(&second, &unused).await, Error::Refused(_)), "blobs in the database");
    assert!(!unused.exists());
}

#[tokio::test]
async fn a_folder_that_is_not_mounted_is_an_outage_and_not_a_loss() {
    let (location, folder) = (PostgresServer::shared().new_location(), tempfile::tempdir().unwrap());
    let [mount_point, away] = ["blobs", "away"].map(|name| folder.path().join(name));
    init(&location, &mount_point).await.unwrap();
    let Store { blobs, .. } = open(&location).await.unwrap();
    blobs.put("a", "x".into()).await.unwrap();
    fs::rename(&mount_point, &away).and_then(|()| fs::create_dir(&mount_point)).unwrap();
    assert_has(&assert_fails!(open(&location).await, Error::Refused(_)), "mounted");
    assert_fails!(blobs.get("a").await, Error::Unavailable(_));
    assert_fails!(blobs.put("b", "y".into()).await, Error::Unavailable(_));
    fs::rename(&away, &mount_point).unwrap();
    assert_eq!(blobs.get("a").await.unwrap(), "x");
}

#[tokio::test]
async fn listing_a_whole_folder_removes_what_killed_writers_left_long_ago() {
    let (location, folder) = (PostgresServer::shared().new_location(), tempfile::tempdir().unwrap());
    init(&location, folder.path()).await.unwrap();
    let files = [("old#1", SystemTime::UNIX_EPOCH), ("new#1", SystemTime::now()), ("blob", SystemTime::UNIX_EPOCH)];
    for (name, time) in files {
        fs::File::create(folder.path().join(name)).unwrap().set_modified(time).unwrap();
    }
    assert_eq!(open(&location).await.unwrap().blobs.list("").await.unwrap().len(), 1);
    assert_eq!(files.map(|(name, _)| folder.path().join(name).exists()), [false, true, true]);
}

#[tokio::test]
async fn the_store_records_the_s3_endpoint_but_no_key() {
    let (server, mut settings) = (PostgresServer::shared(), S3Server::shared().settings());
    let location = server.new_location();
    Store::init(&location, Some(&S3Server::new_place()), &settings).await.unwrap();
    let endpoint = settings.variables.remove("AWS_ENDPOINT_URL").unwrap();
    let recorded = server.sql(&format!("SELECT * FROM {}.store", schema_of(&location)));
    assert!(recorded.contains(&endpoint) && !recorded.contains(S3Server::SECRET_KEY), "{recorded}");
    Store::open_with(&location, &settings).await.unwrap().blobs.put("a", "x".into()).await.unwrap();

    let wrong_key = settings.with_variables([("AWS_SECRET_ACCESS_KEY", "wrong")]);
    assert_has(
        &assert_fails!(Store::open_with(&location, &wrong_key).await, Error::Refused(_)),
        "SignatureDoesNotMatch",
    );
}

/// The keys are left out only with the metadata service replaced by a mock.
#[tokio::test]
async fn errors_of_a_bucket_name_the_cure_and_no_secret() {
    let mock =
        MockServer::start(|_| response(403, "<Error><Code>InvalidToken</Code><Token-0>sesame</Token-0></Error>"));
    let (url, location) = (mock.url(), PostgresServer::shared().new_location());
    let base = Settings::default().with_variables([("AWS_ENDPOINT_URL", &*url), ("AWS_METADATA_ENDPOINT", &url)]);
    let keys = [("AWS_ACCESS_KEY_ID", "id"), ("AWS_SECRET_ACCESS_KEY", "sesame"), ("AWS_SESSION_TOKEN", "sesame")];
    let with_password = url.replace("//", "//id:sesame@");
    for (place, variables, cure) in [
        ("s3://bucket/pool", &keys[..], "403 Forbidden (InvalidToken); check"),
        ("s3://bucket/pool", &[], "set AWS_ACCESS_KEY_ID"),
        ("s3://bucket/pool", &[("AWS_EC2_METADATA_DISABLED", "true")], "there are no credentials"),
        ("s3://bucket/pool", &[("AWS_ENDPOINT_URL", &with_password)], "no user, password or query"),
        ("s3://id:sesame@bucket/pool", &keys, "keys in AWS_ACCESS_KEY_ID"),
        ("gs://bucket/pool", &keys, "s3://BUCKET/PREFIX or a folder"),
    ] {
        let settings = base.clone().with_variables(variables.iter().copied());
        let error = assert_fails!(Store::init(&location, Some(place), &settings).await, Error::Refused(_));
        assert!(error.contains(cure) && !error.contains("sesame"), "{error}");
    }
}
