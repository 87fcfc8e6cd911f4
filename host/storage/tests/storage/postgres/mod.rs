//! What only the PostgreSQL back end has to get right.

mod blob_places;
mod connections;
mod notifications;
mod outages;
mod schema;

use std::time::Duration;

use taskbag_storage::{Result, Settings, Store};

async fn open(location: &str) -> Result<Store> {
    Store::open_with(location, &Settings::default()).await
}

/// The schema of a location that a test server made.
fn schema_of(location: &str) -> &str {
    location.split_once("schema=").unwrap().1
}

async fn until(what: &str, mut holds: impl FnMut() -> bool) {
    for _ in 0..3000 {
        if holds() {
            return;
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    panic!("gave up waiting until {what}");
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in: {text}");
}
