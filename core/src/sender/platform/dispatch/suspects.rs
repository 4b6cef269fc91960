//! The endpoints that are kept out of the shared transaction, because one of them may be failing it.
//!
//! A store can refuse a single row: another session has locked it, a constraint rejects it, or its
//! bytes are not valid text. Each suspect gets a transaction of its own, until one succeeds.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use crate::Error;

const FIRST_PAUSE: Duration = Duration::from_secs(1);

/// A try can take the dispatcher 3 s, so one that keeps failing must become rare.
const MAX_PAUSE: Duration = Duration::from_secs(60);

/// Each has its last failure, unless it has yet to be tried alone.
#[derive(Default)]
pub(super) struct Suspects(HashMap<String, Option<Failure>>);

struct Failure {
    error: Error,
    at: Instant,
    pause: Duration,
}

impl Suspects {
    pub fn add(&mut self, endpoint: String) {
        self.0.entry(endpoint).or_default();
    }

    pub fn remove(&mut self, endpoint: &str) {
        self.0.remove(endpoint);
    }

    pub fn contains(&self, endpoint: &str) -> bool {
        self.0.contains_key(endpoint)
    }

    /// Notes that an endpoint has failed alone, and says whether for the first time.
    pub fn failed(&mut self, endpoint: String, error: Error) -> bool {
        let last = self.0.entry(endpoint).or_default();
        let pause = last.as_ref().map_or(FIRST_PAUSE, |last| MAX_PAUSE.min(last.pause * 2));
        last.replace(Failure { error, at: Instant::now(), pause }).is_none()
    }

    pub fn untried(&self) -> Option<&String> {
        self.0.iter().find_map(|(endpoint, failure)| failure.is_none().then_some(endpoint))
    }

    pub fn due_again(&self) -> Option<&String> {
        let is_due = |failure: &Failure| failure.at.elapsed() >= failure.pause;
        self.0.iter().find_map(|(endpoint, it)| it.as_ref().is_some_and(is_due).then_some(endpoint))
    }

    /// Why one of them failed, if any has.
    pub fn error(&self) -> Option<Error> {
        self.0.values().flatten().next().map(|failure| failure.error.clone())
    }
}
