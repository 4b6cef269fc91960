//! Listing, counting and histories.

use tokio_postgres::types::Type;
use tokio_postgres::{Client, Row};

use super::rows::{Parameter, event_row, get, numbers};
use crate::db::postgres::Fault;
use crate::store::Filter;
use crate::store::history::{ERASE_PAGE, HistoryRow, Search};
use crate::store::record::Record;
use crate::store::row::{CountRow, EntryRow};
use crate::{Provider, Result};

/// An event whose lease has run out shows as waiting, and one in an unknown state as dead.
const LIST: &str = "
    SELECT key, note, provider, account, id, type, ref, signed_at, body, checksum,
        CASE WHEN is_query THEN kind END, shown, attempts, last_error, received_at, due_at, position
    FROM fiscalhook_events, LATERAL (
        SELECT CASE WHEN state = 1 AND due_at <= (SELECT fiscalhook_now()) THEN 0
            WHEN state BETWEEN 0 AND 4 THEN state ELSE 2 END AS shown) AS computed
    WHERE namespace = $1 AND body IS NOT NULL AND (state < 3 OR expires_at > (SELECT fiscalhook_now()))
        AND ($2 IS NULL OR shown = $2) AND ($3 IS NULL OR type = $3) AND ($4 IS NULL OR ref = $4)
        AND ($5 IS NULL OR id = $5) AND ($8 IS NULL OR account = $8)
        AND ($9 IS NULL OR provider = $9) AND position > $6
    ORDER BY position LIMIT $7";

const COUNTS: &str =
    "SELECT * FROM fiscalhook_counts_of($1) UNION ALL SELECT * FROM fiscalhook_due_of($1, $2)";

/// The columns that [`history_row`] reads.
pub const HISTORY: &str = "
    SELECT key, note, provider, account, id, type, kind, last_error, received_at, position,
        (SELECT fiscalhook_now()),
        state, token, attempts, due_at, expires_at, (body IS NOT NULL)::int::bigint, put_off_at, ending";
/// The sum keeps the planner from reading the whole table in the order of another index.
const OF_REFERENCE: &str = "
    FROM fiscalhook_events
    WHERE substr(coalesce(note_id, ref), 1, 64) = substr($2, 1, 64) AND coalesce(note_id, ref) = $2
        AND namespace = $1 AND ($3 IS NULL OR account = $3)
    ORDER BY position + 0";
const OF_ACCOUNT: &str = "
    FROM fiscalhook_events WHERE namespace = $1 AND account = $2 AND position > $3 ORDER BY position LIMIT $4";

pub async fn list(
    client: &Client,
    namespace: &str,
    filter: &Filter,
) -> Result<Vec<EntryRow>, Fault> {
    let Filter { state, r#type, r#ref, id, account, provider, after, limit } = filter;
    let [r#type, r#ref, id, account] =
        [r#type, r#ref, id, account].map(|text| text.as_deref().map(str::as_bytes));
    let values: [Parameter<'_>; 9] = [
        (&namespace, Type::TEXT),
        (&state.map(|state| state as i64), Type::INT8),
        (&r#type, Type::BYTEA),
        (&r#ref, Type::BYTEA),
        (&id, Type::BYTEA),
        (after, Type::INT8),
        (&i64::from(*limit), Type::INT8),
        (&account, Type::BYTEA),
        (&provider.map(Provider::as_str), Type::TEXT),
    ];
    query(client, LIST, &values, |row| {
        Ok(EntryRow {
            event: event_row(row)?,
            state: get(row, 11)?,
            attempts: get(row, 12)?,
            last_error: get(row, 13)?,
            received_at: get(row, 14)?,
            due_at: get(row, 15)?,
            position: get(row, 16)?,
        })
    })
    .await
}

pub async fn counts(client: &Client, namespace: &str) -> Result<Vec<CountRow>, Fault> {
    let providers = Vec::from_iter(Provider::ALL.iter().map(|provider| provider.as_str()));
    let read = |row: &Row| {
        Ok(CountRow { state: get(row, 0)?, total: get(row, 1)?, oldest_age: get(row, 2)? })
    };
    query(client, COUNTS, &[(&namespace, Type::TEXT), (&providers, Type::TEXT_ARRAY)], read).await
}

pub async fn history(
    client: &Client,
    namespace: &str,
    search: Search<'_>,
) -> Result<Vec<HistoryRow>, Fault> {
    match search {
        Search::Reference(r#ref, account) => {
            let values: [Parameter<'_>; 3] = [
                (&namespace, Type::TEXT),
                (&r#ref.as_bytes(), Type::BYTEA),
                (&account.map(str::as_bytes), Type::BYTEA),
            ];
            query(client, &format!("{HISTORY} {OF_REFERENCE}"), &values, history_row).await
        }
        Search::Account(account, after) => {
            let values: [Parameter<'_>; 4] = [
                (&namespace, Type::TEXT),
                (&account.as_bytes(), Type::BYTEA),
                (&after, Type::INT8),
                (&i64::from(ERASE_PAGE), Type::INT8),
            ];
            query(client, &format!("{HISTORY} {OF_ACCOUNT}"), &values, history_row).await
        }
    }
}

pub fn history_row(row: &Row) -> Result<HistoryRow> {
    Ok(HistoryRow {
        key: get(row, 0)?,
        note_key: get(row, 1)?,
        provider: get(row, 2)?,
        account: get(row, 3)?,
        id: get(row, 4)?,
        r#type: get(row, 5)?,
        kind: get(row, 6)?,
        last_error: get(row, 7)?,
        received_at: get(row, 8)?,
        position: get(row, 9)?,
        now: get(row, 10)?,
        record: Record::from_numbers(numbers(row, 11)?),
    })
}

pub async fn query<T>(
    client: &Client,
    query: &str,
    values: &[Parameter<'_>],
    read: impl Fn(&Row) -> Result<T>,
) -> Result<Vec<T>, Fault> {
    Ok(client.query_typed(query, values).await?.iter().map(read).collect::<Result<_>>()?)
}
