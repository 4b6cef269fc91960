//! Connections and migrations, shared by the dedup stores and the sender's outbox.
//!
//! Every call blocks, and ends by the deadline that it is given. Nothing connects before its first
//! use, keeps a thread, or crosses a fork.

mod batch;
mod deadline;
mod fork;
mod location;
#[cfg(feature = "mysql")]
pub(crate) mod mysql;
#[cfg(any(feature = "postgres", feature = "mysql"))]
mod pool;
#[cfg(feature = "postgres")]
pub(crate) mod postgres;
mod process;
#[cfg(feature = "redis")]
pub(crate) mod redis;
mod registry;
#[cfg(feature = "_remote")]
mod remote;
#[cfg(any(feature = "sqlite", feature = "postgres", feature = "mysql"))]
mod schema;
#[cfg(feature = "_remote")]
mod settings;
#[cfg(feature = "_remote")]
#[allow(dead_code, reason = "MySQL's client opens its own sockets")]
mod socket;
#[cfg(feature = "sqlite")]
pub(crate) mod sqlite;
#[cfg(feature = "_remote")]
mod tls;

use std::fmt::Display;

pub(crate) use batch::Batcher;
pub use deadline::call_made_at;
pub(crate) use deadline::{deadline, time_left, timed_out};
pub(crate) use location::Location;
pub(crate) use registry::Registry;
#[cfg(any(feature = "sqlite", feature = "postgres", feature = "mysql"))]
pub(crate) use schema::Schema;

use crate::{Error, ErrorCode, Result};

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
