//! `schedule add`, `list` and `rm`.

use anyhow::Result;
use serde_json::json;
use taskbag_client::ScheduleTimes;

use crate::args::JobArgs;
use crate::context::Context;
use crate::output::print_stderr;

#[derive(clap::Subcommand)]
pub enum ScheduleCommand {
    /// Have any worker submit a job at each time of a cron expression
    Add(Box<Add>),
    /// List the schedules, each with its next time and its last job
    List,
    /// Delete a schedule; its jobs stay
    Rm { name: String },
}

#[derive(clap::Args)]
#[command(after_help = "An input file is uploaded now, once. An input given as data:NAME is looked up at each time. \
    Outputs stay in the store, and `taskbag wait NAME --out FILE` writes that of the latest job.")]
pub struct Add {
    /// The name of the schedule, and of its jobs
    #[arg(value_name = "NAME")]
    schedule: String,
    /// MINUTE HOUR DAY MONTH WEEKDAY, as in "30 6 * * MON-FRI"
    #[arg(long, value_name = "EXPR")]
    cron: String,
    /// The time zone, such as Europe/Berlin [default: UTC]
    #[arg(long)]
    zone: Option<String>,
    #[command(flatten)]
    pub job: JobArgs,
}

impl ScheduleCommand {
    pub async fn run(self, context: &Context) -> Result<()> {
        match self {
            Self::Add(add) => add.run(context).await,
            Self::List => list(context).await,
            Self::Rm { name } => {
                context.client().await?.remove_schedule(&name).await?;
                context.show(&json!({ "name": name, "removed": true }), format_args!("The schedule {name} is removed."))
            }
        }
    }
}

impl Add {
    async fn run(self, context: &Context) -> Result<()> {
        let client = context.client().await?;
        let (plugin, request) = self.job.request(&client, "taskbag schedule add NAME --cron EXPR").await?;
        let times = ScheduleTimes { name: self.schedule, cron: self.cron, zone: self.zone };
        let schedule = client.add_schedule(times, &plugin, request).await?;
        if client.workers().await?.is_empty() {
            print_stderr(format_args!("Only a worker submits its jobs. Start one with: {}", context.command("worker")));
        }
        let next = schedule.next.as_deref().unwrap_or("no time to come");
        context
            .show(&schedule, format_args!("The schedule {} first runs {} at {next}.", schedule.name, schedule.plugin))
    }
}

async fn list(context: &Context) -> Result<()> {
    let schedules = context.client().await?.schedules().await?;
    context.list(&schedules, ["NAME", "CRON", "ZONE", "PLUGIN", "NEXT", "LAST JOB"], |schedule| {
        [
            schedule.name.clone(),
            schedule.cron.clone(),
            schedule.zone.clone(),
            schedule.plugin.clone(),
            schedule.next.clone().unwrap_or_default(),
            schedule.last_job.map(|job| job.to_string()).unwrap_or_default(),
        ]
    })
}
