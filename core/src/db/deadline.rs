//! How long a call may take.

use std::cell::Cell;
use std::time::{Duration, Instant};

use super::unavailable;
use crate::{Error, Result};

/// With the receiver's 1 s wait for another holder, a dead store is reported within half of the
/// platform's 10 s.
const CALL_TIME: Duration = Duration::from_secs(3);

/// A call that times out closes its connection, and fails the calls that share its commit. So one
/// with less time left than this is not started.
const LEAST_USEFUL_TIME: Duration = Duration::from_millis(500);

thread_local! {
    /// How long the call that this thread is running waited for a thread.
    static WAITED: Cell<Duration> = const { Cell::new(Duration::ZERO) };
}

/// The deadline of a call made while a platform waits.
pub(crate) fn deadline() -> Instant {
    Instant::now() + (CALL_TIME - WAITED.get())
}

/// Runs a store call that was made at `made_at`, and has since waited for this thread.
///
/// A frozen store keeps every thread of a pool busy. Counting the wait against each call's deadline
/// makes the calls in the queue fail on time too.
pub fn call_made_at<T>(made_at: Instant, call: impl FnOnce() -> Result<T>) -> Result<T> {
    struct Restore(Duration);

    impl Drop for Restore {
        fn drop(&mut self) {
            WAITED.set(self.0);
        }
    }

    let waited = made_at.elapsed();
    if waited + LEAST_USEFUL_TIME > CALL_TIME {
        return Err(unavailable("the calls ahead of this one did not finish in time"));
    }
    let _restore = Restore(WAITED.replace(waited));
    call()
}

pub(crate) fn time_left(deadline: Instant) -> Duration {
    deadline.saturating_duration_since(Instant::now())
}

pub(crate) fn timed_out() -> Error {
    unavailable("it did not answer in time")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ErrorCode;

    #[test]
    fn the_wait_for_a_thread_shortens_that_call_and_no_later_one() {
        let start = Instant::now();
        let wait = Duration::from_secs(1);
        let shortened = call_made_at(start - wait, || Ok(deadline())).unwrap();
        assert!(time_left(shortened) <= CALL_TIME - wait);
        assert!(deadline() >= start + CALL_TIME);
    }

    #[test]
    fn a_call_with_too_little_time_left_never_reaches_the_store() {
        let made_at = Instant::now() - (CALL_TIME - LEAST_USEFUL_TIME / 2);
        let error = call_made_at::<()>(made_at, || panic!("it was started")).unwrap_err();
        assert_eq!(error.code(), ErrorCode::StoreUnavailable);
    }
}
