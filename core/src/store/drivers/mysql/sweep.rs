//! Deletes what has expired. It passes over the notes that other transactions have locked.

use super::counts::HOUR;
use crate::db::mysql::{Connection, Fault, Hex, NOW, Script};
use crate::store::drivers::SWEEP_SIZE;

pub async fn sweep(db: &mut Connection) -> Result<(), Fault> {
    let expired = |table: &str, column: &str, expiry: &str, queue_key: &str| {
        format!(
            "SELECT {column} FROM {table} FORCE INDEX (expiry) WHERE {expiry} <= {NOW} AND {} \
             ORDER BY {expiry} LIMIT {SWEEP_SIZE}",
            db.try_lock(queue_key)
        )
    };
    let past_hours = format!("fiscalhook_counts WHERE hour < {NOW} DIV {HOUR} ORDER BY hour LIMIT");
    let mut script = Script::default();
    script.add(expired("fiscalhook_events", "position", "sweep_at", "COALESCE(note, `key`)"));
    script.add(expired("fiscalhook_notes", "`key`", "expires_at", "`key`"));
    script.add(format!("SELECT {NOW} AS now, (SELECT 1 FROM {past_hours} 1) AS has_past"));
    let mut results = db.begin(script).await?;
    let events = results.rows().map(|mut row| row.number());
    let notes = Vec::from_iter(results.rows().map(|mut row| Hex(row.bytes())));
    let [now, has_past_hours] = results.row().numbers();

    // Each row was read before its lock was taken, so its expiry is checked again.
    let mut script = Script::default();
    script.add_rows(
        "DELETE fiscalhook_events FROM fiscalhook_events FORCE INDEX (PRIMARY) WHERE position IN (",
        events,
        &format!(") AND sweep_at <= {now}"),
    );
    script.add_rows(
        &format!(
            "UPDATE fiscalhook_notes FORCE INDEX (PRIMARY) SET expires_at = {now} + 24 * {HOUR} \
             WHERE `key` IN ("
        ),
        &notes,
        &format!(
            ") AND expires_at <= {now} AND (SELECT 1 FROM fiscalhook_events FORCE INDEX (unfinished) \
             WHERE unfinished_note = fiscalhook_notes.key LIMIT 1)"
        ),
    );
    script.add_rows(
        "DELETE fiscalhook_notes FROM fiscalhook_notes FORCE INDEX (PRIMARY) WHERE `key` IN (",
        &notes,
        &format!(") AND expires_at <= {now}"),
    );
    if has_past_hours == 1 {
        script.add(format!("DELETE FROM {past_hours} {SWEEP_SIZE}"));
    }
    db.commit(script).await.map(drop)
}
