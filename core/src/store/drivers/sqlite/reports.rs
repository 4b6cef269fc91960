//! Listing, counting and histories. `state < 2` is waiting or held, and `state < 3` is not finished.

use rusqlite::{Connection, Result, Row};

use super::rows::{bytes, event_row, numbers, query, text};
use crate::Provider;
use crate::store::Filter;
use crate::store::history::{ERASE_PAGE, HistoryRow, Search};
use crate::store::record::Record;
use crate::store::row::{CountRow, EntryRow};

/// An event whose lease has run out shows as waiting, and one in an unknown state as dead.
const LIST: &str = "
    SELECT key, note, provider, account, id, type, ref, signed_at, body, checksum, iif(is_query, kind, NULL),
        CASE WHEN state = 1 AND due_at <= ?1 THEN 0 WHEN state BETWEEN 0 AND 4 THEN state ELSE 2 END
            AS shown,
        attempts, last_error, received_at, due_at, position
    FROM fiscalhook_events
    WHERE namespace = ?2 AND body IS NOT NULL AND (state < 3 OR expires_at > ?1)
        AND (?3 IS NULL OR shown = ?3) AND (?4 IS NULL OR type = ?4) AND (?5 IS NULL OR ref = ?5)
        AND (?6 IS NULL OR id = ?6) AND (?9 IS NULL OR account = ?9)
        AND (?10 IS NULL OR provider = ?10) AND position > ?7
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
    WHERE namespace = ?2 AND body IS NOT NULL AND state < 2 AND state = 0
    UNION ALL
    SELECT NULL, -count(*), NULL FROM fiscalhook_events INDEXED BY fiscalhook_events_retry
    WHERE namespace = ?2 AND body IS NOT NULL AND state = 0 AND (attempts > 0 OR put_off_at > 0)
        AND due_at > ?1";

const OLDEST_DUE: &str = "
    SELECT NULL, 0, ?1 - min(ready_at) FROM fiscalhook_queue INDEXED BY fiscalhook_queue_ready
    WHERE namespace = ?2 AND provider = ?3 AND ready_at <= ?1";

/// The columns that [`history_row`] reads.
pub const HISTORY: &str = "
    SELECT key, note, provider, account, id, type, kind, last_error, received_at, position,
        state, token, attempts, due_at, expires_at, body IS NOT NULL, put_off_at, ending";
const OF_REFERENCE: &str = "
    FROM fiscalhook_events INDEXED BY fiscalhook_events_reference
    WHERE substr(coalesce(note_id, ref), 1, 64) = substr(?2, 1, 64) AND coalesce(note_id, ref) = ?2
        AND namespace = ?1 AND (?3 IS NULL OR account = ?3)
    ORDER BY position";
const OF_ACCOUNT: &str = "
    FROM fiscalhook_events WHERE namespace = ?1 AND account = ?2 AND position > ?3 ORDER BY position LIMIT ?4";

pub fn list(db: &Connection, namespace: &str, filter: &Filter, now: i64) -> Result<Vec<EntryRow>> {
    let Filter { state, r#type, r#ref, id, account, provider, after, limit } = filter;
    let [r#type, r#ref, id, account] =
        [r#type, r#ref, id, account].map(|text| text.as_deref().map(str::as_bytes));
    let (state, provider) = (state.map(|state| state as i64), provider.map(Provider::as_str));
    let values = (now, namespace, state, r#type, r#ref, id, after, limit, account, provider);
    query(db, LIST, values, |row| {
        Ok(EntryRow {
            event: event_row(row)?,
            state: row.get(11)?,
            attempts: row.get(12)?,
            last_error: text(row, 13)?,
            received_at: row.get(14)?,
            due_at: row.get(15)?,
            position: row.get(16)?,
        })
    })
}

pub fn counts(db: &Connection, namespace: &str, now: i64) -> Result<Vec<CountRow>> {
    let read = |row: &Row<'_>| {
        Ok(CountRow { state: row.get(0)?, total: row.get(1)?, oldest_age: row.get(2)? })
    };
    let mut rows = query(db, COUNTS, (now, namespace), read)?;
    for provider in Provider::ALL {
        rows.extend(query(db, OLDEST_DUE, (now, namespace, provider.as_str()), read)?);
    }
    Ok(rows)
}

pub fn history(
    db: &Connection,
    namespace: &str,
    search: Search<'_>,
    now: i64,
) -> Result<Vec<HistoryRow>> {
    let read = |row: &Row<'_>| history_row(row, now);
    match search {
        Search::Reference(r#ref, account) => {
            let values = (namespace, r#ref.as_bytes(), account.map(str::as_bytes));
            query(db, &format!("{HISTORY} {OF_REFERENCE}"), values, read)
        }
        Search::Account(account, after) => {
            let values = (namespace, account.as_bytes(), after, ERASE_PAGE);
            query(db, &format!("{HISTORY} {OF_ACCOUNT}"), values, read)
        }
    }
}

pub fn history_row(row: &Row<'_>, now: i64) -> Result<HistoryRow> {
    let required = |column| bytes(row, column).map(Option::unwrap_or_default);
    Ok(HistoryRow {
        key: required(0)?,
        note_key: bytes(row, 1)?,
        provider: text(row, 2)?.unwrap_or_default(),
        account: required(3)?,
        id: required(4)?,
        r#type: required(5)?,
        kind: text(row, 6)?,
        last_error: text(row, 7)?,
        received_at: row.get(8)?,
        position: row.get(9)?,
        now,
        record: Record::from_numbers(numbers(row, 10)?),
    })
}
