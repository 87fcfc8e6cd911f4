//! Takes the place of the PostgreSQL back end in a build without the `postgres` feature.

use crate::{Error, Result, Settings, Store, without_password};

pub(crate) async fn open(location: &str, _: &Settings) -> Result<Store> {
    Err(Error::left_out(&without_password(location), "PostgreSQL"))
}

pub(crate) async fn init(location: &str, _: Option<&str>, settings: &Settings) -> Result<Option<String>> {
    open(location, settings).await.map(|_| None)
}
