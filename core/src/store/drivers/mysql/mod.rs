//! The MySQL and MariaDB driver. It locks the notes that a call is about, reads them, decides on the
//! server's clock, and writes.
//!
//! Shared hosts forbid triggers and procedures, so the driver itself keeps the queue and the counts.
//! A queue changes faster than its statistics, so each statement names its index.

mod circle;
mod counts;
mod inspection;
mod queue;
mod reading;
mod reports;
mod stage;
mod sweep;
mod writing;

use std::slice;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Instant;

use self::counts::CountChanges;
use self::reading::Reading;
use super::{Driver, Exchange, Exchanged};
use crate::Result;
use crate::db::mysql::{Mysql, Script};
use crate::db::{Batcher, Schema};
use crate::store::Filter;
use crate::store::history::{HistoryRow, Search};
use crate::store::inspector::queries::Queries;
use crate::store::policy::{Decision, Request};
use crate::store::row::{CountRow, EntryRow};

static SCHEMA: Schema = Schema {
    name: "dedup",
    migrations: &[include_str!("migration-1.sql")],
    oldest_reader: 1,
    may_create: true,
};
static EXISTING: Schema = Schema { may_create: false, ..SCHEMA };

/// A larger event commits alone. It may not fit in the server's packets, which must fail no other.
const MAX_SHARED_SIZE: usize = 64 << 10;

pub(super) struct MysqlDriver {
    database: Mysql,
    batcher: Batcher<Request, Decision>,
}

impl MysqlDriver {
    pub fn new(url: &str, may_create: bool) -> Result<Self> {
        Ok(Self {
            database: Mysql::new(url, if may_create { &SCHEMA } else { &EXISTING })?,
            batcher: Batcher::default(),
        })
    }
}

impl Driver for MysqlDriver {
    fn connect(&self, deadline: Instant) -> Result<()> {
        self.database.run(deadline, async |_| Ok(()))
    }

    fn apply(&self, request: Request, deadline: Instant) -> Result<Decision> {
        if request.event.body().len() + request.event.account().map_or(0, str::len)
            > MAX_SHARED_SIZE
        {
            return Ok(self.apply_all(slice::from_ref(&request), deadline)?.remove(0));
        }
        self.batcher.submit(request, deadline, |requests| self.apply_all(requests, deadline))
    }

    /// Takes two round trips.
    fn apply_all(&self, requests: &[Request], deadline: Instant) -> Result<Vec<Decision>> {
        self.database.run(deadline, async |db| {
            let (reading, mut script) = (Reading::of_requests(requests), Script::default());
            reading.ask(db, &mut script);
            let mut results = db.begin(script).await?;
            let (mut stage, _) = reading.finish(db, &mut results).await?;
            let decisions = requests.iter().map(|request| stage.apply(request)).collect();

            let (mut script, mut counts) = (Script::default(), CountChanges::default());
            writing::write(&stage, &mut script, &mut counts);
            counts.write(&mut script);
            db.commit(script).await?;
            Ok(decisions)
        })
    }

    fn sweep(&self, deadline: Instant) -> Result<()> {
        self.database.run(deadline, sweep::sweep)
    }

    fn take_warning(&self) -> Option<String> {
        self.database.take_unsynced().then(|| {
            "the MySQL server does not sync each commit, so a crash of it or its host can lose \
             events that were acknowledged. Set innodb_flush_log_at_trx_commit to 1"
                .into()
        })
    }

    fn has_inbox(&self) -> bool {
        true
    }

    fn has_parallel_writes(&self) -> bool {
        true
    }

    fn exchange(&self, exchange: &Exchange<'_>, deadline: Instant) -> Result<Exchanged> {
        let was_tried = AtomicBool::new(exchange.is_repeat);
        self.database.run(deadline, async |db| {
            queue::exchange(db, exchange, was_tried.swap(true, Relaxed)).await
        })
    }

    fn list(&self, namespace: &str, filter: &Filter, deadline: Instant) -> Result<Vec<EntryRow>> {
        self.database.run(deadline, async |db| reports::list(db, namespace, filter).await)
    }

    fn counts(&self, namespace: &str, deadline: Instant) -> Result<Vec<CountRow>> {
        self.database.run(deadline, async |db| counts::read(db, namespace).await)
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
        self.database.run(deadline, async |db| reports::history(db, namespace, search).await)
    }
}
