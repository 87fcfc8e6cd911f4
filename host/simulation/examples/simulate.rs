//! Runs the simulation for longer than the tests do.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use taskbag_simulation::scale::Workload;
use taskbag_simulation::{Bug, trial};

const MAX_FAILURES_SHOWN: usize = 10;

#[derive(Parser)]
#[command(about)]
enum Command {
    /// Check the protocol's guarantees under faults, one trial for each seed
    Soak {
        #[arg(long, default_value_t = 0)]
        first: u64,
        #[arg(long, default_value_t = 20_000)]
        seeds: u64,
        /// Break the protocol on purpose
        #[arg(long)]
        bug: Option<Bug>,
    },
    /// Time one-second tasks on a large pool
    Even {
        #[arg(long, default_value_t = 1_000_000)]
        tasks: usize,
        #[arg(long, default_value_t = 1000)]
        workers: usize,
    },
    /// Run the job that waits in a store, one task at a time, and print its task graph
    #[cfg(feature = "measure")]
    Measure {
        store: String,
        /// A folder for compiled code
        #[arg(long, env = "TASKBAG_CACHE")]
        cache: Option<PathBuf>,
    },
    /// Time measured task graphs
    Graphs {
        #[arg(required = true)]
        files: Vec<PathBuf>,
        #[arg(long, default_value_t = 100)]
        workers: usize,
        /// Scale all graphs by the factor that gives the first this much work
        #[arg(long, default_value_t = 1803.0)]
        seconds: f64,
    },
}

fn main() -> Result<()> {
    match Command::parse() {
        Command::Soak { first, seeds, bug } => soak(first, seeds, bug),
        Command::Even { tasks, workers } => time(&format!("{tasks} tasks"), Workload::even(tasks, 1.0), workers),
        #[cfg(feature = "measure")]
        Command::Measure { store, cache } => {
            println!("{}", serde_json::to_string(&Workload::measure(&store, cache)?)?);
            Ok(())
        }
        Command::Graphs { files, workers, seconds } => {
            let mut factor = None;
            for file in files {
                let workload = read_workload(&file).with_context(|| format!("cannot read {}", file.display()))?;
                let factor = *factor.get_or_insert(seconds / workload.seconds());
                time(&file.display().to_string(), workload.scaled(factor), workers)?;
            }
            Ok(())
        }
    }
}

fn read_workload(file: &Path) -> Result<Workload> {
    Ok(serde_json::from_slice(&std::fs::read(file)?)?)
}

fn soak(first: u64, seeds: u64, bug: Option<Bug>) -> Result<()> {
    let (summary, failures) = trial::run_all(first..first.saturating_add(seeds), bug, MAX_FAILURES_SHOWN);
    failures.iter().for_each(|failure| eprintln!("{failure:#}"));
    ensure!(failures.is_empty(), "to repeat one trial, give --first SEED --seeds 1");
    let trial::Summary { finished_jobs, runs, requests, faults, damaged_rows, reused_tasks, virtual_time } = summary;
    let hours = virtual_time.as_secs_f64() / 3600.0;
    println!(
        "{seeds} seeds pass: {finished_jobs} finished jobs, {runs} runs, {requests} requests, {faults} faults, \
         {damaged_rows} damaged rows, {reused_tasks} reused tasks, {hours:.1} virtual hours"
    );
    Ok(())
}

fn time(name: &str, workload: Workload, workers: usize) -> Result<()> {
    let work = workload.seconds();
    let timing = workload.clone().time_on(workers)?;
    println!(
        "{name}, simulated on {workers} workers: {work:.0} s of work in {:.1} s, speed-up {:.1}, \
         {:.1}% busy, {} requests",
        timing.elapsed.as_secs_f64(),
        timing.speed_up,
        100.0 * timing.speed_up / workers as f64,
        timing.requests,
    );
    for stage in workload.stages() {
        let runs = || stage.iter().map(|&index| &timing.runs[index]);
        println!(
            "  {:>7} × {:<8} {:7.1} s of work, from {:.2} s to {:.2} s",
            stage.len(),
            workload.tasks[stage[0]].phase,
            stage.iter().map(|&index| workload.tasks[index].seconds).sum::<f64>(),
            runs().map(|run| run.start).min().unwrap_or_default().as_secs_f64(),
            runs().map(|run| run.end).max().unwrap_or_default().as_secs_f64(),
        );
    }
    Ok(())
}
