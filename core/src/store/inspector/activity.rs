//! What became of the events that arrived in each recent hour.

use std::ops::Range;

use super::Inspector;
use super::queries::RECENT_ROWS;
use crate::store::record::Record;
use crate::{HistoryOutcome, Result};

/// Recent events, by their hour of arrival and their present outcome.
#[derive(Debug, Clone)]
pub struct Activity {
    /// One hour and outcome may have several parts.
    pub counts: Vec<HourlyCount>,
    /// If the store had more events than were read: the hour at which the reading stopped.
    pub cut_at: Option<i64>,
}

/// Some events that arrived in one hour.
#[derive(Debug, Clone, Copy)]
pub struct HourlyCount {
    /// Hours since 1970.
    pub hour: i64,
    /// What has become of them.
    pub outcome: HistoryOutcome,
    /// How many they are.
    pub count: u64,
}

impl Activity {
    /// How many of the store's newest events are read.
    pub const LIMIT: u64 = RECENT_ROWS as u64;
}

impl Inspector {
    /// Of one account or of all, in these hours since 1970.
    pub fn activity(&self, account: Option<&str>, hours: Range<i64>) -> Result<Activity> {
        let earlier = hours.start - 1;
        let rows = self.query(|it, namespace, by| it.outcomes(namespace, account, earlier, by))?;
        let is_full = rows.iter().map(|[.., count]| count).sum::<i64>() == RECENT_ROWS;
        let first_hour = rows.iter().map(|&[_, hour, ..]| hour).min();

        let chosen =
            rows.into_iter().filter(|[is_ours, hour, ..]| *is_ours == 1 && hours.contains(hour));
        let counts = chosen.map(|[_, hour, state, ending, has_body, count]| {
            // Leases are not read, so each counts as live.
            let record = Record::from_numbers([state, 0, 0, 1, 0, has_body, 0, ending]);
            HourlyCount { hour, outcome: HistoryOutcome::of(record, 0), count: count as u64 }
        });
        Ok(Activity {
            counts: counts.collect(),
            cut_at: first_hour.filter(|&hour| is_full && hour > earlier),
        })
    }
}
