//! When a call began, for finding it in a log.

use std::time::{Duration, SystemTime};

use super::Run;

const DAY: u64 = 24 * 60 * 60 * 1_000_000_000;

impl Run {
    /// `14:02:11 UTC` for a call's `start`, with the date if that is a day or more before the snapshot.
    pub(crate) fn time_of_day(&self, start: u64) -> Option<String> {
        self.describe(self.epoch?.checked_add(start)?)
    }

    /// The time of day of the snapshot, if the profile covers one stretch of real time up to it.
    pub(crate) fn end_of_window(&self) -> Option<String> {
        self.describe(self.epoch.and(self.until)?)
    }

    fn describe(&self, date: u64) -> Option<String> {
        let moment = SystemTime::UNIX_EPOCH.checked_add(Duration::from_nanos(date))?;
        let text = humantime::format_rfc3339_seconds(moment).to_string();
        let (day, time) = text.trim_end_matches('Z').split_once('T')?;
        Some(
            if self
                .until
                .is_some_and(|until| until.saturating_sub(date) >= DAY)
            {
                format!("{day} {time} UTC")
            } else {
                format!("{time} UTC")
            },
        )
    }
}
