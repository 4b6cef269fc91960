//! Deletes old history, a batch at a time.

use super::Sender;
use crate::Result;

const RETENTION_MS: i64 = 30 * 86_400_000;

/// The most deliveries, and the most events, that one sweep reads.
const BATCH: i64 = 1000;

impl Sender {
    /// Deletes a batch of what is over 30 days old, and says whether to sweep again soon.
    pub(super) fn sweep(&self) -> Result<bool> {
        let now = self.now().as_millisecond();
        let cutoff = now - RETENTION_MS;
        if self.0.outbox.sweep_deliveries(cutoff, BATCH)? == BATCH {
            return Ok(true);
        }
        // The old events that are left went to no endpoint, or still have a delivery. Going on only
        // while most are deleted keeps a paused endpoint's backlog from adding to the cost.
        Ok(self.0.outbox.sweep_events(cutoff, now, BATCH)? > BATCH / 2)
    }
}
