//! The settings that `Dedup`, `Inbox` and `Receiver` share.

use std::time::Duration;

use super::policy::Limits;
use crate::{Error, Result, key};

/// How a store's records are kept.
#[derive(Debug, Clone)]
#[must_use]
pub struct StoreOptions {
    namespace: String,
    lease: Duration,
    retention: Duration,
    max_attempts: u32,
    pub(crate) once_per_state: Option<bool>,
}

impl Default for StoreOptions {
    fn default() -> Self {
        Self {
            namespace: key::DEFAULT_NAMESPACE.into(),
            lease: Duration::from_secs(300),
            // A manual resend reuses its id for the 30 days that the platform keeps its history.
            retention: Duration::from_secs(35 * 86_400),
            max_attempts: 10,
            once_per_state: None,
        }
    }
}

impl StoreOptions {
    /// Keeps two applications on one store apart. The default is `default`.
    pub fn namespace(mut self, namespace: impl Into<String>) -> Self {
        self.namespace = namespace.into();
        self
    }

    /// How long a claim lasts. Nothing renews it in the background. The default is 5 minutes.
    pub fn lease(mut self, lease: Duration) -> Self {
        self.lease = lease;
        self
    }

    /// How long an event is remembered after its last arrival. The default is 35 days.
    pub fn retention(mut self, retention: Duration) -> Self {
        self.retention = retention;
        self
    }

    /// How many times the inbox hands out an event before it is dead. The default is 10.
    pub fn max_attempts(mut self, max_attempts: u32) -> Self {
        self.max_attempts = max_attempts;
        self
    }

    pub(super) fn checked(&self) -> Result<(&str, Limits)> {
        if self.max_attempts == 0 {
            return Err(Error::config("max_attempts must be a whole number, 1 or more"));
        }
        let limits = Limits {
            lease: milliseconds("lease", self.lease)?,
            retention: milliseconds("retention", self.retention)?,
            max_attempts: self.max_attempts.into(),
            once_per_state: self.once_per_state,
        };
        Ok((key::name("namespace", &self.namespace)?, limits))
    }
}

/// In milliseconds. It is beyond any real setting, and far from overflowing a store's clock.
const CENTURY: u128 = 100 * 365 * 86_400_000;

pub(super) fn at_most_a_century(duration: Duration) -> Duration {
    duration.min(Duration::from_millis(CENTURY as u64))
}

fn milliseconds(name: &str, duration: Duration) -> Result<i64> {
    match duration.as_millis() {
        milliseconds @ 1..=CENTURY => Ok(milliseconds as i64),
        _ => Err(Error::config(format!("{name} must be more than zero, and at most 100 years"))),
    }
}
