//! Listing and histories.

use super::reading::{EVENT, event_row};
use crate::db::mysql::{Connection, Fault, Hex, NOW, Row};
use crate::store::Filter;
use crate::store::history::{ERASE_PAGE, HistoryRow, Search};
use crate::store::record::Record;
use crate::store::row::EntryRow;

pub async fn list(
    db: &mut Connection,
    namespace: &str,
    filter: &Filter,
) -> Result<Vec<EntryRow>, Fault> {
    let Filter { state, r#type, r#ref, id, account, provider, after, limit } = filter;
    // An event whose lease has run out shows as waiting, and one in an unknown state as dead.
    let shown = format!(
        "CASE WHEN state = 1 AND due_at <= {NOW} THEN 0 \
         WHEN state BETWEEN 0 AND 4 THEN state ELSE 2 END"
    );
    let mut conditions = vec![format!("namespace = {}", Hex(namespace))];
    conditions.extend(state.map(|state| format!("{shown} = {}", state as i64)));
    conditions.extend(provider.map(|provider| format!("provider = {}", Hex(provider.as_str()))));
    for (column, text) in [("type", r#type), ("ref", r#ref), ("id", id), ("account", account)] {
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
        last_error: row.optional_text(),
        received_at: row.number(),
        due_at: row.number(),
        position: row.number(),
    };
    Ok(db.report(query).await?.into_iter().map(entry).collect())
}

pub async fn history(
    db: &mut Connection,
    namespace: &str,
    search: Search<'_>,
) -> Result<Vec<HistoryRow>, Fault> {
    let (index, chosen) = match search {
        Search::Reference(r#ref, account) => {
            ("by_reference", format!("{} ORDER BY position", of_reference(r#ref, account)))
        }
        Search::Account(account, after) => {
            let account = Hex(account);
            (
                "PRIMARY",
                format!(
                    "account = {account} AND position > {after} ORDER BY position LIMIT {ERASE_PAGE}"
                ),
            )
        }
    };
    let query = format!(
        "SELECT {} FROM fiscalhook_events FORCE INDEX ({index}) WHERE namespace = {} AND {chosen}",
        history_columns(),
        Hex(namespace)
    );
    Ok(db.report(query).await?.iter_mut().map(history_row).collect())
}

pub fn of_reference(r#ref: &str, account: Option<&str>) -> String {
    let (r#ref, account) = (Hex(r#ref), account.map(|it| format!("AND account = {}", Hex(it))));
    let account = account.unwrap_or_default();
    format!("reference = LEFT({ref}, 64) AND COALESCE(note_id, ref) = {ref} {account}")
}

/// The columns that [`history_row`] reads.
pub fn history_columns() -> String {
    format!(
        "`key`, note, provider, account, id, type, kind, last_error, received_at, position, {NOW},
         state, token, attempts, due_at, expires_at, body IS NOT NULL, put_off_at, ending"
    )
}

pub fn history_row(row: &mut Row) -> HistoryRow {
    HistoryRow {
        key: row.bytes(),
        note_key: row.optional_bytes(),
        provider: row.text(),
        account: row.bytes(),
        id: row.bytes(),
        r#type: row.bytes(),
        kind: row.optional_text(),
        last_error: row.optional_text(),
        received_at: row.number(),
        position: row.number(),
        now: row.number(),
        record: Record::from_numbers(row.numbers()),
    }
}
