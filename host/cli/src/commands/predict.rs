//! `predict`, which estimates a job's time and cost from a sample of its tasks.

use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};
use taskbag_predict::{MAX_SAMPLE_IN_FLIGHT, PredictOptions, PredictionReport, predict};
use taskbag_replay::RerunGrants;

use crate::args::{JobArgs, duration, read_secrets};
use crate::context::Context;
use crate::output::{count, print_stderr, seconds, table};
use crate::pool_client::PoolClient;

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
    #[arg(long, value_name = "DOLLARS", default_value_t = PredictOptions::DEFAULT_SLOT_DOLLARS_PER_HOUR)]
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
        let client = context.client_with_room_for(MAX_SAMPLE_IN_FLIGHT).await?;
        let (plugin, request) = self.job.request(&client, "taskbag predict").await?;
        let hosts = if self.sample_net { request.template.grants.hosts.clone() } else { Vec::new() };
        let options = PredictOptions {
            workers: self.workers,
            in_flight: self.in_flight,
            deadline: self.deadline,
            slot_dollars_per_hour: self.slot_price,
            sample_for: self.sample_for,
            grants: RerunGrants { hosts, secrets: read_secrets(&self.job.secret)? },
        };
        let report: PredictionReport = match &client {
            PoolClient::Server(server) if options.grants.is_empty() => {
                server.predict(&plugin, request, &query(&options)).await?
            }
            _ => predict(client.store("a sample with the network or a secret")?, &plugin, request, &options).await?,
        };
        for note in &report.notes {
            print_stderr(format_args!("warning: {note}"));
        }
        context.show(&report, describe(&report, options.deadline))
    }
}

/// The options as the query of the server's route.
fn query(options: &PredictOptions) -> Value {
    let workers: Vec<_> = options.workers.iter().map(usize::to_string).collect();
    let mut query = json!({
        "workers": (!workers.is_empty()).then(|| workers.join(",")),
        "in_flight": options.in_flight,
        "deadline_seconds": options.deadline.map(|deadline| deadline.as_secs_f64()),
        "slot_price": options.slot_dollars_per_hour,
        "sample_seconds": options.sample_for.as_secs_f64(),
    });
    query.as_object_mut().into_iter().for_each(|query| query.retain(|_, value| !value.is_null()));
    query
}

fn describe(report: &PredictionReport, deadline: Option<Duration>) -> String {
    let phases = report.phases.iter().map(|phase| {
        let (tasks, sampled) = (phase.tasks.to_string(), phase.sampled.to_string());
        [phase.name.to_string(), tasks, sampled, seconds(phase.cpu_seconds), seconds(phase.waiting_seconds)]
    });
    let predictions = report.predictions.iter().map(|prediction| {
        let range = if report.is_complete {
            format!("{} to {}", seconds(prediction.low_seconds), seconds(prediction.high_seconds))
        } else {
            format!("{} or more", seconds(prediction.low_seconds))
        };
        let efficiency = format!("{:.0}%", 100.0 * prediction.efficiency);
        let cost = format!("${:.4}", prediction.dollars);
        [prediction.workers.to_string(), seconds(prediction.seconds), range, efficiency, cost]
    });
    let workers = |number: usize| count(number as u64, "worker");
    let deadline_text = match (deadline, report.deadline_workers) {
        (None, _) => String::new(),
        (Some(_), Some(number)) => format!(" The deadline needs {}.", workers(number)),
        (Some(_), None) => " No number of workers is likely to meet the deadline.".into(),
    };
    format!(
        "{}\n\n{}\n\nFastest with {}, and efficient up to {}.{deadline_text}",
        table(["PHASE", "TASKS", "SAMPLED", "COMPUTING", "WAITING"], phases),
        table(["WORKERS", "TIME", "9 RUNS IN 10", "EFFICIENCY", "COST"], predictions),
        workers(report.fastest_workers),
        workers(report.efficient_workers),
    )
}
