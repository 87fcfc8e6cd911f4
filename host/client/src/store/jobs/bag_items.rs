//! Reading the items that a request gives its bag.

use std::io::Cursor;
use std::path::Path;

use bytes::Bytes;
use taskbag_protocol::{Access, DATA_SCHEME, Item};

use crate::error::{Context, Result, invalid_input};
use crate::items::{Ids, ItemFormat, ItemSource};
use crate::store::store_client::StoreClient;
use crate::usage_error;

/// The items are held in memory, and are submitted in one write.
const MAX_FILE_BYTES: u64 = 256 << 20;
const MAX_ITEMS: usize = 1_000_000;

impl StoreClient {
    /// `given` is `data:NAME`, or a path if the user `is_local`. The items are numbered from 1.
    pub(super) async fn read_items(&self, given: &str, is_local: bool) -> Result<Vec<Item>> {
        let (file_name, bytes) = self.read_items_file(given, is_local).await?;
        let format = ItemFormat::of_file(Path::new(&file_name));
        let reader = Box::new(Cursor::new(bytes));
        let source = ItemSource { name: given.into(), reader, format, delimiter: None, id_field: None };
        let read = move || {
            let mut items = Vec::new();
            source.read(Ids::Numbers(0), |numbered| {
                if items.len() == MAX_ITEMS {
                    invalid_input!("it has more than {MAX_ITEMS} items: use `taskbag map`");
                }
                items.push(numbered.item);
                Ok(())
            })?;
            if items.is_empty() {
                invalid_input!("it has no items");
            }
            Ok(items)
        };
        tokio::task::spawn_blocking(read).await?.with_context(|| given)
    }

    async fn read_items_file(&self, given: &str, is_local: bool) -> Result<(String, Bytes)> {
        let check_size = |bytes: u64| match bytes {
            ..=MAX_FILE_BYTES => Ok(()),
            _ => invalid_input!("{given} is over the limit of {} MiB: use `taskbag map`", MAX_FILE_BYTES >> 20),
        };
        if let Some(name) = given.strip_prefix(DATA_SCHEME) {
            let data_set = self.pool.data_set(&self.data_set_name(name, Access::Read).await?.to_string()).await?;
            if data_set.folder_size.is_some() {
                invalid_input!("items come from a file, and {given} is a folder");
            }
            check_size(data_set.content.size())?;
            return Ok((data_set.file_name, self.pool.folder(&data_set.folder).get(&data_set.content).await?));
        }
        if !is_local {
            usage_error!("`items` must name a stored data set, as {DATA_SCHEME}NAME");
        }
        let unreadable = || format!("cannot read {given}");
        check_size(tokio::fs::metadata(given).await.with_context(unreadable)?.len())?;
        Ok((given.into(), tokio::fs::read(given).await.with_context(unreadable)?.into()))
    }
}
