//! The PostgreSQL store. Its statements are the functions in `migration-1.sql`.

use std::ops::RangeInclusive;
use std::slice;
use std::time::Instant;

use futures_util::future::{try_join, try_join3};
use serde::Serialize;
use tokio_postgres::types::{FromSql, ToSql, Type};
use tokio_postgres::{Client, Row};

use super::optimistic::{self, StoreClock, Swap, Swapped};
use super::{Next, Queue, Records, SWEEP_SIZE, Wish, damaged, sql};
use crate::Result;
use crate::db::postgres::{BEGIN, Fault, Postgres};
use crate::db::{Batcher, Schema};
use crate::store::policy::{Decision, Request, Verdict};
use crate::store::record::{NoteRecord, Record, Snapshot};
use crate::store::{Counts, Entry, Filter};

static SCHEMA: Schema =
    Schema { name: "dedup", migrations: &[include_str!("migration-1.sql")], oldest_reader: 1 };

type Parameter<'a> = (&'a (dyn ToSql + Sync), Type);

pub(super) struct PostgresStore {
    database: Postgres,
    batcher: Batcher<Request, Result<Decision>>,
    clock: StoreClock,
}

impl PostgresStore {
    pub fn new(url: &str) -> Result<Self> {
        let database = Postgres::new(url, &SCHEMA)?;
        Ok(Self { database, batcher: Batcher::default(), clock: StoreClock::default() })
    }

    /// Runs a query whose first parameter is the store's time, followed by `rest`.
    fn report(&self, query: &str, rest: &[Parameter<'_>], deadline: Instant) -> Result<Vec<Row>> {
        self.database.run(deadline, async |client| {
            let now: i64 = get(&client.query_typed_one("SELECT fiscalhook_now()", &[]).await?, 0)?;
            let parameters = [&[(&now as _, Type::INT8)], rest].concat();
            Ok(client.query_typed(query, &parameters).await?)
        })
    }
}

impl Records for PostgresStore {
    fn apply(&self, request: Request, deadline: Instant) -> Result<Decision> {
        self.batcher.submit(request, deadline, |requests| {
            Ok(self.clock.settle(requests, deadline, |swaps, valid| {
                self.database.run(deadline, async |client| swap(client, swaps, &valid, true).await)
            }))
        })?
    }

    fn sweep(&self, deadline: Instant) -> Result<()> {
        let sweep = format!("SELECT fiscalhook_sweep({SWEEP_SIZE})");
        self.database.run(deadline, async |client| Ok(client.batch_execute(&sweep).await?))
    }

    fn queue(&self) -> Option<&dyn Queue> {
        Some(self)
    }
}

impl Queue for PostgresStore {
    fn next(&self, wish: &Wish<'_>, deadline: Instant) -> Result<Next> {
        let mut next = self
            .database
            .run(deadline, async |client| next(client, wish, self.clock.now(), deadline).await)?;
        if let Some(request) = wish.first.filter(|_| next.first.is_none()) {
            next.first = Some(self.apply(request.clone(), deadline)?);
        }
        Ok(next)
    }

    fn list(&self, namespace: &str, filter: &Filter, deadline: Instant) -> Result<Vec<Entry>> {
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
        self.report(sql::LIST, &parameters, deadline)?.iter().map(sql::entry).collect()
    }

    fn counts(&self, namespace: &str, deadline: Instant) -> Result<Counts> {
        let mut counts = Counts::default();
        for row in self.report(sql::COUNTS, &[(&namespace, Type::TEXT)], deadline)? {
            sql::count(&mut counts, &row)?;
        }
        Ok(counts)
    }
}

/// Takes two round trips. If the first request's guess is wrong, nothing is applied or taken.
async fn next(
    client: &Client,
    wish: &Wish<'_>,
    now: i64,
    deadline: Instant,
) -> Result<Next, Fault> {
    let control = async |statement| Ok(client.batch_execute(statement).await?);
    let first = wish.first.map(|request| Swap::new(request, request.guess, now));
    let find = async {
        let parameters: [Parameter<'_>; 2] =
            [(&wish.namespace, Type::TEXT), (&wish.provider.as_str(), Type::TEXT)];
        Ok(client.query_typed_opt("SELECT * FROM fiscalhook_next($1, $2)", &parameters).await?)
    };
    let swapping = swap_one(client, first, optimistic::valid(now, deadline), true);
    let ((), first, row) = try_join3(control(BEGIN), swapping, find).await?;
    let Some(row) = row.filter(|_| first.is_some() == wish.first.is_some()) else {
        control("COMMIT").await?;
        return Ok(Next { first, taken: None });
    };

    let (request, now) = ((wish.take)(sql::event(&row)?), get(&row, 4)?);
    let take = Swap::new(&request, snapshot(&row, 5)?, now);
    let lost = Decision { verdict: Verdict::Busy, ..take.decision.clone() };
    // The row is locked already, so to wait for its note's lock could be a deadlock.
    let swapping = swap_one(client, Some(take), optimistic::valid(now, deadline), false);
    let (decision, ()) = try_join(swapping, control("COMMIT")).await?;
    Ok(Next { first, taken: Some((request, decision.unwrap_or(lost))) })
}

/// The swap's decision, if there is a swap and it was applied.
async fn swap_one(
    client: &Client,
    one: Option<Swap<'_>>,
    valid: RangeInclusive<i64>,
    wait: bool,
) -> Result<Option<Decision>, Fault> {
    let Some(one) = one else { return Ok(None) };
    let answers = swap(client, slice::from_ref(&one), &valid, wait).await?;
    Ok(answers.iter().any(|answer| answer.applied).then_some(one.decision))
}

async fn swap(
    client: &Client,
    swaps: &[Swap<'_>],
    valid: &RangeInclusive<i64>,
    wait: bool,
) -> Result<Vec<Swapped>, Fault> {
    let mut bodies = Vec::new();
    let mut changes: Vec<_> =
        swaps.iter().map(|swap| Change::new(swap, &mut bodies)).enumerate().collect();
    // Every process takes its locks in one order, so two batches cannot deadlock.
    changes.sort_by_key(|(_, change)| change.lock);
    let (places, changes): (Vec<_>, Vec<_>) = changes.into_iter().unzip();
    let changes = serde_json::to_string(&changes).map_err(damaged)?;
    let parameters: [Parameter<'_>; 5] = [
        (&changes, Type::TEXT),
        (&bodies, Type::BYTEA_ARRAY),
        (valid.start(), Type::INT8),
        (valid.end(), Type::INT8),
        (&wait, Type::BOOL),
    ];
    let query = "SELECT * FROM fiscalhook_swap($1::jsonb, $2, $3, $4, $5)";
    let mut rows: Vec<_> =
        places.into_iter().zip(client.query_typed(query, &parameters).await?).collect();
    rows.sort_by_key(|&(place, _)| place);
    let answer = |(_, row)| {
        Ok(Swapped { applied: get(&row, 0)?, now: get(&row, 1)?, found: snapshot(&row, 2)? })
    };
    rows.into_iter().map(answer).collect()
}

/// An item of `fiscalhook_swap`'s first argument.
#[derive(Serialize)]
struct Change<'a> {
    lock: i64,
    key: String,
    note: Option<String>,
    seen_record: Option<[i64; 6]>,
    seen_note: Option<[i64; 4]>,
    new_record: Option<[i64; 6]>,
    new_note: Option<[i64; 4]>,
    last_error: Option<&'a str>,
    #[serde(flatten)]
    replacement: Option<Replacement<'a>>,
}

#[derive(Serialize)]
struct Replacement<'a> {
    namespace: &'a str,
    provider: &'a str,
    version: Option<i64>,
    signed_at: i64,
    account: String,
    id: String,
    r#type: String,
    r#ref: Option<String>,
    /// A place in the second argument, from 1. Bodies travel there as plain bytes.
    body: Option<usize>,
}

impl<'a> Change<'a> {
    fn new(swap: &'a Swap<'_>, bodies: &mut Vec<&'a [u8]>) -> Self {
        let Swap { request, seen, decision } = swap;
        let event = &request.event;
        let replacement =
            decision.after.record.filter(|_| decision.replace).map(|record| Replacement {
                namespace: &request.namespace,
                provider: event.provider().as_str(),
                version: event.version(),
                signed_at: event.signed_at().as_millisecond(),
                account: bytea(event.account().unwrap_or_default()),
                id: bytea(event.id()),
                r#type: bytea(event.r#type()),
                r#ref: event.r#ref().map(bytea),
                body: record.has_body.then(|| {
                    bodies.push(event.body());
                    bodies.len()
                }),
            });
        Self {
            lock: i64::from_be_bytes(request.note_key.unwrap_or(request.key).as_chunks().0[0]),
            key: bytea(request.key),
            note: request.note_key.map(bytea),
            seen_record: seen.record.map(Record::to_numbers),
            seen_note: seen.note.map(NoteRecord::to_numbers),
            new_record: decision.after.record.map(Record::to_numbers),
            new_note: decision.after.note.map(NoteRecord::to_numbers),
            last_error: decision.error.as_deref(),
            replacement,
        }
    }
}

fn bytea(bytes: impl AsRef<[u8]>) -> String {
    format!("\\x{}", hex::encode(bytes))
}

fn snapshot(row: &Row, first_column: usize) -> Result<Snapshot> {
    optimistic::snapshot(get(row, first_column)?, get(row, first_column + 1)?)
}

fn get<'a, T: FromSql<'a>>(row: &'a Row, column: usize) -> Result<T> {
    row.try_get(column).map_err(damaged)
}

impl sql::Row for Row {
    fn number(&self, column: usize) -> Result<i64> {
        get(self, column)
    }

    fn bytes(&self, column: usize) -> Result<&[u8]> {
        get(self, column)
    }

    fn text(&self, column: usize) -> Result<Option<&str>> {
        get(self, column)
    }
}
