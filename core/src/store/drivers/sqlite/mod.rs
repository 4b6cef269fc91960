//! The SQLite driver. In its statements, `state < 2` is waiting or held, and `state < 3` is not
//! finished.

mod changes;
mod reports;
mod rows;

use std::path::PathBuf;
use std::time::Instant;

use self::changes::{Found, apply, apply_to};
use self::rows::{event_row, execute, query};
use super::{DequeueRequest, Dequeued, Driver, SWEEP_SIZE, now};
use crate::Result;
use crate::db::sqlite::Sqlite;
use crate::db::{Batcher, Schema};
use crate::store::Filter;
use crate::store::policy::{Decision, Request};
use crate::store::row::{CountRow, EntryRow};

static SCHEMA: Schema = Schema {
    name: "dedup",
    migrations: &[include_str!("migration-1.sql"), include_str!("migration-2.sql")],
    oldest_reader: 1,
};

const NEXT: &str = "
    SELECT key, note, provider, account, id, type, ref, signed_at, body, checksum,
        position, state, token, attempts, due_at, expires_at, 1
    FROM fiscalhook_events AS event INDEXED BY fiscalhook_events_due
    WHERE namespace = ?1 AND provider = ?2 AND body IS NOT NULL AND state < 2 AND state >= 0
      AND due_at <= ?3
      AND NOT EXISTS (SELECT 1 FROM fiscalhook_notes WHERE key = event.note AND held_until > ?3)
      AND NOT EXISTS (
          SELECT 1 FROM fiscalhook_events
          WHERE note = event.note AND version < event.version
            AND body IS NOT NULL AND state < 3 AND state IN (0, 1) AND due_at <= ?3)
    ORDER BY due_at, position LIMIT 1";

/// Each takes the time, and the most rows to read.
const SWEEPS: [&str; 4] = [
    "DELETE FROM fiscalhook_notes WHERE key IN (
         SELECT key FROM fiscalhook_notes WHERE expires_at <= ?1 ORDER BY expires_at LIMIT ?2)
     AND NOT EXISTS (
         SELECT 1 FROM fiscalhook_events
         WHERE note = fiscalhook_notes.key AND body IS NOT NULL AND state < 3)",
    "UPDATE fiscalhook_notes SET expires_at = ?1 + 86400000 WHERE key IN (
         SELECT key FROM fiscalhook_notes WHERE expires_at <= ?1 ORDER BY expires_at LIMIT ?2)
     AND EXISTS (
         SELECT 1 FROM fiscalhook_events
         WHERE note = fiscalhook_notes.key AND body IS NOT NULL AND state < 3)",
    "DELETE FROM fiscalhook_events WHERE position IN (
         SELECT position FROM fiscalhook_events
         WHERE (body IS NULL OR state >= 3) AND expires_at <= ?1 LIMIT ?2)",
    "DELETE FROM fiscalhook_counts WHERE (namespace, hour, state) IN (
         SELECT namespace, hour, state FROM fiscalhook_counts WHERE hour < ?1 / 3600000 LIMIT ?2)",
];

pub(super) struct SqliteDriver {
    database: Sqlite,
    batcher: Batcher<Request, Decision>,
}

impl SqliteDriver {
    pub fn new(path: Option<PathBuf>) -> Self {
        Self { database: Sqlite::new(path, &SCHEMA), batcher: Batcher::default() }
    }
}

impl Driver for SqliteDriver {
    fn connect(&self, deadline: Instant) -> Result<()> {
        self.database.connect(deadline)
    }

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

    fn take_warning(&self) -> Option<String> {
        self.database.take_replaced().map(|path| {
            format!(
                "the store's files at {path:?} were deleted or replaced while in use. Events that \
                 waited in them may be lost, and a resend may be handled again"
            )
        })
    }

    fn has_inbox(&self) -> bool {
        true
    }

    fn dequeue(&self, request: &DequeueRequest<'_>, deadline: Instant) -> Result<Dequeued> {
        self.database.transaction(deadline, |db| {
            let now = now();
            let completion = request.completion.map(|it| apply(db, it, now)).transpose()?;
            let parameters = (request.namespace, request.provider.as_str(), now);
            let next =
                query(db, NEXT, parameters, |row| Ok((event_row(row)?, Found::read(row, 10)?)))?
                    .pop();
            let Some((event, found)) = next else {
                return Ok(Dequeued { completion, taken: None });
            };
            let take = (request.take)(event);
            let decision = apply_to(db, &take, Some(found), now)?;
            Ok(Dequeued { completion, taken: Some((take, decision)) })
        })
    }

    fn list(&self, namespace: &str, filter: &Filter, deadline: Instant) -> Result<Vec<EntryRow>> {
        self.database.read(deadline, |db| reports::list(db, namespace, filter, now()))
    }

    fn counts(&self, namespace: &str, deadline: Instant) -> Result<Vec<CountRow>> {
        self.database.read(deadline, |db| reports::counts(db, namespace, now()))
    }
}
