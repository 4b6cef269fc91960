//! Connections and migrations, shared by the dedup stores and the sender's outbox.
//!
//! Every call blocks, and ends by the deadline that it is given. Nothing connects before its first
//! use, keeps a thread, or crosses a fork.

#[cfg(any(feature = "sqlite", feature = "postgres"))]
mod batch;
mod location;
#[cfg(feature = "postgres")]
pub(crate) mod postgres;
mod process;
#[cfg(feature = "redis")]
pub(crate) mod redis;
#[cfg(feature = "_remote")]
mod remote;
#[cfg(feature = "delivery")]
pub(crate) mod script;
#[cfg(feature = "sqlite")]
pub(crate) mod sqlite;

use std::fmt::Display;
use std::time::{Duration, Instant};

#[cfg(any(feature = "sqlite", feature = "postgres"))]
pub(crate) use batch::Batcher;
pub(crate) use location::Location;

use crate::{Error, ErrorCode, Result};

/// The deadline of a call made while a platform waits. With the receiver's wait for another
/// holder, a dead store is reported within half of the platform's 10 s.
pub(crate) fn deadline() -> Instant {
    Instant::now() + Duration::from_secs(3)
}

/// The tables of one part of the product, in one SQL dialect.
#[cfg(any(feature = "sqlite", feature = "postgres"))]
pub(crate) struct Schema {
    /// The part's row in `fiscalhook_schema`.
    pub name: &'static str,
    /// The script that leads to each version, from 1. A released script never changes.
    pub migrations: &'static [&'static str],
}

#[cfg(any(feature = "sqlite", feature = "postgres"))]
impl Schema {
    const CREATE: &str = "CREATE TABLE IF NOT EXISTS fiscalhook_schema \
                          (name TEXT PRIMARY KEY, version BIGINT NOT NULL);";
    const VERSION: &str = "SELECT version FROM fiscalhook_schema WHERE name = $1";

    /// The script that brings a store up from the version found, if it is behind.
    fn upgrade(&self, found: i64) -> Result<Option<String>> {
        let latest = self.migrations.len() as i64;
        refuse_newer(found, latest)?;
        let pending = self.migrations[found.max(0) as usize..].concat();
        Ok((found < latest).then(|| {
            format!(
                "{} {pending} INSERT INTO fiscalhook_schema VALUES ('{}', {latest}) \
                 ON CONFLICT (name) DO UPDATE SET version = excluded.version;",
                Self::CREATE,
                self.name,
            )
        }))
    }
}

fn refuse_newer(found: i64, latest: i64) -> Result<()> {
    if found <= latest {
        return Ok(());
    }
    Err(Error::config(format!(
        "the store has schema version {found} and this fiscalhook knows up to {latest}: \
         upgrade fiscalhook. The store was left as it is"
    )))
}

pub(crate) fn unavailable(cause: impl Display) -> Error {
    // A server's message may span lines, and this one ends up in a log.
    let cause = cause.to_string().replace(char::is_control, " ");
    Error::new(ErrorCode::StoreUnavailable, format!("the store is unavailable: {cause}"))
}

pub(crate) fn timed_out() -> Error {
    unavailable("it did not answer in time")
}

pub(crate) fn time_left(deadline: Instant) -> Duration {
    deadline.saturating_duration_since(Instant::now())
}
