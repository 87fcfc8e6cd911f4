//! The registry of plugins.

use std::path::PathBuf;

use anyhow::Result;

use crate::context::Context;

#[derive(clap::Subcommand)]
pub enum PluginCommand {
    /// Check a component and make it the next version of its name
    Push {
        #[arg(value_name = "FILE|DIR")]
        source: PathBuf,
        /// [default: the name in its manifest, or else that of its file]
        #[arg(long)]
        name: Option<String>,
    },
    /// List the plugins in the store
    List,
    /// Point a name at the version before its current one; running jobs keep theirs
    Rollback { name: String },
}

impl PluginCommand {
    pub async fn run(self, context: &Context) -> Result<()> {
        match self {
            Self::Push { source, name } => {
                let pushed = context.client().await?.push_file(&source, name.as_deref()).await?;
                context.show(&pushed, &pushed.plugin)
            }
            Self::List => {
                let plugins = context.client().await?.plugins().await?;
                context.list(&plugins, ["PLUGIN", "CURRENT", "VERSIONS", "DIGEST"], |plugin| {
                    let (current, versions) = (plugin.version.to_string(), plugin.versions.len().to_string());
                    [plugin.name.clone(), current, versions, format!("{:.12}", plugin.digest)]
                })
            }
            Self::Rollback { name } => {
                let rolled_back = context.client().await?.roll_back(&name).await?;
                context.show(&rolled_back, &rolled_back.plugin)
            }
        }
    }
}
