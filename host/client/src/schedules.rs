//! A new schedule's times, and the description of a stored schedule.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use taskbag_protocol::{JobId, Schedule, UserName};
use utoipa::ToSchema;

use crate::types::time::rfc3339;

/// What a new schedule is called, and when it submits its job.
#[derive(Debug, Clone)]
pub struct ScheduleTimes {
    pub name: String,
    pub cron: String,
    /// A name in the IANA database. UTC if absent.
    pub zone: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = Schedule)]
pub struct ScheduleStatus {
    pub name: String,
    pub owner: UserName,
    pub cron: String,
    pub zone: String,
    pub plugin: String,
    #[schema(value_type = Object)]
    pub options: Value,
    #[schema(format = DateTime)]
    pub created: String,
    /// The earliest time that has had no job. It is in the past while the schedule waits for its last job or a worker.
    #[schema(required, format = DateTime)]
    pub next: Option<String>,
    #[schema(required, format = DateTime)]
    pub last_time: Option<String>,
    #[schema(value_type = Option<String>, required)]
    pub last_job: Option<JobId>,
}

impl From<Schedule> for ScheduleStatus {
    fn from(schedule: Schedule) -> Self {
        Self {
            options: serde_json::from_str(&schedule.spec.options).unwrap_or_default(),
            name: schedule.name,
            owner: schedule.spec.owner,
            cron: schedule.timetable.cron,
            zone: schedule.timetable.zone,
            plugin: schedule.code.plugin.label,
            created: rfc3339(schedule.created),
            next: schedule.next.map(rfc3339),
            last_time: schedule.last.map(|last| rfc3339(last.time)),
            last_job: schedule.last.map(|last| last.job),
        }
    }
}
