//! `changes`.

use anyhow::Result;

use crate::context::Context;

#[derive(clap::Args)]
pub struct Changes {
    /// How many of the latest changes to list
    #[arg(long, value_name = "N", default_value_t = 100)]
    limit: usize,
}

impl Changes {
    pub async fn run(self, context: &Context) -> Result<()> {
        let page = context.client().await?.changes(None, self.limit).await?;
        context.list(&page.changes, ["TIME", "USER", "ACTION", "TARGET"], |change| {
            [change.at.clone(), change.user.to_string(), change.action.clone(), change.target.clone()]
        })
    }
}
