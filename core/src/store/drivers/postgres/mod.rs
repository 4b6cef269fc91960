//! The PostgreSQL driver. Most of its statements are the functions in the migrations.

mod inspection;
mod queue;
mod reports;
mod rows;
mod swap;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Instant;

use self::queue::Tried;
use self::rows::execute;
use self::swap::swap_and_commit;
use super::optimistic::StoreClock;
use super::{Driver, Exchange, Exchanged, SWEEP_SIZE};
use crate::Result;
use crate::db::postgres::{BEGIN, Postgres};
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
    may_create: true,
};
static EXISTING: Schema = Schema { may_create: false, ..SCHEMA };

pub(super) struct PostgresDriver {
    database: Postgres,
    batcher: Batcher<Request, Result<Decision>>,
    clock: StoreClock,
}

impl PostgresDriver {
    pub fn new(url: &str, may_create: bool) -> Result<Self> {
        let database = Postgres::new(url, if may_create { &SCHEMA } else { &EXISTING })?;
        Ok(Self { database, batcher: Batcher::default(), clock: StoreClock::default() })
    }

    fn settle(&self, requests: &[Request], deadline: Instant) -> Vec<Result<Decision>> {
        self.clock.settle(requests, deadline, |swaps, valid| {
            self.database.run(deadline, async |client| swap_and_commit(client, swaps, &valid).await)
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

    fn apply_all(&self, requests: &[Request], deadline: Instant) -> Result<Vec<Decision>> {
        self.settle(requests, deadline).into_iter().collect()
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
        self.database.run(deadline, async |client| reports::list(client, namespace, filter).await)
    }

    fn counts(&self, namespace: &str, deadline: Instant) -> Result<Vec<CountRow>> {
        self.database.run(deadline, async |client| reports::counts(client, namespace).await)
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
        self.database
            .run(deadline, async |client| reports::history(client, namespace, search).await)
    }
}
