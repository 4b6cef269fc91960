//! The SQLite driver. In its statements, `state < 2` is waiting or held, and `state < 3` is not
//! finished.

mod changes;
mod inspection;
mod queue;
mod reports;
mod rows;

use std::path::PathBuf;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use self::changes::apply;
use self::rows::execute;
use super::{Driver, Exchange, Exchanged, SWEEP_SIZE};
use crate::Result;
use crate::db::sqlite::Sqlite;
use crate::db::{Batcher, Schema};
use crate::store::Filter;
use crate::store::history::{HistoryRow, Search};
use crate::store::inspector::queries::Queries;
use crate::store::policy::{Decision, Request};
use crate::store::row::{CountRow, EntryRow};

static SCHEMA: Schema = Schema {
    name: "dedup",
    migrations: &[
        include_str!("migration-1.sql"),
        include_str!("migration-2.sql"),
        include_str!("migration-3.sql"),
    ],
    oldest_reader: 1,
    may_create: true,
};
static EXISTING: Schema = Schema { may_create: false, ..SCHEMA };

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
    /// How far a test has moved the clock, in milliseconds.
    clock_offset: AtomicI64,
}

impl SqliteDriver {
    pub fn new(path: Option<PathBuf>, may_create: bool) -> Self {
        Self {
            database: Sqlite::new(path, if may_create { &SCHEMA } else { &EXISTING }),
            batcher: Batcher::default(),
            clock_offset: 0.into(),
        }
    }

    fn now(&self) -> i64 {
        super::now() + self.clock_offset.load(Relaxed)
    }
}

impl Driver for SqliteDriver {
    fn connect(&self, deadline: Instant) -> Result<()> {
        self.database.connect(deadline)
    }

    fn apply(&self, request: Request, deadline: Instant) -> Result<Decision> {
        self.batcher.submit(request, deadline, |requests| self.apply_all(requests, deadline))
    }

    fn apply_all(&self, requests: &[Request], deadline: Instant) -> Result<Vec<Decision>> {
        self.database.transaction(deadline, |db| {
            let now = self.now();
            requests.iter().map(|request| apply(db, request, now)).collect()
        })
    }

    fn sweep(&self, deadline: Instant) -> Result<()> {
        self.database.transaction(deadline, |db| {
            SWEEPS.iter().try_for_each(|sweep| execute(db, sweep, (self.now(), SWEEP_SIZE)))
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

    fn exchange(&self, exchange: &Exchange<'_>, deadline: Instant) -> Result<Exchanged> {
        self.database.transaction(deadline, |db| queue::exchange(db, exchange, self.now()))
    }

    fn advance_clock(&self, by: Duration) {
        self.clock_offset.fetch_add(by.as_millis() as i64, Relaxed);
    }

    fn list(&self, namespace: &str, filter: &Filter, deadline: Instant) -> Result<Vec<EntryRow>> {
        self.database.read(deadline, |db| reports::list(db, namespace, filter, self.now()))
    }

    fn counts(&self, namespace: &str, deadline: Instant) -> Result<Vec<CountRow>> {
        self.database.read(deadline, |db| reports::counts(db, namespace, self.now()))
    }

    fn inspection(&self) -> Result<&dyn Queries> {
        Ok(self)
    }

    fn history(
        &self,
        namespace: &str,
        search: Search<'_>,
        deadline: Instant,
    ) -> Result<Vec<HistoryRow>> {
        self.database.read(deadline, |db| reports::history(db, namespace, search, self.now()))
    }

    fn scrub(&self, deadline: Instant) -> Result<()> {
        self.database.scrub(deadline)
    }
}
