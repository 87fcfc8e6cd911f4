//! Benchmarks that users run on their own stores.

use anyhow::Result;

use crate::context::Context;

#[derive(clap::Subcommand)]
pub enum BenchCommand {
    /// Measure the throughput and latency of the store's blobs, queues and table
    Storage(taskbag_storage_bench::Args),
}

impl BenchCommand {
    pub async fn run(self, context: &Context) -> Result<()> {
        let Self::Storage(args) = self;
        let report = taskbag_storage_bench::run(&context.location()?, &args).await?;
        context.show(&report, &report)
    }
}
