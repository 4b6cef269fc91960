//! Listing and counting. `state < 2` is waiting or held, and `state < 3` is not finished.

use rusqlite::{Connection, Result};

use super::rows::{bytes, event_row, query};
use crate::store::Filter;
use crate::store::row::{CountRow, EntryRow};

/// An event whose lease has run out shows as waiting, and one in an unknown state as dead.
const LIST: &str = "
    SELECT key, note, provider, account, id, type, ref, signed_at, body, checksum,
        CASE WHEN state = 1 AND due_at <= ?1 THEN 0 WHEN state BETWEEN 0 AND 4 THEN state ELSE 2 END
            AS shown,
        attempts, last_error, received_at, due_at, position
    FROM fiscalhook_events
    WHERE namespace = ?2 AND body IS NOT NULL AND (state < 3 OR expires_at > ?1)
        AND (?3 IS NULL OR shown = ?3) AND (?4 IS NULL OR type = ?4) AND (?5 IS NULL OR ref = ?5)
        AND (?6 IS NULL OR id = ?6) AND position > ?7
    ORDER BY position LIMIT ?8";

/// Adds up the kept counts, what expires later in this hour, and the leases that have run out.
const COUNTS: &str = "
    WITH overdue AS (
        SELECT count(*) AS total, ?1 - min(received_at) AS age
        FROM fiscalhook_events INDEXED BY fiscalhook_events_queued
        WHERE namespace = ?2 AND body IS NOT NULL AND state < 2 AND state = 1 AND due_at <= ?1)
    SELECT state, sum(total), NULL FROM fiscalhook_counts
    WHERE namespace = ?2 AND hour > ?1 / 3600000 GROUP BY state
    UNION ALL
    SELECT state, count(*), NULL FROM fiscalhook_events INDEXED BY fiscalhook_events_expiry
    WHERE (body IS NULL OR state >= 3) AND body IS NOT NULL AND namespace = ?2
        AND expires_at > ?1 AND expires_at < (?1 / 3600000 + 1) * 3600000
    GROUP BY state
    UNION ALL SELECT 1, -total, NULL FROM overdue
    UNION ALL SELECT 0, total, age FROM overdue
    UNION ALL
    SELECT 0, 0, ?1 - min(received_at) FROM fiscalhook_events INDEXED BY fiscalhook_events_queued
    WHERE namespace = ?2 AND body IS NOT NULL AND state < 2 AND state = 0";

pub fn list(db: &Connection, namespace: &str, filter: &Filter, now: i64) -> Result<Vec<EntryRow>> {
    let Filter { state, r#type, r#ref, id, after, limit } = filter;
    let [r#type, r#ref, id] = [r#type, r#ref, id].map(|text| text.as_deref().map(str::as_bytes));
    let state = state.map(|state| state as i64);
    query(db, LIST, (now, namespace, state, r#type, r#ref, id, after, limit), |row| {
        Ok(EntryRow {
            event: event_row(row)?,
            state: row.get(10)?,
            attempts: row.get(11)?,
            last_error: bytes(row, 12)?.map(|text| String::from_utf8_lossy(&text).into()),
            received_at: row.get(13)?,
            due_at: row.get(14)?,
            position: row.get(15)?,
        })
    })
}

pub fn counts(db: &Connection, namespace: &str, now: i64) -> Result<Vec<CountRow>> {
    query(db, COUNTS, (now, namespace), |row| {
        Ok(CountRow { state: row.get(0)?, total: row.get(1)?, oldest_age: row.get(2)? })
    })
}
