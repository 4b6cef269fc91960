//! The private interface of a database. A driver holds statements, and no rule.

#[cfg(feature = "mysql")]
mod mysql;
#[cfg(any(feature = "postgres", feature = "redis"))]
mod optimistic;
#[cfg(feature = "postgres")]
mod postgres;
#[cfg(feature = "redis")]
mod redis;
#[cfg(feature = "sqlite")]
mod sqlite;

use std::time::{Duration, Instant};

use super::Filter;
use super::history::{HistoryRow, Search};
use super::inspector::queries::Queries;
use super::ledger::Ledger;
use super::policy::{Decision, Operation, Request};
use super::row::{CountRow, EntryRow, EventRow};
use crate::db::Location;
use crate::{Error, Provider, Result, Timestamp};

/// The most records, and the most notes, that one sweep reads.
pub(super) const SWEEP_SIZE: u32 = 512;

/// Each call ends by its deadline. The methods with a default are for databases that can keep an
/// inbox.
pub(super) trait Driver: Send + Sync {
    /// Connects, and creates or upgrades the schema. A migration may outlast the deadline.
    fn connect(&self, deadline: Instant) -> Result<()>;

    /// Reads the request's snapshot, decides, and durably writes the result, as one atomic step.
    fn apply(&self, request: Request, deadline: Instant) -> Result<Decision>;

    /// [`apply`](Self::apply) for requests about different events, which share a commit.
    fn apply_all(&self, _requests: &[Request], _deadline: Instant) -> Result<Vec<Decision>> {
        Err(no_inbox())
    }

    /// Deletes some of what has expired. An expired note that an unfinished event still needs gets
    /// another day, so that no sweep reads it again before then.
    fn sweep(&self, deadline: Instant) -> Result<()>;

    /// Something that an operator must hear of, though no call failed. It is given once.
    fn take_warning(&self) -> Option<String> {
        None
    }

    fn has_inbox(&self) -> bool {
        false
    }

    /// In one commit, applies the endings, finds the events that are then next in line, and applies
    /// the requests that take them.
    fn exchange(&self, _exchange: &Exchange<'_>, _deadline: Instant) -> Result<Exchanged> {
        Err(no_inbox())
    }

    /// Whether two exchanges about different notes can run at once.
    fn has_parallel_writes(&self) -> bool {
        false
    }

    /// Moves the clock of a store in memory forward.
    fn advance_clock(&self, _by: Duration) {}

    /// Takes no write lock, as [`counts`](Self::counts) takes none.
    fn list(
        &self,
        _namespace: &str,
        _filter: &Filter,
        _deadline: Instant,
    ) -> Result<Vec<EntryRow>> {
        Err(no_inbox())
    }

    fn counts(&self, _namespace: &str, _deadline: Instant) -> Result<Vec<CountRow>> {
        Err(no_inbox())
    }

    /// A reference is sought in an index of its first 64 bytes.
    fn history(
        &self,
        _namespace: &str,
        _search: Search<'_>,
        _deadline: Instant,
    ) -> Result<Vec<HistoryRow>> {
        Err(no_inbox())
    }

    fn inspection(&self) -> Result<&dyn Queries> {
        Err(no_inbox())
    }

    /// Removes what deleted rows left in the store's files, if they are ours to rewrite.
    fn scrub(&self, _deadline: Instant) -> Result<()> {
        Ok(())
    }
}

/// What a worker asks of the queue, which has a row for each note with an event to hand out.
///
/// Which events are next in line is the one rule that each driver has to write as queries:
///
/// 1. If this is a repeat, those that are already held under one of the tokens.
/// 2. An equal share of the notes of each account that has one ready. Accounts are visited in a
///    circle, [`LOOK_AHEAD`] at most, until there is one for each token.
/// 3. The notes that have been ready for longest, whichever their account.
///
/// Of a note, it is the event that fell due first, unless one of a lower version is due too. That
/// one is sought among the note's [`LOOK_AHEAD`] lowest versions, and as many that fell due first.
#[allow(dead_code, reason = "a build may have only drivers that need less of it")]
#[derive(Clone, Copy)]
pub(super) struct Exchange<'a> {
    /// Each ends a claim.
    pub endings: &'a [Request],
    pub ledger: &'a Ledger,
    pub provider: Provider,
    /// One for each claim that may be made.
    pub tokens: &'a [i64],
    /// A call with some of these tokens failed, perhaps after its commit.
    pub is_repeat: bool,
    /// The last [`Exchanged::next_account`]. With none, the circle starts at the oldest ready note.
    pub first_account: Option<&'a [u8]>,
    /// The queue keys of the notes that the worker is still handling, whose leases may be over.
    pub busy: &'a [Vec<u8>],
}

/// Bounds the rows that an exchange reads for each claim. The migrations have the same number.
#[allow(dead_code, reason = "a build may have only drivers that need less of it")]
pub(super) const LOOK_AHEAD: usize = 32;

impl Exchange<'_> {
    /// The requests that take the events found, each given with its record's token. An event that
    /// an earlier call claimed keeps that token, and the others get those that are left.
    #[allow(dead_code, reason = "a build may have only drivers that need less of it")]
    pub fn takes(&self, found: Vec<(EventRow, i64)>) -> Vec<Request> {
        let mut unused = self.tokens.to_vec();
        unused.retain(|token| found.iter().all(|(_, last)| last != token));
        let take = |(row, last): (EventRow, i64)| {
            let token = if self.tokens.contains(&last) { Some(last) } else { unused.pop() };
            let (event, damage) = row.into_event(&self.ledger.namespace);
            let operation = damage.map_or(Operation::Take, |error| Operation::Bury(error.into()));
            self.ledger.request_with(token.expect("one event for each token"), operation, event)
        };
        found.into_iter().map(take).collect()
    }
}

pub(super) struct Exchanged {
    /// One for each ending, in order.
    pub endings: Vec<Decision>,
    /// Fewer than the tokens only if no other note is ready.
    pub taken: Vec<(Request, Decision)>,
    /// Where the circle of accounts goes on, in whatever form the driver sorts them by.
    pub next_account: Option<Vec<u8>>,
}

#[allow(unused_variables, reason = "Redis has no tables")]
pub(super) fn open(location: &Location, may_create: bool) -> Result<Box<dyn Driver>> {
    Ok(match location {
        #[cfg(feature = "sqlite")]
        Location::Memory => Box::new(sqlite::SqliteDriver::new(None, may_create)),
        #[cfg(feature = "sqlite")]
        Location::File(path) => Box::new(sqlite::SqliteDriver::new(Some(path.clone()), may_create)),
        #[cfg(feature = "postgres")]
        Location::Postgres(url) => Box::new(postgres::PostgresDriver::new(url, may_create)?),
        #[cfg(feature = "mysql")]
        Location::Mysql(url) => Box::new(mysql::MysqlDriver::new(url, may_create)?),
        #[cfg(feature = "redis")]
        Location::Redis(url) => Box::new(redis::RedisDriver::new(url)?),
        #[allow(unreachable_patterns, reason = "reachable when a store's feature is off")]
        _ => return Err(location.not_built()),
    })
}

pub(super) fn no_inbox() -> Error {
    Error::config("Redis cannot hold an inbox: use a SQLite file, PostgreSQL or MySQL")
}

/// This host's clock, in Unix milliseconds.
pub(super) fn now() -> i64 {
    Timestamp::now().as_millisecond()
}
