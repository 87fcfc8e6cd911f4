//! `worker` and `workers`.

use std::time::Duration;

use anyhow::Result;
use taskbag_bag::check_name;
use taskbag_client::{Mistake, mistake};

use crate::context::Context;
use crate::job_args::duration;
use crate::signals;
use crate::slots::{SecretArg, SlotArgs, cores};

#[derive(clap::Args)]
pub struct Work {
    /// How many tasks compute at once, or auto for one on each core
    #[arg(long, value_name = "N", default_value = "auto", value_parser = slots_or_auto)]
    slots: usize,
    /// Also take the jobs of this group
    #[arg(long, value_name = "G")]
    group: Option<String>,
    /// Also take the jobs that name this secret, and give them the file's content
    #[arg(long, value_name = "NAME=FILE")]
    secret: Vec<SecretArg>,
    /// How long running tasks get to finish after SIGTERM or Ctrl-C
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = duration)]
    grace: Duration,
    /// Exit once no job has had tasks for this long
    #[arg(long, value_name = "SECONDS", num_args = 0..=1, default_missing_value = "5", value_parser = duration)]
    exit_when_idle: Option<Duration>,
    #[command(flatten)]
    tuning: SlotArgs,
}

fn slots_or_auto(text: &str) -> Result<usize, &'static str> {
    match text {
        "auto" => Ok(cores()),
        _ => text.parse().ok().filter(|count| (1..=1024).contains(count)).ok_or("give 1 to 1024, or auto"),
    }
}

impl Work {
    pub async fn run(self, context: &Context) -> Result<()> {
        if let Some(SecretArg { name, .. }) = self.secret.iter().find(|secret| secret.file.is_none()) {
            mistake!("a worker needs each secret's value: write --secret {name}=FILE");
        }
        self.group.iter().try_for_each(|group| check_name("a group", group)).map_err(|why| Mistake(why.to_string()))?;
        let (stop, mut slots) = (signals::stop_requested()?, self.tuning.slots(self.slots, &self.secret)?);
        let config = &mut slots.config;
        (config.group, config.grace, config.exit_when_idle) = (self.group, self.grace, self.exit_when_idle);
        let client = context.client_for(config.in_flight).await?;
        let worker = slots.into_worker(&client, &stop)?;
        let id = worker.id();
        tracing::info!(worker = %id, slots = self.slots, store = context.location()?, "ready");
        worker.run().await;
        tracing::info!(worker = %id, "left the pool");
        Ok(())
    }
}

pub async fn list(context: &Context) -> Result<()> {
    let workers = context.client().await?.workers().await?;
    context.list(&workers, ["WORKER", "MACHINE", "PROCESS", "VERSION", "SLOTS", "GROUP", "SINCE", "PACE"], |worker| {
        [
            worker.worker.to_string(),
            worker.machine.clone(),
            worker.process.to_string(),
            worker.version.clone(),
            worker.slots.to_string(),
            worker.group.clone().unwrap_or_default(),
            worker.started.clone(),
            worker.slowdown.map(|times| format!("{times:.0}× slower")).unwrap_or_default(),
        ]
    })
}
