//! Items that a client has read and given ids, as it sends them to a server.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use taskbag_protocol::Item;
use utoipa::ToSchema;

use super::ids::id_as_text;
use crate::error::Result;

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ItemBatch {
    pub items: Vec<BatchItem>,
    /// Stop at an item whose id is known and has other content.
    #[serde(default)]
    pub compare: bool,
    /// The id of the first item, in a bag whose ids are 1, 2, 3 and so on.
    pub first_number: Option<u64>,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct BatchItem {
    /// A number or a string.
    #[schema(value_type = Value)]
    id: Box<RawValue>,
    #[schema(value_type = Value)]
    item: Box<RawValue>,
}

impl BatchItem {
    pub(crate) fn of(item: &Item) -> Result<Self> {
        Ok(Self { id: serde_json::from_str(&item.id)?, item: serde_json::from_slice(&item.payload)? })
    }

    pub(crate) fn into_item(self) -> Result<Item> {
        let identity = id_as_text(self.id.get(), "id")?;
        Ok(Item { id: self.id.get().into(), identity, payload: Box::<str>::from(self.item).into_string().into() })
    }
}
