//! `bag results` and `bag ack`.

use std::time::Duration;

use anyhow::{Context as _, Result, bail};
use serde_json::json;
use taskbag_client::{
    Client, ColumnCheck, JobId, JobRef, NextRows, ReadOptions, ResultTable, RowEncoder, RowFormat, RowKey, RowReader,
    State,
};
use tokio::task::spawn_blocking;
use tokio_util::sync::CancellationToken;

use crate::args::duration;
use crate::context::Context;
use crate::job_view::summary;
use crate::output::row_printer::RowPrinter;
use crate::output::{count, print_stderr, write_out};
use crate::process::signals;

#[derive(clap::Args)]
pub struct Results {
    job: JobRef,
    /// Keep printing until the bag is closed and finished
    #[arg(long)]
    follow: bool,
    /// Print only rows that no other --take has printed
    #[arg(long)]
    take: bool,
    /// Give each row a key, and let others take the row unless `bag ack` gets that key in time
    #[arg(long, value_name = "SECONDS", value_parser = duration, requires = "take")]
    lease: Option<Duration>,
    /// Stop after this many rows
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Print CSV, in input order
    #[arg(long, conflicts_with = "json")]
    csv: bool,
    /// Print these fields of each result as separate columns, instead of the whole result in one; write a nested
    /// field as a.b
    #[arg(long, value_name = "FIELD,…", value_delimiter = ',', requires = "csv")]
    columns: Vec<String>,
    /// Print each item beside its results, as `map` writes them
    #[arg(long, conflicts_with_all = ["follow", "take", "limit"])]
    inputs: bool,
}

#[derive(clap::Args)]
pub struct Acknowledge {
    job: JobRef,
    /// The "key" of each row, as `bag results --take --lease` printed it
    #[arg(value_name = "KEY", required = true)]
    keys: Vec<RowKey>,
}

impl Results {
    pub async fn run(self, context: &Context) -> Result<()> {
        let client = context.client().await?;
        let job = client.job(client.resolve_job(&self.job).await?).await?;
        if self.follow && !job.is_idle && !client.has_worker(job.id).await? {
            print_stderr(summary::no_worker(context, &job));
        }
        let format = if self.csv { RowFormat::Csv(self.columns.clone()) } else { RowFormat::JsonLines };
        if self.inputs {
            let table = ResultTable::collect(client.input_rows(job.id), format).await?;
            table.into_lines()?.try_for_each(|line| write_out(&line?))?;
            return report_missing_rows(job.id, job.state, job.is_idle);
        }
        // While more rows are to come, a later one may have a field that the earlier ones lack.
        let expects_more = self.follow && job.state == State::Running;
        if !expects_more {
            check_columns(&*client, job.id, &self.columns).await?;
        }
        let options =
            ReadOptions { in_order: self.csv && self.follow, take: self.take, lease: self.lease, limit: self.limit };
        let mut reader = client.rows(job.id, options, self.follow)?;
        let encoder = RowEncoder { format, shows_keys: self.lease.is_some() };
        // Only `--take` needs to catch signals, to give back the rows that were not printed.
        let stop = if self.take { signals::stop_requested()? } else { CancellationToken::new() };

        let early_check = expects_more.then(|| ColumnCheck::new(&self.columns));
        let (printer, printed) = print_rows(reader.as_mut(), &encoder, early_check, &stop).await?;
        let (state, is_complete) = (reader.job_state(), reader.is_complete());
        if self.take {
            let undelivered = spawn_blocking(|| printer.into_undelivered()).await?;
            let message =
                "cannot give back the rows that were not printed, which `bag results` without --take still shows";
            reader.give_back(undelivered).await.context(message)?;
        }
        printed?;
        if stop.is_cancelled() {
            bail!("interrupted; the rows that were not printed are left for other takers");
        }
        if expects_more {
            check_columns(&*client, job.id, &self.columns).await?;
        }
        report_missing_rows(job.id, state, is_complete)
    }
}

fn report_missing_rows(job: JobId, state: State, is_complete: bool) -> Result<()> {
    match state {
        State::Running if !is_complete => print_stderr("Some tasks have not finished; --follow waits for them."),
        State::Running | State::Done => {}
        state => bail!("job {job} is {state}, so some tasks may have no row"),
    }
    Ok(())
}

/// Fails if one of `columns` is in none of the results so far. It usually has to read only the first.
async fn check_columns(client: &dyn Client, job: JobId, columns: &[String]) -> Result<()> {
    let mut check = ColumnCheck::new(columns);
    let mut reader = client.rows(job, ReadOptions::default(), false)?;
    while !check.has_found_all() {
        let NextRows::Rows(rows) = reader.next(Box::pin(std::future::pending())).await? else { break };
        rows.iter().for_each(|row| check.add_result(row.result.as_deref()));
    }
    Ok(check.check()?)
}

/// Returns the printer as well as the outcome, since it knows which rows to give back after a failure.
///
/// `early_check` gives a warning if the first results lack a column.
async fn print_rows(
    reader: &mut dyn RowReader,
    encoder: &RowEncoder,
    mut early_check: Option<ColumnCheck>,
    stop: &CancellationToken,
) -> Result<(RowPrinter, Result<()>)> {
    let mut printer = RowPrinter::new(encoder.header()?, stop.clone());
    loop {
        let (rows, is_last) = match reader.next(Box::pin(stop.cancelled())).await {
            Ok(NextRows::Rows(rows)) => (rows, false),
            Ok(NextRows::End | NextRows::Interrupted) => (Vec::new(), true),
            Err(error) => return Ok((printer, Err(error.into()))),
        };
        if let Some(mut check) = early_check.take_if(|_| rows.iter().any(|row| row.result.is_some())) {
            rows.iter().for_each(|row| check.add_result(row.result.as_deref()));
            if let Err(error) = check.check() {
                print_stderr(format_args!("warning: so far {error}"));
            }
        }
        for row in rows {
            printer.queue(row.key, &encoder.encode(&row)?);
        }
        let flushed;
        (flushed, printer) = spawn_blocking(move || (printer.flush(), printer)).await?;
        if is_last || flushed.is_err() {
            return Ok((printer, flushed));
        }
    }
}

impl Acknowledge {
    pub async fn run(self, context: &Context) -> Result<()> {
        let client = context.client().await?;
        client.acknowledge(client.resolve_job(&self.job).await?, &self.keys).await?;
        let rows = self.keys.len() as u64;
        context.show(&json!({ "acknowledged": rows }), format_args!("Acknowledged {}.", count(rows, "row")))
    }
}
