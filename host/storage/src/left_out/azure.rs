//! Takes the place of the Azure back end in a build without the `azure` feature.

use std::sync::Arc;

use crate::{Error, PageBlobs, Result, Settings, Store};

pub(crate) async fn open(name: &str, _: &Settings) -> Result<Store> {
    Err(Error::left_out(&format!("azure://{name}"), "Azure"))
}

pub(crate) fn open_page_blobs(name: &str, _: &Settings) -> Result<Arc<dyn PageBlobs>> {
    Err(Error::left_out(&format!("azure://{name}"), "Azure"))
}
