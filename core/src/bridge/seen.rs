//! `first_time`, for bindings that run its statement on the user's own connection.

use crate::{Dialect, Error, Event, Result, first_time};

/// MySQL's error for a duplicate key. There, it is how the insert says "seen before".
pub const MYSQL_DUPLICATE_KEY: u32 = 1062;

/// The insert, with the driver's own two placeholders, and its two text parameters. One row
/// inserted means that this is the first time.
pub fn first_time_insert(
    dialect: Dialect,
    placeholders: [&str; 2],
    event: &Event,
    scope: &str,
) -> Result<(String, [String; 2])> {
    Ok((dialect.insert(placeholders), first_time::parameters(event, scope)?))
}

/// The user's connection is not in a transaction.
pub fn outside_transaction() -> Error {
    Error::config(
        "first_time must run inside the transaction that does the work: on its own, \
         a crash after it would mark the work as done and lose it",
    )
}
