//! `notify-secret`.

use anyhow::Result;
use serde_json::json;

use crate::context::Context;

#[derive(clap::Args)]
pub struct NotifySecret {
    /// Replace the secret with a new one first
    #[arg(long)]
    renew: bool,
}

impl NotifySecret {
    pub async fn run(self, context: &Context) -> Result<()> {
        let secret = context.client().await?.notice_secret(self.renew).await?;
        context.show(&json!({ "secret": secret }), &secret)
    }
}
