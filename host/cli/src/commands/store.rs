//! `store init`, `store upgrade` and `store repair`.

use anyhow::Result;
use serde_json::json;
use taskbag_client::StoreConnection;

use crate::context::Context;
use crate::output::count;

#[derive(clap::Subcommand)]
pub enum StoreCommand {
    /// Create the store, and choose where a PostgreSQL store keeps its blobs
    Init {
        /// s3://BUCKET/PREFIX, or a folder that every machine has at the same path [default: the database]
        #[arg(long, value_name = "PLACE")]
        blobs: Option<String>,
    },
    /// Convert the store to this version's format; older versions cannot open it afterwards
    Upgrade,
    /// Delete the damaged rows of plugins and data sets, so that their names can be used again
    Repair,
}

impl StoreCommand {
    pub async fn run(self, context: &Context) -> Result<()> {
        match self {
            Self::Init { blobs } => {
                let blobs = StoreConnection::init(&context.location()?, blobs.as_deref()).await?;
                let store = context.shown_location()?;
                let place = blobs.as_ref().map(|place| format!(" Its blobs are in {place}.")).unwrap_or_default();
                context.show(
                    &json!({ "store": store, "blobs": blobs }),
                    format_args!("The store {store} is ready.{place}"),
                )
            }
            Self::Upgrade => {
                let upgraded = context.open_store().await?.upgrade().await?;
                let (format, rows) = (upgraded.format, count(upgraded.rows, "row"));
                context.show(&upgraded, format_args!("The store has format {format}. Converted {rows}."))
            }
            Self::Repair => {
                let deleted = context.client().await?.repair().await?;
                let text = match deleted.as_slice() {
                    [] => "No plugin or data set is damaged.".into(),
                    rows => format!("Deleted {}. Push or put each again.", rows.join(", ")),
                };
                context.show(&json!({ "deleted": deleted }), text)
            }
        }
    }
}
