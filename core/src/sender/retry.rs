//! When a failed delivery is tried again.

use std::time::Duration;

use crate::{Error, Provider, Result};

/// A provider's fixed waits between attempts, with no jitter and no regard for `Retry-After`.
///
/// ```
/// use fiscalhook::{Provider, RetrySchedule};
///
/// let schedule = RetrySchedule::new(Provider::EmissorNfe);
/// assert_eq!(schedule.delay_after(1)?.map(|delay| delay.as_secs()), Some(30));
/// assert_eq!(schedule.delay_after(schedule.max_attempts())?, None);
/// # Ok::<(), fiscalhook::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct RetrySchedule {
    delays: &'static [u64],
}

impl RetrySchedule {
    /// The schedule that the provider documents. Where it publishes none,
    /// [`delay_after`](Self::delay_after) fails.
    pub fn new(provider: Provider) -> Self {
        Self { delays: provider.spec().rules.retry_delays }
    }

    /// How many attempts a delivery gets, the first included.
    pub fn max_attempts(self) -> u32 {
        self.delays.len() as u32 + 1
    }

    /// The wait after the given attempt fails, or `None` once the attempts are spent. The first
    /// attempt is 1, and 0 is an error.
    pub fn delay_after(self, attempt: u32) -> Result<Option<Duration>> {
        if self.delays.is_empty() {
            return Err(Error::config("this provider does not publish its waits between attempts"));
        }
        let index = attempt.checked_sub(1).ok_or_else(not_an_attempt)?;
        Ok(self.delays.get(index as usize).copied().map(Duration::from_secs))
    }
}

/// The error for an attempt that is not 1, 2, 3 and so on.
pub fn not_an_attempt() -> Error {
    Error::config("attempt must be a whole number, and the first attempt is 1")
}
