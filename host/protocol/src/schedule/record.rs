//! A schedule's record, and adding, listing and removing schedules.

use serde::{Deserialize, Serialize};

use super::timetable::Timetable;
use crate::format::layout::SCHEDULES;
use crate::{Code, Error, JobId, OwnedName, Pool, Result, Spec, Timestamp};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Schedule {
    pub name: String,
    /// Random. It tells this schedule from another that had its name.
    pub(super) id: u64,
    pub timetable: Timetable,
    /// What each of its jobs is submitted with. The inputs are in data folders.
    pub spec: Spec,
    pub code: Code,
    pub created: Timestamp,
    /// The earliest time that has had no job. `None` once the timetable has no more.
    pub next: Option<Timestamp>,
    pub last: Option<Firing>,
}

/// One time of a schedule, and its job.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Firing {
    pub time: Timestamp,
    pub job: JobId,
    /// Whether the job's record is known to have been stored.
    pub is_submitted: bool,
}

impl Schedule {
    /// The job that has been chosen for a time, and may not exist yet.
    pub fn unsubmitted_job(&self) -> Option<JobId> {
        self.last.filter(|last| !last.is_submitted).map(|last| last.job)
    }

    pub fn is_due(&self, now: Timestamp) -> bool {
        self.next.is_some_and(|next| next <= now)
    }
}

impl Pool {
    /// Stores a new schedule, whose first time is not before [`Spec::not_before`]. Fails if the name is taken.
    pub async fn add_schedule(&self, name: &str, timetable: Timetable, mut spec: Spec, code: Code) -> Result<Schedule> {
        let (id, created) = (u64::from_le_bytes(self.env().random()), self.env().now());
        let start = spec.not_before.take().map_or(created, |time| time.just_before().max(created));
        spec.schedule = Some(name.into());
        let next = timetable.next_after(start)?;
        let new = Schedule { name: name.into(), id, timetable, spec, code, created, next, last: None };
        let add = |old: Option<&Schedule>| match old {
            None => Ok(Some(new.clone())),
            Some(old) if old.id == id => Ok(None),
            Some(_) => Err(Error::Invalid(format!(
                "there is a schedule {name} already: choose another name, or first run `taskbag schedule rm {name}`"
            ))),
        };
        self.rows(SCHEDULES).update(&row_key(name)?, add).await?;
        self.announce_need_of(new.spec.sources()).await?;
        Ok(new)
    }

    /// All readable schedules. Those of each owner are together, and sorted by name.
    pub async fn schedules(&self) -> Result<Vec<Schedule>> {
        self.rows(SCHEDULES).readable_values("").await
    }

    /// Removes a schedule, even a damaged one. Its jobs stay, and `gc` deletes the files that were uploaded for it.
    pub async fn remove_schedule(&self, name: &str) -> Result<()> {
        let key = row_key(name)?;
        if self.store().table.get(SCHEDULES, &key).await?.is_none() {
            return Err(unknown_schedule(name));
        }
        self.rows(SCHEDULES).delete(&key, None).await
    }

    /// Whether a schedule's jobs will read this data folder.
    pub(crate) async fn is_read_by_schedule(&self, folder: &str) -> Result<bool> {
        Ok(self.schedules().await?.iter().flat_map(|schedule| &schedule.spec.inputs).any(|it| it.folder == folder))
    }
}

pub(super) fn row_key(name: &str) -> Result<String> {
    Ok(OwnedName::parse("a schedule", name)?.key())
}

pub fn unknown_schedule(name: &str) -> Error {
    Error::Unknown(format!("this store has no schedule {name}: `taskbag schedule list` shows them"))
}
