//! The time window, which stops a recorded delivery from being replayed later.

use std::time::Duration;

use jiff::Timestamp;

use crate::{Error, ErrorCode, Result};

/// Accepts a signing time at most `tolerance` from `now`, on either side.
pub(crate) fn check_window(signed: i64, now: i64, tolerance: Duration) -> Result<Timestamp> {
    let skew = signed.abs_diff(now);
    let tolerance = tolerance.as_secs();
    // Whatever the tolerance, a time past the year 9999 is too new.
    if let Ok(signed_at) = Timestamp::from_second(signed)
        && skew <= tolerance
    {
        return Ok(signed_at);
    }
    let (code, side, cause) = if signed < now {
        let cause =
            "it is a replay, it waited in a queue before it was verified, or a clock is wrong";
        (ErrorCode::TimestampTooOld, "ago", cause)
    } else {
        let cause = "a clock is wrong, or t is not in seconds";
        (ErrorCode::TimestampTooNew, "in the future", cause)
    };
    let message = format!(
        "the delivery was signed {skew} s {side} (t={signed}, now={now}) \
         and the tolerance is {tolerance} s: {cause}"
    );
    Err(Error::new(code, message))
}
