use taskbag_storage::testing::{PgBouncer, PostgresServer};

use super::{open, until};

#[tokio::test]
async fn a_flushed_notification_reaches_another_process_even_after_a_restart() {
    let server = PostgresServer::start();
    let location = server.new_location();
    let listener = open(&location).await.unwrap();
    let mut heard = listener.notifier.subscribe();
    for _ in 0..2 {
        // A listener wakes its subscribers whenever it has connected.
        until("it listens", || heard.has_changed().unwrap()).await;
        heard.mark_unchanged();
        let sender = open(&location).await.unwrap();
        sender.notifier.notify();
        sender.notifier.flush().await;
        drop(sender);
        until("it hears", || heard.has_changed().unwrap()).await;
        heard.mark_unchanged();
        server.restart();
    }
}

#[tokio::test]
async fn nothing_listens_through_pgbouncer() {
    let log = tempfile::NamedTempFile::new().unwrap();
    let _logging =
        tracing::subscriber::set_default(tracing_subscriber::fmt().with_writer(log.reopen().unwrap()).finish());
    let store = open(&PgBouncer::shared().new_location()).await.unwrap();
    let heard = store.notifier.subscribe();
    until("it sees the pooler", || std::fs::read_to_string(&log).unwrap().contains("polling alone")).await;
    assert!(!heard.has_changed().unwrap());
}
