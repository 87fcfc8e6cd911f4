//! `predict` and `demand`.

use std::time::Duration;

use anyhow::Result;
use taskbag_client::{Access, Forecast, Question};

use crate::context::Context;
use crate::job_args::{JobArgs, duration};
use crate::output::{count, seconds, table, tell};
use crate::slots::read_secrets;

#[derive(clap::Args)]
pub struct Predict {
    /// The numbers of slots to predict for [default: powers of two, up to the fastest]
    #[arg(long, value_name = "N,N,…", value_delimiter = ',')]
    workers: Vec<usize>,
    /// How many tasks would be alive at once, over all the slots [default: 64, or twice the slots]
    #[arg(long, value_name = "N")]
    in_flight: Option<usize>,
    /// Also find the fewest slots that would finish in this time
    #[arg(long, value_name = "SECONDS", value_parser = duration)]
    deadline: Option<Duration>,
    /// What a slot costs for an hour
    #[arg(long, value_name = "DOLLARS", default_value_t = Question::SLOT_DOLLARS_PER_HOUR)]
    slot_price: f64,
    /// The longest that sampling may take
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = duration)]
    sample_for: Duration,
    /// Let the sampled tasks make the requests that --allow-net grants
    #[arg(long, requires = "allow_net")]
    sample_net: bool,
    #[command(flatten)]
    pub job: JobArgs,
}

impl Predict {
    pub async fn run(self, context: &Context) -> Result<()> {
        let client = context.client_for(Question::IN_FLIGHT).await?;
        let (plugin, request) = self.job.request(&client, "taskbag predict").await?;
        let hosts = if self.sample_net { request.grants.hosts.clone() } else { Vec::new() };
        let access = Access { hosts, secrets: read_secrets(&self.job.secret)? };
        let Self { workers, in_flight, deadline, slot_price: slot_dollars_per_hour, sample_for, .. } = self;
        let question = Question { workers, in_flight, deadline, slot_dollars_per_hour, sample_for, access };
        let forecast = client.predict(&plugin, request, &question).await?;
        forecast.notes.iter().for_each(|note| tell(format_args!("warning: {note}")));
        context.show(&forecast, describe(&forecast, deadline))
    }
}

fn describe(forecast: &Forecast, deadline: Option<Duration>) -> String {
    let phases = forecast.phases.iter().map(|phase| {
        let (tasks, sampled) = (phase.tasks.to_string(), phase.sampled.to_string());
        [phase.name.to_string(), tasks, sampled, seconds(phase.cpu_seconds), seconds(phase.waiting_seconds)]
    });
    let predictions = forecast.predictions.iter().map(|it| {
        let range = match forecast.is_complete {
            true => format!("{} to {}", seconds(it.low_seconds), seconds(it.high_seconds)),
            false => format!("{} or more", seconds(it.low_seconds)),
        };
        let (efficiency, cost) = (format!("{:.0}%", 100.0 * it.efficiency), format!("${:.4}", it.dollars));
        [it.workers.to_string(), seconds(it.seconds), range, efficiency, cost]
    });
    let workers = |number: usize| count(number as u64, "worker");
    let verdict = match (deadline, forecast.deadline_workers) {
        (None, _) => String::new(),
        (Some(_), Some(number)) => format!(" The deadline needs {}.", workers(number)),
        (Some(_), None) => " No number of workers is likely to meet the deadline.".into(),
    };
    format!(
        "{}\n\n{}\n\nFastest with {}, and efficient up to {}.{verdict}",
        table(["PHASE", "TASKS", "SAMPLED", "COMPUTING", "WAITING"], phases),
        table(["WORKERS", "TIME", "RANGE", "EFFICIENCY", "COST"], predictions),
        workers(forecast.fastest_workers),
        workers(forecast.efficient_workers),
    )
}

pub async fn demand(context: &Context, group: Option<&str>) -> Result<()> {
    let demand = context.client().await?.demand(group).await?;
    context.show(&demand, demand.wanted)
}
