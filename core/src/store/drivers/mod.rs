//! The private interface of a store. A store holds statements, and no rule.

#[cfg(feature = "_remote")]
mod optimistic;
#[cfg(feature = "postgres")]
mod postgres;
#[cfg(feature = "redis")]
mod redis;
#[cfg(any(feature = "sqlite", feature = "postgres"))]
mod sql;
#[cfg(feature = "sqlite")]
mod sqlite;

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, AtomicU32, Ordering::Relaxed};
use std::time::Instant;

use super::policy::{Decision, Request};
use super::{Counts, Entry, Filter};
use crate::db::{Location, Registry};
use crate::{Event, Provider, Result, Timestamp};

pub(super) trait Records: Send + Sync {
    /// Reads the request's snapshot, decides, and durably writes the result, as one atomic step.
    fn apply(&self, request: Request, deadline: Instant) -> Result<Decision>;

    /// Deletes up to [`SWEEP_SIZE`] expired records, and as many notes.
    fn sweep(&self, deadline: Instant) -> Result<()>;

    /// The inbox's queries, if this store can keep bodies.
    fn queue(&self) -> Option<&dyn Queue>;
}

pub(super) trait Queue {
    /// In one commit, applies the wish's first request, finds the event that is then next in line,
    /// and applies the request that takes it.
    fn next(&self, wish: &Wish<'_>, deadline: Instant) -> Result<Next>;

    fn list(&self, namespace: &str, filter: &Filter, deadline: Instant) -> Result<Vec<Entry>>;

    fn counts(&self, namespace: &str, deadline: Instant) -> Result<Counts>;
}

/// What a worker asks of the queue.
#[cfg_attr(not(any(feature = "sqlite", feature = "postgres")), expect(dead_code))]
pub(super) struct Wish<'a> {
    /// Ends the worker's last claim.
    pub first: Option<&'a Request>,
    pub namespace: &'a str,
    pub provider: Provider,
    pub take: &'a (dyn Fn(Event) -> Request + Sync),
}

pub(super) struct Next {
    pub first: Option<Decision>,
    pub taken: Option<(Request, Decision)>,
}

/// A sweep comes every second of use, or sooner under load, and deletes more than the calls since
/// the last one can have added.
const SWEEP_SIZE: u32 = 512;
const SWEEP_EVERY_MS: i64 = 1000;

pub(super) struct Handle {
    pub records: Box<dyn Records>,
    pub in_memory: bool,
    calls: AtomicU32,
    swept_at: AtomicI64,
}

impl Handle {
    pub fn sweep_if_due(&self, deadline: Instant) {
        let (now, last) = (now(), self.swept_at.load(Relaxed));
        let is_due = self.calls.fetch_add(1, Relaxed).is_multiple_of(SWEEP_SIZE / 2)
            || (now - last).abs() >= SWEEP_EVERY_MS;
        if is_due && self.swept_at.compare_exchange(last, now, Relaxed, Relaxed).is_ok() {
            // A failed sweep loses nothing, and the call that follows reports a failing store.
            let _ = self.records.sweep(deadline);
        }
    }
}

/// This host's clock, in Unix milliseconds.
fn now() -> i64 {
    Timestamp::now().as_millisecond()
}

fn damaged(cause: impl std::fmt::Display) -> crate::Error {
    crate::db::unavailable(format_args!("a stored record cannot be read: {cause}"))
}

static OPEN: Registry<Handle> = Registry::new();

/// From now on, a store's connections outlive the objects that use them. PHP needs this: its
/// objects die with each request.
pub(crate) fn keep_open() {
    OPEN.keep_recent();
}

pub(super) fn open(store: &str) -> Result<Arc<Handle>> {
    OPEN.get_or_open(&Location::parse(store)?, handle)
}

fn handle(location: &Location) -> Result<Handle> {
    let records: Box<dyn Records> = match location {
        #[cfg(feature = "sqlite")]
        Location::Memory => Box::new(sqlite::SqliteStore::new(None)),
        #[cfg(feature = "sqlite")]
        Location::File(path) => Box::new(sqlite::SqliteStore::new(Some(path.clone()))),
        #[cfg(feature = "postgres")]
        Location::Postgres(url) => Box::new(postgres::PostgresStore::new(url)?),
        #[cfg(feature = "redis")]
        Location::Redis(url) => Box::new(redis::RedisStore::new(url)?),
        #[allow(unreachable_patterns, reason = "reachable when a store's feature is off")]
        _ => return Err(location.not_built()),
    };
    let in_memory = *location == Location::Memory;
    Ok(Handle { records, in_memory, calls: 0.into(), swept_at: 0.into() })
}
