//! The private interface of a database. A driver holds statements, and no rule.

#[cfg(feature = "_remote")]
mod optimistic;
#[cfg(feature = "postgres")]
mod postgres;
#[cfg(feature = "redis")]
mod redis;
#[cfg(feature = "sqlite")]
mod sqlite;

use std::time::Instant;

use super::Filter;
use super::policy::{Decision, Request};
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

    /// In one commit, applies the completion, finds the event that is then next in line, and
    /// applies the request that takes it.
    fn dequeue(&self, _request: &DequeueRequest<'_>, _deadline: Instant) -> Result<Dequeued> {
        Err(no_inbox())
    }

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
}

/// What a worker asks of the queue.
#[allow(dead_code, reason = "a build may have only drivers that need less of it")]
pub(super) struct DequeueRequest<'a> {
    /// Ends the worker's last claim.
    pub completion: Option<&'a Request>,
    pub namespace: &'a str,
    pub provider: Provider,
    /// The token of the claim to be made.
    pub token: i64,
    /// A call with this token failed, perhaps after its commit. Look for its claim first.
    pub is_repeat: bool,
    pub take: &'a (dyn Fn(EventRow) -> Request + Sync),
}

pub(super) struct Dequeued {
    pub completion: Option<Decision>,
    pub taken: Option<(Request, Decision)>,
}

pub(super) fn open(location: &Location) -> Result<Box<dyn Driver>> {
    Ok(match location {
        #[cfg(feature = "sqlite")]
        Location::Memory => Box::new(sqlite::SqliteDriver::new(None)),
        #[cfg(feature = "sqlite")]
        Location::File(path) => Box::new(sqlite::SqliteDriver::new(Some(path.clone()))),
        #[cfg(feature = "postgres")]
        Location::Postgres(url) => Box::new(postgres::PostgresDriver::new(url)?),
        #[cfg(feature = "redis")]
        Location::Redis(url) => Box::new(redis::RedisDriver::new(url)?),
        #[allow(unreachable_patterns, reason = "reachable when a store's feature is off")]
        _ => return Err(location.not_built()),
    })
}

pub(super) fn no_inbox() -> Error {
    Error::config("Redis cannot hold an inbox: use a SQLite file or PostgreSQL")
}

/// This host's clock, in Unix milliseconds.
pub(super) fn now() -> i64 {
    Timestamp::now().as_millisecond()
}
