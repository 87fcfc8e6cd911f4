//! The list of `bag` commands.

use anyhow::Result;
use taskbag_client::JobRef;

use super::add::Add;
use super::results::{Acknowledge, Results};
use crate::commands::run::Run;
use crate::context::Context;

#[derive(clap::Subcommand)]
pub enum BagCommand {
    /// Start a job with no tasks, and print its id
    Open(Box<Run>),
    /// Add a task for each item of a CSV, JSON or JSON lines file; items added before are skipped
    Add(Add),
    /// Print a line of JSON for each result or error
    Results(Results),
    /// Confirm that leased rows have been processed, so that nobody takes them again
    Ack(Acknowledge),
    /// Declare that no more tasks will be added
    Close { job: JobRef },
}

impl BagCommand {
    pub async fn run(self, context: &Context) -> Result<()> {
        match self {
            Self::Open(run) => run.open_bag(context).await,
            Self::Add(add) => add.run(context).await,
            Self::Results(results) => results.run(context).await,
            Self::Ack(acknowledge) => acknowledge.run(context).await,
            Self::Close { job } => {
                // `bag open` has already warned if the bag has no worker.
                let client = context.client().await?;
                let status = client.close(client.resolve_job(&job).await?).await?;
                context.show(&status, format_args!("Job {} takes no more tasks.", status.job))
            }
        }
    }
}
