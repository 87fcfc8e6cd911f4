//! `pipeline`, `schedule` and `notify-secret`.

mod notify_secret;
mod pipeline;
mod pipeline_run;
mod schedule;

pub use notify_secret::NotifySecret;
pub use pipeline::PipelineCommand;
pub use schedule::ScheduleCommand;
