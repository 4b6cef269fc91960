//! Workers and observers, for the bindings.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use fiscalhook::internal::{Engine, Failure, Log, Watchdog, Worker, WorkerSettings};
use fiscalhook::{Error, Result};

use crate::signals::with_signals_blocked;
use crate::{count, seconds, wrong_type};

/// The arguments of `work`, as a dynamic language gives them.
pub struct WorkArguments {
    /// How many events are handled at once.
    pub concurrency: Option<f64>,
    /// How long the worker claims events for.
    pub max_seconds: Option<f64>,
    /// See [`WorkerSettings::until_idle`].
    pub until_idle: bool,
    /// See [`WorkerSettings::is_async`].
    pub is_async: bool,
}

impl WorkArguments {
    /// Checks them, and starts a worker.
    pub fn worker(self, engines: &[Arc<Engine>]) -> Result<Worker> {
        let Self { concurrency, max_seconds, until_idle, is_async } = self;
        let concurrency = count("concurrency", concurrency.unwrap_or(1.0))? as usize;
        let max_time = max_seconds.map(|it| seconds("max_seconds", it)).transpose()?;
        Worker::new(engines, WorkerSettings { concurrency, max_time, until_idle, is_async })
    }
}

/// [`Worker::watch`], on a thread that gets no signal: a host's handlers expect its own thread.
pub fn watch(worker: &Worker, write: impl Fn(Log) + Send + 'static) -> Watchdog {
    with_signals_blocked(|| worker.watch(write))
}

/// The first argument of `work` is not a list of receivers.
pub fn not_receivers() -> Error {
    wrong_type("receivers", "a list of Receiver objects")
}

/// The argument of `RetryLater`.
pub fn retry_delay(delay: f64) -> Result<Duration> {
    seconds("the delay", delay)
}

/// Stands for an exception that cannot leave its host's thread. The host keeps it under this number.
#[derive(Debug)]
pub struct Thrown(pub u32);

impl Thrown {
    /// The failure whose [`thrown`](Failure::thrown) this is.
    pub fn failure(self, message: String, trace: String) -> Failure {
        Failure { message, trace, thrown: Some(Arc::new(self)) }
    }
}

impl fmt::Display for Thrown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the host's exception number {}", self.0)
    }
}

impl std::error::Error for Thrown {}
