//! The inspector's statements. Each names its index.

use std::time::Instant;

use rusqlite::{Row, ToSql};

use super::SqliteDriver;
use super::reports::{HISTORY, history_row};
use super::rows::{bytes, numbers, query};
use crate::Result;
use crate::store::inspector::queries::{
    ACCOUNT_ROWS, AccountRow, InspectedRow, List, Pick, Queries, RECENT_ROWS, successor,
};

const TOTALS: &str =
    "SELECT state, total FROM fiscalhook_counts WHERE namespace = ?1 AND hour = 1 << 53";

/// Follows the history's columns. Each pick takes the namespace, the limit, and the largest body.
const EVENTS: &str = "
    note_id, ref, iif(length(body) <= ?3, body, NULL), signed_at, checksum, is_query
    FROM fiscalhook_events";
const OF_KEY: &str = "WHERE key = ?4 AND namespace = ?1 LIMIT ?2";
const OF_REFERENCE: &str = "
    INDEXED BY fiscalhook_events_reference
    WHERE substr(coalesce(note_id, ref), 1, 64) = substr(?4, 1, 64) AND coalesce(note_id, ref) = ?4
        AND namespace = ?1 AND (?5 IS NULL OR account = ?5)
    ORDER BY position DESC LIMIT ?2";
const DEAD: &str = "
    INDEXED BY fiscalhook_events_dead
    WHERE namespace = ?1 AND body IS NOT NULL AND state = 2 AND account = ?4 AND position < ?5
    ORDER BY position DESC LIMIT ?2";
const OVERDUE: &str = "
    WHERE position IN (
        SELECT position FROM fiscalhook_queue INDEXED BY fiscalhook_queue_ready
        WHERE namespace = ?1 AND provider = ?4 AND ready_at <= ?5
        ORDER BY ready_at, position LIMIT ?2)";
const OVERDUE_OF_ACCOUNT: &str = "
    WHERE position IN (
        SELECT position FROM fiscalhook_queue INDEXED BY fiscalhook_queue_account
        WHERE namespace = ?1 AND provider = ?4 AND ready_at <= ?5 AND account = ?6
        ORDER BY ready_at, position LIMIT ?2)";

const DEAD_ACCOUNTS: &str = "
    SELECT account, count(*), count(*), 0 FROM (
        SELECT account FROM fiscalhook_events INDEXED BY fiscalhook_events_dead
        WHERE namespace = ?1 AND body IS NOT NULL AND state = 2 AND account >= ?2
        ORDER BY account LIMIT ?3)
    GROUP BY account ORDER BY account";
const QUEUED_ACCOUNTS: &str = "
    SELECT account, count(*), sum(ready_at <= ?5), min(ready_at) FROM (
        SELECT account, ready_at FROM fiscalhook_queue INDEXED BY fiscalhook_queue_account
        WHERE namespace = ?1 AND provider = ?4 AND account >= ?2
        ORDER BY account, ready_at LIMIT ?3)
    GROUP BY account ORDER BY account";

const OUTCOMES: &str = "
    SELECT is_ours, hour, state, ending, has_body, count(*) FROM (
        SELECT namespace = ?1 AND (?2 IS NULL OR account = ?2) AS is_ours,
            max(received_at / 3600000, ?3) AS hour, state, ending, body IS NOT NULL AS has_body
        FROM fiscalhook_events ORDER BY position DESC LIMIT ?4)
    GROUP BY 1, 2, 3, 4, 5";

impl Queries for SqliteDriver {
    fn totals(&self, namespace: &str, deadline: Instant) -> Result<Vec<(i64, i64)>> {
        self.select(TOTALS, &[&namespace], deadline, |row| row.try_into())
    }

    fn events(
        &self,
        namespace: &str,
        pick: Pick<'_>,
        limit: u32,
        max_body: i64,
        deadline: Instant,
    ) -> Result<Vec<InspectedRow>> {
        let select = |chosen: &str, values: &[&dyn ToSql]| {
            let values = [&[&namespace as &dyn ToSql, &limit, &max_body], values].concat();
            let now = self.now();
            self.select(&format!("{HISTORY}, {EVENTS} {chosen}"), &values, deadline, |row| {
                let texts = [bytes(row, 18)?, bytes(row, 19)?, bytes(row, 20)?];
                let history = history_row(row, now)?;
                Ok(InspectedRow::new(history, texts, row.get(21)?, row.get(22)?, row.get(23)?))
            })
        };
        match pick {
            Pick::Key(key) => select(OF_KEY, &[&key]),
            Pick::Reference(reference, account) => {
                select(OF_REFERENCE, &[&reference.as_bytes(), &account.map(str::as_bytes)])
            }
            Pick::Dead { account, before } => select(DEAD, &[&account.as_bytes(), &before]),
            Pick::Overdue { provider, account: None, ready_by } => {
                select(OVERDUE, &[&provider.as_str(), &ready_by])
            }
            Pick::Overdue { provider, account: Some(account), ready_by } => {
                select(OVERDUE_OF_ACCOUNT, &[&provider.as_str(), &ready_by, &account.as_bytes()])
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
        let read = |row: &Row<'_>| {
            let (account, [rows, matching, oldest]) =
                (bytes(row, 0)?.unwrap_or_default(), numbers(row, 1)?);
            Ok(AccountRow { cursor: account.clone(), account, rows, matching, oldest })
        };
        let from = successor(after);
        match list {
            List::Dead => {
                self.select(DEAD_ACCOUNTS, &[&namespace, &from, &ACCOUNT_ROWS], deadline, read)
            }
            List::Queue { provider, ready_by } => {
                let values: [&dyn ToSql; 5] =
                    [&namespace, &from, &ACCOUNT_ROWS, &provider.as_str(), &ready_by];
                self.select(QUEUED_ACCOUNTS, &values, deadline, read)
            }
        }
    }

    fn outcomes(
        &self,
        namespace: &str,
        account: Option<&str>,
        oldest_hour: i64,
        deadline: Instant,
    ) -> Result<Vec<[i64; 6]>> {
        let values: [&dyn ToSql; 4] =
            [&namespace, &account.map(str::as_bytes), &oldest_hour, &RECENT_ROWS];
        self.select(OUTCOMES, &values, deadline, |row| numbers(row, 0))
    }
}

impl SqliteDriver {
    fn select<T>(
        &self,
        statement: &str,
        values: &[&dyn ToSql],
        deadline: Instant,
        read: impl Fn(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        self.database.read(deadline, |db| query(db, statement, values, read))
    }
}
