//! Lists stored events.

use super::reading::{EVENT, event_row};
use crate::db::mysql::{Connection, Fault, Hex, NOW, Row};
use crate::store::Filter;
use crate::store::row::EntryRow;

pub async fn list(
    db: &mut Connection,
    namespace: &str,
    filter: &Filter,
) -> Result<Vec<EntryRow>, Fault> {
    let Filter { state, r#type, r#ref, id, after, limit } = filter;
    // An event whose lease has run out shows as waiting, and one in an unknown state as dead.
    let shown = format!(
        "CASE WHEN state = 1 AND due_at <= {NOW} THEN 0 \
         WHEN state BETWEEN 0 AND 4 THEN state ELSE 2 END"
    );
    let mut conditions = vec![format!("namespace = {}", Hex(namespace))];
    conditions.extend(state.map(|state| format!("{shown} = {}", state as i64)));
    for (column, text) in [("type", r#type), ("ref", r#ref), ("id", id)] {
        conditions.extend(text.as_ref().map(|text| format!("{column} = {}", Hex(text))));
    }
    let query = format!(
        "SELECT {EVENT}, {shown} AS shown, attempts, last_error, received_at, due_at, position
         FROM fiscalhook_events FORCE INDEX (PRIMARY)
         WHERE position > {after} AND body IS NOT NULL AND (state < 3 OR expires_at > {NOW}) AND {}
         ORDER BY position LIMIT {limit}",
        conditions.join(" AND ")
    );
    let entry = |mut row: Row| EntryRow {
        event: event_row(&mut row),
        state: row.number(),
        attempts: row.number(),
        last_error: row.optional_bytes().map(|text| String::from_utf8_lossy(&text).into()),
        received_at: row.number(),
        due_at: row.number(),
        position: row.number(),
    };
    Ok(db.report(query).await?.into_iter().map(entry).collect())
}
