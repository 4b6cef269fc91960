//! The PostgreSQL driver. Most of its statements are the functions in the migrations.

mod queue;
mod rows;
mod swap;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Instant;

use futures_util::future::try_join3;
use tokio_postgres::Row;
use tokio_postgres::types::Type;

use self::queue::Tried;
use self::rows::{Parameter, event_row, execute, get};
use self::swap::swap;
use super::optimistic::StoreClock;
use super::{Driver, Exchange, Exchanged, SWEEP_SIZE};
use crate::Result;
use crate::db::postgres::{BEGIN, Postgres};
use crate::db::{Batcher, Schema};
use crate::store::Filter;
use crate::store::policy::{Decision, Request};
use crate::store::row::{CountRow, EntryRow};

static SCHEMA: Schema = Schema {
    name: "dedup",
    migrations: &[
        include_str!("migration-1.sql"),
        concat!(
            include_str!("migration-2.sql"),
            include_str!("../../../db/postgres/hide-from-http.sql")
        ),
        concat!(
            include_str!("migration-3.sql"),
            include_str!("../../../db/postgres/hide-from-http.sql")
        ),
    ],
    oldest_reader: 1,
};

/// An event whose lease has run out shows as waiting, and one in an unknown state as dead.
const LIST: &str = "
    SELECT key, note, provider, account, id, type, ref, signed_at, body, checksum,
        shown, attempts, last_error, received_at, due_at, position
    FROM fiscalhook_events, LATERAL (
        SELECT CASE WHEN state = 1 AND due_at <= (SELECT fiscalhook_now()) THEN 0
            WHEN state BETWEEN 0 AND 4 THEN state ELSE 2 END AS shown) AS computed
    WHERE namespace = $1 AND body IS NOT NULL AND (state < 3 OR expires_at > (SELECT fiscalhook_now()))
        AND ($2 IS NULL OR shown = $2) AND ($3 IS NULL OR type = $3) AND ($4 IS NULL OR ref = $4)
        AND ($5 IS NULL OR id = $5) AND position > $6
    ORDER BY position LIMIT $7";

pub(super) struct PostgresDriver {
    database: Postgres,
    batcher: Batcher<Request, Result<Decision>>,
    clock: StoreClock,
}

impl PostgresDriver {
    pub fn new(url: &str) -> Result<Self> {
        let database = Postgres::new(url, &SCHEMA)?;
        Ok(Self { database, batcher: Batcher::default(), clock: StoreClock::default() })
    }

    fn query(&self, sql: &str, values: &[Parameter<'_>], deadline: Instant) -> Result<Vec<Row>> {
        self.database.run(deadline, async |client| Ok(client.query_typed(sql, values).await?))
    }

    fn settle(&self, requests: &[Request], deadline: Instant) -> Vec<Result<Decision>> {
        self.clock.settle(requests, deadline, |swaps, valid| {
            self.database.run(deadline, async |client| {
                let (begin, commit) = (execute(client, BEGIN), execute(client, "COMMIT"));
                Ok(try_join3(begin, swap(client, swaps, &valid), commit).await?.1)
            })
        })
    }
}

impl Driver for PostgresDriver {
    fn connect(&self, deadline: Instant) -> Result<()> {
        self.database.run(deadline, async |_| Ok(()))
    }

    fn apply(&self, request: Request, deadline: Instant) -> Result<Decision> {
        self.batcher.submit(request, deadline, |requests| Ok(self.settle(requests, deadline)))?
    }

    fn sweep(&self, deadline: Instant) -> Result<()> {
        let sweep = format!("{BEGIN}; SELECT fiscalhook_sweep_2({SWEEP_SIZE}); COMMIT");
        self.database.run(deadline, async |client| execute(client, &sweep).await)
    }

    fn has_inbox(&self) -> bool {
        true
    }

    fn has_parallel_writes(&self) -> bool {
        true
    }

    fn exchange(&self, exchange: &Exchange<'_>, deadline: Instant) -> Result<Exchanged> {
        let was_tried = AtomicBool::new(exchange.is_repeat);
        let Tried { endings, taken, next_account } =
            self.database.run(deadline, async |client| {
                let is_repeat = was_tried.swap(true, Relaxed);
                queue::exchange(client, exchange, is_repeat, self.clock.now(), deadline).await
            })?;
        // An ending is not applied if its event or note has changed since it was claimed.
        let missed = exchange.endings.iter().zip(&endings).filter(|(_, it)| it.is_none());
        let missed: Vec<_> = missed.map(|(request, _)| request.clone()).collect();
        let mut settled = self.settle(&missed, deadline).into_iter();
        let endings = endings.into_iter().filter_map(|it| it.map(Ok).or_else(|| settled.next()));
        Ok(Exchanged { endings: endings.collect::<Result<_>>()?, taken, next_account })
    }

    fn list(&self, namespace: &str, filter: &Filter, deadline: Instant) -> Result<Vec<EntryRow>> {
        let Filter { state, r#type, r#ref, id, after, limit } = filter;
        let [r#type, r#ref, id] =
            [r#type, r#ref, id].map(|text| text.as_deref().map(str::as_bytes));
        let parameters: [Parameter<'_>; 7] = [
            (&namespace, Type::TEXT),
            (&state.map(|state| state as i64), Type::INT8),
            (&r#type, Type::BYTEA),
            (&r#ref, Type::BYTEA),
            (&id, Type::BYTEA),
            (after, Type::INT8),
            (&i64::from(*limit), Type::INT8),
        ];
        let read = |row: &Row| {
            Ok(EntryRow {
                event: event_row(row)?,
                state: get(row, 10)?,
                attempts: get(row, 11)?,
                last_error: get(row, 12)?,
                received_at: get(row, 13)?,
                due_at: get(row, 14)?,
                position: get(row, 15)?,
            })
        };
        self.query(LIST, &parameters, deadline)?.iter().map(read).collect()
    }

    fn counts(&self, namespace: &str, deadline: Instant) -> Result<Vec<CountRow>> {
        let query = "SELECT * FROM fiscalhook_counts_of($1)";
        let read = |row: &Row| {
            Ok(CountRow { state: get(row, 0)?, total: get(row, 1)?, oldest_age: get(row, 2)? })
        };
        self.query(query, &[(&namespace, Type::TEXT)], deadline)?.iter().map(read).collect()
    }
}
