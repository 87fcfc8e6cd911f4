//! `worker`, `workers` and `demand`.

use std::time::Duration;

use anyhow::Result;
use taskbag_client::{check_name, usage_error};

use crate::args::{SecretArg, SlotArgs, duration};
use crate::context::Context;
use crate::process::runtime::cores;
use crate::process::{signals, spare_cores};

#[derive(clap::Args)]
pub struct Work {
    /// How many tasks compute at once, or `auto` to use the cores that other programs leave idle [default: one for each
    /// core]
    #[arg(long, value_name = "N", value_parser = slots_or_auto)]
    slots: Option<SlotCount>,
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

#[derive(Clone, Copy, PartialEq)]
enum SlotCount {
    Fixed(usize),
    Auto,
}

fn slots_or_auto(text: &str) -> Result<SlotCount, &'static str> {
    match text.parse() {
        Ok(count @ 1..=1024) => Ok(SlotCount::Fixed(count)),
        _ if text == "auto" => Ok(SlotCount::Auto),
        _ => Err("give 1 to 1024, or auto"),
    }
}

impl Work {
    pub async fn run(self, context: &Context) -> Result<()> {
        if let Some(SecretArg { name, .. }) = self.secret.iter().find(|secret| secret.file.is_none()) {
            usage_error!("a worker needs each secret's value: write --secret {name}=FILE");
        }
        if let Some(group) = &self.group {
            check_name("a group", group)?;
        }
        let count = if let Some(SlotCount::Fixed(count)) = self.slots { count } else { cores() };
        let (stop, mut slots) = (signals::stop_requested()?, self.tuning.slots(count, &self.secret)?);
        let config = &mut slots.config;
        config.group = self.group;
        config.grace = self.grace;
        config.exit_when_idle = self.exit_when_idle;
        let client = context.store_client(config.in_flight).await?;
        let worker = slots.into_worker(&client, &stop)?;
        let id = worker.id();
        tracing::info!(worker = %id, slots = count, store = context.shown_location()?, "ready");
        let set_slots = worker.slot_setter();
        tokio::select! {
            () = worker.run() => {}
            () = spare_cores::follow(set_slots), if self.slots == Some(SlotCount::Auto) => {}
        }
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

pub async fn demand(context: &Context, group: Option<&str>) -> Result<()> {
    let demand = context.client().await?.demand(group).await?;
    context.show(&demand, demand.wanted)
}
