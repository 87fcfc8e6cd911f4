//! What the traits promise. Every check runs on every back end, each time in a new store.

mod blobs;
mod format;
mod queues;
mod table;

use taskbag_storage::testing::{Azurite, PostgresServer};
use taskbag_storage::{Settings, Store};

/// Makes a test of each named check for each back end.
macro_rules! on_every_back_end {
    ($($check:ident),* $(,)?) => {$(
        mod $check {
            use taskbag_storage::Settings;
            use taskbag_storage::testing::{PgBouncer, S3Server};

            use crate::conformance::{azure_store, local_store, postgres_store};

            #[tokio::test(start_paused = true)]
            async fn memory() {
                super::$check(taskbag_storage::Store::in_memory_at(std::time::SystemTime::now())).await;
            }

            #[tokio::test]
            async fn local() {
                let directory = tempfile::tempdir().unwrap();
                super::$check(local_store(directory.path()).await).await;
            }

            #[tokio::test]
            async fn azure() {
                super::$check(azure_store().await).await;
            }

            #[tokio::test]
            async fn postgres() {
                super::$check(postgres_store(None, &Settings::default()).await).await;
            }

            #[tokio::test]
            async fn postgres_with_s3() {
                let settings = S3Server::shared().settings();
                super::$check(postgres_store(Some(&S3Server::new_place()), &settings).await).await;
            }

            #[tokio::test]
            async fn postgres_with_a_folder() {
                let folder = tempfile::tempdir().unwrap();
                super::$check(postgres_store(folder.path().to_str(), &Settings::default()).await).await;
            }

            #[tokio::test]
            async fn postgres_through_pgbouncer() {
                let location = PgBouncer::shared().new_location();
                super::$check(taskbag_storage::Store::open_with(&location, &Settings::default()).await.unwrap()).await;
            }
        }
    )*};
}
use on_every_back_end;

pub async fn local_store(path: &std::path::Path) -> Store {
    Store::open(path.to_str().unwrap()).await.unwrap()
}

async fn postgres_store(blobs: Option<&str>, settings: &Settings) -> Store {
    let location = PostgresServer::shared().new_location();
    Store::init(&location, blobs, settings).await.unwrap();
    Store::open_with(&location, settings).await.unwrap()
}

async fn azure_store() -> Store {
    Store::open_with(&Azurite::new_location(), &Azurite::shared().settings()).await.unwrap()
}
