//! The range of times that every language can hold, and how they are written.

use jiff::Timestamp;

use crate::{Error, Result};

/// The current time in Unix seconds.
pub(crate) fn now() -> i64 {
    Timestamp::now().as_second()
}

/// Checks a caller's Unix time.
pub(crate) fn from_unix(name: &str, seconds: i64) -> Result<Timestamp> {
    Timestamp::from_second(seconds)
        .ok()
        .filter(|_| seconds >= 0)
        .ok_or_else(|| not_unix_seconds(name))
}

/// The error for a caller's time that is out of range.
pub fn not_unix_seconds(name: &str) -> Error {
    Error::config(format!(
        "{name} must be Unix seconds (not milliseconds) between the years 1970 and 9999"
    ))
}

/// Reads an RFC 3339 time. One without an offset names no instant, so it is refused.
pub fn parse(text: &str) -> Option<Timestamp> {
    text.parse().ok().and_then(portable)
}

/// Writes a time as `2026-10-15T14:03:11.204Z`.
pub fn format(time: Timestamp) -> String {
    format!("{time:.3}")
}

/// Cuts a time to whole milliseconds, which is all that JavaScript holds, from 1970 on.
pub(crate) fn portable(time: Timestamp) -> Option<Timestamp> {
    Timestamp::from_millisecond(time.as_millisecond())
        .ok()
        .filter(|_| time >= Timestamp::UNIX_EPOCH)
}
