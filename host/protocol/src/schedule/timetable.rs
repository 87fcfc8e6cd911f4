//! The times that a cron expression stands for in a time zone.

use std::time::SystemTime;

use croner::Cron;
use croner::parser::{CronParser, FixedTimeRule};
use jiff::tz::{TimeZone, TimeZoneDatabase};
use serde::{Deserialize, Serialize};

use crate::{Error, Result, Timestamp};

const MAX_CRON_BYTES: usize = 1024;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Timetable {
    pub cron: String,
    /// A name in the IANA database.
    pub zone: String,
}

impl Timetable {
    /// The first time after `time`, if there is one. Fails if the expression or the zone is invalid.
    pub fn next_after(&self, time: Timestamp) -> Result<Option<Timestamp>> {
        let (cron, zone) = (self.parse_cron()?, self.find_zone()?);
        let next = || {
            let start = jiff::Timestamp::try_from(SystemTime::from(time)).ok()?.to_zoned_datetime(zone);
            SystemTime::try_from(cron.find_next_occurrence(&start, false).ok()?).ok()
        };
        Ok(next().map(Timestamp::from))
    }

    fn parse_cron(&self) -> Result<Cron> {
        if self.cron.len() > MAX_CRON_BYTES {
            return Err(Error::Invalid(format!("a cron expression may have {MAX_CRON_BYTES} bytes")));
        }
        // A list of hours, such as 2,14, then counts as fixed times when the clocks change.
        let parser = CronParser::builder().fixed_time_rule(FixedTimeRule::NoWildcard).build();
        parser.parse(&self.cron).map_err(|why| {
            Error::Invalid(format!(
                "{:?} is no cron expression ({why}): write MINUTE HOUR DAY MONTH WEEKDAY, as in \"30 6 * * MON-FRI\"",
                self.cron
            ))
        })
    }

    /// The bundled database is used, so that all workers of a release agree.
    fn find_zone(&self) -> Result<TimeZone> {
        let zone = TimeZoneDatabase::bundled().get(&self.zone).ok().filter(|zone| !zone.is_unknown());
        zone.ok_or_else(|| Error::Invalid(format!("{:?} is no time zone: write one like Europe/Berlin", self.zone)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn times(cron: &str, zone: &str, from: &str, count: usize) -> Vec<String> {
        let timetable = Timetable { cron: cron.into(), zone: zone.into() };
        let start = SystemTime::try_from(from.parse::<jiff::Timestamp>().unwrap()).unwrap().into();
        let times = std::iter::successors(Some(start), |time| timetable.next_after(*time).unwrap());
        let text = |time| jiff::Timestamp::try_from(SystemTime::from(time)).unwrap().to_string();
        times.skip(1).take(count).map(text).collect()
    }

    #[test]
    fn a_fixed_time_comes_once_on_the_days_when_the_clocks_change() {
        let skipped = times("30 2,14 * * *", "Europe/Berlin", "2027-03-27T20:00:00.5Z", 2);
        assert_eq!(skipped, ["2027-03-28T01:00:00Z", "2027-03-28T12:30:00Z"]);
        let repeated = times("30 2 * * *", "Europe/Berlin", "2027-10-30T20:00:00Z", 2);
        assert_eq!(repeated, ["2027-10-31T00:30:00Z", "2027-11-01T01:30:00Z"]);
    }

    #[test]
    fn an_interval_follows_real_time() {
        let hourly = times("0 * * * *", "Europe/Berlin", "2027-10-30T23:30:00Z", 3);
        assert_eq!(hourly, ["2027-10-31T00:00:00Z", "2027-10-31T01:00:00Z", "2027-10-31T02:00:00Z"]);
        assert_eq!(times("* * * * * *", "UTC", "2027-01-01T00:00:00.7Z", 1), ["2027-01-01T00:00:01Z"]);
    }

    #[test]
    fn a_day_that_does_not_exist_never_comes() {
        assert_eq!(times("0 0 30 2 *", "UTC", "2027-01-01T00:00:00Z", 1), [""; 0]);
    }
}
