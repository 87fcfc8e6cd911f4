use std::sync::Arc;

use tokio::sync::OnceCell;

use super::back_end::Postgres;
use super::blobs::{Place, assign_place};
use super::database::Database;
use super::notifier;
use super::schema::StoreRow;
use crate::{Result, Settings, Store};

pub(crate) async fn open(url: &str, settings: &Settings) -> Result<Store> {
    let database = Arc::new(Database::new(url, settings)?);
    let row = StoreRow::read_or_create(&database).await?;
    // Opening the blobs shows a wrong key or a missing mount now, and not in the middle of a job.
    let blobs = match Place::of(&row)? {
        Some(place) => Some(place.open(&database, &row.id, settings).await?),
        None => None,
    };
    let notifier = notifier::open(&database);
    let back_end = Postgres { database, settings: settings.clone(), blobs: OnceCell::new_with(blobs) };
    Ok(Store::from_back_end(back_end, notifier, false))
}

pub(crate) async fn init(url: &str, blobs: Option<&str>, settings: &Settings) -> Result<Option<String>> {
    let wanted = blobs.map(|blobs| Place::parse(blobs, settings)).transpose()?;
    let database = Arc::new(Database::new(url, settings)?);
    let row = StoreRow::read_or_create(&database).await?;
    if let Some(wanted) = &wanted {
        assign_place(&database, &row, wanted, settings).await?;
    }
    let place = wanted.or(Place::of(&row)?).filter(|place| !matches!(place, Place::Database));
    Ok(place.map(|place| place.to_string()))
}
