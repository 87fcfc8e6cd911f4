//! Parsing a CSV or JSON file into the items of an open bag.

mod added;
mod batches;
mod canonical_json;
mod checked;
mod csv_items;
mod csv_rows;
mod delimiter;
mod ids;
mod item_batch;
mod json_items;
mod lines;
mod record;
mod source;
#[cfg(test)]
mod tests;

pub use added::Added;
pub(crate) use batches::Batches;
pub(crate) use canonical_json::canonical_json;
pub use checked::CheckedItems;
pub use delimiter::Delimiter;
pub(crate) use ids::Ids;
pub(crate) use item_batch::BatchItem;
pub use item_batch::ItemBatch;
pub use source::{ItemFormat, ItemSource};
