//! The formats of times in requests and results.

use std::time::SystemTime;

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use taskbag_protocol::Timestamp;

use crate::error::Result;
use crate::usage_error;

pub fn rfc3339(time: Timestamp) -> String {
    humantime::format_rfc3339_millis(time.into()).to_string()
}

/// Reads a time with an offset, or a delay from now. If the user `is_local`, a time may be in this machine's zone too.
pub fn parse_time(text: &str, is_local: bool) -> Result<Timestamp> {
    let in_local_zone = || {
        let time = text.parse::<DateTime>().ok().filter(|_| is_local)?;
        Some(time.to_zoned_datetime(TimeZone::try_system().ok()?).ok()?.timestamp())
    };
    let after_delay = || jiff::Timestamp::now().checked_add(humantime::parse_duration(text).ok()?).ok();
    let time = text.parse::<jiff::Timestamp>().ok().or_else(in_local_zone).or_else(after_delay);
    match time.and_then(|time| SystemTime::try_from(time).ok()) {
        Some(time) => Ok(time.into()),
        None => usage_error!("{text:?} is no time: write one like 2027-03-01T18:00:00Z, or a delay like 2h"),
    }
}
