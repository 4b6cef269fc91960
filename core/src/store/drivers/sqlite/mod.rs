//! The SQLite store. One writer runs at a time, so each request simply reads, decides and writes.

use std::path::PathBuf;
use std::time::Instant;

use rusqlite::{Connection, OptionalExtension, Params, params};

use super::{Next, Queue, Records, SWEEP_SIZE, Wish, damaged, now, sql};
use crate::Result;
use crate::db::sqlite::Sqlite;
use crate::db::{Batcher, Schema};
use crate::store::policy::{Decision, Request, decide};
use crate::store::record::{NoteRecord, Record, Snapshot};
use crate::store::{Counts, Entry, Filter};

static SCHEMA: Schema =
    Schema { name: "dedup", migrations: &[include_str!("migration-1.sql")], oldest_reader: 1 };

const NEXT: &str = "
    SELECT provider, account, signed_at, body FROM fiscalhook_events AS event
    WHERE namespace = ?1 AND provider = ?2 AND body IS NOT NULL AND state < 2 AND due_at <= ?3
      AND NOT EXISTS (SELECT 1 FROM fiscalhook_notes WHERE key = event.note AND held_until > ?3)
      AND NOT EXISTS (
          SELECT 1 FROM fiscalhook_events
          WHERE note = event.note AND version < event.version
            AND body IS NOT NULL AND state < 3 AND state <> 2 AND due_at <= ?3)
    ORDER BY due_at, position LIMIT 1";

const SWEEPS: [&str; 2] = [
    "DELETE FROM fiscalhook_events WHERE position IN (
         SELECT position FROM fiscalhook_events
         WHERE (body IS NULL OR state >= 3) AND expires_at <= ?1 LIMIT ?2)",
    "DELETE FROM fiscalhook_notes WHERE key IN (
         SELECT key FROM fiscalhook_notes AS expired WHERE expires_at <= ?1 AND NOT EXISTS (
             SELECT 1 FROM fiscalhook_events
             WHERE note = expired.key AND body IS NOT NULL AND state < 3)
         LIMIT ?2)",
];

pub(super) struct SqliteStore {
    database: Sqlite,
    batcher: Batcher<Request, Decision>,
}

impl SqliteStore {
    pub fn new(path: Option<PathBuf>) -> Self {
        Self { database: Sqlite::new(path, &SCHEMA), batcher: Batcher::default() }
    }
}

impl Records for SqliteStore {
    fn apply(&self, request: Request, deadline: Instant) -> Result<Decision> {
        self.batcher.submit(request, deadline, |requests| {
            self.database.transaction(deadline, |db| {
                let now = now();
                requests.iter().map(|request| apply(db, request, now)).collect()
            })
        })
    }

    fn sweep(&self, deadline: Instant) -> Result<()> {
        self.database.transaction(deadline, |db| {
            SWEEPS.iter().try_for_each(|sweep| execute(db, sweep, (now(), SWEEP_SIZE)))
        })
    }

    fn queue(&self) -> Option<&dyn Queue> {
        Some(self)
    }
}

impl Queue for SqliteStore {
    fn next(&self, wish: &Wish<'_>, deadline: Instant) -> Result<Next> {
        self.database.transaction(deadline, |db| {
            let now = now();
            let first = wish.first.map(|request| apply(db, request, now)).transpose()?;
            let parameters = (wish.namespace, wish.provider.as_str(), now);
            let request = query(db, NEXT, parameters, |row| sql::event(row))?.pop().map(wish.take);
            let decision = request.as_ref().map(|request| apply(db, request, now)).transpose()?;
            Ok(Next { first, taken: request.zip(decision) })
        })
    }

    fn list(&self, namespace: &str, filter: &Filter, deadline: Instant) -> Result<Vec<Entry>> {
        let Filter { state, r#type, r#ref, id, after, limit } = filter;
        let [r#type, r#ref, id] =
            [r#type, r#ref, id].map(|text| text.as_deref().map(str::as_bytes));
        let state = state.map(|state| state as i64);
        self.database.transaction(deadline, |db| {
            let parameters = (now(), namespace, state, r#type, r#ref, id, after, limit);
            query(db, sql::LIST, parameters, |row| sql::entry(row))
        })
    }

    fn counts(&self, namespace: &str, deadline: Instant) -> Result<Counts> {
        let mut counts = Counts::default();
        self.database.transaction(deadline, |db| {
            query(db, sql::COUNTS, (now(), namespace), |row| sql::count(&mut counts, row))
        })?;
        Ok(counts)
    }
}

fn apply(db: &Connection, request: &Request, now: i64) -> rusqlite::Result<Decision> {
    let before = read(db, request)?;
    let decision = decide(request, before, now);
    if decision.after.record != before.record {
        write_record(db, request, before, &decision, now)?;
    }
    if let Some(note) = decision.after.note.filter(|&note| Some(note) != before.note) {
        let [mark, token, held_until, expires_at] = note.to_numbers();
        // An upsert or a REPLACE would first copy each page that it changes, in case it fails.
        let write = match before.note {
            None => "INSERT INTO fiscalhook_notes VALUES (?1, ?2, ?3, ?4, ?5)",
            Some(_) => {
                "UPDATE fiscalhook_notes SET mark = ?2, token = ?3, held_until = ?4, expires_at = ?5
                 WHERE key = ?1"
            }
        };
        execute(db, write, (request.note_key, mark, token, held_until, expires_at))?;
    }
    Ok(decision)
}

fn read(db: &Connection, request: &Request) -> rusqlite::Result<Snapshot> {
    let record = "SELECT state, token, attempts, due_at, expires_at, body IS NOT NULL
                  FROM fiscalhook_events WHERE key = ?";
    let note = "SELECT mark, token, held_until, expires_at FROM fiscalhook_notes WHERE key = ?";
    Ok(Snapshot {
        record: numbers(db, record, [request.key], Record::from_numbers)?,
        note: numbers(db, note, [request.note_key], NoteRecord::from_numbers)?,
    })
}

fn write_record(
    db: &Connection,
    request: &Request,
    before: Snapshot,
    decision: &Decision,
    now: i64,
) -> rusqlite::Result<()> {
    let Request { key, event, .. } = request;
    if before.record.is_some() && (decision.replace || decision.after.record.is_none()) {
        execute(db, "DELETE FROM fiscalhook_events WHERE key = ?", [key])?;
    }
    let Some(record) = decision.after.record else { return Ok(()) };
    let [state, token, attempts, due_at, expires_at, _] = record.to_numbers();
    if !decision.replace {
        let update = "UPDATE fiscalhook_events SET state = ?, token = ?, attempts = ?, due_at = ?,
                      expires_at = ?, last_error = coalesce(?, last_error) WHERE key = ?";
        let error = decision.error.as_deref();
        return execute(db, update, (state, token, attempts, due_at, expires_at, error, key));
    }
    let insert = "INSERT INTO fiscalhook_events (
                      key, state, token, attempts, due_at, expires_at, received_at, namespace,
                      provider, note, version, signed_at, account, id, type, ref, body)
                  VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
    let values = params![
        key,
        state,
        token,
        attempts,
        due_at,
        expires_at,
        now,
        &*request.namespace,
        event.provider().as_str(),
        request.note_key,
        event.version(),
        event.signed_at().as_millisecond(),
        event.account().unwrap_or_default().as_bytes(),
        event.id().as_bytes(),
        event.r#type().as_bytes(),
        event.r#ref().map(str::as_bytes),
        record.has_body.then(|| event.body()),
    ];
    execute(db, insert, values)
}

fn execute(db: &Connection, statement: &str, parameters: impl Params) -> rusqlite::Result<()> {
    db.prepare_cached(statement)?.execute(parameters).map(drop)
}

fn query<T>(
    db: &Connection,
    query: &str,
    parameters: impl Params,
    mut read: impl FnMut(&rusqlite::Row<'_>) -> Result<T>,
) -> rusqlite::Result<Vec<T>> {
    let mut statement = db.prepare_cached(query)?;
    statement.query_map(parameters, |row| read(row).map_err(unreadable))?.collect()
}

fn numbers<T>(
    db: &Connection,
    query: &str,
    key: impl Params,
    build: fn(&[i64]) -> Option<T>,
) -> rusqlite::Result<Option<T>> {
    let read = |row: &rusqlite::Row<'_>| {
        let columns = 0..row.as_ref().column_count();
        let numbers = columns.map(|column| row.get(column)).collect::<Result<Vec<_>, _>>()?;
        build(&numbers).ok_or_else(|| unreadable(damaged("its state is unknown")))
    };
    db.prepare_cached(query)?.query_row(key, read).optional()
}

fn unreadable(error: crate::Error) -> rusqlite::Error {
    rusqlite::Error::ToSqlConversionFailure(error.into())
}

impl sql::Row for rusqlite::Row<'_> {
    fn number(&self, column: usize) -> Result<i64> {
        self.get(column).map_err(damaged)
    }

    fn bytes(&self, column: usize) -> Result<&[u8]> {
        self.get_ref(column).map_err(damaged)?.as_blob().map_err(damaged)
    }

    fn text(&self, column: usize) -> Result<Option<&str>> {
        self.get_ref(column).map_err(damaged)?.as_str_or_null().map_err(damaged)
    }
}
