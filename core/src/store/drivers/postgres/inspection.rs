//! The inspector's statements. Each asks for an order that only the right index has.

use std::time::Instant;

use futures_util::future::try_join3;
use tokio_postgres::Row;
use tokio_postgres::types::Type;

use super::PostgresDriver;
use super::reports::{HISTORY, history_row, query};
use super::rows::{Parameter, execute, get, numbers};
use crate::Result;
use crate::store::inspector::queries::{
    ACCOUNT_ROWS, AccountRow, InspectedRow, List, Pick, Queries, RECENT_ROWS, successor,
};

const BEGIN: &str = "
    BEGIN READ ONLY; SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off;
    SET LOCAL enable_sort = off; SET LOCAL enable_incremental_sort = off; SET LOCAL jit = off;
    SET LOCAL max_parallel_workers_per_gather = 0";

const TOTALS: &str =
    "SELECT state, total FROM fiscalhook_counts WHERE namespace = $1 AND hour = 1::bigint << 53";

/// Follows the history's columns. Each pick takes the namespace, the limit, and the largest body.
const EVENTS: &str = "
    note_id, ref, CASE WHEN length(body) <= $3 THEN body END, signed_at, checksum, is_query
    FROM fiscalhook_events";
const OF_KEY: &str = "WHERE key = $4 AND namespace = $1 LIMIT $2";
const OF_REFERENCE: &str = "
    WHERE substr(coalesce(note_id, ref), 1, 64) = substr($4, 1, 64) AND coalesce(note_id, ref) = $4
        AND namespace = $1 AND ($5 IS NULL OR account = $5)
    LIMIT $2";
const DEAD: &str = "
    WHERE namespace = $1 AND body IS NOT NULL AND state = 2
        AND sha256(account) = sha256($4) AND position + 0 < $5
    ORDER BY position + 0 DESC LIMIT $2";
const OVERDUE: &str = "
    WHERE position = ANY (ARRAY(
        SELECT position FROM fiscalhook_queue
        WHERE namespace = $1 AND provider = $4 AND ready_at <= $5 AND account <> ''
        ORDER BY ready_at, position LIMIT $2))";
const OVERDUE_OF_ACCOUNT: &str = "
    WHERE position = ANY (ARRAY(
        SELECT position FROM fiscalhook_queue
        WHERE namespace = $1 AND provider = $4 AND ready_at <= $5
            AND account = substr(sha256($6), 1, 8)
        ORDER BY ready_at, position LIMIT $2))";

/// The indexes hold digests, so an account's name comes from one of its events.
const ACCOUNTS: &str = "
    SELECT digest, (SELECT account FROM fiscalhook_events WHERE position = sample), total, matching, oldest
    FROM";
const DEAD_ACCOUNTS: &str = "(
    SELECT digest, min(position) AS sample, count(*) AS total, count(*) AS matching, 0::bigint AS oldest
    FROM (
        SELECT sha256(account) AS digest, position FROM fiscalhook_events
        WHERE namespace = $1 AND body IS NOT NULL AND state = 2 AND sha256(account) >= $2
        ORDER BY sha256(account) LIMIT $3) AS listed
    GROUP BY digest) AS accounts ORDER BY digest";
const QUEUED_ACCOUNTS: &str = "(
    SELECT account AS digest, min(position) AS sample, count(*) AS total,
        count(*) FILTER (WHERE ready_at <= $5) AS matching, min(ready_at) AS oldest
    FROM (
        SELECT account, ready_at, position FROM fiscalhook_queue
        WHERE namespace = $1 AND provider = $4 AND account >= $2
        ORDER BY account, ready_at LIMIT $3) AS listed
    GROUP BY account) AS accounts ORDER BY digest";

const OUTCOMES: &str = "
    SELECT is_ours::int::bigint, hour, state, ending, has_body::int::bigint, count(*) FROM (
        SELECT namespace = $1 AND ($2 IS NULL OR account = $2) AS is_ours,
            greatest(received_at / 3600000, $3) AS hour, state, ending, body IS NOT NULL AS has_body
        FROM fiscalhook_events ORDER BY position DESC LIMIT $4) AS newest
    GROUP BY is_ours, hour, state, ending, has_body";

impl Queries for PostgresDriver {
    fn totals(&self, namespace: &str, deadline: Instant) -> Result<Vec<(i64, i64)>> {
        let read = |row: &Row| Ok((get(row, 0)?, get(row, 1)?));
        self.select(TOTALS, &[(&namespace, Type::TEXT)], deadline, read)
    }

    fn events(
        &self,
        namespace: &str,
        pick: Pick<'_>,
        limit: u32,
        max_body: i64,
        deadline: Instant,
    ) -> Result<Vec<InspectedRow>> {
        let limit = i64::from(limit);
        let select = |chosen: &str, values: &[Parameter<'_>]| {
            let shared: [Parameter<'_>; 3] =
                [(&namespace, Type::TEXT), (&limit, Type::INT8), (&max_body, Type::INT8)];
            let statement = format!("{HISTORY}, {EVENTS} {chosen}");
            self.select(&statement, &[&shared, values].concat(), deadline, |row| {
                let texts = [get(row, 19)?, get(row, 20)?, get(row, 21)?];
                let history = history_row(row)?;
                Ok(InspectedRow::new(history, texts, get(row, 22)?, get(row, 23)?, get(row, 24)?))
            })
        };
        match pick {
            Pick::Key(key) => select(OF_KEY, &[(&key, Type::BYTEA)]),
            Pick::Reference(reference, account) => {
                let (reference, account) = (reference.as_bytes(), account.map(str::as_bytes));
                select(OF_REFERENCE, &[(&reference, Type::BYTEA), (&account, Type::BYTEA)])
            }
            Pick::Dead { account, before } => {
                select(DEAD, &[(&account.as_bytes(), Type::BYTEA), (&before, Type::INT8)])
            }
            Pick::Overdue { provider, account, ready_by } => {
                let chosen = if account.is_some() { OVERDUE_OF_ACCOUNT } else { OVERDUE };
                let values: [Parameter<'_>; 3] = [
                    (&provider.as_str(), Type::TEXT),
                    (&ready_by, Type::INT8),
                    (&account.map(str::as_bytes), Type::BYTEA),
                ];
                select(chosen, &values)
            }
        }
    }

    fn accounts(
        &self,
        namespace: &str,
        list: List,
        after: Option<&[u8]>,
        deadline: Instant,
    ) -> Result<Vec<AccountRow>> {
        let (groups, queue) = match list {
            List::Dead => (DEAD_ACCOUNTS, None),
            List::Queue { provider, ready_by } => {
                (QUEUED_ACCOUNTS, Some((provider.as_str(), ready_by)))
            }
        };
        let (provider, ready_by) = queue.unzip();
        let values: [Parameter<'_>; 5] = [
            (&namespace, Type::TEXT),
            (&successor(after), Type::BYTEA),
            (&ACCOUNT_ROWS, Type::INT8),
            (&provider, Type::TEXT),
            (&ready_by, Type::INT8),
        ];
        self.select(&format!("{ACCOUNTS} {groups}"), &values, deadline, |row| {
            Ok(AccountRow {
                cursor: get(row, 0)?,
                account: get::<Option<_>>(row, 1)?.unwrap_or_default(),
                rows: get(row, 2)?,
                matching: get(row, 3)?,
                oldest: get(row, 4)?,
            })
        })
    }

    fn outcomes(
        &self,
        namespace: &str,
        account: Option<&str>,
        oldest_hour: i64,
        deadline: Instant,
    ) -> Result<Vec<[i64; 6]>> {
        let values: [Parameter<'_>; 4] = [
            (&namespace, Type::TEXT),
            (&account.map(str::as_bytes), Type::BYTEA),
            (&oldest_hour, Type::INT8),
            (&RECENT_ROWS, Type::INT8),
        ];
        self.select(OUTCOMES, &values, deadline, |row| numbers(row, 0))
    }
}

impl PostgresDriver {
    fn select<T: Send>(
        &self,
        statement: &str,
        values: &[Parameter<'_>],
        deadline: Instant,
        read: impl Fn(&Row) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        self.database.run(deadline, async |client| {
            let (begin, commit) = (execute(client, BEGIN), execute(client, "COMMIT"));
            Ok(try_join3(begin, query(client, statement, values, &read), commit).await?.1)
        })
    }
}
