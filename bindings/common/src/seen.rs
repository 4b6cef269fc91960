//! `first_time`, for bindings that run its statement on the user's own connection.

use fiscalhook::Error;

use crate::invalid_config;

/// MySQL's error for a duplicate key. There, it is how the insert says "seen before".
pub const MYSQL_DUPLICATE_KEY: u32 = 1062;

/// The user's connection is not in a transaction.
pub fn outside_transaction() -> Error {
    invalid_config(
        "first_time must run inside the transaction that does the work: on its own, \
         a crash after it would mark the work as done and lose it",
    )
}
