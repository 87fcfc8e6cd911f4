//! The `taskbag` command.
//!
//! Commands reach a pool through the [`Client`](taskbag_client::Client) trait. Only those that run tasks in this
//! process use a [`StoreClient`](taskbag_client::StoreClient).

mod args;
mod cli;
mod commands;
mod context;
mod exit;
mod job_view;
mod output;
mod pool_client;
mod process;
mod project;
mod saved_sweeps;
mod user_files;

use std::process::ExitCode;

use clap::Parser;
use taskbag_system::process::{around_suspend, with_main_stack};

use crate::cli::Cli;
use crate::output::logging;
use crate::process::runtime;

fn main() -> ExitCode {
    with_main_stack(run)
}

fn run() -> ExitCode {
    let Cli { mut context, mut command } = Cli::parse();
    let outcome = command.extract_global_options(&mut context).and_then(|()| {
        logging::start(context.json, command.is_service());
        let runtime = runtime::start(command.is_light())?;
        // A process that was suspended in the middle of a write would keep every other one out of a local store.
        around_suspend(taskbag_storage::with_locks_released)?;
        let outcome = runtime.block_on(command.run(&context));
        runtime.block_on(context.flush());
        runtime.shutdown_background();
        outcome
    });
    match outcome.map_err(anyhow::Error::downcast::<clap::Error>) {
        Ok(()) => ExitCode::SUCCESS,
        // A plugin's options are parsed only once its manifest has been read.
        Err(Ok(plugin_usage)) => cli::hint_at_host_option(plugin_usage).exit(),
        Err(Err(error)) => exit::report(&error, context.json),
    }
}
