//! Open bags.

use std::fs::File;
use std::path::PathBuf;

use anyhow::{Context as _, Result, bail};
use serde_json::json;
use taskbag_bag::{Following, State};
use taskbag_client::{CsvRows, ItemFormat, ItemSource, RowStream};

use super::jobs::confirm;
use super::run::Run;
use crate::context::Context;
use crate::output::{count, tell, write_out};

#[derive(clap::Subcommand)]
pub enum BagCommand {
    /// Start a job with no tasks, and print its id
    Open(Run),
    /// Add a task for each JSON line or CSV row; known ids are skipped
    Add(Add),
    /// Print a line of JSON for each result or error
    Results(Results),
    /// Say that no more tasks will come
    Close { job: String },
}

#[derive(clap::Args)]
pub struct Add {
    job: String,
    /// [default: standard input]
    file: Option<PathBuf>,
    /// The field that identifies each task [default: a hash of its content]
    #[arg(long, value_name = "FIELD")]
    id: Option<String>,
    /// [default: by the file's extension, or else its first line]
    #[arg(long, value_parser = ["jsonl", "csv"])]
    format: Option<String>,
}

#[derive(clap::Args)]
pub struct Results {
    job: String,
    /// Go on until the bag is closed and finished
    #[arg(long)]
    follow: bool,
    /// Print only rows that no other --take has printed
    #[arg(long)]
    take: bool,
    /// Print CSV, in input order
    #[arg(long, conflicts_with = "json")]
    csv: bool,
    /// Give these fields of each result a column each, instead of one for all of it
    #[arg(long, value_name = "FIELD,…", value_delimiter = ',', requires = "csv")]
    columns: Vec<String>,
}

impl BagCommand {
    pub async fn run(self, context: &Context) -> Result<()> {
        match self {
            Self::Open(run) => run.open_bag(context).await,
            Self::Add(add) => add.run(context).await,
            Self::Results(results) => results.run(context).await,
            Self::Close { job } => {
                let client = context.client().await?;
                confirm(context, &client, &client.bag(&job)?.close().await?, "takes no more tasks").await
            }
        }
    }
}

impl Add {
    async fn run(self, context: &Context) -> Result<()> {
        let file = self.file.filter(|file| file.as_os_str() != "-");
        let extension = file.as_ref().and_then(|file| Some(file.extension()?.to_string_lossy().to_ascii_lowercase()));
        let format = match self.format.or(extension).as_deref() {
            Some("csv" | "tsv") => Some(ItemFormat::Csv),
            Some("json" | "jsonl" | "ndjson") => Some(ItemFormat::JsonLines),
            _ => None,
        };
        let name = file.as_ref().map_or("standard input".into(), |file| file.display().to_string());
        let reader: Box<dyn std::io::Read + Send> = match file {
            Some(file) => Box::new(File::open(file).with_context(|| format!("cannot read {name}"))?),
            None => Box::new(std::io::stdin()),
        };
        let client = context.client().await?;
        let bag = client.bag(&self.job)?;
        let counts = client.add_items(&bag, ItemSource { name, reader, format, id_field: self.id }).await?;
        context.show(
            &json!({ "job": bag.id(), "added": counts.added, "skipped": counts.skipped }),
            format_args!("Added {}, and skipped {} with known ids.", count(counts.added, "task"), counts.skipped),
        )
    }
}

impl Results {
    async fn run(self, context: &Context) -> Result<()> {
        let client = context.client().await?;
        let bag = client.bag(&self.job)?;
        let job = bag.job().await?;
        if self.follow && !job.is_idle() && !client.pool.workers().await?.iter().any(|worker| worker.serves(&job)) {
            tell(crate::summary::no_worker(context, &job));
        }
        let mut stream =
            RowStream::new(&bag, Following { in_order: self.csv && self.follow, take: self.take }, self.follow);
        let mut csv = self.csv.then(|| CsvRows::new(self.columns));
        while let Some(rows) = stream.next().await? {
            write_out(&match &mut csv {
                Some(csv) => csv.encode(&rows)?,
                None => taskbag_client::json_lines(&rows)?,
            })?;
        }
        if let Some(csv) = &mut csv {
            write_out(&csv.encode(&[])?)?;
        }
        match stream.state {
            State::Running if !stream.is_idle => tell("Some tasks have not finished; --follow waits for them."),
            State::Running | State::Done => {}
            state => bail!("job {} is {state}, so some tasks may have no row", bag.id()),
        }
        Ok(())
    }
}
