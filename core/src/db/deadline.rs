//! How long a call may take.

use std::time::{Duration, Instant};

use super::unavailable;
use crate::Error;

/// The deadline of a call made while a platform waits. With the receiver's wait for another
/// holder, a dead store is reported within half of the platform's 10 s.
pub(crate) fn deadline() -> Instant {
    Instant::now() + Duration::from_secs(3)
}

pub(crate) fn time_left(deadline: Instant) -> Duration {
    deadline.saturating_duration_since(Instant::now())
}

pub(crate) fn timed_out() -> Error {
    unavailable("it did not answer in time")
}
