use std::path::PathBuf;

use clap::{ValueEnum, value_parser};

#[derive(Debug, Clone, clap::Args)]
#[group(id = "storage-bench")]
pub struct Args {
    /// Measure with each of these numbers of workers
    #[arg(long, value_name = "N,N,…", value_delimiter = ',', default_value = "1,2,4")]
    #[arg(value_parser = value_parser!(u16).range(1..=256))]
    pub workers: Vec<u16>,

    /// The services to measure
    #[arg(long = "suite", value_name = "SUITE,…", value_delimiter = ',', default_value = "blobs,queues,tables")]
    pub suites: Vec<Suite>,

    /// Messages or rows of each size for each worker
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = value_parser!(u32).range(1..=100_000))]
    pub operations: u32,

    /// The size of each worker's blob, in MiB
    #[arg(long, value_name = "MIB", default_value_t = 16, value_parser = value_parser!(u32).range(1..=256))]
    pub blob_mib: u32,

    /// The pause after each call to the shared queue, in milliseconds
    #[arg(long, value_name = "MS", default_value_t = 5, value_parser = value_parser!(u64).range(0..=60_000))]
    pub think_ms: u64,

    /// Also draw the throughput as an SVG chart
    #[arg(long, value_name = "FILE")]
    pub chart: Option<PathBuf>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Suite {
    Blobs,
    Queues,
    Tables,
}
