//! Keeps and reads the number of stored events in each state.

use std::collections::BTreeMap;

use crate::Provider;
use crate::db::mysql::{Connection, Fault, Hex, NOW, Row, Script};
use crate::store::EntryState::{Done, Unmatched};
use crate::store::record::Record;
use crate::store::row::CountRow;

pub const HOUR: i64 = 3_600_000;

/// The hour under which the events that never expire are counted.
pub const NEVER: i64 = 1 << 53;

/// By namespace, hour and state.
#[derive(Default)]
pub struct CountChanges(BTreeMap<(Vec<u8>, i64, i64), i64>);

impl CountChanges {
    pub fn add(&mut self, namespace: &[u8], record: Record, change: i64, now: i64) {
        let is_finished = matches!(record.state, Done | Unmatched);
        let hour = if is_finished { record.expires_at / HOUR } else { NEVER };
        // Only the hours to come are ever read.
        if record.has_body && hour > now / HOUR {
            *self.0.entry((namespace.into(), hour, record.state as i64)).or_default() += change;
        }
    }

    /// Call it last. Other transactions need the same rows, and take them in the same order.
    pub fn write(self, script: &mut Script) {
        let rows = self.0.into_iter().filter(|(_, change)| *change != 0).map(|(count, change)| {
            let (namespace, hour, state) = count;
            format!("({},{hour},{state},CONNECTION_ID() % 16,{change})", Hex(namespace))
        });
        script.add_rows(
            "INSERT INTO fiscalhook_counts (namespace, hour, state, slot, total) VALUES ",
            rows,
            " ON DUPLICATE KEY UPDATE total = total + VALUES(total)",
        );
    }
}

/// Adds up the kept counts, what expires later in this hour, and the leases that have run out.
pub async fn read(db: &mut Connection, namespace: &str) -> Result<Vec<CountRow>, Fault> {
    let namespace = Hex(namespace);
    let queued = format!("fiscalhook_events FORCE INDEX (queued) WHERE queued_in = {namespace}");
    let overdue = format!("{queued} AND state = 1 AND due_at <= {NOW}");
    let oldest_due = String::from_iter(Provider::ALL.iter().map(|provider| {
        format!(
            " UNION ALL (SELECT NULL, 0, {NOW} - ready_at FROM fiscalhook_queue FORCE INDEX (ready) \
             WHERE namespace = {namespace} AND provider = {} AND ready_at <= {NOW} \
             ORDER BY ready_at, position LIMIT 1)",
            Hex(provider.as_str())
        )
    }));
    let query = format!(
        "SELECT state, SUM(total), NULL FROM fiscalhook_counts FORCE INDEX (PRIMARY)
         WHERE namespace = {namespace} AND hour > {NOW} DIV {HOUR} GROUP BY state
         UNION ALL
         SELECT state, COUNT(*), NULL FROM fiscalhook_events FORCE INDEX (expiry)
         WHERE sweep_at > {NOW} AND sweep_at < ({NOW} DIV {HOUR} + 1) * {HOUR}
             AND body IS NOT NULL AND namespace = {namespace}
         GROUP BY state
         UNION ALL SELECT 1, -COUNT(*), NULL FROM {overdue}
         UNION ALL SELECT 0, COUNT(*), {NOW} - MIN(received_at) FROM {overdue}
         UNION ALL
         (SELECT 0, 0, {NOW} - received_at FROM {queued} AND state = 0 ORDER BY received_at LIMIT 1)
         UNION ALL
         SELECT NULL, -COUNT(*), NULL FROM fiscalhook_events FORCE INDEX (retry)
         WHERE retry_at > {NOW} AND namespace = {namespace}
         {oldest_due}"
    );
    let count = |mut row: Row| CountRow {
        state: row.optional_number(),
        total: row.number(),
        oldest_age: row.optional_number(),
    };
    Ok(db.report(query).await?.into_iter().map(count).collect())
}
