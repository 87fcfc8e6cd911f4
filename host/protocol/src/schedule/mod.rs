//! Schedules: rows that any worker turns into a job when their time has come.

mod fire;
mod record;
mod timetable;

pub use record::{Firing, Schedule, unknown_schedule};
pub use timetable::Timetable;
