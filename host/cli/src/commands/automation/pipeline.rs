//! The list of `pipeline` commands, and those that only show or remove one.

use anyhow::Result;
use serde_json::json;

use super::pipeline_run::RunPipeline;
use crate::context::Context;
use crate::job_view::pipeline::describe;

#[derive(clap::Subcommand)]
pub enum PipelineCommand {
    /// Run the steps of a TOML file that have changed since its last run, and write every step's output files
    Run(RunPipeline),
    /// Show the steps of a pipeline's latest run
    Status { name: String },
    /// List the pipelines
    List,
    /// Forget a pipeline; its jobs stay
    Rm { name: String },
}

impl PipelineCommand {
    pub async fn run(self, context: &Context) -> Result<()> {
        match self {
            Self::Run(run) => run.run(context).await,
            Self::Status { name } => {
                let status = context.client().await?.pipeline(&name).await?;
                context.show(&status, describe(&status))
            }
            Self::List => {
                let pipelines = context.client().await?.pipelines().await?;
                context.list(&pipelines, ["NAME", "STATE", "STEPS", "STARTED"], |it| {
                    [it.name.clone(), it.state.to_string(), it.steps.len().to_string(), it.created.clone()]
                })
            }
            Self::Rm { name } => {
                context.client().await?.remove_pipeline(&name).await?;
                context.show(&json!({ "name": name, "removed": true }), format_args!("The pipeline {name} is removed."))
            }
        }
    }
}
