//! The inspector's statements. Each names its index.

use std::time::Instant;

use super::MysqlDriver;
use super::counts::{HOUR, NEVER};
use super::reports::{history_columns, history_row, of_reference};
use super::stage::account_digest;
use crate::db::mysql::{Hex, Row};
use crate::store::inspector::queries::{
    ACCOUNT_ROWS, AccountRow, InspectedRow, List, Pick, Queries, RECENT_ROWS, successor,
};
use crate::{Provider, Result};

impl Queries for MysqlDriver {
    fn totals(&self, namespace: &str, deadline: Instant) -> Result<Vec<(i64, i64)>> {
        let query = format!(
            "SELECT state, total FROM fiscalhook_counts FORCE INDEX (PRIMARY)
             WHERE namespace = {} AND hour = {NEVER}",
            Hex(namespace)
        );
        self.select(&query, deadline, |mut row| (row.number(), row.number()))
    }

    fn events(
        &self,
        namespace: &str,
        pick: Pick<'_>,
        limit: u32,
        max_body: i64,
        deadline: Instant,
    ) -> Result<Vec<InspectedRow>> {
        let through = |index| {
            format!("fiscalhook_events FORCE INDEX ({index}) WHERE namespace = {}", Hex(namespace))
        };
        let chosen = match pick {
            Pick::Key(key) => format!("{} AND `key` = {}", through("by_key"), Hex(key)),
            Pick::Reference(reference, account) => format!(
                "{} AND {} ORDER BY position DESC LIMIT {limit}",
                through("by_reference"),
                of_reference(reference, account)
            ),
            Pick::Dead { account, before } => format!(
                "{} AND dead_account = UNHEX(LEFT(SHA2({}, 256), 16)) AND position < {before}
                 ORDER BY position DESC LIMIT {limit}",
                dead(namespace),
                Hex(account)
            ),
            Pick::Overdue { provider, account, ready_by } => {
                let index = if account.is_some() { "of_account" } else { "ready" };
                let account = account.map(|it| format!("AND account = {}", account_digest(it)));
                format!(
                    "(SELECT position AS pick FROM {} {} AND ready_at <= {ready_by}
                         ORDER BY ready_at, position LIMIT {limit}) AS picks
                     STRAIGHT_JOIN fiscalhook_events FORCE INDEX (PRIMARY) ON position = pick",
                    queue(index, namespace, provider),
                    account.unwrap_or_default()
                )
            }
        };
        // Even to measure a body, the server reads it.
        let body = match max_body {
            0 => "NULL".into(),
            _ => format!("IF(LENGTH(body) <= {max_body}, body, NULL)"),
        };
        let query = format!(
            "SELECT {}, note_id, ref, {body}, signed_at, checksum, is_query FROM {chosen}",
            history_columns()
        );
        self.select(&query, deadline, |mut row| {
            let history = history_row(&mut row);
            let texts = std::array::from_fn(|_| row.optional_bytes());
            InspectedRow::new(
                history,
                texts,
                row.number(),
                row.optional_number(),
                row.number() != 0,
            )
        })
    }

    fn accounts(
        &self,
        namespace: &str,
        list: List,
        after: Option<&[u8]>,
        deadline: Instant,
    ) -> Result<Vec<AccountRow>> {
        let listed = match list {
            List::Dead => format!(
                "SELECT dead_account AS digest, position, 1 AS matches, 0 AS ready_at
                 FROM {} AND dead_account >= {} ORDER BY dead_account",
                dead(namespace),
                Hex(successor(after))
            ),
            List::Queue { provider, ready_by } => {
                let after = after.and_then(|digits| str::from_utf8(digits).ok()?.parse().ok());
                format!(
                    "SELECT account AS digest, position, ready_at <= {ready_by} AS matches, ready_at
                     FROM {} AND account > {} ORDER BY account, ready_at",
                    queue("of_account", namespace, provider),
                    after.unwrap_or(-1_i64)
                )
            }
        };
        // The indexes hold digests, so an account's name comes from one of its events.
        let query = format!(
            "SELECT digest, (SELECT account FROM fiscalhook_events WHERE position = sample),
                 total, matching, oldest
             FROM (
                 SELECT digest, MIN(position) AS sample, COUNT(*) AS total, SUM(matches) AS matching,
                     MIN(ready_at) AS oldest
                 FROM ({listed} LIMIT {ACCOUNT_ROWS}) AS listed GROUP BY digest) AS accounts
             ORDER BY digest"
        );
        self.select(&query, deadline, |mut row| AccountRow {
            cursor: row.bytes(),
            account: row.bytes(),
            rows: row.number(),
            matching: row.number(),
            oldest: row.number(),
        })
    }

    fn outcomes(
        &self,
        namespace: &str,
        account: Option<&str>,
        oldest_hour: i64,
        deadline: Instant,
    ) -> Result<Vec<[i64; 6]>> {
        // A checksum stands for the body, which the server would read whole.
        let query = format!(
            "SELECT is_ours, hour, state, ending, has_body, COUNT(*) FROM (
                 SELECT namespace = {} {} AS is_ours,
                     GREATEST(received_at DIV {HOUR}, {oldest_hour}) AS hour, state, ending,
                     checksum IS NOT NULL AS has_body
                 FROM fiscalhook_events FORCE INDEX (PRIMARY)
                 ORDER BY position DESC LIMIT {RECENT_ROWS}) AS newest
             GROUP BY is_ours, hour, state, ending, has_body",
            Hex(namespace),
            account.map(|it| format!("AND account = {}", Hex(it))).unwrap_or_default()
        );
        self.select(&query, deadline, |mut row| row.numbers())
    }
}

impl MysqlDriver {
    fn select<T>(&self, query: &str, deadline: Instant, read: fn(Row) -> T) -> Result<Vec<T>> {
        let rows = self.database.run(deadline, async |db| db.report(query.into()).await)?;
        Ok(rows.into_iter().map(read).collect())
    }
}

fn dead(namespace: &str) -> String {
    format!(
        "fiscalhook_events FORCE INDEX (retry) WHERE retry_at IS NULL AND namespace = {}",
        Hex(namespace)
    )
}

fn queue(index: &str, namespace: &str, provider: Provider) -> String {
    let (namespace, provider) = (Hex(namespace), Hex(provider.as_str()));
    format!(
        "fiscalhook_queue FORCE INDEX ({index}) WHERE namespace = {namespace} AND provider = {provider}"
    )
}
