//! A process's few connections to a SQL server, and the retries of a call on them.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::sync::Semaphore;
use tokio::time::timeout_at;

use super::remote::{Fault, RETRIES};
use super::{time_left, timed_out, unavailable};
use crate::Result;

/// For each process. Writes are batched or brief, and managed databases allow few connections.
const MAX_CONNECTIONS: usize = 4;

/// A call with more time than this is a report or a bulk job. Those get only some of the
/// connections, so that deliveries never wait for them.
const LONG_CALL: Duration = Duration::from_secs(10);
const MAX_LONG_CALLS: usize = 2;

/// A migration can outlast any request, and one that was cut short would only begin again.
pub(super) const MIGRATION_LIMIT: Duration = Duration::from_secs(3600);

/// Between two looks at a schema that another session is upgrading.
pub(super) const POLL_PAUSE: Duration = Duration::from_millis(50);

/// Dropping a connection must close it, since it may be in a transaction.
pub(super) trait Pooled {
    /// Whether its last call got no sign of life from the server.
    fn is_silent(&self) -> bool;
}

/// A call holds a permit while it has a connection, and opens one only in place of its own or when
/// none is idle. So there are never more connections than permits.
pub(super) struct Pool<C> {
    calls: Semaphore,
    long_calls: Semaphore,
    idle: Mutex<Vec<C>>,
    /// Set from when a migration is found to be due until the schema is found to be ready.
    pub is_upgrading: AtomicBool,
}

impl<C> Default for Pool<C> {
    fn default() -> Self {
        Self {
            calls: Semaphore::new(MAX_CONNECTIONS),
            long_calls: Semaphore::new(MAX_LONG_CALLS),
            idle: Mutex::default(),
            is_upgrading: AtomicBool::new(false),
        }
    }
}

impl<C: Pooled> Pool<C> {
    /// Runs `work` on an idle connection, or on one from `open`. That also gives the time that went
    /// into a migration, which is added to the call's own.
    pub async fn call<T>(
        &self,
        deadline: Instant,
        open: impl AsyncFn(Instant) -> Result<(C, Duration)>,
        work: impl AsyncFn(&mut C, Instant) -> Result<T, Fault>,
    ) -> Result<T> {
        self.retry(deadline, open, work).await.map_err(|error| {
            if error == timed_out() && self.is_upgrading.load(Relaxed) {
                return unavailable(
                    "it is being upgraded to a new schema version, or the upgrade is waiting for \
                     another session's lock",
                );
            }
            error
        })
    }

    async fn retry<T>(
        &self,
        mut deadline: Instant,
        open: impl AsyncFn(Instant) -> Result<(C, Duration)>,
        work: impl AsyncFn(&mut C, Instant) -> Result<T, Fault>,
    ) -> Result<T> {
        let permits = async {
            let is_long = time_left(deadline) > LONG_CALL;
            (self.long_calls.acquire_many(is_long.into()).await, self.calls.acquire().await)
        };
        let _permits = timeout_at(deadline.into(), permits).await.map_err(|_| timed_out())?;
        let mut retries = 0;
        loop {
            if time_left(deadline).is_zero() {
                return Err(timed_out());
            }
            let idle = if retries == 0 { self.idle.lock().pop() } else { None };
            let (mut connection, migrating) = match idle {
                Some(connection) => (connection, Duration::ZERO),
                None => open(deadline).await?,
            };
            deadline += migrating;
            let fault = match work(&mut connection, deadline).await {
                Ok(result) => {
                    self.idle.lock().push(connection);
                    return Ok(result);
                }
                Err(fault) => fault,
            };
            // This connection may be in a transaction, so it is closed. If a NAT forgot it, it
            // has likely forgotten the idle ones too, and each would cost another call a wait.
            if connection.is_silent() {
                self.idle.lock().clear();
            }
            match fault {
                Fault::Passing(_) if retries < RETRIES => retries += 1,
                fault => return Err(fault.into_error()),
            }
        }
    }
}
